import os

import pytest
from playwright.sync_api import expect

from tests.support.puppets import steps

REPORT = r"""# Title

From $5 to **$10**, with $x_1^2$ and \(y\), but not `$z$`.

\[
a = b
\]

1. One

   ```sh
   echo $HOME $PATH

   echo two
   ```

2. Two

````python
text = '''
```
'''
````

| a | b |
|---|---|
| 1 | 2 |

It isn't marked up (at all): 1 + 1 = 2!

See WWW.example.org.

Or http://example.org/more.
"""


def say(chat, *chunks):
    turns = chat.finished_turns.count()
    chat.send(steps(*({"say": chunk} for chunk in chunks)))
    expect(chat.finished_turns).to_have_count(turns + 1)
    return chat.answers.last


def test_markdown_code_and_formulas_are_drawn_and_prices_stay_text(chat):
    answer = say(chat, *REPORT)

    expect(answer.get_by_role("heading")).to_have_text("Title")
    expect(answer.locator("mjx-container")).to_have_count(3)
    expect(answer.locator("mjx-container[display]")).to_have_count(1)
    expect(answer.locator("p").first).to_contain_text("From $5 to $10")
    expect(answer.locator("p > code")).to_have_text("$z$")
    expect(answer.locator("ol")).to_have_count(1)
    expect(answer.locator("ol > li")).to_have_count(2)
    assert answer.locator("pre").all_text_contents() == [
        "echo $HOME $PATH\n\necho two\n",
        "text = '''\n```\n'''\n",
    ]
    expect(answer.locator("pre").last.locator("span[class]").first).to_be_visible()
    expect(answer.get_by_role("cell")).to_have_text(["1", "2"])
    expect(answer.locator("p").nth(-3)).to_have_text("It isn't marked up (at all): 1 + 1 = 2!")
    expect(answer.get_by_role("link")).to_have_text(["WWW.example.org", "http://example.org/more"])


@pytest.mark.parametrize(
    ("start", "item", "selector"),
    [
        ("", "word{} ", "p"),
        ("```\n", "word{}\n", "pre"),
        ("", "- word{}\n", "li"),
        ("| a |\n|---|\n", "| word{} |\n", "td"),
        ("- ```\n", "  word{}\n", "pre"),
    ],
    ids=["paragraph", "code", "list", "table", "code in a list"],
)
def test_a_very_long_block_loses_nothing(chat, start, item, selector):
    text = start + "".join(item.format(number) for number in range(2000))
    answer = say(chat, *(text[index : index + 997] for index in range(0, len(text), 997)))
    shown = " ".join(answer.locator(selector).all_text_contents())
    assert shown.split() == [f"word{number}" for number in range(2000)]


def test_a_selection_in_one_paragraph_outlasts_the_start_of_the_next(ui, chat, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    chat.send(steps({"say": "The first.\n\n"}, {"hold": str(gate)}, {"say": "The second"}))
    chat.answers.get_by_text("The first.").select_text()
    gate.write_text("")
    expect(chat.answers.locator("p")).to_have_text(["The first.", "The second"])
    assert ui.page.evaluate("getSelection().toString()").strip() == "The first."


def test_an_agents_text_runs_no_script_and_fetches_nothing(ui, chat, server):
    bait = f"{server.url}bait"
    fetched = []
    ui.page.on("request", lambda request: "bait" in request.url and fetched.append(request.url))
    answer = say(
        chat,
        "<script>window.ran = 1</script>\n\n",
        f'<img src="{bait}" onerror="window.ran = 1"> <iframe src="{bait}"></iframe>\n\n',
        f"![a chart]({bait}.png) [click](javascript:window.ran=1) <javascript:window.ran=1>\n\n",
        "[data](data:text/html,hello)\n\n",
        "$\\href{javascript:window.ran=1}{x}$ ",
        f"$\\style{{background:url({bait})}}{{x}}$ $\\bbox[background:url({bait})]{{x}}$ ",
        f'$\\mmlToken{{mglyph}}[src="{bait}"]{{}}$ $\\def\\alpha{{7}}$\n\n',
        "$e = mc^2$",
    )

    expect(answer.locator("mjx-container")).to_have_count(1)
    expect(answer).to_contain_text("<script>window.ran = 1</script>")
    expect(answer.locator("script, img, iframe")).to_have_count(0)
    expect(answer.locator("a, .timon-link")).to_have_text(["[image: a chart]"])
    answer.get_by_text("click", exact=True).click()
    assert ui.page.evaluate("window.ran") is None
    assert fetched == []


def test_a_link_to_a_path_opens_the_file(ui, server):
    (server.root / "read me.txt").write_text("Found it")
    chat = ui.new_chat("resident")
    (server.root / "notes.txt").write_text("And this")
    answer = say(chat, "See [the file](read%20me.txt:1), and [the notes](notes.txt:1).")
    for link, text in (("the file", "Found it"), ("the notes", "And this")):
        answer.get_by_role("button", name=link).click()
        expect(ui.page.locator(".jp-FileEditor:visible")).to_contain_text(text)
    expect(chat.box).to_be_visible()
