"""A file goes to a reader only if the agent could have read it itself."""

import asyncio
import os
from pathlib import Path

from timon_lab.daemon.backends.reading import ReadRules
from timon_lab.daemon.backends.tool_calls import absolute, file_call
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.missions.confinement import require_within, sandbox_of
from timon_lab.daemon.missions.conversation import Conversation
from timon_lab.daemon.missions.matching import denying_rule
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.model.errors import TimonError
from timon_lab.model.tools import ToolCall

# opencode asks about these wherever they are. A reader may be another provider's, so all backends do.
ASKED = tuple(ToolRule("Read", pattern) for pattern in ("*.env", "*.env.*"))


def _is_free(call: ToolCall, file: Path, cwd: Path, home: Path, rules: ReadRules) -> bool:
    """Whether the CLI would have read it without a word to Timon."""
    cwd, home = cwd.resolve(), home.resolve()
    # A working folder such as `~` contains the home, and a task's worktree is in it.
    timons = file.is_relative_to(home) and not cwd.is_relative_to(home)
    asked = denying_rule(call, (*ASKED, *rules.asked), cwd)
    return rules.free_in_folder and file.is_relative_to(cwd) and not timons and not asked


async def permitted_file(around: Surroundings, conversation: Conversation, path: str) -> Path:
    """Raises the card that a read would. Returns the file that was judged, with no link left in its path."""
    if "\0" in path or not path.strip():
        raise TimonError("invalid", "`path` must be the path of a file.")
    cwd = Path(conversation.mission.cwd)
    rules = await asyncio.to_thread(around.backends.get(conversation.mission.backend).read_rules, cwd)
    file = Path(os.path.realpath(absolute(path, cwd)))
    require_within(await sandbox_of(around, conversation.mission), file)
    call = file_call("file_ask", "Read", cwd, [str(file)])
    if rule := denying_rule(call, rules.denied, cwd):
        raise TimonError("forbidden", f"The project's own settings deny {rule}. Do not try it another way.")
    asked = conversation.asking.verdict(call).outcome == "ask"
    if not (asked and _is_free(call, file, cwd, around.home.root, rules)):
        await conversation.asking.permit_own_tool(call)
    if Path(os.path.realpath(file)) != file:
        raise TimonError("conflict", f"{file} became a link while the user was asked. Ask again.")
    return file
