from tests.support.puppets import edit, puppet_agent, steps


def test_a_working_folder_that_contains_the_home_does_not_open_docs_and_skills(server, lab):
    agent = puppet_agent(lab, server.home.parent, permission_mode="accept-edits")
    files = ["agents/other/SOUL.md", "skills/own/SKILL.md", "instructions.md", "../work/notes.md"]
    mission = lab.missions.spawn(
        agent.name, steps(*(edit(server.home / each) for each in files)), unattended=True
    )
    assert lab.missions.wait(mission.id).text.split() == ["denied"] * 3 + ["allowed"]
    lab.agents.delete(agent.name)
