"""What a task's mission may do without a card, on top of its agent's own settings."""

import re
from dataclasses import dataclass
from pathlib import Path

from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.model.missions import Mission
from timon_lab.model.organisation import Autonomy, Project

LOOKING = tuple(ToolRule.parse(f"Bash(git {verb})") for verb in ("status", "diff", "log", "show"))
# Each option reads one way only, or the search takes exponential time. A later `git` starts its own.
_OPTIONS = r"(?:(?:-[cC] (?!-[\w=./-]+ )\S+|-[\w=./-]+)(?<!\bgit) )*"
# A worktree shares its branches, stash and configuration with the user's checkout.
SHARED = re.compile(
    rf"\bgit {_OPTIONS}"
    r"(?:push|stash(?! list| show)|worktree(?! list)|config(?! --get| --list| -l)|update-ref|symbolic-ref|gc"
    r"|prune|reflog (?:expire|delete)|filter-\w+|remote (?:add|remove|rm|rename|set-\S+)|switch|tag -[df]"
    r"|checkout -[bB]|branch (?:\S+ )?(?:-[a-z]*[dDfmMC]|--delete|--force|--move))\b"
    r"|(?:^|[ /])(?:sudo|gh) "
)


@dataclass(frozen=True)
class Leeway:
    workspace: Path | None
    """Without one it only reads its working folder freely."""
    autonomy: Autonomy
    harmless: tuple[ToolRule, ...]
    checkout: str | None
    """The user's own folder, if the mission works apart from it."""

    def in_home(self, home: Path) -> bool:
        return self.workspace is not None and self.workspace.resolve().is_relative_to(home.resolve())

    def reaches_out(self, command: str, words: str) -> bool:
        """A guard against mistakes, not a sandbox: a script can do what its command line does not say."""
        elsewhere = command.replace(str(self.workspace), "")
        names_checkout = self.checkout and re.search(rf"{re.escape(self.checkout)}(?![\w.-])", elsewhere)
        return bool(names_checkout or SHARED.search(words))


def leeway_of(mission: Mission, project: Project | None) -> Leeway | None:
    if mission.task_id is None:
        return None
    if mission.workspace is None or project is None:
        return Leeway(None, "edit", (), None)
    check = [ToolRule("Bash", project.check)] if project.check and "*" not in project.check else []
    checkout = None if mission.workspace == project.folder else project.folder
    return Leeway(Path(mission.workspace), project.autonomy, (*LOOKING, *check), checkout)
