"""What differs between ACP programs. The defaults suit any that follows the protocol."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from timon_lab.home import Home
from timon_lab.model.backends import Capabilities, Model, Thinking
from timon_lab.model.tools import ToolCall

from ..config_files import Json
from ..contract import CliState, Launch
from ..failures import typed_as
from ..npm import Package
from .calls import AcpCall, standard_call
from .meter import Meter

Voice = Literal["model", "notice", "error", "noise"]


@dataclass(frozen=True)
class Start:
    """What a profile adds to the command line and to the launch's environment."""

    arguments: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    warning: str | None = None
    state: CliState = field(default_factory=CliState)


def known_models(ids: list[str], levels: list[str] | None = None) -> tuple[Model, ...]:
    """For when the CLI cannot be asked."""
    thinking = Thinking(control="levels", levels=levels) if levels else Thinking()
    return tuple(Model(id=each, title=each, thinking=thinking, source="builtin") for each in ids)


class Profile:
    name: str
    title: str
    description: str
    capabilities: Capabilities
    program: Package | list[str]
    builtin = True
    builtin_models: tuple[Model, ...] = ()
    sign_in_advice = "Sign in with the program itself, in a terminal."

    asking_modes: tuple[str, ...] = ()
    """The first of these that the agent offers is set on every start."""
    configures_servers = False
    """`prepare` declares Timon's servers, because the protocol has no field for their timeout."""
    configures_prompt = False
    """`prepare` hands over the system prompt."""
    configures_model = False
    """`prepare` sets the model and its thinking."""
    signed_out_without_models = False
    """It opens a session with no credentials, and shows it only by having no models."""
    keeps_commands = False
    """A cancelled turn's command goes on in the background."""
    client_meta: ClassVar[Json] = {}
    """Extensions of the protocol to ask the agent for."""

    def __init__(self, home: Home) -> None:
        self.home = home

    @property
    def sign_in_fix(self) -> str:
        """`{cli}` in the advice becomes a command that works, also for a copy in the home."""
        if not isinstance(self.program, Package):
            return self.sign_in_advice
        return self.sign_in_advice.format(
            cli=typed_as(self.name, self.program.programs(self.home) / self.name)
        )

    def prepare(self, launch: Launch) -> Start:
        """Writes the CLI's settings for one start. Called off the event loop."""
        return Start()

    def tool_call(self, call: AcpCall, launch: Launch) -> ToolCall:
        return standard_call(call, launch.cwd)

    def failed(self, call: AcpCall) -> bool:
        """Whether a call that the CLI says is completed went wrong, as when a command exits with an error."""
        return False

    def plan(self, call: AcpCall) -> list[Json] | None:
        """The plan's entries, for a CLI that sends its plan as a tool call."""
        return None

    def voice(self, text: str, update: Json) -> Voice:
        """Who speaks in a message chunk: some CLIs send their own words as the model's."""
        return "model"

    def reports_failure(self, update: Json) -> bool:
        """Whether an update says that the turn has failed, although the response will not."""
        return False

    def meter(self, launch: Launch) -> Meter:
        return Meter(launch.state_folder)
