import re

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import View
from tests.browser.task_page import TaskPanel
from tests.support.boards import Shop, close, commit, repository, script, write
from tests.support.puppets import call, question

HOSTILE = '<img src="/leak" onerror="window.leaked = 1"><script>window.leaked = 1</script>'
WARNS_OF_CLOSING = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
PRICES = "def total(prices):\n    tax = 0.2\n    return sum(prices)\n"


@pytest.fixture
def new_shop(lab, tmp_path):
    made = []

    def make(files=None, **settings):
        made.append(Shop(lab, repository(tmp_path / "shop", files), **settings))
        return made[-1]

    yield make
    lab.missions.stop_all(project=made[0].name)


def notebook(source, output):
    outputs = [nbformat.v4.new_output("stream", text=output)]
    cells = [
        nbformat.v4.new_markdown_cell("# Sales", id="title"),
        nbformat.v4.new_code_cell(source, id="load", outputs=outputs),
    ]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells))


def test_a_blocked_task_says_why_and_goes_on_with_a_note(ui, lab, new_shop):
    shop = new_shop(check="echo All is well")
    reason = f"Which **currency**? {HOSTILE} ![chart](/leak) [run](javascript:window.leaked=1)"
    asking = [question("Round up?", choices=["Up", "Down"]), write("a.txt", "EUR"), close("Priced.")]
    task = shop.add(f"Price {HOSTILE}", code=[call("task_block", reason=reason)])
    panel = TaskPanel.open(ui, task)

    expect(panel.standing.locator("strong")).to_have_text("currency")
    expect(panel.standing).to_contain_text(HOSTILE)
    expect(panel.stage("Code", "blocked")).to_be_visible()
    expect(panel.stages).to_have_text(["Code", "Check", "Review", "Merge"])
    expect(panel.root.locator("img, script, a[href^='javascript']")).to_have_count(0)

    ui.upload(panel.button("Attach a file…"), "rates.bin", b"\xff\x00rates")
    with ui.page.expect_download() as download:
        panel.button("rates.bin").click()
    assert download.value.path().read_bytes() == b"\xff\x00rates"
    panel.button("Remove rates.bin").click()
    ui.answer_dialog("Remove")
    expect(panel.button("rates.bin")).to_have_count(0)

    panel.button("Edit the task").click()
    panel.field("Title").fill("Price in euros")
    panel.field("Description").fill(script(code=asking))
    panel.choose("More task actions", "Reassign…")
    View(panel.root.get_by_role("form", name="Reassign")).button("Back").click()
    panel.button("Save").click()
    expect(panel.title).to_have_text("Price in euros")

    panel.retry("Use euros.")
    expect(panel.card.root).to_contain_text("Round up?")
    panel.card.button("Down").click()
    expect(panel.standing).to_contain_text("Merged into main")
    assert "Use euros." in shop.told(shop.thread(task).missions[0].id)[1]
    expect(panel.root).to_contain_text(shop.git("rev-parse", "HEAD")[:12])
    expect(panel.thread).not_to_contain_text("All is well")
    panel.thread.get_by_role("button", name="The check passed").first.click()
    expect(panel.thread).to_contain_text("All is well")

    panel.box.press_sequentially(f"@{shop.name[-8:]}.cod")
    expect(panel.root.get_by_role("option")).to_have_text([shop.coder])
    panel.box.press("Enter")
    expect(panel.box).to_have_value(f"@{shop.coder} ")
    panel.comment(f"Thanks. {HOSTILE}")
    expect(panel.posts.last).to_contain_text(f"Thanks. {HOSTILE}")
    assert ui.page.evaluate("window.leaked") is None

    ui.command("timon:retry-task")
    expect(ui.toast("is done, and offers no retry now")).to_be_visible()
    ui.command("timon:delete-task")
    ui.answer_dialog("Delete")
    expect(panel.root).to_have_count(0)
    assert lab.tasks.list(project=shop.name) == []


def test_an_edit_leaves_what_someone_else_changed_meanwhile(ui, lab, new_shop):
    shop = new_shop()
    tester = shop.hire("analyst")
    for column in ("QA", "Legal"):
        lab.columns.add(shop.name, column, runs_agent=True)
    task = shop.add("Count", options={"backlog": True, "column_agents": {"legal": shop.coder}})
    panel = TaskPanel.open(ui, task)
    panel.button("Edit the task").click()
    panel.field("Title").fill("Count twice")
    panel.field("Title").fill("Count")
    panel.field("Agent in QA").select_option(tester)
    panel.field("Description").fill("By hand")
    lab.tasks.update(task.id, title="Recount", body="By weight", column_agents={"legal": tester})
    expect(panel.title).to_have_text("Recount")
    expect(panel.field("Description")).to_have_accessible_description(re.compile("changed elsewhere"))
    panel.button("Save").click()
    expect(panel.button("Save")).to_have_count(0)
    saved = lab.tasks.get(task.id)
    assert (saved.title, saved.column_agents) == ("Recount", {"qa": tester, "legal": tester})


def test_line_comments_outlast_updates_and_reach_the_coder(ui, lab, new_shop):
    shop = new_shop({"prices.py": PRICES, "sales.ipynb": notebook("rows = 10", "old")}, approval=True)
    changed = PRICES.replace("0.2", "0.25") + f"# {HOSTILE}\n"
    task = shop.add(
        code_1=[write("prices.py", changed), write("sales.ipynb", notebook("rows = 99", "NOISE")), close()],
        code_2=[write("prices.py", PRICES), close("Put the tax back.")],
    )
    task = shop.rest(task, "blocked")
    panel = TaskPanel.open(ui, task)
    expect(panel.standing).to_contain_text("Waits for your approval")
    expect(panel.status).to_have_text("Waiting")
    expect(panel.file("prices.py").locator("ins")).to_have_text(["tax = 0.25", f"# {HOSTILE}"])
    cells = panel.file("sales.ipynb").get_by_role("group")
    expect(cells).to_have_text(["Cell 2 code, modifiedrows = 10rows = 99"])

    panel.comment_on_line("sales.ipynb", "cell 2, line 1", "Why 99 rows?")
    panel.line("prices.py", "line 1").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        ui.page.keyboard.press(key)
    ui.page.keyboard.type("The tax")
    # A commit moves the line down while the comment is being written.
    commit(task.worktree, {"prices.py": f"import math\n{changed}"})
    panel.button("Read the changes again").click()
    typing = panel.field("Your comment on line 3")
    expect(typing).to_have_value("The tax")
    lab.tasks.update(task.id, title="Raise the tax")
    expect(panel.title).to_have_text("Raise the tax")
    ui.page.keyboard.type(" stays.")
    ui.page.keyboard.press("Control+Enter")
    expect(panel.line("prices.py", "line 3")).to_be_focused()

    panel.tab("Thread").click()
    panel.button("Close the task").click()
    panel = TaskPanel.open(ui, lab.tasks.get(task.id))
    expect(panel.review).to_contain_text("2 line comments, not sent yet")
    assert ui.page.evaluate(WARNS_OF_CLOSING)
    with ui.holding("**/task/request_changes*") as reached:
        panel.request_changes("Two things.")
        reached()
        panel.review.get_by_role("textbox").fill("Two things. And a third.")
    expect(panel.review).to_contain_text("A note, not sent yet")
    View(panel.review).button("Discard…").click()
    ui.answer_dialog("Discard")
    assert not ui.page.evaluate(WARNS_OF_CLOSING)
    sent = panel.posts.filter(has_text="requested changes")
    expect(sent).to_contain_text("sales.ipynb, cell 2, line 1rows = 99Why 99 rows?")
    expect(panel.review).to_have_count(0)
    expect(panel.thread).to_contain_text("Put the tax back.")

    panel.button("Approve").click()
    expect(panel.standing).to_contain_text("Merged into main")
    panel.tab("Missions").click()
    panel.missions.first.click()
    told = ui.page.locator(".timon-chat:visible").get_by_role("log")
    expect(told).to_contain_text("round 2: Raise the tax")
    message = shop.told(shop.thread(task).missions[0].id)[1]
    assert "Two things." in message and "sales.ipynb, cell 2, line 1:" in message
    assert "prices.py, line 3:" in message and "tax = 0.25" in message and "The tax stays." in message


def test_attempts_stand_side_by_side_and_the_picked_one_is_merged(ui, new_shop):
    shop = new_shop(check="grep -q . a.txt")
    rival = shop.hire("coder", "rival")
    tries = {name: [write("a.txt", f"by {name}"), close()] for name in (shop.coder, rival)}
    task = shop.add(options={"attempts": list(tries), "picker": "user"}, **tries)
    panel = TaskPanel.open(ui, task)

    expect(panel.standing).to_contain_text("Waits for you to pick")
    panel.tab("Attempts").click()
    first, second = panel.attempt(1), panel.attempt(2)
    for attempt, name in ((first, shop.coder), (second, rival)):
        expect(attempt.root.locator("ins")).to_have_text(f"by {name}")
        expect(attempt.root.locator("dl")).to_contain_text(f"Agent{name}")
        expect(attempt.root.get_by_role("definition").nth(2)).to_have_text("passed")
    assert first.root.bounding_box()["y"] == second.root.bounding_box()["y"]

    second.button("Pick").click()
    expect(panel.standing).to_contain_text("Merged into main")
    expect(first.root).to_contain_text("Not picked")
    assert (shop.folder / "a.txt").read_text() == f"by {rival}"
    panel.button("Discard 1 kept worktree…").click()
    ui.answer_dialog("Discard")
    expect(panel.button("Discard 1 kept worktree…")).to_have_count(0)
    assert len(shop.git("worktree", "list").splitlines()) == 1
