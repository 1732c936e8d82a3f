import sys
from pathlib import Path

import pytest

from tests.daemon.prompt.told import REPORT, named, prompt_in
from timon_lab import TimonError


def edit(lab, agent, item, change):
    source = lab.prompts.source(item.kind, item.key, agent=agent.name)
    lab.prompts.save(item.kind, change(source.text), key=item.key, agent=agent.name, revision=source.revision)


def test_each_editable_item_saves_to_its_real_source(lab, server, new_agent, new_skill, instructions, unique):
    lab.roles.put(unique, prompt="OLD role", description="Kept")
    agent = new_agent(role=unique, prompt="OLD prompt")
    lab.instructions.put("OLD instructions")
    lab.memory.rules.put("OLD rule", scope="role", target=unique)
    skills = [
        new_skill(mode, "OLD description", "Body.", "license: MIT\n") for mode in ("catalogue", "import")
    ]
    for skill in skills:
        lab.skills.attach(skill, scope="agent", target=agent.name, mode=skill.rpartition("-")[2])

    items = lab.agents.injections(agent.name)
    assert [item.editable for item in items] == ["OLD" in item.text for item in items]
    for item in filter(lambda item: item.editable, items):
        edit(lab, agent, item, lambda text: text.replace("OLD", "NEW"))

    told = prompt_in(agent.run(REPORT))
    assert (told.count("NEW"), told.count("OLD")) == (6, 0)
    assert instructions.read_text() == "NEW instructions"
    assert Path(agent.info().folder, "system-prompt.md").read_text() == "NEW prompt"
    assert [(each.prompt, each.description) for each in lab.roles.list() if each.name == unique] == [
        ("NEW role", "Kept")
    ]
    assert [rule.text for rule in lab.memory.rules.list(agent=agent.name)] == ["NEW rule"]
    assert {(server.home / "skills" / skill / "SKILL.md").read_text() for skill in skills} == {
        "---\ndescription: NEW description\nlicense: MIT\n---\nBody.\n"
    }


def test_a_stale_empty_or_credentialed_text_is_refused_and_the_file_is_kept(lab, agent):
    file = Path(agent.info().folder, "system-prompt.md")
    item = named(lab.agents.injections(agent.name), file.name)

    def overtaken(text):
        file.write_text("Newer.")
        return "Stale."

    key = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    for change, why in [(overtaken, "has changed since"), (lambda _: " ", "empty"), (lambda _: key, "vault")]:
        with pytest.raises(TimonError, match=why):
            edit(lab, agent, item, change)
        assert file.read_text() == "Newer."
    with pytest.raises(TimonError, match="vault"):
        lab.instructions.put(key)
    with pytest.raises(TimonError, match="read-only"):
        lab.prompts.source("skill", "timon-notebook")


def test_a_vault_value_is_masked_with_how_the_agent_gets_it_and_locks_the_item(
    lab, agent, new_skill, instructions, unique
):
    secret = f"secret-of-{unique}"
    Path(agent.info().folder, "SOUL.md").write_text(f"Log in with {secret}.")
    instructions.write_text(f"Use {secret}.\nBe brief.")
    lab.skills.attach(skill := new_skill("a", f"Use with {secret}."), scope="agent", target=agent.name)
    earlier = agent.spawn("Before the vault had it.")
    lab.vault.put("PROMPT_TEST", secret, agent=agent.name)
    try:
        items = lab.agents.injections(agent.name)
        assert [(each.text, each.secret, each.editable) for each in items if each.secret] == [
            ("Use ***.\nBe brief.", "clear", False),
            ("Log in with ***.", "clear", False),
            (f"- {skill}: Use with ***.", "masked", False),
        ]
        assert named(earlier.injections(), "SOUL.md").text == "Log in with ***."
        with pytest.raises(TimonError, match="holds a vault value"):
            lab.prompts.source("doc", "SOUL.md", agent=agent.name)

        lab.instructions.put(lab.instructions.get().text.replace("brief", "kind"))
        assert instructions.read_text() == f"Use {secret}.\nBe kind."
    finally:
        lab.vault.rm("PROMPT_TEST", agent=agent.name)


def test_the_terminal_shows_edits_compares_and_renews(server, agent):
    mission = agent.spawn("First.")
    mission.wait()
    script = "import sys; open(sys.argv[1], 'w').write('Do as asked.')"
    editor = {"EDITOR": f'{sys.executable} -c "{script}"'}
    assert server.cli("prompt", "edit", agent.name, "3", env=editor).returncode == 0
    assert "read-only" in server.cli("prompt", "edit", agent.name, "preamble", env=editor).stderr
    assert "3. system-prompt.md (about 3 tokens)" in server.cli("prompt", "show", agent.name).stdout
    assert "-Do as told.\n+Do as asked." in server.cli("prompt", "compare", mission.id).stdout
    assert "has changed (system-prompt.md)" in server.cli("send", mission.id, "Second.").stderr
    renewed = server.cli("send", mission.id, REPORT, "--renew").stdout
    assert "Do as asked." in renewed
    assert "User: Second." in renewed
