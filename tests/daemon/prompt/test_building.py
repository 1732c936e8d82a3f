import hashlib
from pathlib import Path

import pytest

from tests.daemon.prompt.told import REPORT, named, prompt_in
from tests.support.puppets import call, steps
from timon_lab import TimonError


def test_the_agent_is_told_exactly_the_listed_items_in_the_fixed_order(
    lab, new_agent, new_skill, instructions, unique, tmp_path
):
    lab.roles.put(unique, prompt="ROLE")
    agent = new_agent(role=unique, project=unique, prompt="PROMPT")
    instructions.write_bytes(b"\xef\xbb\xbfGLOBAL\r\nINSTRUCTIONS\r\n")
    for doc in ("zebra.md", "directives.md", "Apple.md", "soul.md"):
        lab.agents.docs.put(agent.name, doc, f"Text of {doc}")
    first, pasted, last = new_skill("a"), new_skill("m", body="WHOLE"), new_skill("z")
    lab.skills.attach(first, scope="project", target=unique)
    lab.skills.attach(last, scope="agent", target=agent.name)
    lab.skills.attach(pasted, scope="role", target=unique, mode="import")
    lab.memory.rules.put("RULE", scope="agent", target=agent.name)
    lab.memory.record("PITFALL", kind="pitfall", agent=agent.name)
    (tmp_path / "AGENTS.md").write_text("FOLDER")

    items = lab.agents.injections(agent.name)
    assert [item.key or item.kind for item in items if item.kind != "rule"] == [
        *("preamble", "backend", "instructions", "SOUL.md", "Apple.md", "zebra.md", unique, "directives.md"),
        *("system-prompt.md", "timon-notebook", pasted, "skill", first, last, "pitfall", "AGENTS.md"),
    ]
    assert [item.number for item in items] == [*range(1, len(items)), None]
    assert [(each.mode, each.scope) for each in items if each.key in (first, pasted, last)] == [
        ("import", "role"),
        ("catalogue", "project"),
        ("catalogue", "agent"),
    ]
    assert items[2].text == "GLOBAL\nINSTRUCTIONS"
    assert [item.text for item in items[-3:]][::2] == ["RULE", "FOLDER"]

    reply = agent.run(REPORT)
    lines = f"- {first}: Use for tests.\n- {last}: Use for tests."
    assert prompt_in(reply) == "\n\n".join(item.text for item in items[:-1]).replace(
        lines.replace("\n", "\n\n"), lines
    )
    stored = lab.mission(reply.mission_id).injections()
    assert [each.model_dump(exclude={"missions_offered"}) for each in stored] == [
        each.model_dump(exclude={"missions_offered"}) for each in items
    ]
    assert all(item.hash == hashlib.sha256(item.text.encode()).hexdigest() and item.tokens for item in stored)


def test_unsaved_settings_stand_in_and_nothing_is_saved(lab, agent, instructions, unique):
    instructions.write_text("GLOBAL")
    lab.roles.put(unique, prompt="ROLE")
    tried = lab.agents.injections(agent.name, prompt="DRAFT", role=unique.upper(), global_instructions=False)
    assert [item.text for item in tried[2:4]] == ["ROLE", "DRAFT"]
    assert [item.text for item in lab.agents.injections(agent.name)[2:4]] == ["GLOBAL", "Do as told."]

    new = lab.agents.injections("not-yet", unsaved=True, prompt="DRAFT", backend="puppet")
    assert "You are not-yet" in new[0].text
    assert [item.text for item in new[2:4]] == ["GLOBAL", "DRAFT"]
    with pytest.raises(TimonError, match="no agent named 'not-yet'"):
        lab.agents.injections("not-yet")


def test_a_folder_file_that_cannot_be_shown_says_why_and_stops_no_mission(agent, tmp_path, tmp_path_factory):
    private = tmp_path_factory.mktemp("elsewhere") / "key"
    private.write_text("PRIVATE")
    (tmp_path / "AGENTS.md").symlink_to(private)
    (tmp_path / "CLAUDE.md").write_text("Hello", encoding="utf-16")
    mission = agent.spawn("Hello.")
    assert mission.wait().text == "Heard: Hello."
    linked, unreadable = mission.injections()[-2:]
    assert (linked.text, unreadable.text) == ("", "")
    assert f"links to {private}" in linked.note
    assert "is not UTF-8" in unreadable.note


def test_a_mission_has_its_skills_allowed_tools_and_their_reads_are_listed(lab, agent, new_skill):
    read, skipped = new_skill("a", header="allowed-tools: Bash(ls:*)\n"), new_skill("b")
    for skill in (read, skipped):
        lab.skills.attach(skill, scope="agent", target=agent.name)
    mission = agent.spawn(steps(call("skill_get", id=read), call("skill_get", id=read)))
    mission.wait()
    assert mission.info().skill_tools == ["Bash(ls:*)"]
    for items in (mission.injections(), lab.agents.injections(agent.name)):
        assert [
            (it.name, it.reads, it.missions_read, it.missions_offered) for it in items if it.measured
        ] == [
            (read, 2, 1, 1),
            (skipped, 0, 0, 1),
        ]


def test_a_backend_with_neither_tools_nor_files_gets_a_pasted_skills_vault_value_masked(
    lab, server, new_skill, unique
):
    secret = f"secret-of-{unique}"
    skill = new_skill("a", body=f"Log in with {secret}.")
    lab.skills.attach(skill, scope="project", target=unique)
    lab.vault.put("PROMPT_TEST", secret)
    try:
        # Its models are named, so the endpoint is never asked.
        lab.backends.add_gateway(unique, server.url, models=["any"])
        [bare, usual] = [
            named(
                lab.agents.injections(
                    "new", unsaved=True, project=unique, skill_delivery="inline", backend=on
                ),
                skill,
            )
            for on in (unique, "demo")
        ]
    finally:
        lab.vault.rm("PROMPT_TEST")
        lab.backends.remove(unique)
    assert (bare.secret, bare.measured, bare.editable) == ("masked", False, False)
    assert (usual.secret, usual.measured, usual.editable) == ("clear", None, False)
    assert bare.text == usual.text == f"# Skill: {skill}\n\nUse for tests.\n\nLog in with ***."


def test_what_agents_record_changes_neither_the_cache_nor_the_version_but_what_people_write_does(
    lab, server, agent, new_skill
):
    def version(reply):
        return lab.sql("select prompt_version from missions where id = ?", [reply.mission_id]).iloc[0, 0]

    lab.skills.attach(skill := new_skill("a"), scope="agent", target=agent.name)
    first = agent.run("Hello.", cache=True)
    lab.memory.record("A pitfall.", kind="pitfall", agent=agent.name)
    assert agent.run("Hello.", cache=True).cached
    assert version(agent.run("Hello.")) == version(first)

    with Path(server.home, "skills", skill, "SKILL.md").open("a") as file:
        file.write("One more step.\n")
    assert not agent.run("Hello.", cache=True).cached
    lab.memory.rules.put("A rule.", scope="agent", target=agent.name)
    ruled = agent.run("Hello.", cache=True)
    assert not ruled.cached
    assert version(ruled) != version(first)
