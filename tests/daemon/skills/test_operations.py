import json

import pytest

from tests.daemon.skills.folders import plant
from tests.support.errors import refused


def received(lab, agent, skill):
    return [
        (each.mode, each.scope, each.target) for each in lab.skills.resolve(agent.name) if each.id == skill
    ]


def test_the_narrowest_scope_decides_and_detaching_uncovers_the_wider(lab, new_agent, new_skill):
    skill, agent = new_skill(), new_agent(project="Tide-Shop", role="analyst")
    ladder = [("all", None, "import"), ("project", "tide-shop", "exclude"), ("role", "analyst", "catalogue")]
    ladder.append(("agent", agent.name, "import"))
    seen = []
    for scope, target, mode in ladder:
        lab.skills.attach(skill, scope=scope, target=target and target.upper(), mode=mode)
        seen.append(received(lab, agent, skill))
    assert seen == [[] if mode == "exclude" else [(mode, scope, target)] for scope, target, mode in ladder]
    assert [(each.scope, each.target, each.mode) for each in lab.skills.attachments.list(skill)] == ladder
    for scope, target, _ in reversed(ladder):
        assert received(lab, agent, skill) == seen.pop()
        lab.skills.detach(skill, scope=scope, target=target)
    assert lab.skills.recipients(skill) == []


def test_the_command_line_attaches_excludes_and_reads(server, agent, new_skill):
    skill = new_skill("description: Short", files={"ref/a.md": "The reference."})
    server.cli("skill", "attach", skill, "--target", agent.name, "--scope", "agent", "--exclude")
    [listed] = json.loads(server.cli("skill", "attachments", skill, "--json").stdout)
    assert listed == {"skill": skill, "scope": "agent", "target": agent.name, "mode": "exclude"}
    assert server.cli("skill", "get", skill, "--file", "ref/a.md").stdout == "The reference."
    assert "Say what it does, and when to use it." in server.cli("skill", "lint", skill).stdout


def test_a_wrong_attachment_is_refused_with_the_fix(lab, agent, new_skill):
    skill, empty = new_skill(), new_skill(body="")
    for wanted, arguments, code, says in [
        (skill, {"scope": "all", "exclude": True}, "invalid", "Detach it"),
        (skill, {"scope": "all", "target": "x"}, "invalid", "takes no target"),
        (skill, {"scope": "role"}, "invalid", "Name the role"),
        (skill, {"target": agent.name, "mode": "import", "exclude": True}, "invalid", "not both"),
        (skill[:-1], {"target": agent.name}, "not_found", "Did you mean"),
        (empty, {"target": agent.name}, "invalid", "no instructions"),
        ("timon-notebook", {"target": agent.name, "exclude": True}, "invalid", "system skill"),
    ]:
        with refused(code, says):
            lab.skills.attach(wanted, **arguments)
    with refused("not_found", "not attached"):
        lab.skills.detach(skill, target=agent.name)


@pytest.mark.usefixtures("new_skill")
def test_a_skill_is_made_from_a_template_saved_as_typed_and_deleted_to_the_trash(lab, server, agent):
    for bad in ("Tides", "..", "a/b", "", "x" * 200):
        with refused("invalid", "not a skill's ID"):
            lab.skills.create(bad)
    assert lab.skills.create("tide.tables", description='Says: "ebb"').description == 'Says: "ebb"'
    with refused("conflict", "already"):
        lab.skills.create("tide.tables")
    with refused("invalid", "no instructions"):
        lab.skills.put("tide.tables", "---\nname: x\n---\n \n")
    with refused("invalid", "GitHub token.*vault"):
        lab.skills.put("tide.tables", "Sign in with ghp_" + "a1B2" * 9)
    with refused("forbidden", "read-only"):
        lab.skills.put("timon-notebook", "Mine.")

    first = lab.skills.get("tide.tables")
    lab.skills.put("tide.tables", "Only this.", revision=first.revision)
    with refused("conflict", "has changed since"):
        lab.skills.put("tide.tables", "Stale.", revision=first.revision)
    lab.skills.attach("tide.tables", target=agent.name)
    lab.skills.delete("tide.tables")
    assert lab.skills.attachments.list("tide.tables") == []
    assert [path.read_text() for path in server.home.glob("trash/skills/tide.tables-*/*")] == ["Only this."]


def test_nothing_hidden_or_outside_the_folder_is_listed_read_or_written(lab, server, new_skill, tmp_path):
    hidden = [".env", ".git/config", "a:b.md", "a\\b.md"]
    skill = new_skill(files=dict.fromkeys([*hidden, "ref/a.md"], "x"))
    folder = server.home / "skills" / skill
    outside = plant(tmp_path, {"outside.md": "x"}) / "outside.md"
    for name, target in {"out.md": outside, "up": tmp_path, "env.md": ".env", "in.md": "ref/a.md"}.items():
        (folder / name).symlink_to(target)

    assert lab.skills.get(skill).files == ["in.md", "ref/a.md"]
    for name in (*hidden, "out.md", "up/outside.md", "env.md", str(outside), f"../{skill}/SKILL.md", "a\0"):
        with refused("invalid", "not a file of this skill"):
            lab.skills.get(skill, file=name)
        with refused("invalid", "not a file of this skill"):
            lab.skills.put(skill, "y", name=name)


def test_a_plan_weighs_an_unsaved_form_and_names_what_an_exclusion_cancels(lab, agent, new_skill):
    inherited, checked, excluded = new_skill(), new_skill(body="Word. " * 100), new_skill()
    lab.skills.attach(inherited, scope="project", target="planned")
    lab.skills.attach(excluded, target=agent.name, exclude=True)
    form = {checked: "import", excluded: "catalogue"}

    plan = lab.skills.plan(agent.name, project="planned", skills=form)
    weighed = {each.id: each for each in plan.skills}
    assert list(weighed) == ["timon-notebook", checked, inherited]
    assert (plan.cancelled, [each.id for each in plan.inherited]) == ([excluded], [inherited])
    assert weighed[checked].tokens > 150 > weighed[inherited].read_tokens > 0
    assert lab.skills.resolve(agent.name) == []
    assert {each.skill: each.mode for each in lab.skills.choose(agent.name, skills=form)} == {
        checked: "import",
        excluded: "exclude",
    }
    assert lab.skills.plan(denied_tools=["notebook_*"], backend="puppet").skills == []
