"""Small pieces of the messages that people and agents read."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append, or nothing."""
    close = get_close_matches(typed[:100].lower(), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: str, width: int) -> str:
    line = " ".join(text.lstrip()[: width * 4].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def backticks(text: str, least: int) -> str:
    """More than the text has in a row, so that nothing in it can close them."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall(r"`+", text))])
