"""What an agent may do to an agent. Nobody comes out of it with more than the caller has itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from timon_lab.daemon.core.modes import capped, is_above
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent, MemoryScope, PermissionMode
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import is_auditor

from .chart import Chart, inherited_rule, objection, orchestrated, reports_of, rule_of

MEMORY_SCOPES: tuple[MemoryScope, ...] = get_args(MemoryScope)
BY_A_PERSON = "A person can do it in the agent editor."
# They decide what reaches a project's base branch.
JUDGING_ROLES = ("reviewer", "merger", "librarian")
Grants = Callable[[Agent], set[str]]


def require_privilege(caller: Principal, whom: str, before: Any, after: Any) -> None:
    """For anything with a mode and allowed tools: an agent, or a role's defaults. `before` may be None."""
    added = [
        rule for rule in after.allowed_tools or () if rule not in ((before and before.allowed_tools) or ())
    ]
    bypass = after.permission_mode == "bypass" and not (before and before.permission_mode == "bypass")
    if (added or bypass) and "agents:privileged-config" not in caller.rights:
        what = f"the allowed tool {added[0]}" if added else "the bypass mode"
        raise TimonError(
            "forbidden",
            f"{caller.name} may not give {whom} {what}: allowed tools and the bypass mode need the right "
            "agents:privileged-config. Ask a person who has it.",
        )


def require_person_for_auditor(caller: Principal, stage: str | None, what: str) -> None:
    if is_auditor(stage) and caller.kind == "agent":
        raise TimonError(
            "forbidden",
            f"{caller.name} may not change an auditor's {what}: it judges agents' work. {BY_A_PERSON}",
        )


def _same(label: str | None, other: str | None) -> bool:
    return (label or "").lower() == (other or "").lower()


def _reader(agent: Agent) -> tuple[str, str | None] | None:
    """The backend and model that it reaches besides its own."""
    in_use = agent.large_reads != "off"
    return (agent.reader_backend, agent.reader_model) if in_use and agent.reader_backend else None


@dataclass(frozen=True)
class Actor:
    """An agent that is calling, in the organisation as it stands."""

    agent: Agent
    mode: PermissionMode
    """Its mission's, which may be below the agent's."""
    chart: Chart
    grants: Grants
    """What an agent holds beyond its settings, each as a phrase: a server, a secret, pre-approved tools."""
    project_folder: Callable[[str | None], str | None]
    is_builtin: Callable[[str], bool]
    """Of a backend. One that a person added may hold a key, or never ask before it acts."""

    @property
    def leads_everyone(self) -> bool:
        return rule_of(self.agent) == "orchestrator role"

    def refuse(self, doing: str, why: str) -> TimonError:
        return TimonError("forbidden", f"{self.agent.name} may not {doing}: {why}")

    def require_orchestrates(self, target: Agent, doing: str) -> None:
        if why := objection({**self.chart, target.name: target}, self.agent.name, target.name):
            raise self.refuse(f"{doing} {target.name}", why)

    def require_outranks(self, target: Agent, doing: str) -> None:
        """Whoever writes an agent's prompt or settings acts through it, at its mode."""
        self.require_orchestrates(target, doing)
        if self.agent.launcher == SANDBOX and target.launcher != SANDBOX and target.id != self.agent.id:
            why = f"a sandboxed agent changes no agent that runs outside the sandbox. {BY_A_PERSON}"
            raise self.refuse(f"{doing} {target.name}", why)
        if target.id != self.agent.id and is_above(target.permission_mode, self.mode):
            raise self.refuse(
                f"{doing} {target.name}",
                f"an agent changes no agent whose permission mode is above its own, and {target.name} has "
                f"{target.permission_mode} where {self.agent.name} runs in {self.mode}. {BY_A_PERSON}",
            )

    def require_may_move_reports(self, chart: Chart, lead: str, doing: str) -> None:
        """A lead that goes to the trash, or comes back, changes the lines of all who are below it."""
        me = self.agent.name
        if chart[me].reports_to == lead:
            raise self.refuse(
                f"{doing} {lead}", f"an agent does not change its own reporting line. {BY_A_PERSON}"
            )
        for other in sorted(reports_of(chart, lead) - orchestrated(self.chart, me)):
            why = objection(self.chart, me, other)
            raise self.refuse(f"{doing} {lead}, which would move {other}", why or "")

    def bequest(self, defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """The settings of an agent that this one creates, which starts inside its maker's limits."""
        mine, scope = self.agent, min(self.agent.memory_scope, "agent", key=MEMORY_SCOPES.index)
        settings = {"reports_to": mine.name, "project": mine.project, "memory_scope": scope}
        settings["launcher"] = mine.launcher
        chosen = defaults | given
        if "profile" not in chosen and _same(chosen.get("backend", mine.backend), mine.backend):
            settings |= {"backend": mine.backend, "profile": mine.profile}
        settings |= {key: value for key, value in defaults.items() if key != "allowed_tools"}
        mode = capped(capped(defaults.get("permission_mode", "ask"), self.mode), "accept-edits")
        denied = given.get("denied_tools", defaults.get("denied_tools", ()))
        merged = settings | {"permission_mode": mode} | given
        return merged | {"denied_tools": list(dict.fromkeys([*mine.denied_tools, *denied]))}

    def require_within(self, before: Agent | None, after: Agent) -> None:
        """`before` is None for an agent that comes into being."""
        for doing, why in (*self._line_faults(before, after), *self._setting_faults(before, after)):
            raise self.refuse(doing, why)
        held = self.grants(self.agent) | (self.grants(before) if before else set())
        self._require_held(after.name, self.grants(after) - held)

    def require_holds_all_of(self, source: Agent, copy: str) -> None:
        self._require_held(copy, self.grants(source) - self.grants(self.agent))

    def _require_held(self, receiver: str, lacking: set[str]) -> None:
        if lacking:
            raise self.refuse(f"give {receiver} {min(lacking)}", self._above("does not have it"))

    def _above(self, mine: str) -> str:
        return (
            f"no agent gives a role, mode or right above its own, and {self.agent.name} {mine}. {BY_A_PERSON}"
        )

    def _line_faults(self, before: Agent | None, after: Agent) -> Iterator[tuple[str, str]]:
        me, name, lead = self.agent.name, after.name, after.reports_to
        mine = orchestrated(self.chart, me) | {name}
        if before and after.orchestrates != before.orchestrates:
            yield f"change whom {name} orchestrates", f"only a person sets a hand-set list. {BY_A_PERSON}"
        if not before and (beyond := set(after.orchestrates or ()) - mine):
            yield f"let {name} orchestrate {min(beyond)}", self._above(f"does not orchestrate {min(beyond)}")
        was_orchestrator = before and inherited_rule(before) == "orchestrator role"
        if inherited_rule(after) == "orchestrator role" and not was_orchestrator and not self.leads_everyone:
            yield f"give {name} the orchestrator role", self._above("does not orchestrate everyone")
        role, judge = (after.role or "").lower(), self.agent
        is_new = not (before and _same(before.role, role) and _same(before.project, after.project))
        seated = role in JUDGING_ROLES and is_new and self.project_folder(after.project)
        if seated and not (self.leads_everyone or (_same(judge.role, role) and name != me)):
            yield f"make {name} a {role} of {after.project}", self._above("is not one")
        if lead == (before and before.reports_to):
            return
        if name == me:
            yield "change its own reporting line", f"the reporting lines decide its rights. {BY_A_PERSON}"
        # Those below it move too, and its new lead gains them all.
        for other in [lead, *sorted(reports_of(self.chart, name))] if lead else []:
            if other not in mine:
                yield f"make {name} report to {lead}", objection(self.chart, me, other) or ""

    def _setting_faults(self, before: Agent | None, after: Agent) -> Iterator[tuple[str, str]]:
        mine, name = self.agent, after.name
        was = before or mine

        mode = after.permission_mode
        if is_above(mode, self.mode) and not (before and not is_above(mode, before.permission_mode)):
            yield f"give {name} the mode {mode}", self._above(f"runs in {self.mode}")
        if after.launcher != was.launcher and (before or mine.launcher or after.launcher != SANDBOX):
            yield f"change the launcher of {name}", f"only a person chooses one. {BY_A_PERSON}"
        # It could turn a folder inside its own into a link, which would then be writable wherever it leads.
        if mine.launcher == SANDBOX and after.cwd not in (was.cwd, mine.cwd):
            yield (
                f"give {name} the working folder {after.cwd}",
                f"it can pass on only {mine.cwd}. {BY_A_PERSON}",
            )
        for rule in was.denied_tools:
            if rule not in after.denied_tools:
                yield f"let {name} use {rule}", f"only a person lifts a denied tool. {BY_A_PERSON}"
        if MEMORY_SCOPES.index(after.memory_scope) > max(
            MEMORY_SCOPES.index(each.memory_scope) for each in (was, mine)
        ):
            yield (
                f"give {name} the memory scope {after.memory_scope}",
                self._above(f"has {mine.memory_scope}"),
            )
        if before and before.stages and after.stages != before.stages:
            yield f"change the stages of {name}", f"a person's list says where it may run. {BY_A_PERSON}"
        if was.global_instructions and not after.global_instructions:
            yield (
                f"take the global instructions from {name}",
                f"only a person switches them off. {BY_A_PERSON}",
            )
        for profile in {after.profile, after.fallback_profile} - {None, was.profile, was.fallback_profile}:
            if profile not in (mine.profile, mine.fallback_profile):
                yield f"give {name} the profile {profile}", self._above("does not have that profile's key")
        # With no profile, it would have the default profile's key, or the user's own sign-in.
        if mine.profile and was.profile and not after.profile:
            yield f"leave {name} with no profile", self._above(f"signs in only as {mine.profile}")
        if after.backend not in (was.backend, mine.backend) and not self.is_builtin(after.backend):
            yield f"give {name} the backend {after.backend}", self._above(f"runs on {mine.backend}")
        # A reader runs on its backend's default profile, and so with that profile's key.
        if _reader(after) not in (None, _reader(was), _reader(mine)):
            yield f"give {name} a reader on {after.reader_backend}", self._above("does not have that reader")
        enforced = before and before.large_reads == "enforce"
        if enforced and (after.large_reads != "enforce" or after.large_read_kb > was.large_read_kb):
            yield f"let {name} read larger files", f"only a person lifts that limit. {BY_A_PERSON}"
        # A project has secrets and a budget.
        moved = not _same(after.project, was.project) and not _same(after.project, mine.project)
        if moved and (not self.leads_everyone or name == mine.name):
            where = (
                f"put {name} in the project {after.project}"
                if after.project
                else f"leave {name} with no project"
            )
            yield where, self._above(f"belongs to {mine.project or 'no project'}")
        # Edits inside the working folder may need no card.
        roots = [was.cwd, mine.cwd, self.project_folder(after.project) if name != mine.name else None]
        if not any(root and Path(after.cwd).resolve().is_relative_to(Path(root).resolve()) for root in roots):
            yield f"give {name} the working folder {after.cwd}", self._above(f"works only inside {mine.cwd}")
