import sys

from timon_lab.home import Home
from timon_lab.model.backends import Capabilities

from ..acp.profile import Profile, Start
from ..contract import Launch


class Demo(Profile):
    name = "demo"
    title = "Demo (no model)"
    description = "A scripted agent for trying Timon with no account. It has no model."
    capabilities = Capabilities(
        has_model=False,
        long_tool_calls=True,
        enforcement="It asks before each command and edit, so modes and denied tools cover both.",
    )

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        # Isolated, so that no module in the agent's folder can stand in for one that it imports.
        self.program = [sys.executable, "-I", "-m", "timon_lab.daemon.backends.demo.agent"]

    def prepare(self, launch: Launch) -> Start:
        return Start([str(launch.state_folder)])
