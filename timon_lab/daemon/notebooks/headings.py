"""JupyterLab renders every heading for its table of contents, even one in a cell that is left unrendered."""

import re
from itertools import pairwise

from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import CellChange

HTML_HEADING = re.compile(r"<h[1-6]", re.IGNORECASE)
# Only from the first tag, which sees all that a later one would.
MAY_FETCH = re.compile(
    r"!\[|\A(?>.*?<[a-z]).*\b(src|srcset|poster|background|style)\s*=", re.IGNORECASE | re.DOTALL
)


def _fetching(source: str | None) -> set[str]:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    tokens = [Token("start", "", 0), *MarkdownIt().parse(source or "")]
    return {
        token.content
        for before, token in pairwise(tokens)
        if token.type in ("inline", "html_block")
        and (before.type == "heading_open" or HTML_HEADING.search(token.content))
        and MAY_FETCH.search(token.content)
    }


def refuse_pictures_in_headings(change: CellChange) -> None:
    if change.type == "markdown" and _fetching(change.new_source) - _fetching(change.old_source):
        raise TimonError(
            "invalid",
            "A picture or a style in a heading could make the user's browser fetch an address unasked. "
            "Keep the heading plain, and put the rest in a paragraph of its own.",
        )
