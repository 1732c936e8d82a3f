import hashlib
import json

import duckdb
import pytest

from tests.daemon.prompt.told import REPORT, named, prompt_in
from tests.support.puppets import PUPPET, puppet_agent, said, steps
from timon_lab import TimonError
from timon_lab.daemon.store.migrations import MIGRATIONS, migrate
from timon_lab.home import Home


def test_a_conversation_keeps_its_prompt_and_a_renewal_has_the_new_one_and_the_history(lab, new_agent):
    agent = new_agent(flags=["--forgetful"], prompt="OLD")
    mission = agent.spawn("Remember the heron.")
    mission.wait()
    lab.memory.record("A pitfall.", kind="pitfall", agent=agent.name)
    assert not lab.prompts.status(mission.id).outdated

    lab.agents.update(agent.name, prompt="NEW")
    assert lab.prompts.status(mission.id).changed == ["system-prompt.md"]
    mission.kill()
    assert "\nOLD\n" in prompt_in(mission.run(REPORT))

    renewed = mission.renew(REPORT)
    prompt, message = (block["text"] for block in json.loads(renewed.wait().text))
    assert "\nNEW\n" in prompt
    assert "User: Remember the heron." in message
    assert (renewed.info().previous_id, renewed.info().title) == (mission.id, "Remember the heron.")
    assert lab.prompts.status(mission.id).renewed_as == renewed.id
    assert not lab.prompts.status(renewed.id).outdated
    assert named(mission.injections(), "system-prompt.md").text == "OLD"


def test_a_mission_is_not_renewed_in_the_middle_of_a_turn(lab, agent):
    mission = agent.spawn(steps({"say": "Busy."}, {"hold": "cancel"}))
    said(lab, mission, "Busy.")
    with pytest.raises(TimonError, match="middle of a turn"):
        mission.renew("Go on.")


def test_a_branch_has_the_items_of_its_trunk(lab, agent):
    trunk = agent.spawn("One.")
    trunk.wait()
    trunk.run("Two.")
    lab.agents.update(agent.name, prompt="NEW")
    branch = lab.missions.send(trunk.id, "Another two.", cache="use", after_turn=1)
    assert branch.id != trunk.id
    assert lab.missions.injections(branch.id) == trunk.injections()


def test_a_comparison_has_each_item_in_its_place(lab, agent, new_skill):
    lab.agents.docs.put(agent.name, "SOUL.md", "Soul.")
    lab.skills.attach(skill := new_skill("a"), scope="agent", target=agent.name)
    first = agent.spawn("One.")
    new_skill("a", header="allowed-tools: Read\n")
    assert lab.prompts.status(first.id).changed == [skill]
    lab.agents.docs.rm(agent.name, "SOUL.md")
    lab.agents.docs.put(agent.name, "directives.md", "Directives.")
    lab.agents.update(agent.name, prompt="NEW")

    changes = lab.prompts.compare(first.id, agent.spawn("Two.").id)
    assert [(each.name, each.change, each.before, each.after) for each in changes[2:5]] == [
        ("SOUL.md", "removed", "Soul.", None),
        ("directives.md", "added", None, "Directives."),
        ("system-prompt.md", "changed", "Do as told.", "NEW"),
    ]
    assert {each.change for each in (*changes[:2], *changes[5:])} == {"same"}
    assert lab.prompts.compare(first.id) == changes


def plant_older_home(server):
    home = Home(server.home)
    home.database.parent.mkdir(parents=True)
    (home.agents / "old").mkdir(parents=True)
    (home.agents / "old/system-prompt.md").write_text("Today's prompt.")
    settings = {"folder": "old", "reports_to": None, "cwd": str(server.root), "backend": "puppet"}
    with duckdb.connect(home.database) as database:
        migrate(database, MIGRATIONS[:3])
        database.execute("INSERT INTO store.backends VALUES ('puppet', ?)", [PUPPET])
        database.execute(
            "INSERT INTO store.agents VALUES ('a', 'old', 'user', ?, now(), NULL)", [json.dumps(settings)]
        )
        database.execute(
            "INSERT INTO store.missions BY NAME SELECT 'm' id, 'a' agent_id, 'Old' title, 'turn_done' state,"
            " 'puppet' backend, ? cwd, 'ask' permission_mode, 'user' AS owner, 'user' started_by,"
            " 'api' origin, now() started_at, now() updated_at, 1 turn, 0 open_requests",
            [str(server.root)],
        )
        database.execute("INSERT INTO store.prompts VALUES ('m', 'The prompt of old.\n')")


def test_prompts_outlast_an_upgrade_and_a_restart_with_no_secret_or_text_twice_in_the_database(own_server):
    server, secret = own_server(), "planted-in-a-prompt"
    plant_older_home(server)
    lab = server.start().connect()
    assert prompt_in(lab.mission("m").run(REPORT)) == "The prompt of old."
    assert [item.text for item in lab.missions.injections("m")] == ["The prompt of old."]
    assert "Today's prompt." in lab.prompts.compare("m")[0].after
    assert list(lab.sql("select prompt_version from missions").prompt_version) == [
        hashlib.sha256(b"The prompt of old.\n").hexdigest()[:12]
    ]

    agent = puppet_agent(lab, server.root, flags=["--forgetful"])
    soul = Home(server.home).agents / agent.name / "SOUL.md"
    lab.vault.put("PLANTED", secret, variable=False)
    soul.write_text(f"Use {secret}.")
    missions = [agent.run("Hello.").mission_id for _ in range(2)]
    soul.unlink()
    server.stop()
    with duckdb.connect(Home(server.home).database, read_only=True) as database:
        texts = [text for [text] in database.execute("SELECT text FROM store.texts").fetchall()]
    assert len(texts) == len(set(texts)) == 5
    assert "Use ***." in texts
    assert not any(
        secret.encode() in file.read_bytes() for file in Home(server.home).database.parent.iterdir()
    )

    # What the agent says is masked, so it is asked to write its prompt down.
    lab = server.start().connect()
    lab.mission(missions[0]).run(steps({"keep": str(server.root / "told")}))
    assert f"Use {secret}." in (server.root / "told").read_text()
