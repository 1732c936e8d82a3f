"""What a task's agents do with no one watching."""

from pathlib import Path

import pytest

from tests.support.boards import close
from tests.support.puppets import edit, shell
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.missions.leeway import LOOKING, Leeway
from timon_lab.daemon.missions.policy import Policy, decide
from timon_lab.model.tools import ToolCall

HOME, CHECKOUT = Path("/home/ada/.timon"), "/home/ada/shop"
TREE = HOME / "worktrees/abc"


def outcome(kind, what, autonomy, workspace=TREE, mode="ask", denied=()):
    call = ToolCall(
        id="1", tool=kind, kind=kind, **{"command": what} if kind == "shell" else {"paths": [what]}
    )
    leeway = Leeway(workspace, autonomy, LOOKING, CHECKOUT)
    cwd = workspace or Path("/home/ada")
    rules = [ToolRule.parse(each) for each in denied]
    return decide(call, Policy(mode, [], rules, set(), cwd, HOME / "s", home=HOME, leeway=leeway)).outcome


@pytest.mark.parametrize(
    ("kind", "what", "lowest"),
    [
        ("read", "src/a.py", "edit"),
        ("edit", "src/a.py", "edit"),
        ("shell", "git diff", "edit"),
        ("shell", "pytest -q && git commit -am 'Add the push button'", "run"),
        ("shell", f"cd {TREE} && git stash list && git branch --list", "run"),
        ("shell", f"ls {CHECKOUT}-data", "run"),
        ("edit", ".git", "bypass"),
        ("edit", "../other/a.py", "bypass"),
        ("edit", f"{CHECKOUT}/a.py", "bypass"),
        ("read", f"{HOME}/.tokens.json", "bypass"),
        ("shell", f"cd {CHECKOUT} && git reset --hard", "bypass"),
        ("shell", "make; git -C . push --force", "bypass"),
        ("shell", "git -C '' -c a=b --git-dir=.git push", "bypass"),
        pytest.param("shell", "git " + "--a -c " * 50 + "status", "run", id="many options"),
        pytest.param("shell", "git " + "--a -c " * 50 + "x push", "bypass", id="many options, then push"),
        pytest.param("search", "./" * 3000 + "../other", "bypass", id="overlong path"),
        ("shell", "git stash", "bypass"),
        ("shell", "git branch -D main", "bypass"),
        ("shell", "git config user.name X", "bypass"),
        ("shell", "sudo apt-get install x", "bypass"),
    ],
)
def test_each_autonomy_allows_what_the_lower_ones_do_and_more(kind, what, lowest):
    levels = ["edit", "run", "bypass"]
    expected = ["allow" if levels.index(each) >= levels.index(lowest) else "ask" for each in levels]
    assert [outcome(kind, what, each) for each in levels] == expected


def test_denied_tools_and_plan_mode_come_first_and_without_a_worktree_it_only_reads():
    assert outcome("edit", "a.py", "bypass", denied=["Edit"]) == "deny"
    assert outcome("shell", "ls", "bypass", mode="plan") == "deny"
    asked = [("read", "a.py"), ("read", ".timon/.tokens.json"), ("edit", "a.py"), ("shell", "ls")]
    assert [outcome(kind, what, "bypass", None) for kind, what in asked] == ["allow", "ask", "ask", "ask"]


def test_a_task_that_waits_on_a_card_shows_it_and_notifies(shop, lab):
    task = shop.add(code=[edit("a.txt"), shell("pytest"), shell("git push"), close()])
    task = shop.reach(task, lambda it: it.open_requests)
    assert task.waiting_for == "Waits for an answer to a card."
    [card] = lab.requests.list(task.mission_id)
    assert card.title == "git push"

    def warned(_):
        return any((each.task_id, each.level) == (task.id, "warning") for each in lab.notifications.list())

    shop.reach(task, warned)

    lab.requests.answer(card.id, "deny")
    assert shop.said(shop.rest(task).mission_id).split("\n")[:2] == ["allowed", "allowed"]
    shop.reach(task, lambda it: not warned(it))
