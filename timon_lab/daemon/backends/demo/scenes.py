"""What the demo agent does for each keyword."""

import json
import re
import subprocess
from collections.abc import Callable

from .errands import run_errand, typed_text
from .notebook_scenes import NOTEBOOK_FILE, about_a_cell, notebook
from .plan_scenes import about_a_plan, propose_tasks
from .skills import read_fitting_skills
from .task_scenes import about_a_task
from .tools import call_tool
from .wire import Stage

NOTES_FILE = "timon-demo.md"
COMMAND = "echo Hello from the demo agent"
SHOWCASE = r"""## A small report

Answers are **Markdown**, shown as they arrive. Code can go straight into a notebook:

```python
import pandas as pd

sales = pd.DataFrame({"month": ["Jan", "Feb", "Mar"], "units": [120, 150, 180]})
sales["units"].mean()
```

| Month | Units |
|---|--:|
| Jan | 120 |
| Feb | 150 |
| Mar | 180 |

The mean of these $n = 3$ made-up months is

$$
\bar{x} = \frac{1}{n} \sum_{i=1}^{n} x_i = 150
$$
"""


def markdown(stage: Stage) -> None:
    stage.say(SHOWCASE)


def think(stage: Stage) -> None:
    stage.say(
        "Seventeen times 20 is 340, and 17 times 3 is 51. Together that makes 391.", "agent_thought_chunk"
    )
    stage.say("17 times 23 is **391**. Unfold the thinking above to see the working.")


def plan(stage: Stage) -> None:
    if propose_tasks(stage, typed_text(stage.message)):
        return
    steps = ["Look at the data", "Fit a model", "Write up the result"]
    for done in range(len(steps) + 1):
        statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(steps)
        entries = zip(steps, statuses, strict=False)
        stage.update(
            "plan", entries=[{"content": step, "status": now, "priority": "medium"} for step, now in entries]
        )
        stage.pause(0.3)
    stage.say(
        "That is how a plan looks while an agent works through it. I only ticked the boxes. "
        "Name a project too, and I propose tasks for its board."
    )


def write(stage: Stage) -> None:
    path = stage.cwd / NOTES_FILE
    old = path.read_text(errors="replace") if path.is_file() else None
    new = (
        "# Notes from the demo agent\n\n" if old is None else old
    ) + "- You allowed this line to be written.\n"
    stage.say(f"I would like to add a line to `{NOTES_FILE}`.\n\n")
    diff = {"type": "diff", "path": str(path), "oldText": old, "newText": new}
    call_id = stage.begin_call(kind="edit", title=f"Write {NOTES_FILE}", content=[diff])
    if stage.permitted(call_id):
        path.write_text(new)
        stage.end_call(call_id, f"Wrote {path}")
        stage.say(f"Done: the line is in `{NOTES_FILE}`.")
    else:
        stage.say("That was denied, so I wrote nothing.")


def run(stage: Stage) -> None:
    call_id = stage.begin_call(kind="execute", title=COMMAND, rawInput={"command": COMMAND})
    if stage.permitted(call_id):
        printed = subprocess.check_output(COMMAND.split(), cwd=stage.cwd, stdin=subprocess.DEVNULL, text=True)
        stage.end_call(call_id, printed)
        stage.say(f"The command printed `{printed.strip()}`.")
    else:
        stage.say("That was denied, so I ran nothing.")


def agents(stage: Stage) -> None:
    said = call_tool(stage, "timon", "agent_list", {})
    stage.say(f"I called Timon's `agent_list` tool, and it said:\n\n```json\n{said}\n```")


def ask(stage: Stage) -> None:
    question = {"question": "Which chart shall I pretend to draw?", "choices": ["Bars", "Lines", "Scatter"]}
    said = call_tool(stage, "timon_ask", "ask_question", question)
    answer = json.loads(said)["answer"] if said.startswith("{") else None
    stage.say(f"Your answer reached me: {answer}" if answer else "No answer reached me.")


def history(stage: Stage) -> None:
    listed = "\n".join(
        f"{number}. {' '.join(text.split())[:80]}" for number, text in enumerate(stage.earlier, 1)
    )
    stage.say(f"Before this, you said:\n\n{listed}" if listed else "This is your first message.")


SCENES: dict[str, tuple[Callable[[Stage], None], str]] = {
    "markdown": (markdown, "stream code, a table and a formula"),
    "think": (think, "think before I answer"),
    "plan": (plan, "work through a plan, or propose tasks for a project that you name"),
    "write": (write, f"ask to write `{NOTES_FILE}`, with a diff"),
    "run": (run, "ask to run a harmless command"),
    "agents": (agents, "list your agents with one of Timon's tools"),
    "ask": (ask, "ask you a question"),
    "notebook": (notebook, f"add a cell to `{NOTEBOOK_FILE}` and run it"),
    "history": (history, "recall this conversation"),
}


def play(stage: Stage) -> None:
    message = stage.message
    if any(each(stage, message) for each in (about_a_plan, about_a_task, about_a_cell, run_errand)):
        return
    read_a_skill = read_fitting_skills(stage, typed_text(message))
    words = re.findall(r"\w+", typed_text(message).lower())
    keywords = [word for word in dict.fromkeys(words) if word in SCENES]
    for number, keyword in enumerate(keywords):
        if number:
            stage.say("\n\n")
        SCENES[keyword][0](stage)
    if read_a_skill and not keywords:
        stage.say("I have no model, so I choose skills by shared words alone, and cannot follow them.")
    elif not keywords:
        menu = "\n".join(f"- **{keyword}**: {promise}" for keyword, (_, promise) in SCENES.items())
        stage.say(f"You said: {message}\n\n")
        stage.say(
            "I am the demo agent and have no model, so I only follow a script. "
            f"Say a keyword and I will:\n\n{menu}"
        )
