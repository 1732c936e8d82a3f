"""A real server with a small project on it: something to show on each of Timon's screens."""

import json
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from tests.benchmarks.screens import parts
from tests.browser.lab_page import LabPage, chromium
from tests.support import notes_server
from tests.support.boards import repository
from tests.support.clis import claude_environment
from tests.support.flows import reached
from tests.support.model_server import ModelServer
from tests.support.network import enter_loopback_only_network
from tests.support.server import Server
from tests.support.triggers import ended_runs, send

ROOT = Path(__file__).parents[3]
POLICY = ["--TimonPolicy.daily_budget=runs=500", "--TimonPolicy.max_concurrent_missions=40"]
# Each with its role, its lead and its description.
STAFF = {
    "bakery.lead": ("orchestrator", "_main", "Plans the work on the till"),
    "bakery.coder": ("coder", "bakery.lead", "Writes the till's code"),
    "bakery.designer": ("coder", "bakery.lead", "Receipts, labels and signs"),
    "bakery.reviewer": ("reviewer", "bakery.lead", "Reads every change"),
    "bakery.analyst": ("analyst", "bakery.lead", "Knows the sales figures"),
    "website.coder": ("coder", "_main", "Keeps the website"),
}
SKILLS = {
    "money": ("Use when code handles prices or totals.", "Keep amounts in whole cents. Round once, last."),
    "house-style": ("Use when writing anything that customers read.", "Write short, warm sentences."),
    "charts": ("Use when drawing a chart of sales.", "Label both axes, and start bars at zero."),
}
WORKFLOW = """\
description: Order flour, once a person agrees
input:
  sacks: { type: number, default: 12 }
nodes:
  open_tasks:
    kind: sql
    query: select count(*) from tasks where status = 'backlog'
  sign_off:
    kind: approval
    title: Order {{input.sacks}} sacks?
    body: "{{open_tasks.value}} tasks are in the backlog."
  tell:
    kind: notify
    when: sign_off
    title: The flour is ordered
"""


class Bakery:
    def __init__(self, server):
        self.server, self.lab = server, server.connect()
        self.folder = server.root / "bakery"
        self.tasks, self.chats = {}, {}

    def furnish(self):
        self._hire()
        self._teach()
        self._fill_the_board()
        self._talk()
        self._write_notebooks()
        self._automate()
        self._administer()

    def _hire(self):
        lab, script = self.lab, self.server.user_home / "parts.json"
        script.write_text(json.dumps({"tasks": parts.TASKS, "chats": parts.chats(self.folder)}))
        actor = [sys.executable, "-S", "-m", "tests.benchmarks.screens.actor", str(script)]
        lab.backends.add("scripted", ["env", f"PYTHONPATH={ROOT}", *actor])
        lab.notifications.configure(wake_main=False)
        lab.limits.set(concurrent_missions=20, silence_seconds=7200)
        repository(self.folder, parts.FILES)
        check = "echo 12 passed"
        lab.projects.create("bakery", folder=self.folder, check=check, approval=True, concurrent_tasks=6)
        lab.projects.create("website", folder=repository(self.server.root / "website"))
        for name, (role, lead, description) in STAFF.items():
            project = name.partition(".")[0]
            lab.agents.create(
                name,
                cwd=self.server.root / project,
                backend="scripted",
                project=project,
                role=role,
                reports_to=lead,
                description=description,
                prompt="Make the smallest change that does the job.",
                permission_mode="ask",
                concurrent_tasks=4,
            )
        lab.agents.create("helper", cwd=self.folder, backend="demo", prompt="Answer briefly.")
        lab.poles.create("Shop", colour="#43a047", projects=["bakery", "website"])
        lab.teams.create("till", ["bakery.coder", "bakery.reviewer"])

    def _teach(self):
        lab = self.lab
        for name, (description, text) in SKILLS.items():
            lab.skills.put(name, f"---\nname: {name}\ndescription: {description}\n---\n{text}\n")
            lab.skills.attach(name, scope="all")
        for text in ("You like plain code.\n", "You like plain code, and test what you change.\n"):
            lab.agents.docs.put("bakery.coder", "SOUL.md", text)
        lab.memory.rules.put("Amounts are in cents.", scope="project", target="bakery")
        lab.memory.record("sales.csv has no row for Sundays.", kind="pitfall", agent="bakery.coder")
        lab.servers.add("notes", notes_server.COMMAND, description="The counter's notebook")
        lab.servers.attach("notes", "bakery.coder", groups=["read"])

    def _fill_the_board(self):
        lab = self.lab

        def add(title, body="", **options):
            options = {"assignee": "bakery.coder"} | options
            return lab.tasks.add(title, body=body, project="bakery", **options).id

        def rest(task, status):
            found = lab.tasks.wait(task, timeout=120)
            assert found.status == status, found
            return task

        for title in ("List the allergens", "Print the opening hours"):
            lab.tasks.approve(task := rest(add(title, assignee="bakery.designer"), "blocked"))
            self.tasks["done"] = rest(task, "done")
        discount = add("Take 30% off after 18:00", "Bread that is left in the evening should still sell.")
        rivals = {"attempts": ["bakery.coder", "bakery.designer"], "picker": "user", "assignee": None}
        self.tasks |= {
            "approval": rest(discount, "blocked"),
            "blocked": rest(add("Import the flour invoices"), "blocked"),
            "attempts": rest(add("Word the receipt", **rivals), "blocked"),
            "running": add("Take orders for cakes", priority=1),
        }
        cash = add("Round cash to 5 cents")
        reached(lab, lambda: lab.tasks.get(cash).step == "review")
        add("Remind customers of their cake", after=[self.tasks["running"]])
        add("Sell gift vouchers", backlog=True)
        add("Compare card terminals", type="research", assignee="bakery.analyst", backlog=True)
        add("Renew the oven's warranty", type="todo", assignee=None, backlog=True)
        lab.columns.add("website", "QA", agent="website.coder", instructions="Open each page.")

    def _talk(self):
        lab = self.lab
        for name, agent, text in [
            ("answer", "bakery.analyst", "How do I compute the waste?"),
            ("skill", "helper", "We are drawing a chart of sales"),
        ]:
            self.chats[name] = lab.agent(agent).spawn(text)
            self.chats[name].wait(timeout=120)
        for name, agent, text in [
            ("plan", "bakery.lead", "Plan a loyalty card."),
            ("question", "bakery.designer", "Chart the week for the window."),
            ("command", "website.coder", "Run the tests."),
            ("edit", "bakery.analyst", "What do we throw away most?"),
        ]:
            self.chats[name] = lab.agent(agent).spawn(text)
            reached(lab, self.chats[name].requests)
        lab.messages.send("bakery.coder", "Which months are missing?", kind="request", data={"year": 2025})
        lab.multichats.save("Second opinion", ["bakery.analyst", "helper"])

    def _write_notebooks(self):
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        for name, sources in parts.NOTEBOOKS.items():
            made = new_notebook(cells=list(map(new_code_cell, sources)), metadata={"kernelspec": kernel})
            nbformat.write(made, self.folder / f"{name}.ipynb")

    def _automate(self):
        lab = self.lab
        weekly = {"cron": "0 9 29 2 *", "timezone": "Europe/Paris"}
        lab.routines.create("Leap day offer", agent="helper", prompt="Draft the offer.", **weekly)
        trigger = lab.triggers.create(
            "Failed orders",
            source="webhook",
            filters=[{"field": "order.status", "op": "equals", "value": "failed"}],
            actions=[{"type": "notify", "title": "Order {order.id} failed"}],
        )
        send(self.server, trigger, {"order": {"id": 7, "status": "failed"}})
        ended_runs(lab, trigger.name)
        steps = [
            {"id": "find", "agent": "helper", "prompt": "Find recipes with {{input.fruit}}."},
            {"id": "pick", "agent": "helper", "prompt": "Pick one.", "deps_on": ["find"]},
        ]
        lab.pipelines.create("seasonal-tart", steps=steps)
        lab.pipelines.wait(lab.pipelines.run("seasonal-tart", {"fruit": "plums"}).id)
        lab.workflows.create("order-flour", draft=WORKFLOW)
        lab.workflows.publish("order-flour")
        lab.workflows.run("order-flour")

    def _administer(self):
        lab = self.lab
        lab.vault.put("SUPPLIER_KEY", "not-a-real-key", project="bakery")
        lab.profiles.put("rehearsal", backend="demo")
        lab.budgets.set(project="bakery", tokens=500_000, runs=200)
        lab.budgets.set(agent="bakery.reviewer", tokens=25_000)
        lab.accounts.grant("grace", "developer")
        lab.accounts.tokens.create("grace", label="laptop")
        assert self.server.cli("plugin", "new", "pinboard").returncode == 0
        lab.plugins.install(folder=str(self.server.root / "pinboard"), grant=["agents:read"])
        lab.agents.create("apprentice", cwd=self.folder, backend="demo")
        lab.agents.delete("apprentice")
        lab.backups.create()


@contextmanager
def empty_bakery():
    """The project, not yet furnished, and a page of JupyterLab that is not yet loaded."""
    enter_loopback_only_network()
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as model:
        # The panel asks installed CLIs for their models and their sign-in.
        environment = claude_environment(model.url, Path(scratch, "user")) | {"npm_config_offline": "true"}
        with Server(scratch, env=environment, args=POLICY) as server, chromium(thrifty=True) as browser:
            yield Bakery(server), LabPage(browser, server)
