import json

import pytest

from tests.support.errors import refused
from timon_lab.daemon.agents.exports import Entry
from timon_lab.daemon.agents.settings import SETTINGS
from timon_lab.model.agents import Agent

from .at_work import PNG


@pytest.fixture
def exported(lab, new_agent):
    agent = new_agent(prompt="Één\n", model="m", denied_tools=["Bash"])
    return agent, json.loads(lab.agents.export([agent.name]).text)


def test_a_team_arrives_whole_from_a_folder_of_exports(server, lab, new_agent, unique, tmp_path):
    skill = lab.skills.create(unique("travels"), description="Goes along.").id
    role = lab.roles.put(unique("traveller"), prompt="Travel.").name
    lead = new_agent(name=unique("z-lead"), role=role, skills=[skill], permission_mode="bypass")
    report = new_agent(name=unique("a-report"), reports_to=lead.name)
    lab.agents.orchestration.set(lead.name, [report.name])
    lab.agents.pictures.set(lead.name, PNG)
    lab.agents.docs.put(lead.name, "SOUL.md", "Één")
    names, folder = [report.name, lead.name], tmp_path / "team"
    before = lab.agents.export(names).text
    assert server.cli("agents", "export", *names, "-o", f"{folder}/").returncode == 0
    assert sorted(path.name for path in folder.iterdir()) == [f"{name}.agent.json" for name in names]
    for name in names:
        lab.agents.delete(name)
    lab.skills.delete(skill)
    lab.roles.delete(role)

    assert "Would create" in server.cli("agents", "import", folder, "--dry-run").stdout
    assert lab.agents.check_name(lead.name).ok
    done = server.cli("agents", "import", folder)
    assert (f"Created {lead.name}." in done.stdout, "bypass mode" in done.stdout) == (True, True), done.stderr
    assert server.cli("agents", "export", *names).stdout == before
    assert lab.agents.orchestration.get(report.name).inherited
    lab.skills.delete(skill)
    lab.roles.delete(role)


def test_what_an_import_replaces_goes_to_the_history(lab, exported):
    agent, document = exported
    lab.agents.update(agent.name, model="mine", prompt="My prompt")
    lab.agents.docs.put(agent.name, "extra.md", "Mine too")
    [result] = lab.agents.import_("\ufeff" + json.dumps(document, indent=1).replace("\n", "\r\n"))
    assert (result.replaced, agent.info().model, "extra.md" in result.notes[0]) == (True, "m", True)
    assert [doc.name for doc in lab.agents.docs.list(agent.name)] == ["system-prompt.md"]
    latest = lab.agents.history.list(agent.name)[0]
    assert (latest.change, latest.summary) == ("imported", "model: mine → m")
    kept = [
        lab.agents.docs.versions.get(agent.name, file, 2).text for file in ("system-prompt.md", "extra.md")
    ]
    assert kept == ["My prompt", "Mine too"]


def test_what_this_machine_lacks_is_replaced_or_left_out_with_a_note(lab, exported, unique, tmp_path):
    elsewhere = {
        "cwd": "~nobody-here/folder",
        "backend": "theirs",
        "reports_to": "nobody-here",
        "profile": "theirs",
    }
    document = exported[1]
    document["agents"][0] |= {"name": unique("moved"), "fallback_profile": "spare", **elsewhere}
    with refused("invalid", "~nobody-here/folder is not on this machine.*`cwd`"):
        lab.agents.import_(json.dumps(document))
    with refused("not_found", "no backend 'theirs'.*`backend`"):
        lab.agents.import_(json.dumps(document), cwd=tmp_path)
    [result] = lab.agents.import_(json.dumps(document), cwd=tmp_path, backend="demo")
    agent = lab.agents.get(result.name)
    assert (agent.backend, agent.model, agent.profile, agent.reports_to) == ("demo", None, None, None)
    assert ["spare" in result.notes[0], "nobody-here" in result.notes[1]] == [True, True]


def test_one_bad_agent_stops_the_whole_import(lab, exported, unique):
    agent, document = exported
    good = document["agents"][0] | {"model": "changed"}
    for change, hint in [
        ({"name": "two words"}, "Try 'two-words'"),
        ({"name": agent.name}, "twice"),
        ({"docs": {"SOUL.md": "x"}}, "lack system-prompt.md"),
        ({"docs": {"system-prompt.md": "x", "../out.md": "x"}}, "plain file name"),
        ({"docs": {"system-prompt.md": "ghp_" + "Zq8Lm3Vt9" * 4}}, "vault"),
        ({"permission_mode": "yolo"}, r"agents\.1\.permission_mode"),
        ({"deniedTools": ["Bash"]}, "Did you mean 'denied_tools'"),
        ({"picture": "https://example.org/a.png"}, "not a URL"),
        ({"reports_to": unique("second")}, "lead back"),
        ({"skills": [{"id": "../x"}]}, "Nothing was imported"),
    ]:
        second = good | {"name": unique("second")} | change
        with refused("invalid", hint):
            lab.agents.import_(json.dumps(document | {"agents": [good, second]}))
    assert (agent.info().model, lab.agents.check_name(unique("second")).ok) == ("m", True)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("", "not valid JSON"),
        ('{"format": "timon-agents",\n "agents": [}', "line 2"),
        ('{"format": "timon-agents", "format": "timon-agents"}', "'format' comes twice"),
        ('{"format": "timon-agents", "agents": ["\\ud800"]}', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not an export of agents"),
        ('{"format": "timon-agents", "version": 2}', "Upgrade"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_file_that_is_no_export_is_named(lab, text, hint):
    with refused("invalid", f"team.json.*{hint}"):
        lab.agents.import_({"team.json": text})


def test_an_import_reads_every_setting_with_the_agents_own_default():
    assert set(SETTINGS) <= Entry.model_fields.keys()
    for name in SETTINGS:
        if not (own := Agent.model_fields[name]).is_required():
            assert Entry.model_fields[name].default == own.default, name
