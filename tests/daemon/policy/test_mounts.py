"""The real bubblewrap around a shell, with the Timon home where users have it."""

import subprocess
from types import SimpleNamespace

import pytest

from tests.support.boards import git, repository
from tests.support.sandboxes import require_sandbox
from timon_lab.daemon.backends.contract import CliState, Interrupted
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.launchers.sandbox import Sandbox, remove_links
from timon_lab.daemon.repos.git import Git, GitError
from timon_lab.daemon.repos.tampering import require_untampered
from timon_lab.home import Home

COMMIT = "git -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m Work"


@pytest.fixture
def place(tmp_path, monkeypatch):
    require_sandbox()
    user = tmp_path / "ada"
    monkeypatch.setenv("HOME", str(user))
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    home, project, tree = Home(user / "my timon"), repository(user / "shop"), user / "trees" / "one"
    home.create()
    git(project, "branch", "packed")
    git(project, "pack-refs", "--all")
    git(project, "branch", "loose")
    git(project, "worktree", "add", "-q", "-b", "own", tree)

    def succeeding(commands, cwd=tree, **policy):
        """Those that succeed, each in a subshell of one sandbox."""
        script = "\n".join(f"({each}) >/dev/null 2>&1 && echo {n}" for n, each in enumerate(commands))
        command = Sandbox(home, TimonPolicy(**policy), str(cwd)).wrap(
            ["sh", "-c", script + "\n:"], CliState()
        )
        done = subprocess.run(command, env={"PATH": "/usr/bin:/bin", "HOME": str(user)}, capture_output=True)
        assert done.returncode == 0, done.stderr
        return [commands[int(number)] for number in done.stdout.split()]

    return SimpleNamespace(user=user, home=home, project=project, tree=tree, succeeding=succeeding)


def test_a_worktree_whose_branches_share_a_reftable_is_refused(place):
    (place.project / ".git/reftable").mkdir()
    with pytest.raises(Interrupted, match="ref-format=files"):
        place.succeeding(["true"])


def test_secrets_are_hidden_and_the_rest_is_read_only(place):
    hidden = [
        f"my timon/{name}" for name in (".vault/key", ".store/timon.duckdb", ".daemon.json", ".tokens.json")
    ]
    hidden += ["my timon/.backups/one", "my timon/missions/other/backend/servers.json", ".ssh/id", ".aws/key"]
    hidden += [".jupyter/jupyter_server_config.py", ".local/share/jupyter/runtime/jpserver-1.json"]
    hidden += ["other disk/two"]
    (place.user / "other disk").mkdir()
    place.home.backups.symlink_to(place.user / "other disk")
    shown = ["data.csv", "my timon/skills/style/SKILL.md", "my timon/tasks/1/plan.txt", "cache/file"]
    for name in (*hidden, *shown):
        (place.user / name).parent.mkdir(parents=True, exist_ok=True)
        (place.user / name).write_text("content")
    reads, writes = (
        [f"{verb} ~/'{name}'" for name in (*hidden, *shown)] for verb in ("grep content", "echo >>")
    )

    worked = place.succeeding([*reads, *writes], sandbox_hidden=["~/.aws"], sandbox_writable=["~/cache"])

    assert worked == [*reads[len(hidden) :], writes[-1]]


def test_it_commits_on_its_own_branch_and_changes_nothing_else_of_gits(place):
    allowed = ["echo new > new.txt", "git add new.txt", COMMIT, "git reset -q --soft HEAD", "touch /tmp/file"]
    common, own = "~/shop/.git", "~/shop/.git/worktrees/one"
    refused = [f"git update-ref refs/heads/{name} HEAD" for name in ("main", "packed", "loose")]
    refused += ["git branch -D loose", "git tag new", "git config core.pager less", "git switch loose"]
    refused += [f"echo x >> {file}" for file in (".git", f"{common}/hooks/pre-commit", "~/shop/README.md")]
    refused += [f"echo x >> {own}/{name}" for name in ("commondir", "gitdir", "config.worktree", "HEAD")]
    refused += [
        f"echo x > {common}/objects/info/alternates",
        "mv .git elsewhere",
        f"rm {own}/timon-sandboxed",
    ]

    assert place.succeeding([*allowed, *refused]) == allowed
    assert git(place.project, "show", "own:new.txt") == "new"
    assert len(set(git(place.project, "rev-parse", "main", "packed", "loose").split())) == 1


def test_in_a_main_checkout_gits_folder_is_read_only(place):
    commands = ["echo new > new.txt", "git status", "echo . > .git/commondir", "mv .git other", COMMIT]
    assert place.succeeding(commands, cwd=place.project) == commands[:2]


def test_a_repository_inside_the_folder_cannot_be_changed_or_swapped(place):
    repository(place.user / "all" / "team" / "inner")
    commands = [
        "echo x > team/inner/new",
        "echo x >> team/inner/.git/config",
        "mv team/inner other",
        "mv team b",
    ]
    assert place.succeeding(commands, cwd=place.user / "all") == commands[:1]


def test_a_pointer_that_the_agent_wrote_opens_no_repository(place):
    (folder := place.user / "plain").mkdir()
    (folder / ".git").write_text((place.tree / ".git").read_text())
    assert place.succeeding(["git log", "touch ~/shop/.git/objects/file"], cwd=folder) == ["git log"]


@pytest.mark.parametrize("folder", [".", "..", "my timon", "shop/.git"])
def test_a_folder_that_would_undo_the_sandbox_is_refused(place, folder):
    with pytest.raises(Interrupted, match="Give the agent a project's folder"):
        place.succeeding([], cwd=place.user / folder)


@pytest.mark.parametrize(
    ("left", "said"),
    [
        ("ln -s ~/.profile ~/shop/.git/worktrees/one/COMMIT_EDITMSG", "left links"),
        (f"git init -q inner && cd inner && {COMMIT} && cd .. && git add inner", "a repository of its own"),
    ],
)
def test_timon_runs_no_git_on_what_would_lead_it_out_of_the_sandbox(place, left, said):
    checked = (Git(place.tree), place.project / ".git/worktrees/one", "own")
    assert place.succeeding(["true"])
    require_untampered(*checked)
    assert place.succeeding([left])
    with pytest.raises(GitError, match=said):
        require_untampered(*checked)


def test_links_in_a_clis_state_are_removed_and_not_followed(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "kept").symlink_to("nowhere")
    (state := tmp_path / "state" / "codex").mkdir(parents=True)
    (state / "rules").symlink_to(outside)
    remove_links(state.parent)
    assert (list(state.iterdir()), [each.name for each in outside.iterdir()]) == ([], ["kept"])
