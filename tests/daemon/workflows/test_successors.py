from tests.support.homes import open_home  # noqa: F401

DRAFT = """nodes:
  wait: {kind: approval, title: Go on}
  ask: {kind: agent, agent: worker, prompt: Hello, after: [wait]}
"""


def test_the_rename_of_an_agent_that_took_a_deleted_ones_name_is_followed(open_home):  # noqa: F811
    home = open_home()
    home("agent.update", name="_main", backend="demo")
    home("workflow.create", name="early", draft=DRAFT)
    home.hire()
    home("workflow.create", name="flow", draft=DRAFT)
    home("workflow.publish", name="flow")
    run = home("workflow.run", name="flow")
    home("workflow.update", name="flow", draft=DRAFT.replace("Hello", "Again"))
    home("workflow.publish", name="flow")
    home("pipeline.create", name="line", steps=[{"id": "a", "agent": "worker", "prompt": "Go"}])
    home("agent.delete", name="worker")
    home.hire()

    home("agent.rename", name="worker", new_name="heir")

    assert home("workflow.status", run_id=run.id).node("ask").agent == "heir"
    home.reopen()
    texts = [home("workflow.get", name=name).draft for name in ("early", "flow")]
    texts += [home("workflow.version.get", name="flow", version=number).text for number in (1, 2)]
    assert ["agent: heir" in each for each in texts] == [True] * 4
    assert home("pipeline.get", name="line").steps[0].agent == "heir"
