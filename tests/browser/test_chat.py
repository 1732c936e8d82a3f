import os

from playwright.sync_api import expect

from tests.browser.lab_page import ChatView
from tests.support.puppets import steps

HOLD = steps({"say": "Started."}, {"hold": "cancel"})
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
PASTE_IMAGE = """(box, data) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), character => character.charCodeAt(0));
    clipboardData.items.add(new File([bytes], 'chart.png', {type: 'image/png'}));
    box.dispatchEvent(new ClipboardEvent('paste', {clipboardData, bubbles: true, cancelable: true}));
}"""


def test_thinking_and_tool_results_are_folded_and_unreported_cost_is_unknown(chat):
    plan = {
        "sessionUpdate": "plan",
        "entries": [{"content": "Look", "status": "completed", "priority": "low"}],
    }
    chat.send(steps({"think": "Hmm."}, {"update": plan}, {"result": 50_000}, {"usage": [1200, 34]}))
    expect(chat.finished_turns).to_contain_text("1.2K in · 34 out")
    expect(chat.root.locator(".timon-plan")).to_contain_text("1 of 1 done")

    thought = chat.root.locator(".timon-thought")
    expect(thought).to_have_text("Thinking")
    chat.button("Thinking").click()
    expect(thought).to_contain_text("Hmm.")

    chat.root.locator(".timon-tool").get_by_role("button", name="completed").click()
    expect(chat.root.get_by_label("Result")).to_contain_text("[cut:")
    chat.button("Show all of it").click()
    expect(chat.root.get_by_label("Result")).to_contain_text("xxxEND")

    chat.root.get_by_title("Context, tokens and cost").click()
    expect(chat.root.get_by_role("definition").last).to_have_text("unknown")
    expect(chat.root.get_by_role("definition").nth(1)).to_have_text("1,200")


def test_stop_ends_the_turn_and_only_messages_still_queued_are_sent(chat):
    chat.send(HOLD)
    expect(chat.answers).to_have_text("Started.")
    chat.send("never mind")
    chat.send("this one")
    queue = chat.root.get_by_role("list", name="Queued messages").get_by_role("listitem")
    expect(queue).to_have_count(2)
    chat.button("Withdraw this message").first.click()
    expect(queue).to_have_count(1)
    expect(chat.box).to_have_value("never mind")

    chat.button("Stop").click()
    expect(chat.answers).to_have_text(["Started.", "Heard: this one"])
    expect(chat.root.locator(".timon-interruption").last).to_contain_text("Stopped")


def test_a_withdrawn_message_joins_the_draft_whole_and_a_reload_keeps_both(ui, chat, lab, agent):
    chat.send(HOLD)
    expect(chat.answers).to_have_text("Started.")
    chat.box.evaluate(PASTE_IMAGE, PIXEL)
    expect(chat.button("Remove chart.png")).to_be_visible()
    long_text = "Explain this chart. " * 200
    chat.send(long_text)
    expect(chat.button("Remove chart.png")).to_have_count(0)
    chat.box.fill("First,")
    chat.button("Withdraw this message").click()
    expect(chat.box).to_have_value(f"First,\n\n{long_text}")

    ui.reload_once_saved(lab.missions.list(agent=agent.name)[0].id)
    expect(chat.box).to_have_value(f"First,\n\n{long_text}")
    expect(chat.button("Remove chart.png")).to_be_visible()
    chat.send(steps({"report": "blocks"}), key="Control+Enter")
    expect(chat.answers.last).to_contain_text(PIXEL)
    expect(chat.button("Remove chart.png")).to_have_count(0)


def test_a_message_queued_by_another_client_is_withdrawn_into_the_box(chat, lab, agent):
    chat.send(HOLD)
    expect(chat.answers).to_have_text("Started.")
    long_text = "From a cell. " * 200
    lab.missions.send(lab.missions.list(agent=agent.name)[0].id, long_text)
    chat.button("Withdraw this message").click()
    expect(chat.box).to_have_value(long_text)


def test_sending_takes_no_text_from_another_new_chat_with_the_agent(ui, chat, agent):
    ui.command("timon:open-chat-tab", agent=agent.name)
    other = ChatView(ui.page.locator(".timon-tab[id^=timon-chat]"))
    expect(other.box).to_be_focused()
    chat.box.fill("About tides")
    other.box.fill("About knots")
    chat.box.press("Enter")
    expect(chat.answers).to_have_text("Heard: About tides")
    expect(chat.box).to_have_value("")

    other.choose("More chat actions", "Move to the side panel")
    expect(chat.box).to_have_value("About knots")


def test_a_message_can_interrupt_the_turn(chat):
    chat.send(HOLD)
    expect(chat.answers).to_have_text("Started.")
    chat.send("do this instead", key="Control+Enter")
    expect(chat.answers.last).to_have_text("Heard: do this instead")


def test_a_crash_is_explained_and_a_message_goes_on(chat):
    chat.send(steps({"exit": 3}))
    expect(chat.root.locator(".timon-interruption")).to_contain_text("The agent crashed")
    expect(chat.root.locator(".timon-interruption")).to_contain_text("The puppet gives up.")
    chat.send("again")
    expect(chat.answers).to_have_text("Heard: again")


def test_kill_close_and_stop_everything_reach_the_daemon(ui, chat, lab, agent):
    chat.send(HOLD)
    expect(chat.answers).to_have_count(1)
    chat.choose("More chat actions", "Kill")
    ui.answer_dialog("Kill")
    expect(chat.root.locator(".timon-interruption")).to_have_count(1)

    chat.send(HOLD)
    expect(chat.answers).to_have_count(2)
    ui.command("timon:stop-everything")
    ui.answer_dialog("Stop everything")
    expect(chat.root.locator(".timon-interruption")).to_have_count(2)

    chat.choose("More chat actions", "Close")
    expect(chat.log).to_contain_text("This conversation is closed")
    assert lab.missions.list(agent=agent.name)[0].state == "closed"


def test_files_pasted_images_and_paths_reach_the_agent(ui, chat, lab, agent, tmp_path):
    (tmp_path / "sales-2024.csv").write_text("units\n120\n")
    with ui.page.expect_file_chooser() as chooser:
        chat.choose("Attach", "A file or image")
    chooser.value.set_files([{"name": "minutes.txt", "mimeType": "text/plain", "buffer": b"remember"}])
    expect(chat.button("Remove minutes.txt")).to_be_visible()
    chat.box.evaluate(PASTE_IMAGE, PIXEL)
    expect(chat.button("Remove chart.png")).to_be_visible()

    chat.box.press_sequentially("Read @sal")
    expect(chat.root.get_by_role("option")).to_have_text(["sales-2024.csv"])
    chat.box.press("Enter")
    expect(chat.box).to_have_value("Read @sales-2024.csv ")
    chat.send(chat.box.input_value() + "\n" + steps({"report": "blocks"}))

    expect(chat.finished_turns).to_have_count(1)
    expect(chat.root.locator(".timon-user .timon-chip")).to_have_text(["minutes.txt", "chart.png"])
    received = lab.mission(lab.missions.list(agent=agent.name)[0].id).wait().text
    assert PIXEL in received
    assert "Read @sales-2024.csv" in received
    (saved,) = ui.server.home.rglob("minutes.txt")
    assert str(saved) in received
    assert saved.read_bytes() == b"remember"


def test_a_long_chat_shows_its_end_and_loads_the_rest_on_the_way_up(chat):
    pairs = [({"say": f"Line {number}."}, {"think": "Next."}) for number in range(150)]
    chat.send(steps(*(step for pair in pairs for step in pair)))
    expect(chat.finished_turns).to_be_in_viewport()
    assert chat.answers.count() <= 60

    while (shown := chat.answers.count()) < 150:
        top = chat.answers.first.text_content()
        chat.log.evaluate("log => log.scrollTo(0, 0)")
        expect(chat.answers).not_to_have_count(shown)
        expect(chat.answers.filter(has_text=top)).to_be_in_viewport()
    expect(chat.answers).to_have_text([f"Line {number}." for number in range(150)])


def test_streaming_does_not_pull_back_a_reader_who_scrolled_up(ui, chat, tmp_path):
    os.mkfifo(pipe := tmp_path / "go-on")
    chat.send(
        steps({"say": "Paragraph.\n\n" * 80 + "Halfway.\n\n"}, {"hold": str(pipe)}, {"say": "The end."})
    )
    expect(chat.answers.get_by_text("Halfway.")).to_be_in_viewport()
    chat.log.press("Home")
    expect(chat.log).to_have_js_property("scrollTop", 0)

    pipe.write_text("")
    expect(chat.finished_turns).to_have_count(1)
    expect(chat.root.locator(".timon-user")).to_be_in_viewport()
    chat.button("Go to the end").press("Enter")
    expect(chat.log).to_be_focused()
    expect(chat.answers.get_by_text("The end.")).to_be_in_viewport()
