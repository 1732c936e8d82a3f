"""Can every screen be read, and used by keyboard? Run: python -m tests.benchmarks.screens"""

import argparse
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

from playwright.sync_api import Error

from tests.benchmarks.screens import checks, places, visits
from tests.benchmarks.screens.bakery import empty_bakery

THEMES = ("light", "dark")


class Audit:
    def __init__(self, ui, pictures=None):
        self.ui, self.pictures = ui, pictures
        self.problems, self.visits, self.stops = defaultdict(list), 0, 0
        self._place = "loading"

    def load(self):
        checks.equip(self.ui.page)
        self.ui.page.on("pageerror", lambda error: self._found([f"page error: {error.message}"]))
        self.ui.load().page.add_style_tag(content=checks.STYLE)

    def visit_all(self, screens, themes=THEMES, widths=tuple(visits.WIDTHS)):
        for theme, width, (name, screen) in product(themes, widths, screens.items()):
            self._place = f"{name} {theme} {width}"
            try:
                visits.set_theme(self.ui, theme)
                visits.make_room(self.ui, screen.within, width)
                self._check(visits.go_to(self.ui, screen), theme, screen.drawn_by_lab)
            except (Error, AssertionError) as error:
                self._found([f"not shown: {' '.join(str(error).split())[:200]}"])
            visits.clear(self.ui)

    def _check(self, root, theme, drawn_by_lab):
        self.visits += 1
        if self.pictures:
            path = self.pictures / f"{self._place.replace('/', '-').replace(' ', '.')}.png"
            self.ui.page.screenshot(path=path, clip=root.bounding_box())
        if drawn_by_lab:
            self._found(checks.layout(root))
            return
        if theme != THEMES[0]:
            # A theme changes nothing but colours.
            self._found(checks.axe(root, checks.COLOUR_RULES))
            return
        self._found(checks.axe(root, checks.EVERY_RULE) + checks.layout(root))
        stops, problems = checks.keyboard(root)
        self.stops += stops
        self._found(problems)

    def _found(self, problems):
        for problem in dict.fromkeys(problems):
            if problem not in self.problems:
                print(f"{self._place}: {problem}", file=sys.stderr, flush=True)
            self.problems[problem].append(self._place)

    def report(self):
        for problem, where in sorted(self.problems.items()):
            print(f"{problem}\n    in {where[0]}" + f", and {len(where) - 1} more" * (len(where) > 1))
        print(f"{self.visits} visits, {self.stops} keyboard stops, {len(self.problems)} problems")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the screens whose names start so, such as task/")
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each visit")
    options = parser.parse_args()
    if not checks.AXE.is_file():
        parser.error("axe-core is missing. Run `npm --prefix labextension ci`.")

    def chosen(screens):
        return {name: each for name, each in screens.items() if name.startswith(tuple(options.names) or "")}

    with empty_bakery() as (bakery, ui):
        audit = Audit(ui, options.pictures)
        audit.load()
        checks.prove(visits.go_to(ui, places.panel("show-agents")))
        audit.visit_all(chosen(places.first_run()))
        bakery.furnish()
        audit.visit_all(chosen(places.furnished(bakery)))
    if not audit.visits and not audit.problems:
        parser.error("No screen has such a name. They are listed in places.py.")
    audit.report()
    return int(bool(audit.problems))


if __name__ == "__main__":
    sys.exit(main())
