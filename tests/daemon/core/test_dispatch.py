"""Walks the registry of a real daemon, opened in this process."""

import asyncio
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.errors import refused
from timon_lab.daemon.core.principals import RIGHTS, Principal
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.wiring import OPERATIONS, Daemon
from timon_lab.home import Home

USER = Principal.user()
OPEN_TO_AGENTS = Path(__file__).with_name("open_to_agents.txt").read_text().split()


def at_its_stage(agent, operation):
    return replace(agent, stage=next(iter(operation.stages), None))


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    with asyncio.Runner() as runner:
        daemon = runner.run(
            Daemon.open(
                home, SimpleNamespace(url="http://127.0.0.1/", root_dir=str(home.root)), 60, QueryLimits()
            )
        )

        def call(caller, name, /, **arguments):
            return runner.run(daemon.dispatcher.dispatch(caller, name, arguments))

        made = call(USER, "agent.create", name="a", cwd=str(home.root), backend="demo", large_reads="suggest")
        yield SimpleNamespace(call=call, agent=USER.as_agent("a", made.id, "m"), daemon=daemon, home=home)
        runner.run(daemon.close())


def test_the_daemon_serves_exactly_the_operations_that_clients_are_made_from(gate):
    assert gate.daemon.dispatcher.operations == list(OPERATIONS)
    assert len({each.tool_name for each in OPERATIONS}) == len(OPERATIONS)


@pytest.mark.parametrize(
    "operation",
    [each for each in OPERATIONS if each.right and each.callers != "plugins"],
    ids=lambda each: each.name,
)
def test_a_caller_with_every_right_but_the_one_needed_is_refused(gate, operation):
    caller = at_its_stage(gate.agent, operation) if operation.callers == "agents" else USER
    with refused("forbidden", f"needs the right {operation.right}"):
        gate.call(replace(caller, rights=frozenset(RIGHTS) - {operation.right}), operation.name)
    # With the right, the call gets as far as its arguments.
    with refused("invalid", "no argument 'bogus'|Field required"):
        gate.call(replace(caller, rights=frozenset({operation.right})), operation.name, bogus=1)


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.name)
def test_an_agent_reaches_only_what_is_meant_for_agents(gate, operation):
    with refused("invalid" if operation.name in OPEN_TO_AGENTS else "forbidden"):
        gate.call(at_its_stage(gate.agent, operation), operation.name, bogus=1)
    if operation.stages:
        with refused("forbidden", "only for a mission that works on a task"):
            gate.call(replace(gate.agent, stage="mention"), operation.name, bogus=1)


def test_an_agent_has_no_right_that_its_account_lacks():
    viewer = replace(USER, rights=frozenset({"agents:read", "history:read"}))
    assert viewer.as_agent("a", "id", "m").rights == {"agents:read"}


@pytest.mark.parametrize("setting", [{"allowed_tools": ["Bash"]}, {"permission_mode": "bypass"}])
def test_widening_an_agent_takes_the_privileged_right(gate, setting):
    manager = replace(USER, rights=frozenset({"agents:manage"}))
    with refused("forbidden", "agents:privileged-config"):
        gate.call(manager, "agent.update", name="a", **setting)


def test_a_misspelt_operation_or_argument_gets_a_suggestion(gate):
    with refused("not_found", "Did you mean 'agent.list'"):
        gate.call(USER, "agents.list")
    with refused("invalid", "Did you mean 'backend'"):
        gate.call(USER, "agent.update", name="a", bakend="demo")
