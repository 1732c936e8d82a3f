"""Steady work for a daemon, with a ledger of all that it acknowledged."""

import random
import threading
import time
import traceback
from collections import Counter, defaultdict
from itertools import count

from tests.support.boards import Shop, repository
from tests.support.puppets import puppet_agent, steps
from tests.support.server import until
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import BUSY

from .checks import flood_text, require, require_no_process
from .watcher import Watcher, said

TALKERS, WATCHERS = 3, 2
CHUNKS, BURSTS = 50, 6
WHOLE_ANSWER = flood_text(CHUNKS) * BURSTS
DETACHED_CHILD = {"shell": "setsid sleep 3600 >/dev/null 2>&1 &"}
ANSWER = steps(DETACHED_CHILD, *[{"flood": CHUNKS}, {"shell": "sleep 0.3"}] * BURSTS)
ROUNDS_PER_CLERK = 40
"""Within what an inbox holds, and the versions that a doc keeps."""
KINDS = ("prompt", "reply", "message", "memory", "doc", "task", "comment")


class Load:
    def __init__(self, server, seed):
        self.server, self.lab = server, server.connect()
        self.shop = Shop(self.lab, repository(server.root / "shop"))
        # Clingy, so that no process ends merely because the daemon's end of its pipe is gone.
        self.talker = puppet_agent(self.lab, server.root, flags=["--clingy"]).name
        self.watchers = [Watcher(server) for _ in range(WATCHERS)]
        self.acknowledged = defaultdict(list)
        self.refusals, self.talking = Counter(), {}
        self._names, self._failures, self._over = count(), [], threading.Event()
        self._chance = [random.Random(f"{seed} {number}") for number in range(TALKERS)]

    def __enter__(self):
        talkers = [lambda number=number: self._talk(number) for number in range(TALKERS)]
        self._workers = [self._repeat(work) for work in (*talkers, self._write, self._build)]
        for watcher in self.watchers:
            self._repeat(watcher.follow)
        self.goes_on()
        return self

    def __exit__(self, failure, *_):
        self._over.set()
        if failure is None:
            self.until(lambda: not any(each.is_alive() for each in self._workers), "the work to end")
        for watcher in self.watchers:
            watcher.reading.set()
            watcher.cut()

    def until(self, condition, what, timeout=120):
        until(lambda: self._failures or condition(), what, timeout)
        require(not self._failures, "\n".join(self._failures))

    def goes_on(self):
        """Waits until one more write of every kind is acknowledged."""
        before = {kind: len(self.acknowledged[kind]) for kind in KINDS}
        for kind in KINDS:
            self.until(lambda kind=kind: len(self.acknowledged[kind]) > before[kind], f"one more {kind}")

    def _repeat(self, work):
        def run():
            try:
                while not self._over.is_set():
                    self._try(work)
            except Exception:
                self._failures.append(traceback.format_exc())

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    def _try(self, work):
        """A fault may make the daemon unavailable, and may cause no other error."""
        try:
            work()
        except TimonError as error:
            if error.code != "unavailable":
                raise
            self.refusals[error.message] += 1
            self._over.wait(0.1)

    def _note(self, kind, *facts):
        self.acknowledged[kind].append(facts)

    def _talk(self, number):
        chance, missions = self._chance[number], self.lab.missions
        if chance.random() < 0.2:
            self.talking.pop(number, None)
        # A second message waits in the queue.
        for _ in range(chance.choice([1, 1, 2])):
            text = f"Prompt {next(self._names)}\n{ANSWER}"
            known = self.talking.get(number)
            mission = missions.send(known, text) if known else missions.spawn(self.talker, text)
            self.talking[number] = mission.id
            self._note("prompt", mission.id, mission.turn, text)
        reply = missions.wait(mission.id, turn=mission.turn, timeout=50)
        require(reply.state in ("done", "interrupted"), f"A turn is stuck: {reply}")
        self._note("reply" if reply.state == "done" else "cut reply", mission.id, reply.turn, reply.text)

    def _write(self):
        lab, clerk = self.lab, f"clerk-{next(self._names)}"
        lab.agents.create(clerk, cwd=self.server.root, backend="demo")
        card = lab.tasks.add(clerk, project=self.shop.name, backlog=True).id
        self._note("task", card, clerk)
        writes = {
            "message": lambda text: lab.messages.send(clerk, text) and clerk,
            "memory": lambda text: lab.memory.record(text, agent=clerk) and clerk,
            "doc": lambda text: lab.agents.docs.put(clerk, "SOUL.md", text) and clerk,
            "task": lambda text: lab.tasks.add(text, project=self.shop.name, backlog=True).id,
            "comment": lambda text: lab.tasks.comment(card, text) and card,
        }
        for kind, write in [*writes.items()] * ROUNDS_PER_CLERK:
            if self._over.wait(0.1):
                return
            text = f"Text {next(self._names)}"
            self._try(lambda kind=kind, write=write, text=text: self._note(kind, write(text), text))

    def _build(self):
        """One task at a time goes through code, review and merge."""
        task = self.shop.add(f"built-{next(self._names)}")
        self._note("task", task.id, task.title)
        while task.status in ("ready", "running") and not self._over.wait(3):
            try:
                task = self.lab.tasks.wait(task.id, timeout=1)
            except TimonError:
                time.sleep(0.1)

    def verify(self):
        """For a load that has ended. Yields the figures."""
        yield self._verify_rest()
        self._verify_writes()
        self._verify_turns()
        counts = ", ".join(f"{kind} {len(each)}" for kind, each in sorted(self.acknowledged.items()) if each)
        yield f"{sum(map(len, self.acknowledged.values()))} acknowledged, none lost: {counts}"
        shown = sum(len(each.shown) for each in self.watchers)
        mended = sum(each.shown_across_a_cut for each in self.watchers)
        require(shown, "No client saw a turn end")
        yield f"{shown} answers pieced together equal the stored text, {mended} of them across a cut"
        self.lab.missions.stop_all()
        require_no_process(self.server)

    def _verify_rest(self):
        lab = self.lab
        # A recap would start a turn at any moment.
        lab.notifications.configure(wake_main=False)

        def cards():
            return [each for each in lab.tasks.list(limit=10_000) if each.title.startswith("built-")]

        def rest():
            until(lambda: all(each.status in ("done", "blocked") for each in cards()), "the tasks", 300)

        rest()
        blocked = [each for each in cards() if each.status == "blocked"]
        for card in blocked:
            lab.tasks.retry(card.id)
        rest()
        until(lambda: lab.sql("from turns where state in ('queued', 'working')").empty, "every turn to end")
        until(lambda: not any(lab.missions.list(state=state) for state in BUSY), "the missions to rest")
        merged = self.shop.git("ls-tree", "--name-only", "main").split()
        for card in cards():
            require(card.status == "done" and f"{card.title}.txt" in merged, f"Not merged: {card}")
        return f"{len(cards())} tasks merged, {len(blocked)} of them after a block and a retry"

    def _verify_writes(self):
        lab, versions = self.lab, self.lab.agents.docs.versions
        cards = lab.tasks.list(limit=10_000)
        titles, copies = {each.id: each.title for each in cards}, Counter(each.title for each in cards)
        readers = {
            "message": lambda clerk: [each.text for each in lab.messages.receive(clerk, limit=200)],
            "memory": lambda clerk: [each.text for each in lab.memory.search(agent=clerk, limit=100)],
            "doc": lambda clerk: [
                versions.get(clerk, "SOUL.md", each.version).text.strip()
                for each in versions.list(clerk, "SOUL.md")
            ],
            "task": lambda card: [titles.get(card)] * copies[titles.get(card)],
            "comment": lambda card: [each.text for each in lab.tasks.thread(card).comments],
        }
        for kind, read in readers.items():
            stored = {place: read(place) for place in dict(self.acknowledged[kind])}
            for place, text in self.acknowledged[kind]:
                times = stored[place].count(text)
                require(times == 1, f"The {kind} {text!r} of {place} is stored {times} times")
        for clerk, text in dict(self.acknowledged["doc"]).items():
            # A later write may have been made and not acknowledged.
            now = lab.agents.docs.get(clerk, "SOUL.md").text
            require(int(now.split()[1]) >= int(text.split()[1]), f"{clerk}'s doc went back to {now!r}")

    def _verify_turns(self):
        stored = {}

        def parts(mission_id):
            if mission_id not in stored:
                transcript = self.lab.missions.transcript(mission_id, limit=1000)
                stored[mission_id] = [part.model_dump() for part in transcript.parts]
            return stored[mission_id]

        for mission_id, turn, text in self.acknowledged["prompt"]:
            own = [part for part in parts(mission_id) if part["turn"] == turn]
            where = f"Turn {turn} of {mission_id}"
            require([part["text"] for part in own if part["kind"] == "user"] == [text], f"{where} is lost")
            require([part.get("text") for part in parts(mission_id)].count(text) == 1, f"{where} is doubled")
            require([part["kind"] for part in own].count("end") == 1, f"{where} did not end once")
            require(WHOLE_ANSWER.startswith(said(own, turn)), f"{where} has text that was never said")
        for mission_id, turn, text in self.acknowledged["reply"] + self.acknowledged["cut reply"]:
            require(said(parts(mission_id), turn) == text, f"The reply {turn} of {mission_id} has changed")
        for mission_id, turn, text in self.acknowledged["reply"]:
            require(text == WHOLE_ANSWER, f"The reply {turn} of {mission_id} is done, and not whole")
        for watcher in self.watchers:
            for (mission_id, turn), text in watcher.shown.items():
                require(said(parts(mission_id), turn) == text, f"A client misread {turn} of {mission_id}")
