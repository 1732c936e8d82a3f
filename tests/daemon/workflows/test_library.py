from tests.support.homes import open_home  # noqa: F401


def test_a_draft_written_before_its_agent_was_made_follows_a_rename_once_published(open_home):  # noqa: F811
    home, draft = open_home(), "nodes:\n  ask: {kind: agent, agent: late, prompt: Hello}\n"
    home("workflow.create", name="early", draft=draft)
    home.hire("late")
    home("workflow.publish", name="early")

    home("agent.rename", name="late", new_name="later")

    workflow = home.reopen()("workflow.get", name="early")
    assert (workflow.draft, workflow.problems) == (draft.replace("late", "later"), [])
    assert home("workflow.publish", name="early").version == 1
