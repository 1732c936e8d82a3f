import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.puppets import edit, shell, steps

STYLES = Path(__file__).parents[2] / "labextension/src/style"
LONG = "an_unbroken_name_" * 3 + "that_goes_on"
WIDE_ANSWER = f"""{LONG} `{LONG}` https://example.org/{LONG}

```python
{LONG} = {LONG}
```

| {LONG} | {LONG} |
|---|---|
| 1 | 2 |

$${" + ".join(["x_i^2"] * 20)}$$
"""
# Code, tables and formulas may scroll by themselves, and an ellipsis is deliberate.
STICKING_OUT = """panel => {
    const edge = panel.getBoundingClientRect().right;
    const own = 'pre, .timon-table, .timon-formula, .timon-ellipsis, select';
    return [...panel.querySelectorAll('*')]
        .filter(element => !element.parentElement.closest(own))
        .filter(element => element.getBoundingClientRect().right > edge + 0.5)
        .map(element => element.outerHTML.slice(0, 120));
}"""
BRIGHTNESS = """(element, property) => {
    const [red, green, blue] = getComputedStyle(element)[property].match(/[\\d.]+/g).map(Number);
    return (red + green + blue) / 3;
}"""


def test_no_view_overflows_a_panel_of_250_pixels(ui, new_agent, tmp_path):
    agent = new_agent(name=LONG, description=LONG)
    chat = ui.new_chat(agent.name)
    ui.resize_panel(250)

    def expect_to_fit(shown):
        expect(shown).to_be_visible()
        assert ui.panel.evaluate(STICKING_OUT) == []

    expect_to_fit(chat.box)
    chat.send(steps({"say": WIDE_ANSWER}, shell(LONG), edit(tmp_path / LONG, LONG, LONG * 2)))
    expect(chat.root.locator("mjx-container")).to_be_visible()
    expect_to_fit(chat.card)
    chat.button("Always allow").click()
    chat.send(LONG)
    chat.box.fill(LONG)
    expect_to_fit(chat.card.locator("ins"))
    chat.choose("More chat actions", "Edit the agent")
    expect_to_fit(ui.button("Add a doc"))
    for tab, shown in [
        ("Orchestration", ui.button("Restore inherited")),
        ("Workspace", ui.field("Working folder")),
        ("Permissions", ui.button("Revoke")),
        ("Prompts", ui.field("Prompt")),
        ("History", ui.field("History of the settings")),
    ]:
        ui.panel.get_by_role("tab", name=tab).click()
        expect_to_fit(shown)
    ui.panel.get_by_role("button", name="v1 First settings").click()
    expect_to_fit(ui.panel.locator("ins").first)
    ui.command("timon:show-agents")
    expect_to_fit(ui.panel.get_by_text("1 to answer"))


def test_the_chat_follows_the_theme(ui, chat):
    chat.send(steps(shell("make")))
    surface = ui.panel.locator(".timon")
    for theme, background, text in [
        ("Dark", range(80), range(180, 256)),
        ("Light", range(180, 256), range(80)),
    ]:
        ui.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(ui.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        assert int(surface.evaluate(BRIGHTNESS, "backgroundColor")) in background
        assert int(chat.card.evaluate(BRIGHTNESS, "color")) in text


def test_the_styles_name_no_colour_of_their_own():
    styles = "".join(path.read_text() for path in STYLES.glob("*.css"))
    assert "--jp-" in styles
    assert re.findall(r"#[0-9a-f]{3,8}\b|\b(?:rgb|hsl)a?\(|: (?:white|black|gr[ae]y)\b", styles) == []
