"""Any ACP program that a person registered."""

import shlex

from timon_lab.home import Home
from timon_lab.model.backends import Backend, Capabilities

from ..acp.profile import Profile


def _description(command: list[str]) -> str:
    return f"An ACP program: {shlex.join(command)}"


def without_arguments(backend: Backend) -> Backend:
    """They may hold a key."""
    if not backend.command:
        return backend
    program = backend.command[:1]
    return backend.model_copy(update={"command": program, "description": _description(program)})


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
        self.description = _description(command)
