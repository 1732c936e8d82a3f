import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import ChatView
from tests.support.puppets import shell, steps


@pytest.fixture
def multichat(ui):
    yield ChatView(ui.page.locator(".timon-multichat"))
    ui.page.evaluate(
        "[...jupyterapp.shell.widgets('main')].find(tab => tab.id.startsWith('timon-multichat'))?.close()"
    )


def column(multichat, agent):
    return ChatView(multichat.root.get_by_role("region", name=agent))


def test_one_message_reaches_each_agent_and_each_has_its_own_cards(ui, multichat, new_agent, lab):
    names = [new_agent().name, new_agent().name]
    one, other = (column(multichat, name) for name in names)
    ui.page.locator(".jp-LauncherCard", has_text="Multichat").click()
    multichat.button("Choose agents").click()
    for name in names:
        multichat.root.get_by_role("checkbox", name=name).check()
    ui.page.keyboard.press("Escape")
    with ui.page.expect_file_chooser() as chooser:
        multichat.choose("Attach", "A file or image")
    chooser.value.set_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"hi"})
    expect(multichat.button("Remove notes.txt")).to_be_visible()
    multichat.send(steps(shell("make"), {"usage": [1000, 200]}, {"hold": "cancel"}))

    one.button("Allow").click()
    other.card.click(position={"x": 4, "y": 4})
    ui.command("timon:deny")
    expect(multichat.answers).to_have_text(["allowed", "denied"])
    expect(multichat.log).to_contain_text(["notes.txt"] * 2)

    multichat.send("never mind")
    expect(multichat.button("Withdraw this message")).to_have_count(2)
    multichat.box.fill("First,")
    ui.command("timon:withdraw")
    expect(multichat.button("Withdraw this message")).to_have_count(0)
    expect(multichat.box).to_have_value("First,\n\nnever mind")

    one.button("Stop").click()
    expect(one.root.get_by_title("Context, tokens and cost")).to_have_text("1.2K tokens")
    assert lab.missions.list(agent=names[1])[0].state == "working"
    multichat.button("Stop all").click()
    expect(other.root.get_by_role("img", name="Stopped").first).to_be_visible()
    multichat.send("again")
    expect(multichat.answers).to_have_text(["allowed", "Heard: again", "denied", "Heard: again"])


def test_an_agent_that_fails_keeps_its_message_through_a_reload(ui, multichat, new_agent, lab, tmp_path):
    names = [new_agent().name, new_agent().name]
    works, fails = (column(multichat, name) for name in names)
    (folder := tmp_path / "gone").mkdir()
    lab.agents.update(names[1], cwd=folder)
    folder.rmdir()
    ui.command("timon:open-multichat", agents=names)
    multichat.send("hello")
    expect(works.answers).to_have_text("Heard: hello")
    expect(fails.root.get_by_role("alert")).to_contain_text("does not exist")

    multichat.box.fill("half a thought")
    ui.reload_once_saved(lab.missions.list(agent=names[0])[0].id)
    expect(multichat.box).to_have_value("half a thought")
    folder.mkdir()
    fails.button("Send again").click()
    expect(multichat.answers).to_have_text(["Heard: hello"] * 2)
    expect(multichat.root.get_by_role("alert")).to_have_count(0)


def test_a_set_is_saved_as_a_template_and_opened_without_its_deleted_agent(ui, multichat, new_agent, lab):
    stays, goes = new_agent().name, new_agent().name
    ui.command("timon:open-multichat", agents=[stays, goes])
    multichat.button("Templates").click()
    multichat.root.get_by_label("Template name").fill("<i>Pair</i>")
    multichat.button("Save").click()
    template = multichat.root.get_by_role("listitem").filter(has_text="<i>Pair</i>")
    expect(template).to_contain_text(f"{stays}, {goes}")

    lab.agents.delete(goes)
    template.get_by_text(f"{goes} (deleted)").click()
    expect(multichat.root.locator(".timon-column h2")).to_have_text([stays])
    multichat.button("Templates").click()
    multichat.button("Delete <i>Pair</i>").click()
    ui.answer_dialog("Delete")
    multichat.button("Templates").click()
    expect(multichat.root.get_by_label("Template name")).to_be_visible()
    expect(template).to_have_count(0)
    assert lab.multichats.list() == []
