"""An evaluation's rates as SVG, so that it needs no plotting library."""

import os
import textwrap
import unicodedata
from collections.abc import Mapping
from html import escape
from pathlib import Path

from timon_lab.text import printable

from .rates import Rate

WIDTH, LEFT, SPAN, TOP, ROW = 680, 12, 440, 30, 62
LINE, LINE_CHARACTERS, MOST_LINES = 15, 90, 12
SERIES = (("Read when it should be", "#1e88e5"), ("Read when it should not be", "#e66a00"))


class Plot:
    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: str | os.PathLike[str]) -> None:
        """As an SVG file."""
        Path(path).write_text(self.svg, "utf-8")

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Plot of read rates>"


def _x(share: float) -> float:
    return round(LEFT + share * SPAN, 1)


def _text(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x}" y="{y}" {more}>{escape(printable(text))}</text>'


def _mark(x: float, y: int, series: int) -> str:
    """The series differ in shape too, for those who cannot tell the colours apart."""
    colour = SERIES[series][1]
    if series:
        return f'<rect x="{x - 4}" y="{y - 4}" width="8" height="8" fill="{colour}"/>'
    return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{colour}"/>'


def _rate(rate: Rate, y: int, series: int) -> str:
    figures = _text(_x(1) + 16, y + 4, str(rate))
    if not rate.runs:
        return figures
    low, high = map(_x, rate.interval)
    whisker = f'<path d="M{low} {y}H{high}" stroke="{SERIES[series][1]}" stroke-width="2"/>'
    return whisker + _mark(_x(rate.value), y, series) + figures


def _lines(label: str) -> list[str]:
    """Wrapped, not cut: descriptions on trial often differ only at their end."""
    wide = any(unicodedata.east_asian_width(each) in "WF" for each in label)
    width = LINE_CHARACTERS // 2 if wide else LINE_CHARACTERS
    return textwrap.wrap(label, width, max_lines=MOST_LINES, placeholder="…") or [""]


def draw(rates: Mapping[str, tuple[Rate, Rate]]) -> Plot:
    bottom = TOP
    shapes = []
    for series, (title, _) in enumerate(SERIES):
        shapes += [_mark(LEFT + 5 + series * 180, 14, series), _text(LEFT + 16 + series * 180, 18, title)]
    shapes.append(_text(_x(1) + 16, 18, "Rate (95% interval), runs"))
    for label, pair in rates.items():
        for number, line in enumerate(_lines(label)):
            y = bottom + LINE * number
            shapes.append(_text(LEFT, y + 16, line, 'font-weight="600"'))
        bottom = y + ROW
        grid = "".join(f"M{_x(step / 4)} {y + 23}v34" for step in range(5))
        shapes.append(f'<path d="{grid}" stroke="#888" stroke-opacity="0.35"/>')
        shapes += [_rate(rate, y + 32 + 16 * series, series) for series, rate in enumerate(pair)]
    shapes += [
        _text(_x(step / 4), bottom + 12, f"{step / 4:.0%}", 'text-anchor="middle"') for step in range(5)
    ]
    height = bottom + 22
    # A background of its own: shown as an image, it cannot see the page's theme.
    return Plot(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="12" fill="#222">'
        f'<title>Read rates for each description</title><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(shapes)}</svg>"
    )
