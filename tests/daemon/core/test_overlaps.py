"""Two calls at once end as they would have, one after the other."""

import asyncio
import os
import shlex

import pytest

from tests.support import notes_server
from tests.support.homes import open_home  # noqa: F401
from tests.support.puppets import PUPPET
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError


@pytest.fixture
def home(open_home):  # noqa: F811
    home = open_home()
    home("agent.update", name="_main", backend="demo")
    return home


def call(home, operation, /, **arguments):
    return home.daemon.dispatcher.dispatch(Principal.user(), operation, arguments)


def together(home, *calls):
    """For each, "ok" or the code of its refusal."""

    async def outcome(work):
        try:
            await work
        except TimonError as error:
            return error.code
        return "ok"

    async def outcomes():
        return await asyncio.gather(*map(outcome, calls))

    return home.run(outcomes())


async def give_it_time(home):
    """Enough trips to the store for another call to end, unless it waits for this one."""
    for _ in range(30):
        await call(home, "memory.rule.list")


def test_no_token_is_made_for_an_account_that_is_being_removed(home):
    home("account.grant", name="ann", bundle="none")
    calls = call(home, "account.remove", name="ann"), call(home, "account.token.create", name="ann")
    assert together(home, *calls) == ["ok", "not_found"]
    assert home("account.token.list") == []


def test_no_agent_gets_a_profile_that_is_being_removed(home):
    home("profile.put", name="spare", backend="demo")
    home.hire()
    calls = call(home, "profile.rm", name="spare"), call(home, "agent.update", name="worker", profile="spare")
    assert together(home, *calls) == ["ok", "not_found"]


def test_moving_a_profile_undoes_no_change_to_its_agents(home):
    home("backend.add", name="puppet", command=PUPPET)
    for name in ("moved", "other"):
        home("profile.put", name=name, backend="demo")
    for name in "abcd":
        home.hire(name, backend="demo", profile="moved")

    async def once_it_has_begun(work):
        while home.daemon.missions.around.agents.named("a").backend == "demo":
            await asyncio.sleep(0)
        await work

    assert (
        together(
            home,
            call(home, "profile.put", name="moved", backend="puppet"),
            once_it_has_begun(call(home, "agent.delete", name="c")),
            once_it_has_begun(call(home, "agent.update", name="d", profile="other")),
        )
        == ["ok"] * 3
    )
    found = [(each.name, each.profile, each.backend) for each in home("agent.list") if each.profile]
    assert found == [("a", "moved", "puppet"), ("b", "moved", "puppet"), ("d", "other", "demo")]


def test_two_notebooks_can_run_the_same_set_up_cell(home, tmp_path):
    settings = {"name": "helper", "cwd": str(tmp_path), "backend": "demo", "exist_ok": True}
    assert together(home, *(call(home, "agent.create", **settings) for _ in range(2))) == ["ok", "ok"]


def test_a_filter_ends_on_the_agents_name_after_two_renames(home):
    home.hire()
    filters, notify = (
        [{"field": "agent", "op": "equals", "value": "worker"}],
        {"type": "notify", "title": "x"},
    )
    home("trigger.create", name="watch", source="webhook", filters=filters, actions=[notify])
    calls = (call(home, "agent.rename", name="worker", new_name=name) for name in ("first", "second"))
    assert together(home, *calls) == ["ok", "not_found"]
    assert home("trigger.get", name="watch").filters[0].value == home("agent.get", name="first").name


def test_a_note_is_not_lost_to_a_rule_that_is_removed_as_it_is_promoted(home, monkeypatch):
    home.hire(memory_scope="global")
    rule = home("memory.rule.put", text="Use tabs.", scope="agent", target="worker")
    note = home("memory.record", agent="worker", text="Use tabs.")
    memory, removing = home.daemon.missions.around.memory, []
    write = memory._change

    async def after_the_removal_had_its_chance(change):
        monkeypatch.setattr(memory, "_change", write)
        removing.append(asyncio.create_task(call(home, "memory.rule.rm", id=rule.id)))
        await give_it_time(home)
        await write(change)

    monkeypatch.setattr(memory, "_change", after_the_removal_had_its_chance)
    assert home("memory.promote", id=note.id).id == rule.id
    assert together(home, *removing) == ["ok"]


def test_a_copy_keeps_no_attachment_to_a_skill_that_is_deleted_meanwhile(home, monkeypatch):
    home("skill.create", id="brief", description="Keeps it short.")
    home.hire(skills=["brief"])
    attachments, deleting = home.daemon.missions.around.skills.attachments, []
    change = attachments.change

    async def after_the_deletion_had_its_chance(*arguments):
        monkeypatch.setattr(attachments, "change", change)
        deleting.append(asyncio.create_task(call(home, "skill.delete", id="brief")))
        await give_it_time(home)
        await change(*arguments)

    monkeypatch.setattr(attachments, "change", after_the_deletion_had_its_chance)
    home("agent.duplicate", name="worker", new_name="copy")
    assert together(home, *deleting) == ["ok"]
    assert home("skill.attachment.list", id="brief") == []


def test_an_agent_is_made_without_a_skill_that_is_deleted_meanwhile(home, tmp_path):
    home("skill.create", id="brief", description="Keeps it short.")
    making = call(home, "agent.create", name="new", cwd=str(tmp_path), backend="demo", skills=["brief"])
    assert together(home, making, call(home, "skill.delete", id="brief")) == ["ok", "ok"]
    assert home("skill.attachment.list", id="brief") == []


def test_a_run_cancelled_as_it_asks_for_approval_leaves_no_notification(home, monkeypatch):
    home("workflow.create", name="ask", draft="nodes:\n  ok: {kind: approval, title: Go}\n")
    home("workflow.publish", name="ask")

    async def cancel_as_it_asks():
        asked = asyncio.Event()

        async def never_ends(*_):
            asked.set()
            await asyncio.Future()

        with monkeypatch.context() as patch:
            patch.setattr("timon_lab.daemon.inbox.post.Post.copy_to_main", never_ends)
            run = await call(home, "workflow.run", name="ask")
            await asked.wait()
        assert await call(home, "notification.list")
        await call(home, "workflow.cancel", run_id=run.id)

    home.run(cancel_as_it_asks())
    assert [each.title for each in home("notification.list") if "approval" in each.title] == []


@pytest.mark.parametrize(
    ("slow_end", "edit"),
    [
        ("exit 1", {"command": notes_server.COMMAND}),
        (shlex.join(notes_server.COMMAND), {"description": "Keeps notes.", "check": False}),
    ],
    ids=["command", "description"],
)
def test_a_slow_check_of_a_server_counts_unless_its_command_has_changed(home, tmp_path, slow_end, edit):
    os.mkfifo(gate := tmp_path / "gate")

    async def edit_meanwhile():
        slow = ["/bin/sh", "-c", f"cat {gate}; {slow_end}"]
        adding = asyncio.create_task(call(home, "server.add", name="notes", command=slow))
        with await asyncio.to_thread(gate.open, "w"):
            await call(home, "server.update", name="notes", **edit)
        await adding

    home.run(edit_meanwhile())
    server = home("server.get", name="notes")
    assert (server.state, server.problem, len(server.tools)) == ("up", None, len(notes_server.HINTS))
