"""An agent's Markdown as HTML. It is untrusted: no raw HTML or image gets through, and only plain formulas.

The result belongs inside an element that MathJax ignores.
"""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

CODE = "margin:8px 0;padding:8px;overflow:auto;border:1px solid var(--jp-border-color2,#ddd)"
# A single dollar hugs its formula and is not followed by a digit, so "from $5 to $10" stays text.
FORMULA = re.compile(
    r"\$\$(?P<dollars>[^$]{1,2000})\$\$|\\\[(?P<brackets>[^$]{1,2000}?)\\\]|\\\((?P<parens>[^$]{1,500}?)\\\)"
    r"|\$(?P<single>[^\s$`](?:[^$`\n]{0,500}[^\s$`\\])?)\$(?!\d)"
)
# Other commands can load an image, make a link or redefine a command for the whole page.
PLAIN_COMMAND = re.compile(
    r"(?i:(var|up)?(alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma"
    r"|tau|upsilon|phi|chi|psi|omega)|(long)?(left|right|leftright)arrow|bigg?[lr]?|[lr]?vert)"
    r"|[dt]?frac|binom|sqrt|sum|prod|[io]?int|lim(its)?|partial|nabla|infty|ell|prime|top|[clvd]?dots"
    r"|(arc)?(sin|cos|tan)h?|log|ln|exp|min|max|arg|sup|inf|det|Pr|operatorname|text(bf|it|rm|tt)?"
    r"|math(bb|bf|cal|it|rm|sf|tt)|boldsymbol|(wide)?(hat|tilde)|bar|vec|d?dot|(over|under)(line|brace|set)"
    r"|cdot|times|div|pm|mp|circ|ast|[lgn]eq?|ll|gg|approx|sim(eq)?|equiv|propto|perp|mid|to|mapsto|implies"
    r"|iff|(not)?in|su[bp]set(eq)?|cup|cap|emptyset|forall|exists|neg|land|lor|[lr](angle|floor|ceil)"
    r"|left|right|begin|end|q?quad|displaystyle"
)


def _formula(state: StateInline, silent: bool) -> bool:
    match = FORMULA.match(state.src, state.pos, state.posMax)
    if match is None or not all(map(PLAIN_COMMAND.fullmatch, re.findall(r"\\([A-Za-z]+)", match[0]))):
        return False
    if not silent:
        tex = escape(match[match.lastgroup or 0])
        delimited = f"\\[{tex}\\]" if match.lastgroup in ("dollars", "brackets") else f"\\({tex}\\)"
        token = state.push("html_inline", "", 0)
        token.content = f'<span class="tex2jax_process mathjax_process">{delimited}</span>'
    state.pos = match.end()
    return True


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
_MARKDOWN.inline.ruler.before("escape", "formula", _formula)


def markdown_html(text: str) -> str:
    return str(_MARKDOWN.render(text)).replace("<pre>", f'<pre style="{CODE}">')
