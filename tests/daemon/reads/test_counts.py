import asyncio
from datetime import timedelta
from pathlib import Path

from tests.support.catalogues import catalogue, counts
from tests.support.model_server import ModelServer, Say
from tests.support.puppets import call, steps
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.store.database import Store, insert


def reported(call_id, path, status, kind="read"):
    fields = {"kind": kind, "title": "File", "locations": [{"path": path}], "status": status}
    return {"update": {"sessionUpdate": "tool_call", "toolCallId": call_id, **fields}}


def test_reads_by_tool_and_by_path_count_once_and_failures_and_writes_do_not(lab, agent):
    with catalogue(lab, agent.name, got="A", opened="B", skipped="C", whole="D") as skills:
        got, opened, skipped, whole = skills
        lab.skills.attach(whole.id, scope="agent", target=agent.name, mode="import")
        first = agent.run(
            steps(
                call("skill_get", id=got.id),
                call("skill_get", id=whole.id),
                call("skill_get", id=skipped.id, file="absent.md"),
                *[reported("twice", opened.path, "completed")] * 2,
                reported("failed", skipped.path, "failed"),
                reported("written", skipped.path, "completed", "edit"),
            )
        )
        lab.mission(first.mission_id).run(steps(call("skill_get", id=got.id)))
        agent.run("Nothing to read.")
        lab.skills.get(skipped.id)

        assert counts(lab, agent.name) == {got.id: (2, 1, 2), opened.id: (1, 1, 2), skipped.id: (0, 0, 2)}
        told = {item.key: item.reads for item in lab.agents.injections(agent.name)}
        assert [told[each.id] for each in skills] == [2, 1, 0, None]
        latest = lab.skills.reads(agent=agent.name, limit=2)
        assert [(each.skill, each.via, each.turn) for each in latest] == [
            (got.id, "skill_get", 2),
            (opened.id, "path", 1),
        ]
        stored = lab.sql("from injections where mission_id = ? order by number", [first.mission_id])
        shown = [item.text for item in lab.missions.injections(first.mission_id) if item.number]
        assert list(stored.text) == shown

        lab.skills.attach(got.id, scope="agent", target=agent.name, mode="import")
        assert [each.in_catalogue for each in lab.skills.stats(agent=agent.name)] == [False, True, True]


def test_listing_a_folder_naming_a_missing_file_or_loading_a_namesake_is_no_read(lab, agent):
    def ran(call_id, command):
        step = reported(call_id, "", "completed", "execute")
        return {"update": step["update"] | {"locations": [], "rawInput": {"command": command}}}

    with catalogue(lab, agent.name, listed="A", missed="B", matched="C") as skills:
        listed, missed, matched = (Path(each.path).parent for each in skills)
        (listed / "references").mkdir()
        namesake = reported("own", "", "completed", "other")["update"]
        agent.run(
            steps(
                {"update": namesake | {"title": "Skill", "rawInput": {"skill": listed.name}}},
                reported("glob", str(listed / "references"), "completed", "search"),
                ran("absent", f"cat {missed}/README.md {missed}/*.txt | head"),
                ran("wildcard", f"cat {matched}/*.md"),
            )
        )
        reads = lab.skills.reads(agent=agent.name)
        assert [(each.skill, each.file) for each in reads] == [(matched.name, "SKILL.md")]


def test_missions_on_a_gateway_are_not_measured_and_never_count_as_unread(lab, agent):
    with ModelServer() as model, catalogue(lab, agent.name, style="Our style") as [style]:
        puppet, gateway = (
            agent.info().backend,
            lab.backends.add_gateway(f"to-{agent.name}", model.url + "/v1"),
        )
        lab.agents.update(agent.name, backend=gateway.name, model="any")
        try:
            model.script(Say("Hello."))
            agent.run("Hello.")
            assert counts(lab, agent.name) == {style.id: None}
            [stat] = lab.skills.stats(agent=agent.name)
            assert (stat.reads, stat.missions_read, stat.missions_offered) == (None, None, 1)
        finally:
            lab.agents.update(agent.name, backend=puppet, model="")
            lab.backends.remove(gateway.name)
        agent.run(steps(call("skill_get", id=style.id)))
        assert counts(lab, agent.name) == {style.id: (1, 1, 1)}
        assert lab.skills.stats(skill=style.id)[0].missions_unmeasured == 1


def test_only_the_last_30_days_count(tmp_path):
    def fill(db):
        insert(db, "agents", [{"id": "a", "name": "a", "owner": "", "settings": "{}", "created_at": now()}])
        blank = dict.fromkeys(
            ["title", "state", "backend", "cwd", "permission_mode", "owner", "started_by"], ""
        )
        for name, days in {"old": [31], "recent": [29], "resumed": [40, 1]}.items():
            times = [now() - timedelta(days=each) for each in days]
            when = {"started_at": times[0], "updated_at": times[-1], "turn": len(days), "open_requests": 0}
            insert(db, "missions", [{"id": name, "agent_id": "a", "origin": "api", **blank, **when}])
            item = {"name": "s", "kind": "skill", "key": "s", "hash": "", "tokens": 1, "measured": True}
            insert(db, "injections", [{"mission_id": name, **item}])
            for turn, at in enumerate(times, 1):
                place = {"mission_id": name, "turn": turn}
                insert(db, "turns", [{**place, "state": "done", "started_at": at, "ended_at": at}])
                insert(db, "skill_reads", [{**place, "skill": "s", "file": "", "via": "path", "read_at": at}])

    async def stats():
        store = Store(tmp_path / "history.duckdb")
        try:
            await store.write(fill)
            return await store.rows("SELECT reads, missions_read, missions_offered FROM skill_stats")
        finally:
            await store.close()

    assert asyncio.run(stats()) == [{"reads": 2, "missions_read": 2, "missions_offered": 2}]
