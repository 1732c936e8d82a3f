"""Making a CLI use a profile's key or sign-in folder, in place of the user's usual one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

GATEWAY_KEY = "TIMON_MODEL_KEY"
CREDENTIAL = "TIMON_CREDENTIAL"
"""`key` or `folder`, for drivers that would otherwise copy a sign-in from the user's settings."""


@dataclass(frozen=True)
class Credential:
    key: str | None = field(default=None, repr=False)
    folder: str | None = None
    variable: str | None = None
    """In place of the one in which the CLI usually takes it."""


@dataclass(frozen=True)
class SignIn:
    """The variables in which a CLI takes its credentials."""

    key: str | None = None
    folder: str | None = None
    rivals: tuple[str, ...] = ()
    """Inherited, these would outrank a profile."""

    def environment(self, inherited: Mapping[str, str], credential: Credential | None) -> dict[str, str]:
        if credential is None:
            return dict(inherited)
        kept = {name: value for name, value in inherited.items() if name not in (self.key, *self.rivals)}
        if credential.key is not None:
            return kept | {CREDENTIAL: "key", credential.variable or self.key or "": credential.key}
        return kept | {
            CREDENTIAL: "folder",
            credential.variable or self.folder or "": credential.folder or "",
        }


CLAUDE_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
GATEWAY = SignIn(GATEWAY_KEY)
SIGN_INS = {
    "claude": SignIn(CLAUDE_KEYS[0], "CLAUDE_CONFIG_DIR", CLAUDE_KEYS),
    "codex": SignIn("OPENAI_API_KEY", "CODEX_HOME", ("CODEX_API_KEY",)),
    # Its settings hand the key to the provider of the chosen model.
    "opencode": SignIn(GATEWAY_KEY, "XDG_DATA_HOME"),
    "copilot": SignIn("COPILOT_GITHUB_TOKEN", "COPILOT_HOME"),
    "gemini": SignIn("GEMINI_API_KEY", "GEMINI_CLI_HOME", ("GOOGLE_API_KEY",)),
}


def has_profiles_key(environment: Mapping[str, str]) -> bool:
    return environment.get(CREDENTIAL) == "key"
