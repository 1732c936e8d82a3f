"""Where a task's work is done: its worktree, or the project's folder if that has no git."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from timon_lab.daemon.backends.contract import CliState, Interrupted
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.repos import snapshots
from timon_lab.daemon.repos.commands import CommandResult, run_command
from timon_lab.daemon.repos.git import GitError, listing
from timon_lab.daemon.repos.pull_requests import fetch_base
from timon_lab.daemon.repos.repository import Repositories, Repository
from timon_lab.daemon.repos.worktree import Worktree
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.diffs import Diff
from timon_lab.model.errors import ErrorCode, TimonError
from timon_lab.model.organisation import Project

from .board import Board
from .briefs import fenced
from .duties import Site
from .sandboxing import has_sandboxed_work
from .staffing import Staffing
from .work import NEW_MISSION, Blocked, Work


def has_git(folder: str) -> bool:
    """Without starting git, for the dispatcher."""
    return any((each / ".git").exists() for each in (Path(folder), *Path(folder).parents))


def branch_for(task: Work) -> str:
    words = re.sub(r"[^a-z0-9]+", "-", task.title.lower())[:40].strip("-")
    return "timon-task/" + "-".join(filter(None, [words, task.id]))


def commit_message(task: Work, verb: str = "") -> str:
    return f"{verb}{task.title}\n\nTimon-Task: {task.id}"


@contextmanager
def as_refusal(code: ErrorCode = "conflict", fix: str = "") -> Iterator[None]:
    """For an operation's caller: what would block a task's step becomes an error in the same words."""
    try:
        yield
    except (GitError, Blocked) as error:
        raise TimonError(code, f"{error} {fix}".strip()) from None


class Workshop:
    def __init__(self, around: Surroundings, board: Board, staffing: Staffing) -> None:
        self._around, self._home, self._board, self._staffing = around, around.home, board, staffing
        self._repositories = Repositories(around.home, around.launchers.confine_git)

    async def repository(self, task: Work) -> Repository:
        if repository := await self._repositories.find(task.folder or ""):
            return repository
        raise Blocked(f"{task.folder} is no longer a git repository. Put it back, and retry.")

    async def worktree(self, task: Work) -> Worktree:
        if task.worktree is None:
            raise Blocked("Its worktree was discarded. Cancel it, and add the task again.")
        return (await self.repository(task)).worktree(Path(task.worktree), task.branch or "")

    async def site(self, task: Work) -> Site:
        if task.worktree:
            return Site(str((await self.worktree(task)).cwd), task.worktree, worktree=True)
        if task.folder:
            return Site(task.folder, None if task.in_git else task.folder)
        return Site(self._staffing.project(task).folder) if task.project else Site()

    async def locate(self, task: Work) -> Project:
        """Fixes the folder and the base branch, which later changes to the project leave alone."""
        project = self._staffing.project(task)
        folder = task.folder or project.folder
        if not Path(folder).is_dir():
            raise Blocked(f"The project's folder {folder} is gone. Put it back, and retry.")
        repository = await self._repositories.find(folder)
        base = task.base or project.base or (await repository.checked_out() if repository else None)
        if repository and base is None:
            raise Blocked(f"No branch is checked out in {folder}. Give the project a base branch, and retry.")
        self._board.change(task, folder=folder, base=base, in_git=repository is not None)
        return project

    async def follow_base(self, task: Work) -> None:
        """To the project's present base branch, if the task's own no longer exists."""
        project = self._around.agents.projects.find(task.project)
        differs = task.in_git and project and project.base not in (None, task.base)
        if project and differs and not await (await self.repository(task)).has_branch(task.base or ""):
            self._board.change(task, base=project.base)

    async def open(self, task: Work) -> None:
        project = await self.locate(task)
        if not task.in_git:
            # The dispatcher takes a folder for part of the repository around it, which may ignore it.
            await self._board.until(lambda: not self._shares_folder(task))
            if not (file := self._snapshot(task)).exists():
                await snapshots.take(Path(task.folder or ""), file)
            return
        repository, base = await self.repository(task), task.base or ""
        if project.delivery == "pull_request":
            self._board.change(task, upstream=await fetch_base(repository, base))
        start = task.upstream or await repository.tip(base)
        path, branch = self._home.worktrees / task.id, task.branch or await self._new_branch(task)
        self._board.change(task, branch=branch, worktree=str(path), bases=[*task.bases, start])
        # Or a crash could leave a worktree that no task knows of.
        await self._board.commit()
        await self._check_out(task, repository, start)

    async def revive(self, task: Work) -> None:
        """Makes its worktree again from its branch if it is gone, as it is from a restored home."""
        is_gone = (
            task.worktree
            and task.step not in (None, "prepare", "finish")
            and not Path(task.worktree).exists()
        )
        if (
            is_gone
            and not task.landed
            and await (repository := await self.repository(task)).has_branch(task.branch or "")
        ):
            path = self._home.worktrees / task.id
            if task.worktree != str(path):
                # A mission keeps the folder that it began in.
                self._board.change(task, worktree=str(path), **NEW_MISSION)
                await self._board.commit()
            await self._check_out(task, repository, task.bases[0])
            self._board.say(task, f"Its worktree was gone, and was made again from what {task.branch} holds.")
            try:
                await self.furnish(
                    task, f"Retry to go on without it, or first delete {path} to run it again."
                )
            except Blocked:
                # A retry goes on with the work, which must not take in what set-up left.
                await (await self.worktree(task)).keep_private()
                raise

    async def furnish(self, task: Work, fix: str | None = None) -> None:
        """Copies the project's files into the new worktree, and runs its set-up command."""
        project, tree = self._staffing.project(task), await self.worktree(task)
        if missing := await tree.copy_in(Path(task.folder or ""), project.copy_files):
            self._board.say(task, f"Nothing to copy into the worktree matches: {', '.join(missing)}")
        if project.setup and not (result := await self._run(task, project, project.setup)).ok:
            fix = fix or f"Fix it, in the project's settings or with a commit to {task.base}, and retry."
            raise Blocked(f"The project's set-up command failed. {fix}\n\n{result.output}")
        if project.setup or project.copy_files:
            await tree.keep_private()

    async def tidy(self, task: Work, *, only_new: bool = False) -> None:
        """Sets aside what a check or a reviewer left, so that later checks judge what is committed."""
        if task.untidy and task.worktree:
            trash, tree = self._trash(task), await self.worktree(task)
            if undone := await tree.set_aside(trash, only_new=only_new):
                edits = f"An auditor, a check or the reviewer changed {listing(undone)}"
                self._board.say(task, f"{edits}. That was undone, and a copy is in {trash}.")
            if task.audited_head and task.audited_head == await tree.head():
                self._board.change(task, audited_head=None)
        if task.untidy:
            self._board.change(task, untidy=False)

    def refuse_unaudited(self, task: Work, *other_reasons: str) -> None:
        """After tidying. Git cannot tell an auditor's commit from the user's, so none is undone."""
        if (audited := task.audited_head) and task.worktree:
            self._board.change(task, audited_head=None)
            reason = (
                f"Commits were added to {task.branch} during its audit. Retry to keep them. "
                f"To drop them, first run `git reset --hard {audited}` in {task.worktree}."
            )
            raise Blocked("\n\n".join([*other_reasons, reason]))

    @asynccontextmanager
    async def unchanged(self, task: Work) -> AsyncIterator[None]:
        """Saves the work so far. What is left in the worktree meanwhile is set aside, and a commit blocks."""
        if task.worktree:
            head = await (await self.worktree(task)).save(commit_message(task))
            self._board.change(task, audited_head=head)
        try:
            async with self.tidied(task):
                yield
        except Blocked as blocked:
            self.refuse_unaudited(task, blocked.reason)
            raise
        self.refuse_unaudited(task)

    @asynccontextmanager
    async def tidied(self, task: Work) -> AsyncIterator[None]:
        """Tidies afterwards. If it is cut off, that happens when stock is taken."""
        if task.worktree:
            self._board.change(task, untidy=True)
        try:
            yield
        except Blocked:
            await self.tidy(task)
            raise
        await self.tidy(task)

    async def check(self, task: Work, what: str, *, may_fix: bool = False) -> str | None:
        """Runs the project's check. Returns what to tell the agent if it fails.

        With `may_fix`, its edits to tracked files, such as a formatter's, become part of the work.
        """
        project = self._staffing.project(task)
        if project.check is None or task.check_waived:
            return None
        self._board.change(task, untidy=True)
        await self._board.commit()
        result = await self._run(task, project, project.check)
        await self.tidy(task, only_new=may_fix)
        if may_fix and task.worktree:
            head = await (await self.worktree(task)).save(commit_message(task, "Check: "))
            self._board.change(task, approved=task.approved and head)
        self._board.say(task, f"$ {project.check}\n{result.output}", "check", passed=result.ok)
        self._board.change(task, check_passed=result.ok)
        failure = f"The project's check failed on {what}, with this output:\n{fenced(result.output)}"
        return None if result.ok else failure

    async def diff(self, task: Work) -> Diff | None:
        """None if that is not known."""
        if task.folder is None or (task.in_git and task.branch is None):
            return Diff(note="No work has been committed yet.")
        if task.in_git and task.merge_sha and task.merged_onto:
            merged = task.candidate or task.approved or task.merge_sha
            return await (await self.repository(task)).diff(task.merged_onto, merged)
        if task.in_git and task.worktree is None:
            return Diff(note="Its branch has been removed.")
        return await self.pending(task)

    async def pending(self, task: Work) -> Diff | None:
        """What it has changed and is not in the base yet. None if that is not known."""
        if task.in_git:
            return await (await self.repository(task)).diff(task.base_ref, (await self.worktree(task)).branch)
        file = self._snapshot(task)
        return await snapshots.changed_since(Path(task.folder or ""), file) if file.exists() else None

    async def saved_changes(self, task: Work) -> Diff | None:
        """As `pending`, once what its agent left uncommitted is on its branch."""
        if task.worktree:
            await (await self.worktree(task)).save(commit_message(task))
        return await (self.diff(task) if task.landed else self.pending(task))

    async def clear(self, task: Work, *, force: bool = False) -> None:
        """Removes its worktree and branch if that loses nothing. `force` puts the rest in the trash."""
        if task.worktree is None:
            return
        await self.follow_base(task)
        trash = self._trash(task)
        # A pull request may have been squashed, which leaves its commits out of the base.
        sent = task.approved if task.in_group and task.upstream else task.pull_request and task.candidate
        merged = task.landed and sent
        # Once the branch is gone, only the record can tell a restart that it was merged.
        await self._board.commit()
        kept = await (await self.worktree(task)).remove(merged or task.base_ref, trash, force=force)
        if kept:
            self._board.say(task, f"The worktree {task.worktree} and its branch are kept. {kept}")
            return
        if await asyncio.to_thread(trash.exists):
            self._board.say(task, f"What was only in the worktree is now in {trash}.")
        self._board.change(task, worktree=None)

    async def _is_confined(self, task: Work) -> bool:
        """Its agent runs in the sandbox, or will."""
        agent, around = self._staffing.intended(task), self._around
        launcher = around.policy.required_launcher or (agent.launcher if agent else None)
        if task.sandboxed or launcher == SANDBOX:
            return True
        # Before its work begins, only a group's task can hold another's.
        is_fresh = task.step == "prepare" and not (task.group or task.mission_id)
        return not is_fresh and await has_sandboxed_work(around.store, self._board, task)

    async def _new_branch(self, task: Work) -> str:
        """A sandbox must open the branch's whole folder, so there the branch gets one to itself."""
        return branch_for(task) + ("/work" if await self._is_confined(task) else "")

    async def _check_out(self, task: Work, repository: Repository, start: str) -> None:
        path, confined = Path(task.worktree or ""), await self._is_confined(task)
        await repository.open_worktree(path, task.branch or "", start, confined=confined)

    def _shares_folder(self, task: Work) -> bool:
        root = self._board.root(task)
        return root is task and any(
            (each.status, each.folder, each.in_git) == ("running", task.folder, False)
            and (each.step != "prepare" or each.id < task.id)
            for each in self._board.open.values()
            if each is not task
        )

    def _trash(self, task: Work) -> Path:
        return self._home.trash / "worktrees" / task.id

    def _snapshot(self, task: Work) -> Path:
        return self._home.task(task.id) / "snapshot.json"

    async def _run(self, task: Work, project: Project, command: str) -> CommandResult:
        """It runs what the agent wrote, so it gets that agent's variables and sandbox."""
        agent, site = self._staffing.intended(task), await self.site(task)
        variables = self._around.vault.environment(agent) if agent else {}
        folder = Path(site.cwd or project.folder)
        prefix: list[str] = []
        if await self._is_confined(task):
            try:
                sandbox = await self._around.launchers.sandbox(str(folder), site.workspace)
            except Interrupted as failure:
                raise Blocked(failure.detail) from None
            prefix = await asyncio.to_thread(sandbox.wrap, [], CliState())
        seconds = project.command_seconds
        return await run_command(self._home, task.id, command, folder, variables, seconds, prefix=prefix)
