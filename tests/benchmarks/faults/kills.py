"""Kills of the daemon, of agents and of browsers' connections, in a seeded order."""

import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.browser.lab_page import chromium

from .browser import Page
from .checks import processes, require_ended
from .load import Load

ROUND = ("daemon", "agent", "browser", "agent", "socket", "agent", "browser", "agent", "socket", "socket")


def restart(server):
    """`kill -9`. All that the daemon had started must be gone soon after the next one answers."""
    server.kill()
    left = processes(server)
    server.start()
    require_ended(lambda: [each for each in left if each.is_running()], "from before a restart")


def _at_work(load):
    """The process of each agent whose turn is running, with all that it has started."""
    working = {each.id for each in load.lab.missions.list(state="working")}
    agents, families = {}, {}
    for process in processes(load.server):
        with suppress(psutil.Error):
            scratch = process.environ().get("TIMON_SCRATCH", "")
            for mission_id in working.intersection(scratch.split("/")):
                families.setdefault(mission_id, []).append(process)
                if process.ppid() == load.server.process.pid:
                    agents[mission_id] = process
    return [(agents[each], families[each], each) for each in sorted(agents)]


def _kill_an_agent(load, draw):
    if not (found := _at_work(load)):
        return False
    agent, family, mission_id = found[int(draw * len(found))]
    try:
        agent.kill()
    except psutil.NoSuchProcess:
        return False
    require_ended(lambda: [each for each in family if each.is_running()], f"of the killed {mission_id}")
    return True


def kills(server, options, random):
    plan = [ROUND[number % len(ROUND)] for number in range(options.kills)]
    random.shuffle(plan)
    with chromium(thrifty=True) as browser:
        page = Page(browser, server)
        with Load(server, options.seed) as load:
            for victim in plan:
                _kill(victim, load, page, random)
            load.goes_on()
    yield f"{len(plan)} kills: {dict(Counter(plan))}"
    yield from load.verify()


def _kill(victim, load, page, random):
    # The delay sets where in the work the kill falls.
    delay, draw = random.random() / 2, random.random()
    if victim == "daemon":
        with page.answering():
            time.sleep(delay)
            restart(load.server)
        load.goes_on()
    elif victim == "browser":
        with page.answering():
            time.sleep(delay)
            page.kill_connections()
    elif victim == "agent":
        time.sleep(delay)
        load.until(lambda: _kill_an_agent(load, draw), "an agent at work")
    else:
        time.sleep(delay)
        watcher = random.choice(load.watchers)
        load.until(lambda: watcher.connected, "a client to connect again")
        watcher.cut(away=draw / 2)
