"""Showing the operator's policy, and checking that this server can keep it."""

import json
from typing import Any

from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.model.backends import Check
from timon_lab.model.budgets import Budget
from timon_lab.model.policy import Launcher, Policy, PolicySetting

from .surroundings import Surroundings

# A command or an address may hold a key, and who has which rights is for those who manage accounts.
BY_NAME_ONLY = ("backends", "launchers")
UNSHOWN = ("account_rights", "group_rights")
BUDGETS = ("daily_budget", "mission_budget")


def _shown(name: str, value: Any) -> Any:
    if name in BUDGETS:
        # Given as an option of the server's command, its amounts are text.
        return Budget(**value).model_dump(exclude_none=True)
    return sorted(value) if name in BY_NAME_ONLY else value


def _settings(policy: TimonPolicy) -> list[PolicySetting]:
    usual = TimonPolicy()
    return [
        PolicySetting(name=name, value=_shown(name, value), meaning=trait.help)
        for name, trait in sorted(policy.traits(config=True).items())
        if (value := getattr(policy, name)) != getattr(usual, name) and name not in UNSHOWN
    ]


async def policy_checks(around: Surroundings) -> list[Check]:
    said = "; ".join(f"{each.name} = {json.dumps(each.value)}" for each in _settings(around.policy))
    detail = f"{one_line(said, 300)}. See `timon policy`." if said else "The operator has set no limits."
    checks = [Check(name="policy", status="ok", detail=detail)]
    fix = "Do as it says, or tell the operator."
    for problem in around.agents.library_problems:
        checks.append(Check(name="library", status="failed", detail=problem, fix=fix))
    used = {agent.launcher for agent in around.agents.all()}
    for each in await around.launchers.describe_all():
        check = Check(name=f"launcher {each.name}", status="ok", detail=each.problem or each.description)
        if each.problem:
            check.status = "failed" if each.name in used else "absent"
        checks.append(check)
    return checks


class PolicyOperations:
    def __init__(self, around: Surroundings) -> None:
        self._around = around

    @operation("policy.get", right="agents:read", callers="all")
    async def get(self, caller: Principal) -> Policy:
        """Show the limits that the operator has set for everyone. Nothing in Timon changes them."""
        policy = self._around.policy
        return Policy(
            settings=_settings(policy),
            files=list(policy.files),
            highest_permission_mode=policy.highest_permission_mode,
            max_concurrent_missions=policy.max_concurrent_missions,
            adds_backends=policy.allowed_backends is None,
            launchers=await self._around.launchers.describe_all(),
            library_problems=self._around.agents.library_problems,
        )

    @operation("launcher.list", right="agents:read", callers="all")
    async def launchers(self, caller: Principal) -> list[Launcher]:
        """List what can wrap an agent's process: the sandbox, and the operator's own launchers."""
        return await self._around.launchers.describe_all()
