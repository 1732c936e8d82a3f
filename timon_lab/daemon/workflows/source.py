"""A workflow's text, which names agents, with their IDs. It is read with the names that they have now."""

import re
from collections.abc import Callable, Mapping

from pydantic import BaseModel

from .definition import read_definition
from .document import Item

# For a draft that is not YAML at the moment.
_AGENT_LINE = re.compile(r"^[ \t]+agent: +(?:&\S+ +)?(['\"]?)([\w.-]+)\1[ \t]*(?:#.*)?$", re.MULTILINE)
_NEEDS_NO_QUOTES = re.compile(r"(?!(true|false|null)$)[a-z_].*")


def agent_items(text: str) -> list[Item]:
    """The scalars that name an agent, in the order of the text."""
    nodes = read_definition(text).root.at("nodes")
    if nodes is None:
        return [Item(0, text=it[2], span=it.span(2), plain=not it[1]) for it in _AGENT_LINE.finditer(text)]
    found = (node.at("agent") for node in nodes.children.values())
    return sorted({it.span: it for it in found if it and it.text}.values(), key=lambda it: it.span)


def name_in(item: Item) -> str:
    return (item.text or "").strip().lower()


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Nothing else moves: comments, quotes, anchors and layout stay."""
    for item in reversed(agent_items(text) if names else []):
        if new := names.get(old := name_in(item)):
            start, end = item.span
            typed = list(re.finditer(re.escape(old), text[start:end], re.IGNORECASE))
            if typed:
                start, end = start + typed[-1].start(), start + typed[-1].end()
            quoted = not typed or (item.plain and not _NEEDS_NO_QUOTES.fullmatch(new))
            text = text[:start] + (f'"{new}"' if quoted else new) + text[end:]
    return text


class Source(BaseModel):
    text: str
    agents: dict[str, str] = {}
    """IDs, by the names in the text."""

    def present(self, name_of: Callable[[str], str | None]) -> str:
        names = {old: new for old, key in self.agents.items() if (new := name_of(key)) and new != old}
        return renamed(self.text, names)
