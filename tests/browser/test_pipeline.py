"""A task from the board to the base branch, with the real Claude Code coding and opencode reviewing."""

import pytest
from playwright.sync_api import expect

from tests.backends.dialects import DIALECTS
from tests.browser.board_page import BoardView
from tests.browser.lab_page import LabPage
from tests.browser.task_page import TaskPanel
from tests.support import clis
from tests.support.boards import git, repository
from tests.support.model_server import Call, Gate, ModelServer, Say
from tests.support.puppets import quiet_main

pytestmark = pytest.mark.real_cli

TITLE = "Add tax to prices"
CLAUDE, OPENCODE = DIALECTS["claude"], DIALECTS["opencode"]
STARTING_MS = 60_000


@pytest.fixture
def models():
    with ModelServer() as coding, ModelServer() as reviewing:
        yield coding, reviewing


@pytest.fixture
def server(own_server, models, tmp_path, backend):
    for name in ("claude", backend):
        clis.require(name)
    user = tmp_path / "user"
    server = own_server(
        env=CLAUDE.environment(models[0].url, user) | OPENCODE.environment(models[1].url, user)
    )
    clis.share_installed(server.home)
    with server:
        yield server


def closing(result, gate=None):
    return Call("task_close", {"result": result}), Say("Done.", gate)


def judging(verdict, findings, gate=None):
    return Call("task_verdict", {"verdict": verdict, "findings": findings}), Say("Judged.", gate)


@pytest.mark.parametrize("backend", ["opencode"])
def test_a_task_is_coded_sent_back_passed_merged_and_documented_with_no_card(
    browser, server, models, backend
):
    (coding, reviewing), lab = models, server.connect()
    quiet_main(lab)
    folder = repository(server.root / "shop")
    lab.projects.create("shop", folder=folder, check="grep TAX prices.py")
    for role, cli in (("coder", "claude"), ("reviewer", backend), ("librarian", "claude")):
        lab.agents.create(f"shop.{role}", cwd=folder, backend=cli, prompt="Work.", project="shop", role=role)
    ui = LabPage(browser, server).load()
    ui.command("timon:show-board", target={"project": "shop"})
    board = BoardView(ui.page)
    board.field("Add a task").fill(TITLE)
    board.button("To backlog").click()
    board.expect("backlog", TITLE)

    [task] = lab.tasks.list(project="shop")
    prices = server.home / "worktrees" / task.id / "prices.py"
    coded, sent_back, recoded, reading, documented = (Gate() for _ in range(5))
    coding.script(
        *(CLAUDE.write(prices, "TAX = 20\n"), CLAUDE.shell("python3 prices.py"), *closing("Added.", coded)),
        *(CLAUDE.replace(prices, "20", "0.2"), *closing("It is a share now.", recoded)),
        *(CLAUDE.replace(prices, "0.2", "0.21"), *closing("It is 21% now.")),
        *(CLAUDE.shell("echo Prices include tax. >> README.md"), *closing("Documented.", documented)),
    )
    reviewing.script(
        *(OPENCODE.read(prices), *judging("changes_requested", "Use a share, not per cent.", sent_back)),
        Say("Let me see.", reading),
        *(OPENCODE.shell("git log --oneline"), *judging("pass", "Right.")),
    )

    def stands_at(gate, words):
        assert gate.reached.wait(STARTING_MS / 1000), lab.tasks.get(task.id)
        expect(board.card(TITLE, "running")).to_contain_text(words)

    board.drag(TITLE, "ready")
    for gate, words in (
        (coded, "Code · round 1"),
        (sent_back, "Review · round 1"),
        (recoded, "Code · round 2"),
    ):
        stands_at(gate, words)
        gate.release()
    assert "Use a share, not per cent." in coding.requests[-1].text

    stands_at(reading, "Review · round 2")
    board.card(TITLE).click()
    panel = TaskPanel(board.root)
    panel.tab("Changes").click()
    expect(panel.file("prices.py").locator("ins")).to_have_text("TAX = 0.2")
    panel.comment_on_line("prices.py", "line 1", "It went up to 21%.")
    panel.request_changes()
    stands_at(documented, "Doc")
    told = next(each.text for each in coding.requests if "It went up to 21%." in each.text)
    assert "prices.py, line 1:" in told
    documented.release()
    expect(board.card(TITLE, "done")).to_contain_text("Merged")

    assert (folder / "prices.py").read_text() == "TAX = 0.21\n"
    assert (folder / "README.md").read_text() == "A shop.\nPrices include tax.\n"
    assert git(folder, "status", "--porcelain") == "" and git(folder, "branch", "--list") == "* main"
    reviews = lab.sql("select reviewer is null, verdict from reviews order by reviewed_at").values.tolist()
    assert reviews == [[False, "changes_requested"], [True, "changes_requested"], [False, "pass"]]
    missions = lab.sql("select distinct stage, backend from missions where task_id is not null order by 1")
    assert missions.values.tolist() == [["code", "claude"], ["doc", "claude"], ["review", "opencode"]]
    assert lab.sql("select * from tool_calls where status <> 'completed'").empty
    assert lab.sql("select * from approvals where not automatic").empty
    ui.page.close()
