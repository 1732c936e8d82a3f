"""Any ACP program that a person registered."""

import shlex

from timon_lab.home import Home
from timon_lab.model.backends import Capabilities

from ..acp.profile import Profile


class Custom(Profile):
    builtin = False
    asking_modes = ("ask", "default", "read-only")
    capabilities = Capabilities(
        enforcement="Timon decides whatever this program asks about. What it does without asking is beyond "
        "permission modes and denied tools."
    )

    def __init__(self, home: Home, name: str, command: list[str]) -> None:
        super().__init__(home)
        self.name = self.title = name
        self.program = command
        self.description = f"An ACP program: {shlex.join(command)}"
