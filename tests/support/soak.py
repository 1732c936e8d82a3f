"""Kills the daemon at random points of the pipeline, and checks what is left."""

import random
import threading
from collections import Counter

from tests.support.boards import Shop, close, repository, run, verdict
from tests.support.server import Server

COMMIT = "git -c user.name=P -c user.email=p@example.org commit --quiet"
AT_ONCE = 4


class Soak:
    def __init__(self, folder, seed):
        self.random, self.server, self.tasks = random.Random(seed), Server(folder), []
        self.ledger, self.clashes = folder / "commits", folder / "clashes"
        self.folder = repository(folder / "shop", {"mine.txt": "1\n", "log.txt": ""})
        (self.folder / "mine.txt").write_text("The user's own edit.\n")
        self.killed_at = Counter()

    def run(self, kills):
        with self.server:
            self.lab = self.server.connect()
            self.shop = Shop(self.lab, self.folder, check="test -e log.txt", concurrent_tasks=AT_ONCE)
            self.shop.hire("librarian")
            for _ in range(kills):
                while sum(each.status in ("ready", "running") for each in self._cards()) < AT_ONCE:
                    self._add()
                self._kill_somewhere()
                self.server.start()
            self._wait_for_rest()
            self.verify()
            return Counter(each.blocked_reason or each.status for each in self._cards())

    def _cards(self):
        return self.lab.tasks.list(project=self.shop.name, limit=10_000)

    def _alone(self, command):
        """Notes a clash if another agent's command is running in the same worktree."""
        lock = '"$(git rev-parse --git-dir)/soak"'
        return run(f"flock -n -E 77 {lock} -c '{command}'; [ $? != 77 ] || pwd >> {self.clashes}")

    def _add(self):
        name, chance = f"t{len(self.tasks)}", self.random.random
        shared = f"echo {name} >> log.txt;" if chance() < 0.3 else ""
        noted = f"echo {name} $(git rev-parse HEAD) >> {self.ledger}"
        committed = f"git add -A && {COMMIT} -m {name} && {noted}"
        code = f"{shared} echo x >> {name}.txt; {committed}; echo y > {name}.left"
        flow = self.random.choice(["full", "full", "full", "code-self", "code-group"])
        options = {"flow": flow, "group": name if flow == "code-group" else None}
        resolve = self._alone('sed -i -E "/^(<<<<<<<|=======|>>>>>>>)/d" log.txt')
        own_merge = [{"integrate": "In."}, resolve, {"integrate": "In."}]
        steps = {
            "code": [self._alone(code), *(own_merge if flow == "code-self" else [close()])],
            "review_1": [
                self._alone("git log -1"),
                verdict("changes_requested" if chance() < 0.3 else "pass"),
            ],
            "doc": [self._alone(f"echo d > {name}.md"), close()],
            "merge": [resolve, close()],
        }
        self.tasks.append(self.shop.add(name, options, **steps))

    def _kill_somewhere(self):
        cursor = self.lab.missions.events().cursor
        for _ in range(self.random.randint(1, 30)):
            cursor = self.lab.missions.events(after=cursor, timeout=1).cursor
        self.killed_at.update(each.step for each in self._cards() if each.status == "running")
        # Events come after commits. The delay puts the kill between them too.
        killer = threading.Timer(self.random.random() * 0.2, self.server.kill)
        killer.start()
        killer.join()

    def _wait_for_rest(self):
        while moving := [each for each in self._cards() if each.status in ("ready", "running")]:
            assert self.lab.tasks.wait(moving[0].id, timeout=50).status in ("done", "blocked"), moving[0]

    def verify(self):
        git, tasks = self.shop.git, {each.title: self.lab.tasks.get(each.id) for each in self.tasks}
        for task in self._cards():
            assert task.status == "done" or (task.status == "blocked" and task.blocked_reason), task
        for name, sha in map(str.split, self.ledger.read_text().splitlines()):
            task = tasks[name]
            home = "main" if task.status == "done" else task.branch
            if len(git("rev-parse", f"{sha}^@").split()) == 1:
                assert git("branch", "--contains", sha, home), f"{sha} of {name} is lost"
            else:  # Timon records an agent's conclusion of a merge anew, with the base as first parent.
                assert git("rev-parse", f"{sha}^{{tree}}") in git("log", "--format=%T", home), sha
        merges = [line.split("|") for line in git("log", "--first-parent", "--format=%s|%P").splitlines()]
        for title, parents in merges[:-1]:
            assert git("rev-list", "--no-merges", parents.replace(" ", "..")), f"{title} brings in nothing"
        # A coder that merges by itself may add to its work after a restart, and merge that too.
        again = {title for title, count in Counter(title for title, _ in merges).items() if count > 1}
        assert again <= {f"Merge: {name}" for name, task in tasks.items() if task.flow == "code-self"}
        for name, task in tasks.items():
            assert (self.folder / f"{name}.left").exists() == bool(task.merge_sha), task
            assert task.status != "done" or (task.merge_sha and task.worktree is None), task
        assert not self.clashes.exists(), self.clashes.read_text()
        assert self.lab.sql(OVERLAPS).empty
        assert git("status", "--short") == "M mine.txt"
        assert (self.folder / "mine.txt").read_text() == "The user's own edit.\n"
        git("fsck", "--no-dangling")


OVERLAPS = """
    with spans as (
        select coalesce(p.parent_id, p.id, k.id) as card, t.*
        from turns t join missions m on m.id = t.mission_id
        join tasks k on k.id = m.task_id left join tasks p on p.id = k.parent_id
    )
    select a.card from spans a join spans b on a.card = b.card and a.mission_id < b.mission_id
    where a.started_at < b.ended_at and b.started_at < a.ended_at
"""
