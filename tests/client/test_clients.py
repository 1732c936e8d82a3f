import asyncio
import inspect
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import timon_lab
from tests.support.errors import refused
from tests.support.puppets import shell, steps
from timon_lab.client import awaitable, blocking
from timon_lab.client.errands import Errand
from timon_lab.client.following import Follower, Watcher
from timon_lab.client.turns import Turns
from timon_lab.daemon.core.clock import now
from timon_lab.model.events import DeltaEvent, EventBatch, PartEvent
from timon_lab.model.missions import Mission
from timon_lab.model.transcript import TextPart, Transcript


def run_turn(lab, start, watcher):
    turns = Turns(lab._route, Errand(), None, watcher)
    return turns.foreground.run(lambda: turns.only(start))


@pytest.mark.parametrize("name", ["Lab", "Agent", "Mission"])
def test_the_async_handles_have_the_same_names_and_arguments(name):
    def surface(handle):
        members = {
            key: getattr(value, "fget", value) for key, value in inspect.getmembers(handle) if key[0] != "_"
        }
        return {key: list(inspect.signature(value).parameters) for key, value in members.items()}

    assert surface(getattr(blocking, name)) == surface(getattr(awaitable, f"Async{name}"))


def test_the_async_client_runs_missions_side_by_side(server, agent):
    async def approve(card):
        return "allow" if card.title == "make" else ("deny", "No.")

    async def scenario():
        lab = await timon_lab.connect_async(server.home)
        handle = lab.agent(agent.name)
        replies = await asyncio.gather(
            *(handle.run(steps(shell(each)), on_request=approve) for each in ("make", "rm"))
        )
        mission = await handle.spawn(steps(shell("make")))
        await lab.requests.answer((await mission.requests(timeout=60))[0].id, "allow")
        await mission.send("again")
        counted = await lab.sql("select count(*) as n from missions where agent = ?", [agent.name])
        with refused("not_found"):
            await lab.mission("nothing")
        return [reply.text for reply in (*replies, await mission.wait())], await mission.state, counted.n[0]

    assert asyncio.run(scenario()) == (["allowed", "denied\n\nHeard: No.", "Heard: again"], "turn_done", 3)


def test_cancelling_an_async_run_stops_the_turn(server, lab, agent):
    async def scenario():
        handle = timon_lab.connect_async(server.home).agent(agent.name)
        run = asyncio.ensure_future(
            handle.run(steps(shell("make")), on_request=lambda _: run.cancel() and None)
        )
        await asyncio.wait([run])

    asyncio.run(scenario())
    assert lab.missions.list(agent=agent.name)[0].reason == "stopped"


def test_an_interrupt_before_the_mission_is_known_still_stops_it(server, lab, agent):
    hold = steps({"hold": "cancel"})

    def start(**_):
        started = lab.missions.spawn(agent.name, hold)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return started

    async def scenario():
        loop, turns = asyncio.get_running_loop(), Turns(lab._route, Errand(), None, Watcher())

        def start_and_cancel(**_):
            started = lab.missions.spawn(agent.name, hold)
            loop.call_soon_threadsafe(run.cancel)
            return started

        run = asyncio.ensure_future(turns.foreground.run_async(lambda: turns.only(start_and_cancel)))
        await asyncio.wait([run])

    with pytest.raises(KeyboardInterrupt):
        run_turn(lab, start, Watcher())
    asyncio.run(scenario())
    assert [each.reason for each in lab.missions.list(agent=agent.name)] == ["stopped", "stopped"]


def test_a_path_is_sent_as_text(lab, tmp_path):
    assert lab.sql("select ? as path", [tmp_path]).path[0] == str(tmp_path)


def test_a_handler_that_fails_stops_the_turn(lab, agent):
    with pytest.raises(ZeroDivisionError):
        agent.run(steps(shell("make")), on_request=lambda _: 1 / 0)
    assert lab.missions.list(agent=agent.name)[0].reason == "stopped"


def test_a_run_can_wait_for_another_clients_answer(lab, agent):
    mission = agent.spawn("first")
    mission.wait()
    running = ThreadPoolExecutor().submit(mission.run, steps(shell("make")), on_request="wait")
    lab.requests.answer(lab.requests.list(timeout=45)[0].id, "allow")
    assert (running.result().text, running.result().turn) == ("allowed", 2)


def test_a_run_whose_message_is_withdrawn_ends(lab, agent):
    class Withdrawing(Watcher):
        def begin(self, mission):
            lab.missions.stop(mission.id, turn=mission.turn)

    mission = agent.spawn(steps({"hold": "cancel"}))
    with refused("unavailable", "Withdrawn") as error:
        run_turn(lab, lambda **_: lab.missions.send(mission.id, "queued"), Withdrawing())
    assert pickle.loads(pickle.dumps(error.value)).reason == "stopped"
    assert mission.state == "working"


def test_objects_display_as_text_and_never_as_markup(lab, new_agent):
    agent = new_agent(description="<script>1</script>")
    reply = agent.run("<script>2</script>")
    mission = lab.mission(reply.mission_id)
    for shown in (agent, mission, reply, lab.missions.list(agent=agent.name), mission.transcript()):
        assert "&lt;script&gt;" in shown._repr_html_() and "<script>" not in shown._repr_html_()


def test_an_empty_list_still_has_its_columns(lab, agent):
    assert "cost_usd" in lab.missions.list(agent=agent.name).df().columns


@given(st.lists(st.text(min_size=1, max_size=3), max_size=8), st.data())
def test_text_is_shown_once_wherever_a_transcript_cuts_into_the_events(chunks, data):
    shown = []
    watcher = Watcher()
    watcher.text = shown.append
    follower = Follower(1, watcher)
    part = TextPart(seq=2, turn=1, at=now(), text="")
    deltas = [DeltaEvent(mission_id="m", part_seq=2, text=chunk) for chunk in chunks]
    cut = data.draw(st.integers(0, len(chunks)))
    snapshot = part.model_copy(update={"text": "".join(chunks[:cut])})
    follower.take(Transcript(mission=Mission.model_construct(turn=1), parts=[snapshot], more=False, cursor=0))
    # A part that began after the cursor is replayed from its start.
    replay = [PartEvent(mission_id="m", part=part), *deltas] if data.draw(st.booleans()) else deltas[cut:]
    follower.take(EventBatch(events=replay, cursor=1))
    assert "".join(shown) == "".join(chunks)


def test_whole_numbers_and_truths_stay_exact_beside_a_null(lab):
    big = 2**53 + 1
    query = f"""
        select n, sum(n) as total, 1::bigint as twice, n - n as twice, n > 0 as above, [n, null] as listed
        from (values ({big}), (null)) t(n) group by n order by n
    """
    frame = lab.sql(query)
    assert list(map(str, frame.dtypes)) == ["Int64", "Int64", "int64", "Int64", "boolean", "object"]
    assert (frame.n[0], frame.total[0], int(frame.listed[0][0])) == (big, big, big)
    assert frame.n.isna().tolist() == [False, True]


@pytest.mark.parametrize(("value", "fix"), [(float("nan"), "finite number"), ("caf\udce9", "not UTF-8")])
def test_what_json_cannot_carry_is_refused_with_its_fix(lab, value, fix):
    with refused("invalid", fix):
        lab.sql("select ?", [value])
