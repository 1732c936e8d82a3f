"""Masking reaches what is stored, so no value that a setting holds may be masked."""

import json

import pytest

from tests.support import notes_server
from tests.support.errors import refused
from tests.support.homes import open_home  # noqa: F401
from timon_lab.daemon.core.masking import masker

ZONE = "Pacific/Chatham"
ROUTINE = {"agent": "worker", "cron": "0 9 * * *", "prompt": "Look.", "timezone": ZONE}


@pytest.fixture
def home(open_home):  # noqa: F811
    home = open_home()
    yield home
    for each in home("server.list"):
        home("server.remove", name=each.name)


def test_a_servers_ordinary_variables_are_masked_in_its_results_alone(home, tmp_path):
    (folder := tmp_path / "acme-shop").mkdir()
    agent = home.hire(cwd=str(folder), project="acme-shop")
    ordinary = {"SENTRY_PROJECT": "acme-shop", "TZ": ZONE, "LOG_LEVEL": "WARNING"}
    secret = {
        "NOTES_KEY": "acme-shop-opens",
        "DB": "pg://ada:opens@db/shop",
        "GITLAB_PAT": "glpat-xY3_kd9Qw",
        "SQL": "root:op/ens@tcp(db:3306)/app",
        "BLOBS": "https://example.org/c?sv=1&sig=a%2Bb",
        "DD_APP": "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed",
        "ODBC": "Server=db;Password=opens",
        "HOOK": "https://example.org/in/" + "Zq8Lm3Vt" * 3,
    }
    home("server.add", name="notes", command=notes_server.COMMAND, env=ordinary | secret, check=False)
    servers = home.daemon.missions.around.tool_servers
    servers.relay.admit("m", agent.id, agent.cwd, None)
    result = home.run(servers.relay.call("m", servers.catalogue.named("notes"), "about", {}, True))
    seen = json.loads(result["content"][0]["text"])["env"]
    assert [each for each in (ordinary | secret).values() if masker.holds(each)] == [*secret.values()]
    assert {seen[name] for name in ordinary | secret} == {"***"}

    home("agent.update", name="worker", description="Saved again.")
    home("routine.create", name="daily", **ROUTINE)
    stored = home.reopen()("agent.get", name="worker")
    assert (stored.cwd, stored.project) == (str(folder), "acme-shop")
    assert home("routine.get", name="daily").timezone == ZONE


def test_a_servers_secret_that_a_setting_holds_is_refused(home):
    home.hire(project="acme-shop")
    add = {"command": ["true"], "check": False}
    for value in ("acme-shop", "${ABSENT:-acme-shop}"):
        with refused("conflict", "PROJECT_KEY .* part of agent worker"):
            home("server.add", name="jira", env={"PROJECT_KEY": value}, **add)
    with refused("conflict", "PGPASSWORD .* part of this server"):
        home("server.add", name="postgres", env={"PGPASSWORD": "postgres"}, **add)
    home("server.add", name="db", command=["true", "opens-it-1"], check=False)
    assert home("server.update", name="db", env={"DB_KEY": "opens-it-1"}, **add).env == {"DB_KEY": "***"}


def test_the_vault_refuses_what_a_skill_a_server_or_an_automation_is_set_to(home, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Asia/Kathmandu")
    home.hire()
    home("skill.put", id="postgres", text="---\ndescription: SQL help\n---\nUse in-prose-1.")
    home("server.add", name="db", command=["npx", "server-sqlite"], description="in-prose-1", check=False)
    home("routine.create", name="daily", **ROUTINE | {"prompt": "in-prose-1"})
    script = {"type": "script", "command": "deploy shop-front"}
    home("trigger.create", name="ship", event="task.done", actions=[script])
    home("workflow.create", name="report", draft="nodes:\n  one:\n    sql: FROM big_sales\n")
    step = {"id": "first-look", "agent": "worker", "prompt": "in-prose-1"}
    home("pipeline.create", name="survey", steps=[step])
    for value, holder in {
        "postgres": "skill postgres",
        "sqlite": "MCP server db",
        ZONE: "routine daily",
        "shop-front": "trigger ship",
        "big_sales": "workflow report",
        "first-look": "pipeline survey",
        "Asia/Kathmandu": "this machine's time zone",
    }.items():
        with refused("conflict", f"part of {holder}"):
            home("vault.put", name="VALUE", value=value)
    assert home("vault.put", name="VALUE", value="in-prose-1").name == "VALUE"


def test_a_schedule_takes_no_zone_that_is_in_the_vault(home):
    home.hire()
    home("vault.put", name="TZ", value=ZONE)
    with refused("invalid", "`timezone` holds a value from the vault"):
        home("routine.create", name="daily", **ROUTINE)
