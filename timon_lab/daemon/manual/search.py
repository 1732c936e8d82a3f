"""Ranks the manual's sections for a query, by BM25."""

import math
import re
from collections import Counter
from functools import cache

from timon_lab.daemon.core.wording import one_line
from timon_lab.model.manual import ManualHit

from .pages import Page, Section, pages, without_links

HEADING_WEIGHT = 3
SATURATION, LENGTH_WEIGHT = 1.2, 0.75
EXCERPT_CHARACTERS = 240
ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
FILLER = {"a", "an", "and", "can", "do", "how", "i", "in", "is", "my", "of", "the", "to", "what", "with"}


def _terms(text: str) -> list[str]:
    return [ENDING.sub("", word) for word in re.findall(r"[^\W_]+", text.lower()) if word not in FILLER]


@cache
def _counted() -> list[tuple[Page, Section, Counter[str]]]:
    return [
        (
            page,
            section,
            Counter(_terms(f"{page.title} {section.body}" + f" {section.heading}" * HEADING_WEIGHT)),
        )
        for page in pages().values()
        for section in page.sections
    ]


def _excerpt(section: Section, rarity: dict[str, float]) -> str:
    pieces = re.split(r"(?<=[.|`])\n|(?<=\.) |\n\n", without_links(section.body))
    best = max(pieces, key=lambda piece: sum(rarity.get(term, 0) for term in set(_terms(piece))))
    return one_line(best, EXCERPT_CHARACTERS)


def search(query: str, limit: int) -> list[ManualHit]:
    sections = _counted()
    having = {term: sum(term in counts for _, _, counts in sections) for term in _terms(query)}
    rarity = {term: math.log(1 + (len(sections) - n + 0.5) / (n + 0.5)) for term, n in having.items()}
    usual_length = sum(counts.total() for _, _, counts in sections) / len(sections)

    def score(counts: Counter[str]) -> float:
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * counts.total() / usual_length)
        return sum(weight * counts[term] / (counts[term] + damping) for term, weight in rarity.items())

    best = sorted(sections, key=lambda each: score(each[2]), reverse=True)[:limit]
    return [
        ManualHit(page=page.name, section=section.heading, excerpt=_excerpt(section, rarity))
        for page, section, counts in best
        if score(counts)
    ]
