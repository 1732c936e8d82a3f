"""What a screen must pass. The parts that run in the page are in probe.js."""

from pathlib import Path

AXE = Path(__file__).parents[3] / "labextension/node_modules/axe-core/axe.min.js"
STANDARDS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
# These judge the outline of a whole page, which is JupyterLab's.
OF_THE_PAGE = ["region", "heading-order", "landmark-unique"]
EVERY_RULE = {"runOnly": STANDARDS, "rules": {name: {"enabled": False} for name in OF_THE_PAGE}}
COLOUR_RULES = {"runOnly": ["color-contrast", "link-in-text-block"]}
MOST_STOPS = 400
# Lab's body has no height and hides its overflow, so axe would take all text for hidden, and pass it.
# A toast would cover what is checked, so it is shown only where it is the screen, and its clock is stopped.
STYLE = """
body { height: 100vh }
body:not(.with-toasts) .Toastify { visibility: hidden }
.Toastify__progress-bar { animation-play-state: paused !important }
"""
FAULTS = """
.timon p { color: #bbb }
.timon .timon-icon-button:focus-visible { outline: none !important }
.timon .timon-tile { width: 2000px }
"""


def equip(page):
    """Call it before the page loads."""
    page.add_init_script(path=Path(__file__).with_name("probe.js"))


def settle(root):
    root.evaluate("root => probe.settle(root)")


def axe(root, rules):
    if not root.page.evaluate("'axe' in window"):
        root.page.evaluate(AXE.read_text() + ";0")
    return root.evaluate("(root, rules) => probe.axe(root, { ...rules, elementRef: true })", rules)


def layout(root):
    return root.evaluate("root => probe.layout(root)")


def keyboard(root):
    """Walks the screen with Tab, and its groups with the arrows. Gives a count of stops, and problems."""
    page = root.page
    root.evaluate("root => probe.begin(root)")
    for _ in range(MOST_STOPS):
        page.keyboard.press("Tab")
        if not page.evaluate("probe.note()"):
            break
    while arrow := page.evaluate("probe.nextArrow()"):
        page.keyboard.press(arrow)
        page.evaluate("probe.note()")
    found = page.evaluate("probe.end()")
    return found["reached"], found["problems"]


def prove(welcome):
    """Spoils the panel's first screen, and fails unless each check notices."""
    spoilt = welcome.page.add_style_tag(content=FAULTS)
    button = welcome.get_by_role("button", name="New agent")
    button.evaluate("button => button.tabIndex = -1")
    found = {
        each.partition(":")[0] for each in axe(welcome, EVERY_RULE) + layout(welcome) + keyboard(welcome)[1]
    }
    assert found >= {"color-contrast", "sticks out", "no visible focus", "not reached"}, found
    button.evaluate("button => button.removeAttribute('tabindex')")
    spoilt.evaluate("style => style.remove()")
