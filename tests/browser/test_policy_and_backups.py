"""A server under an operator's policy. It is these tests' own, so one of them may restore it."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import View
from tests.support.puppets import PUPPET
from tests.support.server import Server

POLICY = {
    "allowed_backends": ["demo", "site"],
    "backends": {"site": {"command": PUPPET}},
    "highest_permission_mode": "ask",
    "launchers": {"plain": {"command": ["env"]}},
    "required_launcher": "plain",
    "daily_budget": {"runs": "50"},
}
HELPER = {"name": "helper", "backend": "demo", "docs": {"system-prompt.md": "Help."}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    made = Server(folder := tmp_path_factory.mktemp("governed"))
    for each in (library := folder / "library", settings := made.user_home / ".jupyter"):
        each.mkdir()
    (library / "helper.json").write_text(json.dumps({"format": "timon-agents", "agents": [HELPER]}))
    (library / "broken.json").write_text("{")
    policy = {"TimonPolicy": POLICY | {"agent_folders": [str(library)]}}
    (settings / "jupyter_server_config.json").write_text(json.dumps(policy))
    with made:
        yield made


@pytest.fixture(scope="module")
def lab(server):
    return server.connect()


def test_a_user_sees_the_policy_and_is_offered_only_what_it_allows(ui):
    ui.command("timon:new-agent")
    ui.field("Name").fill("bounded")
    ui.field("Role").select_option("coder")
    ruled_out = ui.field("Backend").get_by_role("option", name="Claude Code (not allowed by the operator)")
    expect(ruled_out).to_be_disabled()
    ui.button("Create").click()
    expect(ui.field("Name")).to_have_count(0)

    ui.command("timon:open-agent-editor", agent="bounded", tab="Permissions")
    mode, launcher = (ui.page.get_by_role("combobox", name=name) for name in ("Permission mode", "Launcher"))
    expect(mode).to_have_value("ask")
    expect(mode.locator("option:disabled")).to_have_count(2)
    expect(launcher).to_have_value("plain")
    expect(launcher).to_be_disabled()

    ui.command("timon:show-budgets")
    imposed = ui.page.get_by_role("listitem", name="Operator's daily budget")
    expect(imposed).to_contain_text("0 of 50 runs")
    expect(imposed.get_by_role("button")).to_have_count(0)
    ui.command("timon:show-policy")
    expect(ui.page.get_by_role("listitem", name="allowed_backends")).to_contain_text("demo")
    expect(ui.page.get_by_role("listitem", name="daily_budget")).to_contain_text("daily_budget 50 runs")
    expect(ui.page.get_by_role("alert").filter(has_text="broken.json")).to_contain_text("not valid JSON")


def test_of_a_library_agent_only_the_users_own_choices_can_be_changed(ui, server, lab):
    lab.profiles.put("mine", backend="site")
    ui.command("timon:open-agent-editor", agent="helper", tab="Identity")
    editor = View(ui.page.locator(".timon-view:has(> .timon-editor-frame)", has_text="Duplicate it"))
    expect(editor.field("Description")).to_be_disabled()
    expect(editor.button("Edit system-prompt.md")).to_be_disabled()
    editor.tab("Stages").click()
    editor.field("Chat").get_by_role("button", expanded=False).click()
    expect(editor.field("Model turns")).to_be_disabled()
    editor.tab("Workspace").click()
    expect(editor.field("Tasks at once")).to_be_disabled()
    editor.field("Working folder").fill(str(server.user_home / ".jupyter"))
    editor.tab("LLM").click()
    editor.field("Profile").select_option("mine")
    editor.button("Save").click()
    expect(editor.field("State of the form")).to_have_text("Saved")
    helper = lab.agents.get("helper")
    assert (helper.cwd, helper.backend) == (str(server.user_home / ".jupyter"), "site")


def test_a_home_is_backed_up_and_restored_while_its_page_is_open(ui, server, lab):
    lab.agents.create("keeper", cwd=server.root, backend="site")
    ui.command("timon:show-trash")
    page = View(ui.page.locator("#timon-trash"))
    backups = page.root.get_by_role("region", name="Backups").get_by_role("listitem")
    trashed = page.root.get_by_role("listitem", name="keeper", exact=True)
    expect(page.root).to_contain_text("The next nightly backup is due")
    page.button("Back up now").click()
    expect(backups).to_contain_text([f"{len(lab.agents.list())} agents"])
    lab.agents.delete("keeper")
    expect(trashed).to_be_visible()

    (server.root / "broken.zip").write_text("No archive.")
    page.field("Restore from a file").fill("broken.zip")
    page.button("Restore the file…").click()
    ui.answer_dialog("Restore")
    expect(page.root.get_by_role("alert")).to_contain_text("broken.zip is damaged")

    View(backups).button("Restore…").click()
    ui.answer_dialog("Restore")
    expect(backups).to_contain_text(["before a restore", "by hand"])
    expect(trashed).to_have_count(0)
    assert lab.agent("keeper").run("Back again?").text == "Heard: Back again?"
    View(backups.first).button("Delete…").click()
    ui.answer_dialog("Delete")
    expect(backups).to_contain_text(["by hand"])
    expect(backups).to_have_count(1)
