"""One of most things in a server's home, and the arguments that name them."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from tests.support.boards import repository
from tests.support.notes_server import COMMAND
from tests.support.plugin_folders import write_plugin

SKILL = "---\nname: sums\ndescription: Adds numbers. Use when there is a sum to do.\n---\n\nAdd them.\n"
DRAFT = "nodes:\n  ask:\n    kind: approval\n    title: Go on?\n"
STEPS = [{"id": "one", "agent": "ada", "prompt": "Look at it"}]
ACTIONS = [{"type": "notify", "title": "Order {order.id}"}]
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
# What `name` means, by the first word of the path.
NAMES = {
    "agent": "ada", "role": "tester", "project": "shop", "pole": "north", "team": "pair", "vault": "SHOP_KEY",
    "profile": "cheap", "backend": "demo", "multichat": "both", "column": "QA", "pipeline": "line",
    "workflow": "flow", "routine": "nightly", "trigger": "orders", "account": "grace", "task": "a.txt",
    "server": "notes",
}  # fmt: skip
# Optional arguments without which a call is refused.
ALSO = {
    **dict.fromkeys(
        ("/memory/rule/put", "/memory/promote", "/skill/attach", "/skill/detach"), ("scope", "target")
    ),
    **dict.fromkeys(("/plugin/inspect", "/plugin/install"), ("folder",)),
    "/memory/record": ("agent",),
    "/server/add": ("command",),
    "/skill/import": ("path",),
    "/task/move": ("column",),
    "/task/request_changes": ("note",),
}
THINGS = [
    ("project/create", {"name": "shop", "folder": "shop"}),
    ("agent/create", {"name": "ada", "backend": "demo", "cwd": "shop", "project": "shop", "role": "coder"}),
    ("agent/create", {"name": "bob", "backend": "demo", "cwd": "shop"}),
    ("agent/doc/put", {"agent": "ada", "file": "notes.md", "text": "A note."}),
    ("agent/picture/set", {"agent": "ada", "data": PIXEL}),
    ("project/picture/set", {"project": "shop", "data": PIXEL}),
    ("role/put", {"name": "tester", "prompt": "Test it."}),
    ("pole/create", {"name": "north"}),
    ("team/create", {"name": "pair", "agents": ["ada", "bob"]}),
    ("skill/put", {"id": "sums", "text": SKILL}),
    ("vault/put", {"name": "SHOP_KEY", "value": "a-dummy-value-for-tests"}),
    ("profile/put", {"name": "cheap", "backend": "demo"}),
    ("server/add", {"name": "notes", "command": COMMAND}),
    ("multichat/save", {"name": "both", "agents": ["ada", "bob"]}),
    ("column/add", {"project": "shop", "name": "QA"}),
    ("pipeline/create", {"name": "line", "steps": STEPS, "project": "shop"}),
    ("workflow/create", {"name": "flow", "draft": DRAFT}),
    ("workflow/publish", {"name": "flow"}),
    ("routine/create", {"name": "nightly", "agent": "ada", "cron": "0 3 1 1 *", "prompt": "Look"}),
    ("trigger/create", {"name": "orders", "slug": "orders", "actions": ACTIONS}),
    ("plugin/install", {"folder": "idle"}),
    ("account/grant", {"name": "grace", "bundle": "viewer"}),
]


class Furniture:
    def __init__(self, server):
        self._server, self.root = server, server.root
        self._shop = str(repository(self.root / "shop"))
        (self.root / "generated").mkdir()
        (self.root / "outside").mkdir()
        (self.root / "outside" / "SKILL.md").write_text(SKILL)
        write_plugin(self.root / "idle")
        self._ids = {}
        self.restore(strict=True)
        self._ids |= {
            "mission_id": self._call("mission/spawn", {"agent": "ada", "prompt": "markdown"})["id"],
            "workflow": self._call("workflow/run", {"name": "flow"})["id"],
            "pipeline": self._call("pipeline/run", {"name": "line"})["id"],
            "memory": self._call("memory/record", {"text": "Tea at five.", "agent": "ada"})["id"],
        }
        self._export = self._call("agent/export", {"names": ["bob"]})["text"]
        self._call("mission/wait", {"mission_id": self._ids["mission_id"], "timeout": 50})

    def restore(self, noun="", strict=False):
        """Makes again what was removed. What is still there is refused, which does no harm."""
        for path, body in THINGS:
            if path.startswith(noun):
                folders = {name: str(self.root / body[name]) for name in ("cwd", "folder") if name in body}
                self._call(path, body | folders, strict)
        nbformat.write(new_notebook(cells=[new_code_cell("1 + 1", id="sum")]), self.root / "sums.ipynb")
        card = {"title": "Count", "project": "shop", "backlog": True}
        if noun in ("", "task") and (task := self._call("task/add", card, strict)):
            self._ids["task_id"] = task["id"]
            self._call("task/file/put", {"task_id": task["id"], "name": "a.txt", "data": PIXEL}, strict)

    def stop_missions(self):
        """So that turns do not pile up."""
        self._call("mission/stop_all", {}, strict=False)

    def arguments_for(self, path):
        noun, ids = path.split("/")[1], self._ids
        known = {
            **{name: NAMES[name] for name in ("agent", "project", "role", "pole", "profile", "server")},
            **dict.fromkeys(("mission_id", "other_id", "mission", "parent_id"), ids["mission_id"]),
            **dict.fromkeys(("assignee", "to", "lead", "reports_to", "target"), "bob"),
            **dict.fromkeys(("turn", "version", "seq"), 1),
            "agents": ["ada", "bob"],
            "names": ["ada", "bob"],
            "name": NAMES.get(noun),
            "id": {"memory": ids["memory"], "plugin": "idle"}.get(noun, "sums"),
            "run_id": ids.get(noun),
            "task_id": ids["task_id"],
            "cwd": self._shop,
            "folder": str(self.root / {"project": "shop", "plugin": "idle"}.get(noun, "generated")),
            "path": str(self.root / ("outside" if noun == "skill" else "sums.ipynb")),
            "cell": "sum",
            "scope": "agent",
            "file": "SKILL.md" if noun == "skill" else "notes.md",
            "skill": "sums",
            "skills": ["sums"],
            "stage": "code",
            "column": "QA",
            "template": "both",
            "steps": STEPS,
            "actions": ACTIONS,
            "draft": DRAFT,
            "cron": "0 3 1 1 *",
            "timezone": "Europe/Paris",
            "query": "SELECT * FROM missions" if noun == "history" else None,
            "data": None if noun == "message" else PIXEL,
            "text": {"/agent/import": self._export, "/skill/put": SKILL}.get(path),
        }
        return {name: value for name, value in known.items() if value is not None}

    def _call(self, path, body, strict=True):
        status, answer = self._server.request(f"timon/api/{path}", body)
        assert status == 200 or not strict, (path, answer)
        return answer if status == 200 else None
