"""How the demo chooses skills. A model judges a description; the demo only looks for shared words."""

import re
from pathlib import Path

from .tools import call_tool
from .wire import Stage

CATALOGUE = re.compile(r"^# Skills\n\nWhen one of the skills below.*\n\n((?:- .*\n?)+)", re.MULTILINE)
LINE = re.compile(r"^- ([\w.-]+): (.*?)(?: \(file: (.+)\))?$", re.MULTILINE)
COMMON = {"about", "from", "have", "please", "that", "them", "this", "what", "when", "with", "your"}
STEM_LETTERS = 5
MOST_READ = 3


def _words(text: str) -> dict[str, str]:
    """By their stems."""
    words = (word for word in re.findall(r"[^\W\d_]{4,}", text.lower()) if word not in COMMON)
    return {word.removesuffix("s")[:STEM_LETTERS]: word for word in words}


def _read_file(stage: Stage, path: str) -> None:
    call_id = stage.begin_call(kind="read", title=f"Read {path}", locations=[{"path": path}])
    if stage.permitted(call_id):
        stage.end_call(call_id, Path(path).read_text(errors="replace"))


def read_fitting_skills(stage: Stage, text: str) -> bool:
    """False if no description has a word in common with the message."""
    said = _words(text)
    fitting = [
        (skill, path, shared)
        for skill, description, path in LINE.findall("".join(CATALOGUE.findall(stage.system_prompt)))
        if (shared := [said[stem] for stem in _words(description) if stem in said])
    ]
    for skill, path, shared in sorted(fitting, key=lambda each: -len(each[2]))[:MOST_READ]:
        stage.say(f'The description of `{skill}` shares "{shared[0]}" with your message, so I read it.\n\n')
        if path:
            _read_file(stage, path)
        else:
            call_tool(stage, "timon", "skill_get", {"id": skill})
    return bool(fitting)
