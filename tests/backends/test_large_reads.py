import pytest

from tests.support.model_server import Call, Say

pytestmark = pytest.mark.real_cli
LOG = "".join(f"entry {number} of the log\n" for number in range(1, 201)) + "LAST_ENTRY\n"


def limits_reads(bench):
    return next(
        each for each in bench.lab.backends.list() if each.name == bench.name
    ).capabilities.limits_reads


@pytest.mark.only("claude", "opencode")
def test_enforce_refuses_a_large_read_and_a_reader_with_no_tools_answers(bench, tmp_path):
    (log := bench.cwd / "big.log").write_text(LOG)
    (outside := tmp_path / "outside.txt").write_text("OUTSIDE_TEXT")
    whole = bench.dialect.read(log)
    mission = bench.spawn(
        whole,
        Call(whole.tool, whole.arguments | {"offset": 2, "limit": 5000}),
        Call(whole.tool, whole.arguments | {"offset": 100, "limit": 2}),
        # Claude Code would put a file that a message mentions into it.
        Call("file_ask", {"path": "big.log", "question": f"What is last? See @{outside} too."}),
        Say("READERS_ANSWER"),
        Say("Done."),
        large_reads="enforce",
        large_read_kb=1,
        reader_model=bench.dialect.model,
    )
    bench.finish(mission)

    [reader] = [each for each in bench.model.requests if each.from_reader]
    last = bench.model.requests[-1].text
    assert limits_reads(bench)
    assert last.count("This read would take more than 1 KB") == 2
    assert "entry 100 of" in last
    assert "entry 3 of" not in last
    assert "READERS_ANSWER" in last
    assert "201\\tLAST_ENTRY" in reader.text
    assert "OUTSIDE_TEXT" not in reader.text
    assert reader.tools == []
    [spent] = bench.lab.missions.list(agent=bench.agent, origin="reader")
    assert (spent.parent_id, spent.model) == (mission.id, bench.dialect.model)
    assert spent.input_tokens


@pytest.mark.only("codex")
def test_codex_reads_with_commands_so_its_reader_is_only_suggested(bench):
    (log := bench.cwd / "big.log").write_text(LOG)
    mission = bench.spawn(
        bench.dialect.read(log),
        *bench.tool_steps("file_ask", path="big.log", question="What is last?"),
        Say("READERS_ANSWER"),
        Say("Done."),
        large_reads="enforce",
        large_read_kb=1,
    )
    bench.finish(mission)

    [reader] = [each for each in bench.model.requests if each.from_reader]
    last = bench.model.requests[-1].text
    assert not limits_reads(bench)
    assert "LAST_ENTRY" in last
    assert "READERS_ANSWER" in last
    assert "is refused" not in last
    assert {tool.name for tool in reader.tools} <= {"apply_patch", "update_plan"}
