"""Which files a tool call opens for reading. In doubt, none: read counts are a minimum."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from timon_lab.model.tools import ToolCall

PATTERN_FIRST = {"awk", "grep", "rg", "sed"}
READERS = {"bat", "cat", "cut", "head", "less", "more", "nl", "tac", "tail", *PATTERN_FIRST}
SHELLS = {"bash", "dash", "sh", "zsh"}
PREFIXES = {"command", "do", "env", "exec", "if", "then", "time", "{", "!"}
ASSIGNMENT = re.compile(r"\w+=")
IN_PLACE = re.compile(r"-[Enrsuz]*[iI]|--in-place")
OPERATORS = "();<>|&\n"
COMMAND_CHARACTERS = 20_000


def opened_paths(call: ToolCall) -> list[str]:
    """Only full paths."""
    if call.kind == "shell":
        named = list(_read_by(call.command or ""))
    elif call.kind in ("read", "search"):
        named = call.paths
    elif call.kind == "mcp" and call.tool.rpartition("__")[2].startswith("read"):
        named = [path] if isinstance(path := (call.arguments or {}).get("path"), str) else []
    else:
        named = []
    expanded = (os.path.expanduser(path) for path in named if "\0" not in path)  # noqa: PTH111
    return [path for path in dict.fromkeys(expanded) if path.startswith("/")]


def files_at(path: str) -> list[str]:
    """The file, or those that a wildcard matches. A call can succeed on a folder, or on nothing."""
    folder, name = os.path.split(path)
    matches = [path] if os.path.lexists(path) else sorted(glob.glob(f"{glob.escape(folder)}/{name}"))  # noqa: PTH207
    return list(filter(os.path.isfile, matches))


def _read_by(script: str) -> Iterator[str]:
    for words in _commands(script):
        while words and (words[0] in PREFIXES or ASSIGNMENT.match(words[0])):
            words = words[1:]
        program = PurePosixPath(words[0]).name if words else ""
        if program in SHELLS and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
            yield from _read_by(words[2])
        elif program in READERS and not (program in ("sed", "awk") and any(map(IN_PLACE.match, words))):
            operands = [word for word in words[1:] if not word.startswith("-")]
            yield from operands[program in PATTERN_FIRST :]


def _commands(script: str) -> Iterator[list[str]]:
    """The words of each simple command, without the files that it writes to."""
    if len(script) > COMMAND_CHARACTERS:
        return
    lexer = shlex.shlex(re.sub(r"(?m)^[ \t]*#.*|\\\n", "", script), posix=True, punctuation_chars=OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    try:
        for token in lexer:
            if token.startswith(("<<", "#")):
                break  # What follows may be text, not commands.
            if not token or token.strip(OPERATORS):
                words.append(token)
            elif ">" in token:
                next(lexer, None)
            elif token != "<":
                yield words
                # A fallback may never have run. With the operator as its first word, it names no reader.
                words = ["||"] if "||" in token else []
    except ValueError:
        return
    yield words
