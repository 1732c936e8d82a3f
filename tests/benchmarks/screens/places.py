"""Every screen, and the way to it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from playwright.sync_api import expect

PANEL, POPOVER, DIALOG = "#timon-panel", ".timon-popover:popover-open", ".jp-Dialog-content"
TAB = "#jp-main-dock-panel > .lm-DockPanel-widget:not(.lm-mod-hidden)"
EDITOR_TABS = "Identity Orchestration LLM Workspace Permissions Skills MCP Stages Prompts Injections History"


@dataclass
class Screen:
    command: str | None
    arguments: dict = field(default_factory=dict)
    clicks: tuple[str, ...] = ()
    """Words from the name, or the tooltip, of each button, tab or menu item to press on the way."""
    within: str = TAB
    shows: str | None = None
    """The part to check, if it is not all of `within`."""
    then: Callable | None = None
    """What else to do on the page, before the clicks."""
    drawn_by_lab: bool = False
    """Only its words are Timon's, so it is checked for overflow alone."""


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
    pages = _agents(bakery) | _automations() | _settings()
    return at_work | pages | _dialogs(bakery) | _launcher() | _toasts(bakery)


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
        "skills/evaluate": page("skills", "Evaluate its description", skill="money"),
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


def _dialogs(bakery):
    def of_command(command, choice):
        def choose(ui):
            ui.dialog.root.locator("select").select_option(choice)
            ui.dialog.root.locator(".jp-mod-accept").click()
            ui.dialog.root.locator("select").wait_for(state="detached")

        return Screen(f"timon:{command}", within=PANEL, shows=DIALOG, then=choose)

    def on_page(of, *clicks, **target):
        return page(of, *clicks, shows=DIALOG, **target)

    def of_task(name, command):
        target = {"project": "bakery", "task": bakery.tasks[name]}

        def run(ui):
            ui.page.locator(".timon-board-drawer").wait_for()
            ui.command(f"timon:{command}")

        return Screen("timon:show-board", {"target": target}, shows=DIALOG, then=run)

    talk = ("What do we throw away", "More chat actions")
    return {
        "dialog/choose": panel("edit-agent", shows=DIALOG),
        "dialog/rename": panel("show-agents", "More actions for helper", "Rename", shows=DIALOG),
        "dialog/stop": panel("stop-everything", shows=DIALOG),
        "dialog/kill": panel("show-agents", *talk, "Kill", shows=DIALOG),
        "dialog/duplicate": of_command("duplicate-agent", "helper"),
        "dialog/delete-agent": of_command("delete-agent", "bakery.analyst"),
        "dialog/delete-project": of_command("delete-project", "website"),
        "dialog/remove-budget": of_command("remove-budget", "daily budget of project bakery"),
        **{
            f"dialog/{command}": panel(command, shows=DIALOG)
            for command in ("delete-pole", "delete-team", "delete-template", "remove-backend", "empty-trash")
        },
        "dialog/cancel-task": of_task("running", "cancel-task"),
        "dialog/delete-task": of_task("done", "delete-task"),
        "dialog/delete-skill": on_page("skills", "Delete", skill="money"),
        "dialog/remove-server": on_page("servers", "Remove", server="notes"),
        "dialog/remove-plugin": on_page("plugins", "Remove", plugin="pinboard"),
        "dialog/delete-workflow": on_page("workflows", "Delete", item="order-flour", tab="Draft"),
        "dialog/restore-backup": on_page("trash", "Restore"),
    }


def _launcher():
    def section(title):
        shows = f".jp-Launcher-section:has(h2:text-is('{title}')):visible"
        return Screen(
            None,
            shows=shows,
            then=lambda ui: ui.page.locator(shows).scroll_into_view_if_needed(),
            drawn_by_lab=True,
        )

    guides = ("tour", "agents-from-cells", "kanban-guide", "skill-reads-guide", "usage-guide")
    return {"launcher/pages": section("Timon"), "launcher/guides": section("Timon guides")} | {
        f"guide/{name.removesuffix('-guide')}": Screen(
            f"timon:open-{name}", {"cwd": ""}, shows=".jp-Notebook:has(h1)", drawn_by_lab=True
        )
        for name in guides
    }


def _toasts(bakery):
    """Each visit causes its toast anew, as Timon says nothing twice."""
    lab, limits = bakery.lab, count(1000)

    def toast(words, cause):
        def then(ui):
            expect(ui.page.locator(".Toastify__toast")).to_have_count(0)
            ui.page.evaluate("document.body.classList.add('with-toasts')")
            cause(ui)

        return Screen(None, shows=f".Toastify__toast:has-text('{words}')", then=then, drawn_by_lab=True)

    def warn(_):
        lab.notifications.send("The oven is cold", body="No batch has started since 5:00.", level="warning")

    def copy_a_guide(ui):
        (bakery.server.root / "website/tour.ipynb").unlink(missing_ok=True)
        ui.command("timon:open-tour", cwd="website")

    return {
        "toast/done": toast("Backed up", lambda ui: ui.command("timon:back-up")),
        "toast/guide": toast("The guide is saved", copy_a_guide),
        "toast/error": toast("The guide needs", lambda ui: ui.command("timon:open-tour", cwd="nowhere")),
        "toast/notification": toast("The oven", warn),
        "toast/card": toast("is waiting", lambda _: lab.agent("website.coder").spawn("Run the tests.")),
        "toast/budget": toast(
            "used up", lambda _: lab.budgets.set(agent="bakery.reviewer", tokens=next(limits))
        ),
    }
