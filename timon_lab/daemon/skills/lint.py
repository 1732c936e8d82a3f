"""What in a skill departs from the Agent Skills standard, or makes agents less likely to read it."""

import codecs
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from timon_lab.daemon.core.wording import one_line
from timon_lab.model.skills import SkillFinding

from .delivery import LINE_CHARACTERS
from .folders import MAIN
from .header import Document
from .shelf import UNCLOSED, Entry

UNDESCRIBED = "Say what this skill does, and when an agent should use it."
STANDARD_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
LONGEST = {"description": 1024, "compatibility": 500}
CHECKED_HEADER, CHECKED_BRACKETS = 100_000, 200
"""PyYAML takes time with the square of the brackets that are open."""
ADVISED_LINES = 500
SHORTEST_BYTES = 40
OVERLAP = 0.6
"""The share of their words that two descriptions have in common."""
_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*")
_WHEN = re.compile(
    r"\b(when(ever)?|before|after|while|if|use (it |this )?(for|to|on)|trigger\w*)\b", re.IGNORECASE
)
_COMMON = re.compile(r"an?|and|any|are|as|at|be|by|for|from|i[nst]|o[fnr]|th(at|e|is)|to|user?|when|with")


def findings(checked: Sequence[Entry], entries: Sequence[Entry]) -> list[SkillFinding]:
    found = [finding for entry in checked for finding in _of_one(entry)]
    alike = dict(_overlapping([entry for entry in entries if not entry.content.problem]))
    for entry in checked:
        if other := alike.get(entry.id):
            message = (
                f"Its description is much like that of {other}. Say what sets each apart, or merge them."
            )
            found.append(SkillFinding(skill=entry.id, level="warning", kind="overlap", message=message))
    return sorted(found, key=lambda finding: finding.skill)


def _of_one(entry: Entry) -> Iterator[SkillFinding]:
    content = entry.content
    if content.problem:
        yield SkillFinding(skill=entry.id, level="error", kind="unreadable", message=content.problem)
        return
    for message in content.tools.warnings:
        yield SkillFinding(skill=entry.id, level="warning", kind="tools", message=message)
    for message in (
        *_file_departures(entry),
        *_header_departures(content.document, Path(entry.path).parent.name),
    ):
        yield SkillFinding(skill=entry.id, level="warning", kind="standard", message=message)
    if weakness := _weakness(content.description):
        yield SkillFinding(skill=entry.id, level="warning", kind="weak", message=weakness)


def _file_departures(entry: Entry) -> Iterator[str]:
    path = Path(entry.path)
    if path.name != MAIN:
        yield f"The file is named {path.name}. Other tools look for {MAIN}."
    with path.open("rb") as file:
        if file.read(3) == codecs.BOM_UTF8:
            yield "It starts with a byte-order mark, which hides the header from some tools. Save it without."
    if (lines := entry.content.document.instructions.count("\n") + 1) > ADVISED_LINES:
        yield f"It has {lines} lines, and {ADVISED_LINES} are advised at most. Move details to other files."


def _header_departures(document: Document, folder: str) -> Iterator[str]:
    if document.header is None:
        yield "It has no header, so its first paragraph describes it. Add one with `name` and `description`."
        return
    if document.preface:
        yield "A comment comes before its header, which hides the header from some tools. Move it below."
    if not document.closed:
        yield UNCLOSED
    elif problem := _yaml_problem(document.header):
        yield f"Its header is not valid YAML ({problem}). Other tools may refuse it. Quote the value."
    if not (name := document.text_of("name")):
        yield f"Its header has no `name`. Add `name: {folder}`."
    elif name != folder:
        yield f"Its name, {one_line(name, 80)!r}, is not that of its folder. Timon goes by the folder."
    if name and not _NAME.fullmatch(name):
        yield "A standard name has up to 64 lowercase letters, digits and single hyphens between them."
    if not document.text_of("description"):
        yield "Its header has no `description`, so its first paragraph serves. Add one."
    for field in document.fields:
        if field.key in LONGEST and len(field.text) > LONGEST[field.key]:
            yield f"Its `{field.key}` is over the standard's {LONGEST[field.key]} characters. Shorten it."
        if field.key == "description" and " #" in field.value and field.raw.lstrip()[0] not in "\"'|>":
            yield "Other tools end its description at ` #`. Put it in quotes."
    if extra := sorted({field.key for field in document.fields} - STANDARD_FIELDS):
        yield f"Fields that are not in the standard: {one_line(', '.join(extra), 300)}."


def _yaml_problem(header: str) -> str | None:
    import yaml

    try:
        if len(header) <= CHECKED_HEADER and header.count("[") + header.count("{") <= CHECKED_BRACKETS:
            yaml.compose(header, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        return f"line {error.problem_mark.line + 2}: {error.problem}" if error.problem_mark else error.problem
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        return one_line(str(error), 80)
    return None


def _weakness(description: str) -> str | None:
    if description == UNDESCRIBED:
        return "Its description is still the template's. Say what it does, and when to use it."
    if len(description.encode()) < SHORTEST_BYTES:
        return "Its description is too short for an agent to choose by. Say what it does, and when to use it."
    if len(description) > LINE_CHARACTERS:
        return (
            f"The catalogue cuts its description after {LINE_CHARACTERS} characters. Put what matters first."
        )
    english = {"the", "and", "for", "with", "to", "of"} & set(description.lower().split())
    if english and not _WHEN.search(description):
        return 'Its description does not say when to use it. Add a sentence such as "Use when ...".'
    return None


def _words(description: str) -> set[str]:
    words = re.findall(r"\w+", description[:LINE_CHARACTERS].casefold())
    return {word for word in words if not _COMMON.fullmatch(word)}


def _overlapping(entries: Sequence[Entry]) -> Iterator[tuple[str, str]]:
    """Each skill with one that it resembles."""
    words = {
        entry.id: _words(entry.content.description)
        for entry in entries
        if entry.content.description != UNDESCRIBED
    }
    frequency = Counter(word for each in words.values() for word in each)
    # Two that overlap this much share one of their rarest words, so most pairs need no comparing.
    rarest = {
        skill: sorted(own, key=lambda word: (frequency[word], word))[
            : len(own) - math.floor(OVERLAP * len(own)) + 1
        ]
        for skill, own in words.items()
    }
    holders = defaultdict(list)
    for skill, rare in rarest.items():
        for word in rare:
            holders[word].append(skill)
    for skill, own in words.items():
        candidates = (other for word in rarest[skill] for other in holders[word] if other != skill)
        alike = (
            other for other in candidates if len(own & words[other]) >= OVERLAP * len(own | words[other])
        )
        if match := next(alike, None):
            yield skill, match
