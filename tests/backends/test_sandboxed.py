import pytest

from tests.support.boards import commit, git
from tests.support.model_server import Say
from tests.support.sandboxes import require_sandbox

pytestmark = pytest.mark.real_cli


@pytest.mark.only("claude")
def test_in_the_sandbox_it_commits_and_uses_timons_tools_and_finds_no_token(bench):
    require_sandbox()
    project, server = bench.cwd, bench.server
    commit(project, {"README.md": "A shop.\n"})
    bench.cwd = project.with_name(f"{project.name} tree")
    git(project, "worktree", "add", "-q", "-b", "own", bench.cwd)
    secrets = f"{server.home}/.daemon.json ~/.local/share/jupyter/runtime/jpserver-*.json"
    work = (
        "echo made > made.txt && git add . && git -c user.name=A -c user.email=a@example.org commit -qm Made"
    )

    mission = bench.spawn(
        bench.dialect.shell(f"{work}; cat {secrets} > found.txt; touch ~/escaped; timon whoami"),
        *bench.tool_steps("whoami"),
        Say("Done."),
        launcher="sandbox",
        permission_mode="bypass",
    )

    bench.finish(mission)
    assert git(project, "show", "own:made.txt") == "made"
    assert (bench.cwd / "found.txt").read_text() == ""
    assert not (server.user_home / "escaped").exists()
    calls = bench.calls(mission)
    assert bench.agent in calls[0].output
    assert bench.agent in calls[-1].output

    mission.kill()
    assert not bench.processes(mission)
    bench.send(mission, Say("Again."))
    bench.finish(mission)
    assert not [part for part in bench.parts(mission, "notice") if "afresh" in part.text]
