"""Timon's part of Jupyter's /metrics. A scrape reads only memory, and every label comes from a closed set."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import REGISTRY
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from timon_lab.daemon.automations.automations import Automations
from timon_lab.daemon.backends.builtin import builtin_drivers
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.model.events import Event, PartEvent
from timon_lab.model.tasks import TaskStatus
from timon_lab.model.transcript import EndPart

OTHER = "other"
"""Stands for every backend that people have added, and named."""
TOKENS = ("input", "cached", "output")
OPEN_STATUSES: tuple[TaskStatus, ...] = ("backlog", "ready", "running", "blocked")


class Metrics(Collector):
    def __init__(self, kanban: Kanban, automations: Automations) -> None:
        self._board, self._missions, self._automations = kanban.board, kanban.missions, automations
        self._around = kanban.missions.around
        self._backends = (*builtin_drivers(self._around.home), OTHER)
        self._totals: defaultdict[tuple[str, str], float] = defaultdict(float)
        """By backend and figure."""

    def start(self) -> None:
        self._around.events.on_event.append(self._hear)
        REGISTRY.register(self)

    def stop(self) -> None:
        with suppress(KeyError):
            REGISTRY.unregister(self)

    def describe(self) -> list[Metric]:
        """Or registering would collect."""
        return []

    def collect(self) -> Iterator[Metric]:
        yield self._counter("turns", "Turns that have ended", "outcome", ("done", "interrupted"))
        yield self._counter(
            "tokens", "Tokens of the turns that have ended; cached is part of input", "kind", TOKENS
        )
        cost = CounterMetricFamily("timon_cost_usd", "Their cost, as backends report it", labels=["backend"])
        for backend in self._backends:
            cost.add_metric([backend], self._totals[backend, "usd"])
        yield cost
        yield GaugeMetricFamily(
            "timon_running_turns", "Turns that work, wait or queue", self._missions.running_turns
        )
        yield GaugeMetricFamily("timon_agents", "Agents", len(self._around.agents.names()))
        cards = Counter(each.status for each in self._board.open.values() if each.parent_id is None)
        tasks = GaugeMetricFamily(
            "timon_open_tasks", "Cards on the board that have not ended", labels=["status"]
        )
        for status in OPEN_STATUSES:
            tasks.add_metric([status], cards[status])
        yield tasks
        yield from self._routines()

    def _counter(self, name: str, about: str, label: str, values: tuple[str, ...]) -> Metric:
        family = CounterMetricFamily(f"timon_{name}", about, labels=["backend", label])
        for backend in self._backends:
            for value in values:
                family.add_metric([backend, value], self._totals[backend, value])
        return family

    def _routines(self) -> Iterator[Metric]:
        ran = GaugeMetricFamily(
            "timon_routine_last_run_timestamp_seconds",
            "When one of Timon's own routines last ran",
            labels=["routine"],
        )
        failed = GaugeMetricFamily("timon_routine_failed", "1 if that run failed", labels=["routine"])
        for each in self._automations.system.declared:
            if last := self._automations.history.latest.get(each.id):
                ran.add_metric([each.id], last[0].timestamp())
                failed.add_metric([each.id], last[1] == "failed")
        yield from (ran, failed)

    def _hear(self, event: Event) -> None:
        if not (isinstance(event, PartEvent) and isinstance(event.part, EndPart)):
            return
        turn, conversation = event.part.outcome, self._missions.live.get(event.mission_id)
        name = conversation.mission.backend if conversation else OTHER
        backend = name if name in self._backends else OTHER
        self._totals[backend, turn.state] += 1
        self._totals[backend, "usd"] += turn.cost_usd or 0
        for kind in TOKENS:
            self._totals[backend, kind] += getattr(turn, f"{kind}_tokens") or 0
