"""Going to a screen, in a theme and at a width."""

import re

from playwright.sync_api import expect

from tests.benchmarks.screens import checks
from tests.benchmarks.screens.places import PANEL

# Of the side panel, and of a tab. Neither can be narrower than 250.
WIDTHS = {"wide": (360, 1200), "narrow": (250, 320)}
HEIGHT = 800
# Lab's two side bars and the margins of its main area.
AROUND_A_TAB = 78
CLEAR = """() => {
    document.querySelector(':popover-open')?.hidePopover();
    document.body.classList.remove('with-toasts');
    void jupyterapp.commands.execute('apputils:dismiss-notification');
    for (const tab of [...jupyterapp.shell.widgets('main')])
        if (!tab.id.startsWith('launcher')) tab.dispose();
}"""


def set_theme(ui, name):
    theme = f"JupyterLab {name.title()}"
    if ui.page.locator("body").get_attribute("data-jp-theme-name") != theme:
        ui.command("apputils:change-theme", theme=theme)
        expect(ui.page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
        expect(ui.page.locator("#jupyterlab-splash")).to_have_count(0)


def make_room(ui, within, width):
    of_panel, of_tab = WIDTHS[width]
    size = {"width": 1280 if within == PANEL else of_tab + AROUND_A_TAB, "height": HEIGHT}
    if within != PANEL:
        ui.page.evaluate("jupyterapp.shell.collapseLeft()")
    if ui.page.viewport_size != size:
        ui.page.set_viewport_size(size)
    if within == PANEL:
        ui.command("timon:show-agents")
        checks.settle(ui.panel)
        if ui.panel.bounding_box()["width"] != of_panel:
            ui.resize_panel(of_panel)


def clear(ui):
    if ui.dialog.root.count():
        ui.dialog.root.locator(".jp-mod-reject").click()
        expect(ui.dialog.root).to_have_count(0)
    ui.page.evaluate(CLEAR)


def go_to(ui, screen):
    """Gives the part of the page that is the screen."""
    # A command that opens a dialog ends only with it.
    run = "([name, args]) => void jupyterapp.commands.execute(name, args)"
    if screen.command:
        ui.page.evaluate(run, [screen.command, screen.arguments])
    if screen.then:
        screen.then(ui)
    within = ui.page.locator(f"{screen.within}:has(.timon)")
    for words in screen.clicks:
        name = re.compile(rf"(^|\s){re.escape(words)}")
        button, tab, item = (within.get_by_role(role, name=name) for role in ("button", "tab", "menuitem"))
        checks.settle(within)
        button.or_(tab).or_(item).or_(within.get_by_title(words, exact=True)).first.click()
    root = ui.page.locator(screen.shows) if screen.shows else within
    expect(root).to_be_visible()
    root.evaluate("root => Promise.allSettled(root.getAnimations().map(each => each.finished))")
    ui.page.mouse.move(0, 0)
    checks.settle(root)
    return root
