"""What the demo does as an orchestrator: it proposes the same three tasks, and passes on recaps."""

import re

from .playground import FOLDER
from .tools import Refused, read, use
from .wire import Json, Stage

SUMMARY = (
    "I have no model, so I always propose these. "
    f"They merge a few labelled notes into {FOLDER}/, and change nothing else."
)
TASKS: list[Json] = [
    {"key": "north", "title": "Demo: note the north", "body": f"Add a line to {FOLDER}/compass.md."},
    {"key": "south", "title": "Demo: note the south", "body": f"Add a line to {FOLDER}/compass.md."},
    {"title": "Demo: sum up", "body": f"Add a line to {FOLDER}/summary.md.", "after": ["north", "south"]},
]
ACCEPTED = "The tasks are on the board, where you can watch them. A recap will wake me."
REJECTED = "You rejected the plan, so I added no task."


def _project(stage: Stage, me: Json, text: str) -> str | None:
    """The one that the message names. An orchestrator falls back on its own, or the only one."""
    names = [each["name"] for each in read(stage, "project_list")["items"]]
    named = [name for name in names if re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text, re.I)]
    if named or not (me["role"] == "orchestrator" or me["main"]):
        return max(named, key=len, default=None)
    own = [name for name in names if name.lower() == (me["project"] or "").lower()] or names
    return str(own[0]) if len(own) == 1 else None


def propose_tasks(stage: Stage, text: str) -> bool:
    """False if there is no project to plan for."""
    try:
        name = use(stage, "whoami")["name"]
        agents = use(stage, "agent_list")["items"]
        project = _project(stage, next(each for each in agents if each["name"] == name), text)
    except Refused:
        return False
    if project is None:
        return False
    # Left to the project, these tasks might go to a coder that costs money.
    seat = ("demo", "coder", project)
    coder = next((it["name"] for it in agents if (it["backend"], it["role"], it["project"]) == seat), name)
    tasks = [each | {"assignee": coder} for each in TASKS]
    try:
        result = use(stage, "ask_plan", project=project, tasks=tasks, summary=SUMMARY)
        stage.say({"accept": ACCEPTED, "reject": REJECTED}.get(result["answer"], "No answer reached me."))
    except Refused as refusal:
        stage.say(f"I got no further. {refusal}")
    return True


def about_a_plan(stage: Stage, message: str) -> bool:
    """Answers a recap, or a plan's late answer. Their words are not keywords."""
    if message.startswith("Recap from Timon. "):
        news = message.removeprefix("Recap from Timon. ").partition("\n\n")[0].replace("\n", "\n\n", 1)
        stage.say(f"{news}\n\nI am the demo agent and have no model, so I only pass this on.")
    elif late := re.match(r"You proposed .*\n\nI (accept|reject) the plan", message):
        stage.say(ACCEPTED if late[1] == "accept" else REJECTED)
    else:
        return False
    return True
