import os

from playwright.sync_api import expect

from tests.browser.board_page import BoardView
from tests.support.boards import Shop, close, repository, script, verdict, write
from tests.support.puppets import puppet_agent, quiet_main


def test_a_project_is_made_and_its_tasks_are_added_watched_moved_and_filtered(ui, lab, tmp_path):
    quiet_main(lab)
    folder, keys = repository(tmp_path / "mill"), ui.page.keyboard
    os.mkfifo(gate := tmp_path / "gate")
    ui.command("timon:show-board", target={"new": "project"})
    board = BoardView(ui.page)
    form = board.drawer
    form.field("Name").fill("mill")
    form.field("Folder").fill(str(folder))
    expect(form.root.get_by_role("radio", name="Edit files and run commands")).to_be_checked()
    form.root.get_by_role("radio", name="Anything").check()
    form.button("Create").click()
    expect(board.root).to_contain_text("mill has no task yet")
    board.choose("Projects", "Settings of mill")
    form.field("A person approves each merge").check()
    form.button("Save").click()
    expect(form.button("Save")).to_be_disabled()
    assert (lab.projects.get("mill").autonomy, lab.projects.get("mill").approval) == ("bypass", True)
    coder = puppet_agent(lab, folder, "mill.coder", project="mill", role="coder").name

    ui.command("timon:add-task")
    form.field("Title").fill("Grind <b>rye</b>")
    body = script(code=[write("rye.txt", "flour"), close()], review=[{"hold": str(gate)}, verdict()])
    form.field("Description").fill(body)
    ui.upload(form.button("Attach files"), "recipe.txt", b"Slowly.")
    form.button("Create").click()
    form.button("Close the task").click()
    rye = board.card("Grind <b>rye</b>")
    expect(board.card("Grind <b>rye</b>", "running")).to_contain_text("Review · round 1")
    expect(rye.get_by_role("button", name="mill.reviewer")).to_be_visible()

    board.drag("Grind <b>rye</b>", "done")
    expect(board.said).to_contain_text("stays in Running. It gets here when its work is finished.")
    board.drag("Grind <b>rye</b>", "backlog")
    expect(ui.dialog.root).to_contain_text("Its agent is stopped")
    ui.answer_dialog("Cancel")
    gate.write_text("")
    expect(board.card("Grind <b>rye</b>", "blocked")).to_contain_text("Waits for you")
    [task] = lab.tasks.list(project="mill")
    assert lab.tasks.get(task.id).attachments == ["recipe.txt"]
    rye.focus()
    lab.tasks.approve(task.id)
    expect(board.card("Grind <b>rye</b>", "done")).to_contain_text("Merged")
    expect(rye).to_be_focused()

    keys.press("a")
    keys.insert_text("- Sift\n\n2. Bag")
    ui.command("application:close")
    expect(board.root).to_have_count(0)
    ui.command("timon:show-board", target={"project": "mill"})
    expect(board.field("Add a task")).to_have_value("- Sift\n\n2. Bag")
    board.root.get_by_label("2 lines").select_option("chain")
    ui.page.route(
        "**/task/add*", lambda it: it.abort() if "Bag" in it.request.post_data else it.continue_(), times=2
    )
    board.field("Add a task").press("Enter")
    expect(board.root.get_by_role("group", name="Quick add").get_by_role("alert")).to_be_visible()
    expect(board.field("Add a task")).to_have_value("Bag")
    board.field("Add a task").press("Enter")
    board.expect("backlog", "Sift", "Bag")
    expect(board.card("Bag")).to_contain_text("Waits for “Sift”")
    board.drag("Bag", "ready")
    board.expect("ready", "Bag")
    expect(form.root).to_have_count(0)

    # A move shows while its request is held, and is undone when the daemon refuses it.
    with ui.holding("**/task/move*", post_data={"task_id": "gone", "status": "ready"}):
        board.drag("Sift", "ready")
        expect(board.card("Sift", "ready")).to_have_attribute("aria-busy", "true")
    expect(ui.toast("There is no task")).to_be_visible()
    board.expect("backlog", "Sift")

    board.card("Sift").focus()
    for key in ("ArrowRight", "Space", "ArrowRight"):
        keys.press(key)
    expect(board.said).to_contain_text("Running: Timon starts it from Ready")
    for key in ("ArrowLeft", "ArrowLeft", "Space"):
        keys.press(key)
    board.expect("backlog", "Sift", "Bag")
    expect(board.card("Bag")).to_be_focused()
    assert [each.title for each in lab.tasks.list(project="mill", status="backlog")] == ["Sift", "Bag"]

    keys.press("/")
    for phrase, titles in (("SIF", ["Sift"]), ("flour", ["Grind <b>rye</b>"]), ("barley", [])):
        board.field("Search tasks").fill(phrase)
        expect(board.cards.locator("h4")).to_have_text(titles)
    board.button("Clear the filters").click()
    expect(board.cards).to_have_count(3)
    board.field("Agent").select_option(coder)
    expect(board.cards.locator("h4")).to_have_text(["Grind <b>rye</b>"])

    ui.command("timon:show-agents")
    expect(ui.panel.get_by_role("region", name=coder)).to_be_visible()
    expect(ui.panel.get_by_role("region", name=coder).locator(".timon-list-item")).to_have_count(0)
    ui.command("timon:show-missions")
    ui.page.get_by_role("row").filter(has_text="mill.reviewer").get_by_label("Open its task").click()
    expect(form.root).to_contain_text("Grind <b>rye</b>")


def test_the_widget_draws_a_window_of_a_long_column_and_shares_its_selection(ui, lab, tmp_path):
    shop = Shop(lab, tmp_path)
    chores = [lab.tasks.add(f"Chore {n}", project=shop.name, type="todo", backlog=True) for n in range(40)]
    ui.open_notebook(f"import timon_lab\nboard = timon_lab.connect().board({shop.name!r})\nboard")
    ui.run_all()
    board = BoardView(ui.cells.first)
    expect(board.column("backlog").get_by_role("heading", level=3)).to_have_text("Backlog 40")
    expect(board.card("Chore 39")).to_have_count(0)
    board.card("Chore 0").press("End")
    expect(board.card("Chore 39")).to_be_in_viewport()
    ui.page.keyboard.press("Enter")
    expect(board.drawer.root).to_be_focused()
    ui.page.keyboard.press("Escape")
    expect(board.card("Chore 39")).to_be_focused()
    ui.page.keyboard.press("Enter")
    expect(board.drawer.root).to_contain_text("Chore 39")

    ui.command("notebook:insert-cell-below")
    ui.cells.last.locator(".cm-content").fill("print(board.task); board.task = ''; board.search = 'chore 7'")
    ui.command("notebook:run-cell")
    expect(ui.cells.last).to_contain_text(chores[-1].id)
    board.expect("backlog", "Chore 7")
    board.button("Start all").click()
    ui.answer_dialog("Start")
    board.expect("ready", "Chore 7")
    assert [each.id for each in lab.tasks.list(project=shop.name, status="ready")] == [chores[7].id]
