"""The manual's pages, and their sections."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.model.errors import TimonError

SHIPPED = Path(__file__).with_name("shipped")
CHECKOUT = Path(__file__).parents[3] / "docs"
# A fenced block is matched too, so that a comment in it is not taken for a heading.
HEADING = re.compile(r"^```.*?^```|^(#+) ([^\n]+)", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


def without_links(text: str) -> str:
    return LINK.sub(r"\1", text)


@dataclass(frozen=True)
class Section:
    heading: str
    body: str
    """Up to the next heading."""
    whole: str
    """With its heading and its subsections."""


@dataclass(frozen=True)
class Page:
    name: str
    text: str
    sections: tuple[Section, ...]

    @classmethod
    def parse(cls, name: str, text: str) -> "Page":
        found = [match for match in HEADING.finditer(text) if match[1]]
        sections = []
        for number, match in enumerate(found):
            later = found[number + 1 :]
            end = next((each.start() for each in later if len(each[1]) <= len(match[1])), len(text))
            body = text[match.end() : later[0].start() if later else len(text)]
            sections.append(Section(match[2], body.strip(), text[match.start() : end].rstrip() + "\n"))
        return cls(name, text, tuple(sections))

    @property
    def title(self) -> str:
        return self.sections[0].heading

    @property
    def summary(self) -> str:
        """Its first sentence, or else what its sections are."""
        opening = without_links(self.sections[0].body.partition("\n\n")[0])
        if opening[:1].isalpha():
            return one_line(re.split(r"(?<=\.)\s", opening)[0].rstrip(":"), 200)
        return one_line(", ".join(each.heading for each in self.sections[1:]), 200)

    def section(self, heading: str) -> Section:
        for section in self.sections:
            if anchor(section.heading) == anchor(heading):
                return section
        headings = "; ".join(each.heading for each in self.sections)
        raise TimonError(
            "not_found", f"{self.name} has no section {one_line(heading, 100)!r}. It has: {headings}."
        )


@cache
def pages() -> dict[str, Page]:
    """The wheel holds a copy of `docs/`. An editable install reads the checkout."""
    folder = SHIPPED if SHIPPED.is_dir() else CHECKOUT
    return {path.stem: Page.parse(path.stem, path.read_text("utf-8")) for path in sorted(folder.glob("*.md"))}


def page_named(name: str) -> Page:
    """By its name, or as a link in the manual spells it."""
    if page := pages().get(name.strip().lower().removeprefix("docs/").removesuffix(".md")):
        return page
    hint = did_you_mean(name, pages()) or f" The pages are {', '.join(pages())}."
    raise TimonError("not_found", f"The manual has no page {one_line(name, 100)!r}.{hint}")


def index(prefix: str = "") -> str:
    """In the llms.txt format."""
    links = (f"- [{each.title}]({prefix}{each.name}.md): {each.summary}" for each in pages().values())
    about = "> A JupyterLab workbench for running a team of coding agents."
    return "\n".join(["# Timon Lab", "", about, "", "## Manual", "", *links, ""])
