"""A client that starts to follow a turn at any moment gets all of it."""

import io
import os

from tests.support.homes import open_home  # noqa: F401
from timon_lab.client.following import Follower
from timon_lab.client.watchers import TextWatcher


def test_a_turn_that_ends_while_its_transcript_is_read_loses_no_text(open_home, tmp_path, monkeypatch):  # noqa: F811
    home = open_home()
    home.hire()
    os.mkfifo(gate := tmp_path / "gate")
    cursor = home("mission.events").cursor
    mission = home.spawn({"say": "The start"}, {"hold": str(gate)}, {"say": " and the end."})
    journal = home.daemon.missions.live[mission.id].journal
    while not (journal.streaming() and journal.streaming().text):
        cursor = home("mission.events", after=cursor).cursor

    async def slow_commit():
        monkeypatch.delattr(journal, "commit")
        gate.write_text("")
        await home.daemon.missions.wait_for_turn(mission.id, mission.turn, 50)

    monkeypatch.setitem(vars(journal), "commit", slow_commit)
    follower = Follower(mission.turn, TextWatcher(out := io.StringIO(), io.StringIO(), attended=False))
    follower.take(home("mission.transcript", mission_id=mission.id, turn=mission.turn))
    while not follower.over:
        follower.take(home("mission.events", mission_id=mission.id, after=follower.cursor))
    assert out.getvalue() == "The start and the end."
