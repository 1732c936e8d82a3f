from .base import Record

EVERYONE = "*"


class Profile(Record):
    """A backend, model, thinking level and credential under one name."""

    headline = ("name", "backend", "model", "thinking", "default", "credential", "agents")

    name: str
    backend: str
    model: str | None = None
    thinking: str | None = None
    secret: str | None = None
    """The name of its key in the vault."""
    folder: str | None = None
    """The CLI's configuration folder, which holds a sign-in of its own."""
    variable: str | None = None
    """The variable that carries the key or the folder, if not the CLI's usual one."""
    default: bool = False
    """It fills the blanks of agents on its backend that name no profile."""
    owner: str
    accounts: list[str] = []
    """Who has it besides its owner. `*` is everyone."""
    credential: str = ""
    """Where the key comes from, in words."""
    sign_in: str | None = None
    """The command that signs the CLI in, in the profile's folder."""
    agents: list[str] = []
    """Those that name it, as their profile or their fallback."""

    def is_given_to(self, account: str) -> bool:
        return account == self.owner or not {account, EVERYONE}.isdisjoint(self.accounts)


class Resolution(Record):
    """What a new mission of an agent would run on."""

    backend: str
    model: str | None = None
    thinking: str | None = None
    profile: str | None = None
    """The one that it names, or else its backend's default."""
    credential: str
    """Where the key comes from, in words."""
    problem: str | None = None
    """Why it could not start so."""
    fallback_problem: str | None = None
    """Why its fallback profile could not take over."""
