"""At a release, `python -m tests.promises.furnish` keeps a home of it, with what it answered.

Its secrets and their key are made up here, and open nothing.
"""

import json
import sys
import tempfile
from base64 import b64decode
from hashlib import sha256

from tests.promises.homes import HOMES, keep, unplaced
from tests.support.boards import repository
from tests.support.network import enter_loopback_only_network
from tests.support.plugin_folders import write_plugin
from tests.support.server import Server
from timon_lab import __version__
from timon_lab.daemon.store.migrations import MIGRATIONS
from timon_lab.daemon.store.views import VIEWS
from timon_lab.home import Home

SECRET = "a-made-up-value"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
SKILL = "---\nname: sums\ndescription: Adds numbers. Use when there is a sum to do.\n---\n\nAdd them.\n"
PLUGIN = """
@ctx.route
async def remember(note: str):
    await ctx.state.put("note", {"text": note})

@ctx.route(read_only=True)
async def recall():
    return await ctx.state.get("note")
"""


def digests():
    return [sha256(" ".join(each.split()).encode()).hexdigest()[:16] for each in MIGRATIONS]


def furnish(lab, root):
    """Returns the calls that read it all back."""
    shop = repository(root / "shop")
    lab.notifications.configure(wake_main=False)
    lab.instructions.put("Write plainly.")
    lab.projects.create("shop", folder=shop)
    lab.roles.put("tester", prompt="Test it.")
    for name, role in [("ada", "coder"), ("bob", "tester"), ("gone", "tester")]:
        lab.agents.create(name, cwd=shop, backend="demo", project="shop", role=role, prompt=f"Be {name}.")
    for text in ("Be kind.", "Sois aimable, s'il te plaît. ☕"):
        lab.agents.docs.put("ada", "SOUL.md", text)
    lab.agents.update("bob", description="Tests things.", denied_tools=["WebFetch"])
    lab.agents.delete("gone")
    lab.poles.create("north")
    lab.teams.create("pair", agents=["ada", "bob"])
    lab.skills.put("sums", SKILL)
    lab.skills.attach("sums", scope="agent", target="ada")
    lab.vault.put("SHOP_KEY", SECRET, project="shop")
    lab.profiles.put("cheap", backend="demo")
    lab.servers.add("notes", command=["cat"], env={"NOTES_KEY": "another-made-up-value"}, check=False)
    lab.backends.add("mine", ["cat"])
    lab.backends.add_gateway("local", "http://127.0.0.1:1/v1", models=["small"])
    lab.agents.pictures.set("ada", b64decode(PIXEL))
    lab.memory.record("Tea is at five.", agent="ada")
    lab.memory.rules.put("Count twice.", scope="project", target="shop")
    lab.budgets.set(project="shop", per="mission", runs=50)
    lab.accounts.grant("grace", "developer")
    lab.preferences.set("layout", {"wide": True})
    lab.multichats.save("both", ["ada", "bob"])
    lab.messages.send("bob", "Look at the sums.", data={"n": 1})
    lab.notifications.send("The shop is open")

    chat = lab.agent("ada").run("Think about herons.", quiet=True).mission_id
    lab.mission(chat).run("run", on_request=lambda _: "allow_always", quiet=True)
    counted = lab.agent("ada").run("Count.", output=int, cache=True, quiet=True).mission_id
    done = lab.tasks.add("Stock the shelves", project="shop", assignee="ada", flow="code-self")
    assert lab.tasks.wait(done.id, timeout=120).status == "done"
    later = lab.tasks.add("Count the stock", body="All of it.", project="shop", backlog=True)
    lab.tasks.comment(later.id, "After the holidays.")
    lab.tasks.files.put(later.id, "list.txt", b"flour\n")
    lab.columns.add("shop", "QA")

    lab.routines.create(
        "yearly", agent="ada", cron="0 3 1 1 *", prompt="Look.", timezone="UTC", enabled=False
    )
    lab.triggers.create("orders", slug="orders", actions=[{"type": "notify", "title": "Order {id}"}])
    lab.triggers.execute("orders", payload={"id": 7})
    lab.pipelines.create("line", steps=[{"id": "one", "agent": "ada", "prompt": "Look."}], project="shop")
    line = lab.pipelines.wait(lab.pipelines.run("line").id, timeout=120)
    lab.servers.attach("notes", "bob")
    lab.workflows.create("flow", draft="nodes:\n  ask:\n    kind: approval\n    title: Go on?\n")
    lab.workflows.publish("flow")
    run = lab.workflows.run("flow")
    lab.workflows.wait(run.id, timeout=60)
    lab.plugins.install(folder=write_plugin(root / "keeper", PLUGIN))
    lab.plugins.call("keeper", "remember", {"note": "Buy flour."})

    return [
        *((name, {}) for name in (
            "instructions.get", "agent.trash.list", "pole.list", "team.list", "vault.list", "profile.list",
            "skill.attachment.list", "memory.search", "memory.rule.list", "budget.list", "account.grants",
            "server.attachment.list",
            "multichat.list", "notification.list", "notification.settings", "permission.list", "mission.list",
        )),
        *((name, {"name": each}) for name, each in (
            ("agent.get", "ada"), ("agent.get", "bob"), ("project.get", "shop"), ("role.get", "tester"),
            ("server.get", "notes"), ("routine.get", "yearly"), ("trigger.get", "orders"),
            ("trigger.runs", "orders"), ("pipeline.get", "line"), ("workflow.version.get", "flow"),
        )),
        ("agent.doc.get", {"agent": "ada", "file": "SOUL.md"}),
        ("agent.doc.version.get", {"agent": "ada", "file": "SOUL.md", "version": 1}),
        ("agent.history.list", {"agent": "bob"}),
        ("skill.get", {"id": "sums"}),
        ("preference.get", {"key": "layout"}),
        ("message.receive", {"agent": "bob"}),
        ("mission.transcript", {"mission_id": chat}),
        ("mission.wait", {"mission_id": counted}),
        ("agent.picture.get", {"agent": "ada"}),
        ("mission.injections", {"mission_id": chat}),
        ("task.thread", {"task_id": done.id}),
        ("task.thread", {"task_id": later.id}),
        ("column.list", {"project": "shop"}),
        ("workflow.status", {"run_id": run.id}),
        ("pipeline.run_status", {"run_id": line.id}),
        ("plugin.read", {"id": "keeper", "route": "recall"}),
    ]  # fmt: skip


def main():
    if (kept := HOMES / __version__).exists():
        sys.exit(f"{kept} exists. A released home is never written again: raise the version first.")
    enter_loopback_only_network()
    with tempfile.TemporaryDirectory() as folder:
        policy = ["--TimonPolicy.nightly_backup=False", "--TimonPolicy.usage_name=shop"]
        server = Server(folder, args=policy, env={"TZ": "UTC"})
        with server:
            calls = furnish(lab := server.connect(), server.root)
        # Asked after a restart, as the test does.
        with server:
            answers = []
            for name, arguments in calls:
                status, answer = server.request(f"timon/api/{name.replace('.', '/')}", arguments)
                assert status == 200 and answer, (name, answer)
                answers.append(json.dumps([name, arguments, answer], ensure_ascii=False))
            # That view holds only the last 30 days.
            rows = {
                each.name: len(lab.sql(f"FROM {each.name}")) for each in VIEWS if each.name != "skill_stats"
            }
        keep(home := Home(server.home), kept)
    (kept / "answers.jsonl").write_bytes(unplaced("\n".join([*answers, ""]).encode(), home))
    (kept / "release.json").write_text(json.dumps({"migrations": digests(), "rows": rows}, indent=1) + "\n")


if __name__ == "__main__":
    main()
