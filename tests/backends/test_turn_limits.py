import pytest

from tests.support.model_server import Say

pytestmark = pytest.mark.real_cli


@pytest.mark.only("claude")
def test_a_message_stops_at_the_stages_limit_and_the_next_has_it_afresh(bench):
    (file := bench.cwd / "a.txt").write_text("A\n")
    read = bench.dialect.read(file)
    mission = bench.spawn(Say("Hello."))
    bench.finish(mission)
    bench.lab.agents.stages.set(bench.agent, "chat", max_turns=2)

    bench.send(mission, read, read, Say("One too many."))
    assert bench.outcome(mission).reason == "turn_limit" and len(bench.calls(mission)) == 2
    assert len(bench.model.requests) == 2
    bench.send(mission, read, Say("Done."))
    assert bench.finish(mission).text == "Done."
