"""What a user declares about a server, and the checks on it."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field

from timon_lab.daemon.core.masking import MASK
from timon_lab.daemon.core.processes import MARKER
from timon_lab.daemon.vault.values import can_be_masked
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import GrantedGroup, ToolGroup, Transport
from timon_lab.web import split_url

from .placeholders import PLACEHOLDER, fill, is_reference

LONGEST_NAME = 32
SETTINGS_BYTES = 100_000
# opencode pre-approves a server as `NAME_*`, which for these would cover permissions of its own.
RESERVED = ("timon", "timon-ask", "workspace", "apply", "doom", "external", "plan")
_SECRET_NAME = re.compile(
    r"key|token|secret|pass|pwd|auth|credential|cookie|signature|(?<![a-z])(?:pat|pw|dsn)(?![a-z])",
    re.IGNORECASE,
)
_ORDINARY_VALUE = re.compile(r"[/~][^\n]*|[a-z]{1,12}|[\d.:]+|application/[\w.+-]+|https?://[\w.:-]+/?")
_SECRET_VALUE = re.compile(
    r":[^\s:@]+@|^(?:bearer|basic|token) |[a-f\d]{8}(?:-[a-f\d]{4}){3}-"
    r"|(?:key|token|secret|pass(?:word)?|pwd|sig|authorization)[\"']?\s*[=:]"
    r"|[a-z\d]{24}|(?=[a-z]{0,15}\d)[a-z\d]{16}",
    re.IGNORECASE,
)


class Secrets(BaseModel):
    """The part of a definition that is kept in the vault."""

    env: dict[str, str] = Field(default={}, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    client_secret: str | None = Field(default=None, repr=False)

    def shown(self) -> dict[str, Any]:
        def read_back(value: str | None) -> str | None:
            return value if not value or is_reference(value) else MASK

        return {
            "env": {name: read_back(value) for name, value in self.env.items()},
            "headers": {name: read_back(value) for name, value in self.headers.items()},
            "client_secret": read_back(self.client_secret),
        }

    def to_mask(self, as_sent: Callable[[str], str] = str) -> list[str]:
        return [value for _, value in self.evident(as_sent)]

    def evident(self, as_sent: Callable[[str], str] = str) -> list[tuple[str, str]]:
        """What is masked everywhere, by name. That reaches stored settings, so not a project or a zone."""
        return [
            (name, value)
            for name, value in self.possible(as_sent)
            if _SECRET_NAME.search(name) or _SECRET_VALUE.search(value)
        ]

    def possible(self, as_sent: Callable[[str], str] = str) -> list[tuple[str, str]]:
        """What is masked in the server's own output, by name.

        Not a path, word or number under an innocent name: NODE_ENV must not hide `production`.
        """
        named = [*self.env.items(), *self.headers.items(), ("secret", self.client_secret or "")]
        sent = [(name, as_sent(value)) for name, value in named if not is_reference(value)]
        return [
            (name, value)
            for name, value in sent
            if can_be_masked(value) and (_SECRET_NAME.search(name) or not _ORDINARY_VALUE.fullmatch(value))
        ]


class Definition(BaseModel):
    name: str
    description: str = ""
    transport: Transport = "stdio"
    command: list[str] = []
    cwd: str | None = None
    url: str | None = None
    issuer: str | None = None
    client_id: str | None = None
    scopes: list[str] = []
    default_groups: list[GrantedGroup] = ["read", "write"]
    groups: dict[str, ToolGroup] = {}
    """The tools that a person moved to another group."""
    plugin: str | None = None
    """The plugin that created it."""
    confined: bool = False
    """A plugin created it or chose its URL, which therefore never leads to this machine."""


def _invalid(message: str) -> TimonError:
    return TimonError("invalid", message)


def nearest_name(name: str) -> str:
    nearest = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:LONGEST_NAME].strip("-") or "server"
    return f"{nearest}-mcp" if nearest in RESERVED else nearest


def require_name(name: str) -> None:
    """No `_`: CLIs join a server's name to a tool's with it, and could not tell them apart again."""
    if name != (nearest := nearest_name(name)):
        rule = f"A server's name has up to {LONGEST_NAME} lowercase letters, digits and '-'."
        raise _invalid(f"{f'{name!r} is reserved.' if name in RESERVED else rule} Try {nearest!r}.")


def require_url(url: str) -> None:
    parts = split_url(fill(url, lambda _: "1"))
    if parts is None or re.search(r"[\s\\]", url) or not url.isprintable():
        raise _invalid(
            "The URL must be a whole http:// or https:// address, such as https://example.org/mcp."
        )
    if "@" in parts.netloc:
        raise _invalid("Take the user name and password out of the URL, and give an Authorization header.")
    for name, value in parse_qsl(url.partition("?")[2]):
        if _SECRET_NAME.search(name) and can_be_masked(value) and not PLACEHOLDER.fullmatch(value):
            raise _invalid(
                f"A URL is not kept secret, and its `{name}` looks like a key. "
                f"Store that with `timon vault put MY_KEY --no-variable`, and write {name}=${{MY_KEY}}."
            )


def _require_process(definition: Definition, secrets: Secrets) -> None:
    if secrets.headers or definition.client_id or definition.scopes:
        raise _invalid("Headers and sign-in are for a server with a URL. Give this one variables instead.")
    program = definition.command[0]
    if any("\0" in text for text in (*definition.command, *secrets.env.values(), definition.cwd or "")):
        raise _invalid("A command or variable cannot hold a NUL character.")
    if not program.strip() or (" " in program and "/" not in program.partition(" ")[0]):
        raise _invalid("Give the program and each of its arguments as a word of its own.")
    for path in (definition.cwd, program if "/" in program and not definition.cwd else None):
        if path and not path.startswith(("/", "~", "${")):
            raise _invalid(f"Give {path} as an absolute path, or start it with ${{WORKING_FOLDER}}.")
    if not all(re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII) and name != MARKER for name in secrets.env):
        # Not repeated: it may be a value, typed in the wrong place.
        raise _invalid(f"A variable's name has only letters, digits and _, and is not {MARKER}.")


def _require_remote(definition: Definition, secrets: Secrets) -> None:
    require_url(definition.url or "")
    if secrets.env or definition.cwd:
        raise _invalid(
            "Variables and a folder are for a server with a command. Give this one headers instead."
        )
    for name, value in secrets.headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise _invalid("A header's name is one word, such as Authorization, with no colon.")
        if not (value.isascii() and value.isprintable()):
            raise _invalid(f"The header {name} must be one line of ASCII text. Copy its value again.")
    if len({name.lower() for name in secrets.headers}) < len(secrets.headers):
        raise _invalid("Two headers have the same name, in different letter cases. Keep one.")
    if bool(definition.client_id) != bool(definition.issuer) or (
        secrets.client_secret and not definition.issuer
    ):
        raise _invalid(
            "A registered client needs both its client ID and the issuer that it is registered with."
        )
    if definition.issuer:
        require_url(definition.issuer)


def _unmasked(what: str, value: str, saved: str | None, moved: bool) -> str:
    if value != MASK:
        if MASK in value:
            raise _invalid(f"{what} has {MASK} inside it. Give the whole value, or {MASK} alone to keep it.")
        return value
    if not saved:
        raise _invalid(f"{what} has no saved value for {MASK} to stand for. Give the value itself.")
    if moved:
        raise _invalid(
            f"The URL has changed, and a saved secret is never sent to a new address. Give {what} again."
        )
    return saved


def _unmasked_all(given: Mapping[str, str], saved: Mapping[str, str], moved: bool) -> dict[str, str]:
    any_case = {name.lower(): value for name, value in saved.items()}
    pairs = (
        (name.strip(), value if "\n" in value.strip() else value.strip()) for name, value in given.items()
    )
    return {
        name: _unmasked(name, value, saved.get(name, any_case.get(name.lower())), moved)
        for name, value in pairs
    }


def revised(before: Definition, saved: Secrets, changes: Mapping[str, Any]) -> tuple[Definition, Secrets]:
    """With the changes that are not None. An empty string clears a setting, and `***` keeps a secret."""
    given = {name: value for name, value in changes.items() if value is not None}
    for name in given.keys() & {"url", "cwd", "issuer", "client_id", "client_secret"}:
        given[name] = given[name].strip() or None
    if len(repr(given)) > SETTINGS_BYTES:
        raise TimonError("quota", f"A server's settings have {SETTINGS_BYTES:,} characters at most.")
    fields = before.model_dump() | saved.shown()
    other_kind: dict[str, Any] = {}
    if given.get("command") and before.url:
        other_kind = dict.fromkeys(("url", "issuer", "client_id", "client_secret")) | {
            "headers": {},
            "scopes": [],
        }
    elif given.get("url") and before.command:
        other_kind = {"command": [], "cwd": None, "env": {}}
    fields |= other_kind | given
    if bool(fields["command"]) == bool(fields["url"]):
        raise _invalid("Give either a command, for a server that Timon starts, or a URL.")
    sse = given.get("sse", before.transport == "sse")
    after = Definition(**fields | {"transport": "stdio" if fields["command"] else "sse" if sse else "http"})
    require_name(after.name)
    moved = after.url != before.url
    secrets = Secrets(
        env=_unmasked_all(fields["env"], saved.env, moved),
        headers=_unmasked_all(fields["headers"], saved.headers, moved),
        client_secret=fields["client_secret"]
        and _unmasked(
            "the client secret",
            fields["client_secret"],
            saved.client_secret,
            moved or after.issuer != before.issuer,
        ),
    )
    (_require_process if after.command else _require_remote)(after, secrets)
    return after, secrets
