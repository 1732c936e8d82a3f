"""Takes the README's screenshots. Run: python -m tests.benchmarks.screens.readme"""

from tests.benchmarks.screens import checks, places, visits
from tests.benchmarks.screens.bakery import ROOT, empty_bakery

IMAGES = ROOT / "screenshots"
SIZE = {"width": 1200, "height": 760}
# The system's own font differs from one machine to the next.
STYLE = checks.STYLE + " body { --jp-ui-font-family: Helvetica, Arial, 'Liberation Sans', sans-serif }"
CLOSE_LAUNCHER = "[...jupyterapp.shell.widgets('main')].find(tab => tab.id.startsWith('launcher'))?.close()"
TEXT_IN_SIGHT = "[...document.querySelectorAll('input')].map(each => each.value) + document.body.innerText"


def save(ui, name):
    text = ui.page.evaluate(TEXT_IN_SIGHT)
    assert not any(str(path) in text for path in (ui.server.root.parent, ROOT)), f"{name} shows a path"
    ui.page.screenshot(path=IMAGES / f"{name}.png")


def take_all(bakery, ui):
    screens = places.furnished(bakery)

    def alone(screen, name):
        visits.clear(ui)
        visits.go_to(ui, screen)
        ui.page.evaluate(CLOSE_LAUNCHER)
        checks.settle(ui.page.locator("body"))
        save(ui, name)

    ui.page.add_style_tag(content=STYLE)
    ui.page.set_viewport_size(SIZE)
    ui.resize_panel(360)
    visits.go_to(ui, screens["panel/chat"])
    alone(screens["cell/proposal"], "notebook")
    ui.page.evaluate("jupyterapp.shell.collapseLeft()")
    alone(places.page("board", project="bakery"), "board")
    visits.set_theme(ui, "dark")
    alone(screens["task/changes"], "review")
    alone(screens["chat/injections"], "prompt")


def main():
    IMAGES.mkdir(exist_ok=True)
    with empty_bakery() as (bakery, ui):
        bakery.furnish()
        checks.equip(ui.page)
        take_all(bakery, ui.load())


if __name__ == "__main__":
    main()
