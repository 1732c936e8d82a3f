import base64
from dataclasses import replace

import pytest

from tests.support import clis
from tests.support.model_server import Say

pytestmark = pytest.mark.real_cli

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
OWN_QUESTION_TOOLS = {
    "askuserquestion",
    "ask_user",
    "question",
    "request_user_input",
    "enterplanmode",
    "enter_plan_mode",
}


def test_the_model_gets_the_agents_prompt_and_the_projects_instructions_but_nothing_personal(bench):
    (bench.cwd / bench.dialect.instruction_file).write_text("PROJECT_INSTRUCTIONS")
    before = set(bench.cwd.rglob("*"))
    mission = bench.spawn(Say("Hello."), prompt="AGENT_PROMPT")
    bench.finish(mission)
    mission.kill()

    [request] = bench.model.requests
    assert "AGENT_PROMPT" in request.text
    assert "PROJECT_INSTRUCTIONS" in request.text
    assert any(clis.KEY in value for value in request.headers.values())
    assert "PERSONAL_" not in request.text
    assert not (bench.server.user_home / "personal-server-ran").exists()
    assert not OWN_QUESTION_TOOLS & {tool.name.lower() for tool in request.tools}
    assert set(bench.cwd.rglob("*")) == before


def test_nothing_personal_passes_for_the_projects_when_the_agent_works_in_the_home_folder(bench):
    bench = replace(bench, cwd=bench.server.user_home)
    mission = bench.spawn(bench.dialect.shell("touch made.txt"), Say("Made."))
    assert bench.card(mission).call.tool == "Bash"
    assert "PERSONAL_" not in bench.model.requests[0].text
    assert not (bench.cwd / "personal-server-ran").exists()


def test_a_300_kb_prompt_and_an_image_arrive_whole_and_in_no_argument_or_variable(bench):
    image = {"name": "pixel.png", "media_type": "image/png", "data": PIXEL}
    prompt = "LONG_START " + "Keep every line of this in mind. " * 9_100 + "LONG_END"
    mission = bench.spawn(Say("Read."), prompt=prompt, attachments=[image])
    bench.finish(mission)
    arrived_whole = prompt in bench.model.requests[0].text
    assert arrived_whole
    assert base64.b64encode(b"\x89PNG\r\n").decode() in bench.model.requests[0].text
    exposed = [f"{process.cmdline()} {process.environ()}" for process in bench.processes(mission)]
    assert exposed
    assert not any("LONG_START" in each for each in exposed)


def test_a_listed_model_and_thinking_level_reach_the_request(bench):
    model, thinking = bench.dialect.model, bench.dialect.thinking
    listed = {each.id: each for each in bench.lab.backends.models(bench.name, refresh=True)}
    # With a provider of the user's own, Copilot lists no models.
    assert listed[model].source == ("builtin" if bench.name == "copilot" else "cli")
    assert thinking in listed[model].thinking.levels if thinking else listed[model].thinking.control == "none"

    bench.finish(bench.spawn(Say("Chosen."), model=model, thinking=thinking))
    [request] = bench.model.requests
    assert model.rpartition("/")[2] in request.body.get("model", request.path)
    assert not thinking or f'effort": "{thinking}"' in request.text


def test_doctor_finds_the_version_and_the_sign_in_without_calling_the_model(bench):
    bench.model.script()
    program, sign_in = bench.lab.backends.check(bench.name)
    assert (program.status, sign_in.status) == ("ok", "ok")
    assert program.detail[-1].isdigit()
    assert bench.model.requests == []


def test_not_signed_in_is_explained_by_doctor_and_by_the_mission(signed_out_bench):
    bench = signed_out_bench
    program, sign_in = bench.lab.backends.check(bench.name)
    assert (program.status, sign_in.status) == ("ok", "failed")

    turn = bench.outcome(bench.spawn())
    assert (turn.reason, turn.text) == ("not_signed_in", "")
    assert sign_in.fix in turn.detail
