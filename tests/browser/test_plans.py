from playwright.sync_api import expect

from tests.support.puppets import plan, steps
from tests.support.server import until


def test_a_plan_is_edited_across_a_reload_accepted_and_found_on_the_board(ui, lab, new_agent, tmp_path):
    lead = new_agent(role="orchestrator")
    project = lab.projects.create(f"{lead.name}-cafe", folder=tmp_path).name
    older = lab.tasks.add("Sign the lease", type="todo", project=project)
    tasks = [
        {"key": "menu", "title": "Write the <b>menu</b>", "body": "Six drinks.", "after": [older.id]},
        {"key": "price", "title": "Price it", "type": "research", "after": ["menu"]},
        {"key": "print", "title": "Print it", "type": "todo", "after": ["price"]},
    ]
    chat = ui.new_chat(lead.name)
    chat.send(steps(plan(project, *tasks, summary="A menu, in three steps.")))
    card = chat.root.get_by_role("group", name="Plan", exact=True)
    expect(card).to_contain_text("1. Write the <b>menu</b> code · after “Sign the lease”Six drinks.")
    chat.button("Remove task 2").click()
    expect(card).to_contain_text("2. Print it to-do for you · after 1")
    chat.button("Edit task 1").click()
    card.get_by_label("Title").fill("Write a short menu")
    card.get_by_label("Assignee").select_option(lead.name)
    card.get_by_label("2. Print it").check()
    chat.button("Accept 2 tasks").click()
    expect(card.get_by_role("alert")).to_contain_text("That is a cycle")
    card.get_by_label("2. Print it").uncheck()
    chat.button("Add a task").click()
    ui.page.keyboard.type("Hang it up")
    card.get_by_label("Type").select_option("todo")

    ui.reload_once_saved('"view":"chat"')
    chat.button("Accept 3 tasks").click()
    expect(chat.log).to_contain_text(f"Accepted: 3 tasks for {project}")
    until(lambda: len(lab.tasks.list(project=project)) > 1, "the tasks")
    _, menu, printing, hanging = lab.tasks.list(project=project)
    assert (menu.title, menu.assignee, menu.after) == ("Write a short menu", lead.name, [older.id])
    assert (printing.after, hanging.title, hanging.type) == ([menu.id], "Hang it up", "todo")

    chat.send(steps(plan(project, {"title": "Open a second café"})))
    chat.button("Reject…").click()
    ui.page.keyboard.type("Not yet\n")
    expect(chat.answers.last).to_contain_text('"answer":"reject"')
    expect(chat.answers.last).to_contain_text("Not yet")
    chat.button("Open the board").click()
    expect(ui.page.get_by_role("tabpanel", name="Board")).to_be_visible()
