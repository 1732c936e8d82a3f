"""Text shaped like a key. A prompt goes to a model's provider and stays in history, so it holds none."""

import re
from collections.abc import Iterator

from timon_lab.daemon.core.masking import MASK, masker
from timon_lab.model.errors import TimonError

# With no END line, a key stops where its lines stop looking like a key's. The last may be short.
_KEY_LINES = (
    r"(?:(?:\\[rn]|[\s>#\"'\\,.…])*+"
    r"(?:[\w+/=]{16,}|\w+(?=\r?\n[\w+/=]{16})|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*))*"
    r"(?:(?:[ \r]*\n|\\n)[ \t>#]*[\w+/=]{1,15}(?:\.\.\.|…|(?=[ \r]*(?:\n|\\n|[\"']|$))))?"
)
_SHAPES = {
    "an Anthropic key": r"sk-ant-(?:[a-z]+\d\d-)?([\w-]{20,})",
    "an OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-([\w-]{20,})|([A-Za-z0-9]{20,}))",
    "a GitHub token": r"gh[pousr]_([A-Za-z0-9]{30,})|github_pat_(\w{22,})",
    "an AWS key": r"A[KS]IA([A-Z0-9]{16})\b|(?i:aws_secret_access_key)\W{1,5}([A-Za-z0-9/+]{40})",
    "a Slack token": r"(?:xox[abeprs]|xapp)-(\d[\w-]{9,})",
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?=(?:[ \r]*\n|\\n)[\s>#]*[\w+/]{3}| ?[\w+/]{40})"
    r"(?:((?s:(?!-----).)*)-----END [A-Z ]{0,40}-----|(" + _KEY_LINES + "))",
}
_PATTERNS = {kind: re.compile(rf"(?<![A-Za-z0-9])(?:{shape})", re.ASCII) for kind, shape in _SHAPES.items()}
_PLACEHOLDER = re.compile(
    r"(?:[a-z]+\d\d-)?[x_\s-]*$|[\w\s-]{0,12}?(?:your[_\s-]|placeholder)", re.IGNORECASE
)


def _is_real(match: re.Match[str]) -> bool:
    return not _PLACEHOLDER.match(match[match.lastindex or 0])


def _found(text: str) -> Iterator[tuple[int, str]]:
    for kind, pattern in _PATTERNS.items():
        if match := next(filter(_is_real, pattern.finditer(text)), None):
            yield match.start(), kind


def refuse_credentials(name: str, text: str) -> None:
    """`name` says what is being saved. The message never repeats the key."""
    if first := min(_found(text), default=None):
        line = text.count("\n", 0, first[0]) + 1
        raise TimonError(
            "invalid",
            f"{name} holds what looks like {first[1]}, on line {line}, so it was not saved. Store the key in "
            "the vault (the Vault page, or `timon vault put NAME`), and write only its variable's name here.",
        )


def without_secrets(text: str) -> str:
    """With `***` for vault values, and for whatever is shaped like a key."""
    text = masker.text(text)
    for pattern in _PATTERNS.values():
        text = pattern.sub(lambda match: MASK if _is_real(match) else match[0], text)
    return text
