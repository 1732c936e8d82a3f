import http.client
import json
import re
import uuid
from contextlib import closing

import pytest

from tests.support.model_server import Say

pytestmark = pytest.mark.real_cli


def test_the_agent_calls_a_timon_tool_without_a_card_asks_a_question_and_proposes_a_plan(bench):
    project = bench.lab.projects.create(f"shop-{uuid.uuid4().hex[:8]}", folder=bench.cwd).name
    tasks = [{"key": "a", "title": "Buy", "type": "todo"}, {"title": "Sell", "type": "todo", "after": ["a"]}]
    plan = bench.tool_steps("ask_plan", project=project, tasks=tasks)
    question = bench.tool_steps("ask_question", question="Which colour?", choices=["Teal", "Ochre"])
    mission = bench.spawn(*bench.tool_steps("whoami"), *question, *plan, Say("Thank you."))
    card = bench.answer(mission, "ANSWER_IN_MY_OWN_WORDS")
    bench.answer(mission, "accept")
    bench.finish(mission)

    assert (card.kind, card.title, card.answers) == ("question", "Which colour?", ["Teal", "Ochre"])
    assert "ANSWER_IN_MY_OWN_WORDS" in bench.model.requests[-1].text
    who, asking, _ = bench.calls(mission)
    assert (who.tool, who.status) == ("mcp__timon__whoami", "completed")
    assert bench.agent in who.output
    assert asking.tool == "mcp__timon_ask__ask_question"
    buy, sell = bench.lab.tasks.list(project=project)
    assert sell.after == [buy.id] and sell.id in bench.model.requests[-1].text
    # The description of a field inside the list of tasks reaches the model.
    assert "keys in this plan" in bench.model.requests[-1].text


def test_a_timon_tool_that_returns_a_list_works_and_a_denied_one_is_withheld(bench):
    mission = bench.spawn(
        *bench.tool_steps("agent_list"), Say("Listed."), denied_tools=["mcp__timon__whoami"]
    )
    bench.finish(mission)
    assert bench.model.requests[-1].tool("whoami") is None
    [listing] = bench.calls(mission)
    assert listing.status == "completed"
    # The recorded output is cut, and the list is in order of name.
    assert bench.lab.agents.list()[0].id in listing.output


def test_the_shells_timon_acts_as_the_agent_and_sees_no_server_token(bench):
    command = "timon whoami --json > who.json; env > env.txt"
    mission = bench.spawn(bench.dialect.shell(command), Say("Asked."), permission_mode="bypass")
    bench.finish(mission)

    who = json.loads((bench.cwd / "who.json").read_text())
    assert (who["kind"], who["name"]) == ("agent", bench.agent)
    variables = (bench.cwd / "env.txt").read_text()
    assert bench.server.token not in variables
    assert bench.server.env["JUPYTERHUB_API_TOKEN"] not in variables
    own_token = re.search(r"^TIMON_TOKEN=(.+)", variables, re.MULTILINE)[1]
    assert not any(own_token in " ".join(process.cmdline()) for process in bench.processes(mission))

    # Other users of the machine can reach any port that the CLI opens.
    sockets = [each for process in bench.processes(mission) for each in process.net_connections("tcp")]
    for address in [each.laddr for each in sockets if each.status == "LISTEN"]:
        with closing(http.client.HTTPConnection(*address)) as stranger:
            stranger.request("GET", "/session")
            assert stranger.getresponse().status == 401
    assert not re.search(r"^(OPENCODE_SERVER_PASSWORD=.|TMPDIR=.*opencode-tmp)", variables, re.MULTILINE)
