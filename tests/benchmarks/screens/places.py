"""Every screen, and the way to it."""

from collections.abc import Callable
from dataclasses import dataclass, field

PANEL, POPOVER, DIALOG = "#timon-panel", ".timon-popover:popover-open", ".jp-Dialog-content"
TAB = "#jp-main-dock-panel > .lm-DockPanel-widget:not(.lm-mod-hidden)"
EDITOR_TABS = "Identity Orchestration LLM Workspace Permissions Skills MCP Stages Prompts Injections History"


@dataclass
class Screen:
    command: str
    arguments: dict = field(default_factory=dict)
    clicks: tuple[str, ...] = ()
    """Words from the name, or the tooltip, of each button, tab or menu item to press on the way."""
    within: str = TAB
    shows: str | None = None
    """The part to check, if it is not all of `within`."""
    then: Callable | None = None
    """What else to do on the page, before the clicks."""


def page(of, /, *clicks, shows=None, **target):
    return Screen(f"timon:show-{of}", {"target": target}, clicks, shows=shows)


def panel(command, *clicks, shows=None):
    return Screen(f"timon:{command}", clicks=clicks, within=PANEL, shows=shows)


def first_run():
    """What a home with nothing in it shows."""
    pages = "board graph routines triggers pipelines workflows skills skill-reads servers memory inbox"
    pages += " notifications vault plugins trash missions"
    return {"empty/welcome": panel("show-agents")} | {f"empty/{name}": page(name) for name in pages.split()}


def furnished(bakery):
    at_work = _in_the_panel() | _chats(bakery) | _board(bakery) | _in_a_notebook()
    return at_work | _agents(bakery) | _automations() | _settings()


def _in_the_panel():
    talk = "What do we throw away"
    return {
        "panel/agents": panel("show-agents"),
        "panel/menu": panel("show-agents", "More actions", shows=POPOVER),
        "panel/new-agent": panel("new-agent"),
        "panel/backends": panel("show-backends"),
        "panel/new-chat": panel("show-agents", "New conversation with helper"),
        "panel/chat": panel("show-agents", talk),
        "panel/editor": panel("show-agents", talk, "More chat actions", "Edit the agent"),
        "panel/conversations": panel("show-agents", talk, "Conversations", shows=POPOVER),
        "panel/model": panel("show-agents", talk, "Model and thinking", shows=POPOVER),
        "panel/usage": panel("show-agents", "How do I compute", "Context, tokens and cost", shows=POPOVER),
        "panel/working": panel("show-agents", shows="#timon-working"),
        "panel/working-options": panel("show-agents", "Options of Working agents", shows=POPOVER),
        "dialog/choose": panel("edit-agent", shows=DIALOG),
        "dialog/rename": panel("show-agents", "More actions for helper", "Rename", shows=DIALOG),
        "dialog/confirm": panel("stop-everything", shows=DIALOG),
    }


def _chats(bakery):
    def chat(name, *clicks):
        mission = bakery.chats[name].info()
        return Screen("timon:open-chat-tab", {"agent": mission.agent, "missionId": mission.id}, clicks)

    pair = {each.info().agent: each.id for each in (bakery.chats["answer"], bakery.chats["skill"])}
    several = {"agents": list(pair), "missionIds": pair}
    return {
        **{f"chat/{name}": chat(name) for name in ("edit", "command", "question", "plan")},
        "chat/plan-edit": chat("plan", "Edit task 1"),
        "chat/answer": chat("answer", "head sales.csv"),
        "chat/injections": chat("answer", "Agent injections"),
        "multichat/new": Screen("timon:open-multichat"),
        "multichat/answers": Screen("timon:open-multichat", several),
        "missions": page("missions"),
    }


def _board(bakery):
    def task(name, *clicks):
        return page("board", *clicks, shows=".timon-board-drawer", project="bakery", task=bakery.tasks[name])

    def drawer(**target):
        return page("board", shows=".timon-board-drawer", **target)

    return {
        "board/columns": page("board"),
        "board/new-task": drawer(project="bakery", new="task"),
        "board/new-project": drawer(new="project"),
        "board/new-column": drawer(columns="bakery"),
        "task/thread": task("approval", "Thread"),
        "task/changes": task("approval", "Changes"),
        "task/line-comment": task("approval", "Changes", "Comment on line 4"),
        "task/missions": task("done", "Missions"),
        "task/attempts": task("attempts", "Attempts"),
        "task/retry": task("blocked", "Retry with a note"),
        "task/edit": task("running", "Edit the task"),
    }


def run_the_notebook(ui):
    ui.page.wait_for_function(
        "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    ui.command("notebook:run-all-cells")


def fix_the_cell(ui):
    """It runs the notebook, whose last cell fails, unless an earlier visit has left the answer open."""
    run_the_notebook(ui)
    if not ui.notebook.locator(".timon-cell-box").count():
        ui.notebook.get_by_label("Agent", exact=True).select_option("helper")
        ui.notebook.get_by_role("button", name="Fix with agent").click()
    ui.notebook.get_by_role("group", name="Proposed change").wait_for()


def _in_a_notebook():
    def ask(ui):
        run_the_notebook(ui)
        ui.command("timon:ask-about-cell")

    def notebook(name, shows, then):
        return Screen("docmanager:open", {"path": f"bakery/{name}.ipynb"}, shows=shows, then=then)

    return {
        "cell/offer": notebook("typo", ".timon-cell", run_the_notebook),
        "cell/question": notebook("typo", ".timon-cell", ask),
        "cell/proposal": notebook("waste", ".timon-cell", fix_the_cell),
        "cell/reply": notebook("reply", ".jp-OutputArea-output:visible", run_the_notebook),
        "cell/widget": notebook("widget", ".timon-widget", run_the_notebook),
    }


def _agents(bakery):
    def editor(tab, *clicks):
        return Screen("timon:open-agent-editor", {"agent": "bakery.coder", "tab": tab}, clicks)

    return {
        **{f"editor/{tab.lower()}": editor(tab) for tab in EDITOR_TABS.split()},
        "editor/stage": editor("Stages", "Code"),
        "editor/doc": editor("Identity", "Edit SOUL.md"),
        "graph/graph": page("graph", "Unfold all"),
        "graph/tree": page("graph", mode="tree"),
        "graph/find": page("graph", "Find", shows=POPOVER),
        "injections/prompt": page("injections", agent="bakery.coder"),
        "injections/mission": page("injections", mission_id=bakery.chats["answer"].id, compare_with="now"),
        "skills/skill": page("skills", skill="money"),
        "skills/new": page("skills", form="new"),
        "skills/import": page("skills", form="import"),
        "skills/reads": page("skill-reads", agent="helper", skill="charts"),
        "memory": page("memory", agent="bakery.coder"),
        "inbox": page("inbox", agent="bakery.coder"),
        "notifications": page("notifications"),
        "roles/list": page("roles"),
        "roles/role": page("roles", role="coder"),
        "roles/project": page("roles", project="bakery"),
        "roles/pole": page("roles", pole="Shop"),
        "roles/team": page("roles", team="till"),
    }


def _automations():
    tabs = {
        ("routines", "Leap day offer"): "Settings",
        ("triggers", "Failed orders"): "Settings Test History",
        ("pipelines", "seasonal-tart"): "Steps Run History",
        ("workflows", "order-flour"): "Draft Run History Versions",
    }
    return {
        f"{name}/{tab.lower()}": page(name, item=item, tab=tab)
        for (name, item), each in tabs.items()
        for tab in each.split()
    }


def _settings():
    return {
        "servers/server": page("servers", server="notes"),
        "servers/new": page("servers", form="new"),
        "servers/paste": page("servers", form="paste"),
        "vault/secret": page("vault", secret="SUPPLIER_KEY", project="bakery"),
        "vault/profile": page("vault", profile="rehearsal"),
        "budgets/list": page("budgets"),
        "budgets/new": Screen("timon:add-budget"),
        "accounts/account": page("accounts", tab="Accounts", name="grace"),
        **{f"accounts/{tab.lower()}": page("accounts", tab=tab) for tab in ("Groups", "Rights", "Audit")},
        "policy": page("policy"),
        "plugins/plugin": page("plugins", plugin="pinboard"),
        "plugins/install": page("plugins", form="install"),
        "backups": page("trash"),
    }
