"""Putting the puppet to work."""

import json
import sys
import uuid
from pathlib import Path

PUPPET = [sys.executable, "-S", str(Path(__file__).with_name("puppet.py"))]


def puppet_agent(lab, cwd, name=None, flags=(), **settings):
    """A new agent whose backend is the puppet."""
    backend = "puppet" + "".join(flags).replace("--", "-")
    if backend not in [each.name for each in lab.backends.list()]:
        lab.backends.add(backend, [*PUPPET, *flags])
    name = name or f"puppet-{uuid.uuid4().hex[:8]}"
    lab.agents.create(name, cwd=cwd, backend=backend, **{"prompt": "Do as told.", **settings})
    return lab.agent(name)


def quiet_main(lab):
    """Puts the main orchestrator on the demo backend, so that a recap wakes no real CLI."""
    return lab.agents.update(lab.agents.main.get().name, backend="demo")


def steps(*each):
    return json.dumps(each)


def shell(command):
    """A step that asks to run a command."""
    return {"permit": {"kind": "execute", "title": command, "rawInput": {"command": command}}}


def edit(path, old="old\n", new="new\n"):
    """A step that asks to edit a file."""
    diff = {"type": "diff", "path": str(path), "oldText": old, "newText": new}
    return {
        "permit": {
            "kind": "edit",
            "title": f"Edit {path}",
            "locations": [{"path": str(path)}],
            "content": [diff],
        }
    }


def question(text, **options):
    """A step that asks the person a question."""
    return {"mcp": ["timon_ask", "ask_question", {"question": text, **options}]}


def said(lab, mission, text):
    """Wait until the agent has said `text`, in a turn that may still be running."""
    while True:
        transcript = lab.missions.transcript(mission.id)
        if any(part.kind == "text" and text in part.text for part in transcript.parts):
            return
        assert transcript.mission.state in ("working", "waiting"), transcript
        lab.missions.events(mission.id, after=transcript.cursor)


def call(tool, **arguments):
    """A step that calls one of Timon's tools, or one of the cell's, and says the result."""
    return {"mcp": ["timon", tool, arguments]}


def submit(value):
    return call("result_submit", value=value)


def relayed(server, tool, **arguments):
    """A step that calls a tool of an attached MCP server, and says the result."""
    return {"mcp": [server, tool, arguments]}


def turn(mission, *each):
    """What the puppet says in one more turn of these steps."""
    mission.send(steps(*each))
    return mission.wait(timeout=60).text


def plan(project, *tasks, **options):
    """A step that proposes tasks, and says the result."""
    return {"mcp": ["timon_ask", "ask_plan", {"project": project, "tasks": tasks, **options}]}


def turn_reached(lab, mission, number):
    """Waits for a turn that something else starts, and for its end."""
    cursor = lab.missions.events().cursor
    while mission.info().turn < number:
        batch = lab.missions.events(mission.id, after=cursor, timeout=50)
        assert batch.events or batch.reset
        cursor = batch.cursor
    return mission.wait(timeout=50)
