"""The parts of the board, put together."""

from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.agents import Agent

from .access import Access
from .attention import Attention
from .board import Board
from .columns import Columns
from .dispatcher import Dispatcher
from .duties import Duties
from .intake import Intake
from .mentions import Mentions
from .merging import Merging
from .plans import Plans
from .recaps import Recaps
from .staffing import Staffing
from .stages import Stages
from .steering import Steering
from .steps import Steps
from .workshop import Workshop

TASKS_IN_PROMPT = 30


class Kanban:
    def __init__(self, missions: Missions, post: Post) -> None:
        self.missions, around = missions, missions.around
        self.board = board = Board(around.agents)
        self._attention = attention = Attention(board, post)
        staffing = Staffing(board, around.agents, around.roles)
        recaps = Recaps(board, around.agents, post, attention)
        self.duties = duties = Duties(missions, board, staffing, attention)
        stages = Stages(board, duties)
        self.workshop = workshop = Workshop(around, board, staffing)
        self.merging = merging = Merging(board, staffing, stages, workshop)
        self.columns = columns = Columns(board, around.agents)
        steps = Steps(board, staffing, duties, stages, workshop, merging, columns)
        self.attempts = steps.attempts
        self.dispatcher = Dispatcher(around, board, staffing, duties, steps, merging, recaps)
        self.access = Access(missions, board, staffing)
        self.intake = Intake(around.agents, board, self.access, recaps, columns)
        self.plans = Plans(around.agents, board, self.intake)
        self.mentions = Mentions(missions, board, duties)
        self.steering = Steering(
            around.agents, board, duties, workshop, self.attempts, self.dispatcher, columns
        )
        around.before_message.append(duties.require_open_to_messages)
        around.events.on_changed.append(self._settings_changed)
        post.marked_titles = self._marked_titles
        around.prompts.open_tasks = self._open_tasks
        missions.on_stop_all.append(self.dispatcher.stop_all)

    async def load(self) -> None:
        await self.board.load()
        self._attention.recall()

    def _settings_changed(self, topic: str) -> None:
        if topic == "agents":
            self.board.follow_renames()
        if topic in ("agents", "projects", "budgets"):
            self.board.stir()

    def _marked_titles(self, task_id: str | None, text: str) -> str:
        task = self.board.tasks.get(task_id or "")
        return text.replace(f"“{task.title}”", f"“{task.told_title}”") if task else text

    def _open_tasks(self, agent: Agent) -> str:
        project = (agent.project or "").lower()
        tasks = [each for each in self.board.open.values() if project and each.project_key == project]
        lines = [
            f"- {each.id}, {each.status}{f', with {each.assignee}' if each.assignee else ''}: "
            + (each.told_title if each.title in each.marked else one_line(each.title, 120))
            for each in sorted(tasks, key=lambda each: (-each.priority, each.created_at))[:TASKS_IN_PROMPT]
        ]
        if len(tasks) > TASKS_IN_PROMPT:
            lines.append(f"- And {len(tasks) - TASKS_IN_PROMPT} more, which `task_list` shows.")
        return "\n".join([f"# Open tasks of {agent.project}\n", *lines]) if lines else ""
