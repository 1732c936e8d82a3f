import asyncio
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.puppets import PUPPET, shell, steps
from tests.support.server import until
from timon_lab.daemon.backups.restoring import restore_at_rest
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.missions.leeway import Leeway
from timon_lab.daemon.missions.policy import Policy, decide, reach_of
from timon_lab.model.errors import TimonError
from timon_lab.model.tools import ToolCall

WORK = Path("/work")
CALLS = {
    "read": ToolCall(id="1", tool="Read", kind="read", title="", paths=["/data/a"]),
    "edit": ToolCall(id="1", tool="Edit", kind="edit", title="", paths=["/work/a"]),
    "edit elsewhere": ToolCall(id="1", tool="Edit", kind="edit", title="", paths=["/data/a"]),
    "command": ToolCall(id="1", tool="Bash", kind="shell", title="", command="make"),
    "tests": ToolCall(id="1", tool="Bash", kind="shell", title="", command="pytest -q"),
}
PREAPPROVALS = {
    "allowed tools": {"allowed": [ToolRule("*")]},
    "always": {"remembered": {reach_of(call, WORK).key for call in CALLS.values()}},
    "autonomy": {"leeway": Leeway(WORK, "bypass", (), None)},
}


@pytest.mark.parametrize("way", PREAPPROVALS)
@pytest.mark.parametrize(
    ("ceiling", "unasked"),
    [("bypass", set(CALLS)), ("accept-edits", {"read", "edit", "tests"}), ("ask", {"read", "tests"})],
)
def test_nothing_is_approved_beforehand_that_the_highest_mode_would_ask_about(way, ceiling, unasked):
    rules = [ToolRule.parse("Bash(pytest *)")]
    plain = Policy("ask", [], [], (), WORK, Path("/scratch"), ceiling=ceiling, preapprovable=rules)
    policy = replace(plain, **PREAPPROVALS[way])
    assert {name for name, call in CALLS.items() if decide(call, policy).outcome == "allow"} == unasked
    assert all(decide(call, plain).outcome == "ask" for call in CALLS.values())


def test_the_policy_holds_for_what_was_saved_before_it_and_cannot_be_loosened(governed, tmp_path):
    do, cwd = governed, str(tmp_path)
    do.restart()
    do("backend.add", name="mine", command=PUPPET)
    do("backend.add", name="site", command=[*PUPPET, "--signed-out"])
    do("agent.create", name="free", cwd=cwd, backend="site", permission_mode="bypass", allowed_tools=["Bash"])
    do("agent.create", name="other", cwd=cwd, backend="mine")
    do("role.put", name="daring", prompt="Dare.", permission_mode="bypass")
    do("limit.set", concurrent_missions=50)
    earlier = do.spawn("other", {"say": "Before."})
    assert do.outcome(earlier).text == "Before."
    exported, backup = do("agent.export", names=["free"]).text, do("backup.create")

    do.restart(
        allowed_backends=["site"],
        backends={"site": {"command": PUPPET}},
        highest_permission_mode="ask",
        max_concurrent_missions=2,
        mission_budget={"runs": 1},
        daily_budget={"runs": 3},
    )

    for operation, arguments in [
        ("agent.update", {"name": "free", "permission_mode": "accept-edits"}),
        ("agent.update", {"name": "free", "backend": "demo"}),
        ("agent.update", {"name": "free", "reader_backend": "mine"}),
        ("agent.create", {"name": "new", "cwd": cwd, "permission_mode": "bypass"}),
        ("agent.auditor.set", {"agent": "free", "backend": "mine"}),
        ("role.put", {"name": "coder", "permission_mode": "bypass"}),
        ("project.create", {"name": "shop", "folder": cwd, "autonomy": "bypass"}),
        ("profile.put", {"name": "spare", "backend": "mine"}),
        ("backend.add", {"name": "another", "command": PUPPET}),
        ("backend.add_gateway", {"name": "far", "url": "http://127.0.0.1:1", "models": ["m"]}),
        ("backend.remove", {"name": "site"}),
        ("backend.install", {"name": "codex"}),
        ("backend.models", {"name": "mine"}),
        ("limit.set", {"concurrent_missions": 3}),
        ("mission.spawn", {"agent": "other", "prompt": "Go."}),
        ("mission.send", {"mission_id": earlier.id, "text": "Go on."}),
    ]:
        assert "The operator's policy" in do.refusal(operation, **arguments), operation
    assert [each.name for each in do("backend.list") if not each.forbidden] == ["site"]
    assert do("agent.main.get").backend == "site"
    assert do("limit.get").concurrent_missions == 2
    assert do("agent.create", name="hired", cwd=cwd, role="daring").permission_mode == "ask"
    [imported] = do("agent.import", text=exported.replace('"free"', '"copy"'))
    assert "lowers its mode from bypass to ask" in imported.notes[0]

    # The operator's `site` answers: the user's own of that name is signed out.
    mission = do.spawn("free", shell("make"), shell("make"), budget={"runs": 99})
    [card] = do("request.list", mission_id=mission.id, timeout=50)
    assert card.answers == ["allow", "allow_session", "deny"]
    assert "takes one of" in do.refusal("request.answer", request_id=card.id, answer="allow_always")
    do("request.answer", request_id=card.id, answer="allow_session")
    assert do.outcome(mission).text.count("allowed") == 2
    do("mission.send", mission_id=mission.id, text=steps({"say": "More."}))
    assert "the operator's budget per mission" in do.outcome(mission).detail

    do("budget.set", runs=1000)
    assert do.outcome(do.spawn("free", {"say": "Third."})).state == "done"
    assert "the operator's daily budget" in do.outcome(do.spawn("free", {"say": "Fourth."})).detail
    assert [each.state for each in do("budget.list") if each.by_operator] == ["reached", "ok"]

    # As a crash would leave it.
    until(
        lambda: do.run(asyncio.sleep(0)) or '"runs": 3' in do.home.spent_today.read_text(), "the day's note"
    )
    do.close()
    restore_at_rest(do.home, Path(backup.path))
    do.restart(daily_budget={"runs": 3})
    assert "3 of 3 runs" in do.outcome(do.spawn("other", {"say": "Anew?"})).detail


def test_an_unknown_allowed_backend_stops_the_daemon(governed):
    with pytest.raises(TimonError, match=r"no backend 'claud'\. Did you mean 'claude'"):
        governed.restart(allowed_backends=["claud"])
