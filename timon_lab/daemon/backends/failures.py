"""Telling apart the ways in which a turn fails, from what a CLI says about it."""

import re
import shlex
import shutil
from pathlib import Path

from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.wording import counted

from .contract import Interrupted

SHOWN_CHARACTERS = 2000
NOT_SIGNED_IN = re.compile(
    r"(?<!line )\b401\b|unauthori[sz]ed|unauthenticated|authentication (is )?(required|failed|error)"
    r"|not (logged|signed) in|ProviderAuthError"
    r"|(invalid|incorrect|missing)[ _](x-)?api[ _-]key|api key (is )?(not valid|missing)|(log|sign) in again",
    re.IGNORECASE,
)
USAGE_LIMIT = re.compile(
    r"(?<!line )\b(402|429)\b|(usage|rate)[ _]?limit|too many requests|credit balance|resource_exhausted"
    r"|quota(?!_)|quota_exceeded",
    re.IGNORECASE,
)


def typed_as(program: str, own_copy: Path) -> str:
    """What a person types to run a CLI, which may be on no PATH if Timon installed it."""
    return program if shutil.which(program) or not own_copy.exists() else shlex.quote(str(own_copy))


def quoted(said: str) -> str:
    return masker.text(said)[:SHOWN_CHARACTERS]


def not_signed_in(title: str, fix: str, said: str = "") -> Interrupted:
    its_words = f" It said: {quoted(said)}" if said else ""
    return Interrupted("not_signed_in", f"{title} is not signed in. {fix}{its_words}")


def usage_limit(title: str, said: str) -> Interrupted:
    advice = "Send a message to go on once it has lifted."
    return Interrupted("usage_limit", f"{title} has reached a usage limit. {advice} It said: {quoted(said)}")


def model_failure(title: str, sign_in_fix: str, said: str) -> Interrupted:
    if NOT_SIGNED_IN.search(said):
        return not_signed_in(title, sign_in_fix, said)
    if USAGE_LIMIT.search(said):
        return usage_limit(title, said)
    return Interrupted("model_error", f"{title} got no answer from its model: {quoted(said)}")


def crashed(what_happened: str, stderr: str) -> Interrupted:
    tail = masker.text(stderr).strip()[-SHOWN_CHARACTERS:]
    return Interrupted("crashed", f"{what_happened} Its last output:\n{tail}" if tail else what_happened)


def undelivered(failure: Interrupted) -> Interrupted:
    """The chat shows the message all the same, so "go on" would seem to be enough."""
    advice = "The agent does not have this message, so send it again."
    return Interrupted(failure.reason, f"{failure.detail}\n{advice}")


def out_of_turns(limit: int) -> Interrupted:
    return Interrupted(
        "turn_limit",
        f"It reached its limit of {counted(limit, 'model turn')} on this stage. Have it go on, "
        "or raise the limit on the agent's Stages tab.",
    )
