"""The seat and the post as the rest of the daemon meets them, in homes of their own."""

import asyncio
import json
from contextlib import contextmanager
from types import SimpleNamespace

import duckdb
import pytest

from tests.support.errors import refused
from tests.support.puppets import PUPPET, steps
from timon_lab.daemon.backends.claude import driver as claude
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.inbox import mailboxes
from timon_lab.daemon.inbox.mailboxes import MESSAGE_CHARACTERS
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.store.migrations import MIGRATIONS, migrate
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home


@pytest.fixture(autouse=True)
def no_cli_is_installed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setattr(claude, "sdk_folder", lambda: None)


class Opened:
    def __init__(self, runner, daemon):
        self.run, self._daemon, self.post = runner.run, daemon, Post(daemon.missions)

    def __call__(self, operation, /, **given):
        return self.run(self._daemon.dispatcher.dispatch(Principal.user(), operation, given))

    def wake(self, agent, *texts, **options):
        """All at once. Returns the agent's missions, when their turns have ended."""

        async def together():
            await asyncio.gather(*(self.post.wake(agent, each, owner="user", **options) for each in texts))

        self.run(together())
        for each in self("mission.list", agent=agent.name):
            self.run(self._daemon.missions.wait_for_turn(each.id, each.turn, 50))
        return self("mission.list", agent=agent.name)


@contextmanager
def opened(folder, served=None):
    hosting = SimpleNamespace(url="http://127.0.0.1/", root_dir=str(served or folder))
    with asyncio.Runner() as runner:
        daemon = runner.run(Daemon.open(Home(folder / "home"), hosting, 60, QueryLimits()))
        try:
            yield Opened(runner, daemon)
        finally:
            runner.run(daemon.close())


def test_a_new_home_has_a_main_agent_that_follows_backends_until_one_answers_or_is_chosen(tmp_path):
    (served := tmp_path / "work").mkdir()
    with opened(tmp_path, served) as call:
        [main] = call("agent.list")
        assert (main.name, main.main, main.role, main.backend) == ("_main", True, "orchestrator", "demo")
        assert (main.cwd, main.permission_mode) == (str(served), "ask")
        assert {each.status for each in call("agent.check", name="_main", sign_in=False)} == {"ok"}
        for name in ("first", "second"):
            call("backend.add", name=name, command=PUPPET)
            assert call("agent.main.get").backend == name
        call.wake(main, steps({"say": "Hello"}))
        call("backend.add", name="third", command=PUPPET)
        assert call("agent.main.get").backend == "second"
        call("backend.remove", name="second")
        assert call("agent.main.get").backend == "first"

        call("agent.update", name="_main", backend="demo")
        call("backend.add", name="fourth", command=PUPPET)
        call("agent.rename", name="_main", new_name="chief")
        call("notification.configure", wake_main=False)
        call.run(call.post.notify("Kept"))
    with opened(tmp_path, served) as call:
        assert [(each.name, each.main, each.backend) for each in call("agent.list")] == [
            ("chief", True, "demo")
        ]
        assert not call("notification.settings").wake_main
        assert [each.title for each in call("notification.list")] == ["Kept"]
        assert "Kept" in call("message.receive", agent="chief")[0].text


def test_an_older_home_gets_a_main_agent_beside_its_namesake_and_a_cli_installed_later(tmp_path, monkeypatch):
    home, user = Home(tmp_path / "home"), tmp_path / "user"
    user.mkdir()
    home.database.parent.mkdir(parents=True)
    settings = json.dumps({"cwd": str(tmp_path), "backend": "demo", "folder": "_main", "role": "coder"})
    with duckdb.connect(home.database) as connection:
        migrate(connection, MIGRATIONS[:4])
        connection.execute(
            "INSERT INTO store.agents VALUES ('a', '_main', 'user', ?, now(), NULL)", [settings]
        )
    with opened(tmp_path, served=user) as call:
        main = call("agent.main.get")
        assert (main.name, main.cwd) == ("_main-2", str(home.root / "workspace"))
        assert call("agent.get", name="_main").role == "coder"
    monkeypatch.setattr(claude, "sdk_folder", lambda: tmp_path)
    with opened(tmp_path) as call:
        assert call("agent.main.get").backend == "claude"


def test_recaps_share_one_conversation_unless_the_one_named_can_take_them(tmp_path):
    with opened(tmp_path) as call:
        call("backend.add", name="puppet", command=PUPPET)
        main = call("agent.update", name="_main", permission_mode="accept-edits")
        first, second, more = (steps({"say": each}) for each in ("one", "two", "more"))
        [standing] = call.wake(main, first, second)
        assert (standing.title, standing.turn, standing.state) == ("Recaps", 2, "turn_done")
        parts = call("mission.transcript", mission_id=standing.id).parts
        assert {(each.sender, each.text) for each in parts if each.kind == "user"} == {
            ("Timon", first),
            ("Timon", second),
        }
        assert {each.text for each in call("message.receive", agent="_main", sender="system")} == {
            first,
            second,
        }

        def turns(**options):
            return {each.id: (each.turn, each.permission_mode) for each in call.wake(main, more, **options)}

        chat = call("mission.spawn", agent="_main", prompt=more).id
        assert turns(mission_id=chat) == {standing.id: (2, "accept-edits"), chat: (2, "accept-edits")}
        assert turns(mission_id=chat, highest_mode="plan") == {
            standing.id: (3, "plan"),
            chat: (2, "accept-edits"),
        }
        call("mission.close", mission_id=chat)
        assert turns(mission_id=chat)[standing.id] == (4, "accept-edits")
        assert turns(mission_id="unknown")[standing.id][0] == 5

        call("notification.configure", wake_main=False)
        assert turns()[standing.id][0] == 5
        assert len(call("message.receive", agent="_main")) == 7
        other = call("agent.create", name="other", cwd=str(tmp_path), backend="puppet")
        [own] = call.wake(other, more, mission_id=standing.id)
        assert own.turn == 1


def test_an_agent_that_cannot_run_keeps_its_recaps_and_piles_up_nothing(tmp_path):
    with opened(tmp_path) as call:
        main = call("agent.update", name="_main", backend="codex")
        assert call.wake(main, "First") == call.wake(main, "Second") == []
        [told] = call("notification.list")
        assert told.title == "_main could not be woken for a recap"
        assert "not installed" in told.body
        assert [each.text for each in call("message.receive", agent="_main")] == ["Second", "First"]

        call("backend.add", name="stranger", command=[*PUPPET, "--signed-out"])
        main = call("agent.update", name="_main", backend="stranger")
        call.wake(main, "Third")
        [failed] = call.wake(main, "Fourth")
        assert (failed.turn, failed.reason) == (2, "not_signed_in")


def test_an_inbox_is_bounded_drops_nothing_unread_of_a_persons_and_goes_with_a_purged_agent(
    tmp_path, monkeypatch
):
    for limit, value in {"KEPT_NOTICES": 3, "PENDING_PER_SENDER": 1, "KEPT_READ": 1}.items():
        monkeypatch.setattr(mailboxes, limit, value)
    with opened(tmp_path) as call:
        agent = call("agent.create", name="busy", cwd=str(tmp_path), backend="demo")
        written = call("message.send", to="busy", text="From a person")

        async def flood():
            await asyncio.gather(*(call.post.note(agent, f"Note {n}") for n in range(3)))
            await call.post.note(agent, "x" * (MESSAGE_CHARACTERS + 1))

        call.run(flood())
        notes = call("message.receive", agent="busy", sender="system")
        assert (len(notes[0].text), notes[-1].text) == (MESSAGE_CHARACTERS, "Note 1")
        assert call("message.receive", agent="busy", sender="user") == [written]
        with refused("quota", "unread messages from user"):
            call("message.send", to="busy", text="Another")
        call("message.pick", ids=[written.id, notes[0].id])
        written = call("message.send", to="busy", text="Another")
        assert [each.id for each in call("message.receive", agent="busy", status="picked")] == [notes[0].id]
        call("agent.delete", name="busy")
        call("agent.trash.purge", agent="busy")
        with refused("not_found"):
            call("message.pick", ids=[written.id])
