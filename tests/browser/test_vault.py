from playwright.sync_api import expect

from tests.browser.lab_page import ChatView
from tests.support.model_server import Say
from tests.support.puppets import steps

TOKEN, KEY = "tok-typed-in-a-page", "key-typed-in-a-page"


def test_a_secret_typed_once_reaches_the_agent_and_no_page(ui, lab, agent):
    page = ChatView(ui.page.locator("#timon-vault"))
    ui.command("timon:show-vault")
    page.button("New secret").click()
    page.root.get_by_label("Name").fill("TIMON_TOKEN")
    page.root.get_by_label("For", exact=True).select_option("An agent")
    page.root.get_by_label("Agent", exact=True).select_option(agent.name)
    page.root.get_by_label("Value").fill(TOKEN)
    page.button("Store").click()
    expect(page.root.get_by_role("alert")).to_contain_text("Timon itself decides TIMON_TOKEN")
    page.root.get_by_label("Name").fill("SHOP_TOKEN")
    page.root.get_by_label("Name").press("Enter")
    expect(page.root.get_by_role("form", name="SHOP_TOKEN")).to_contain_text(f"agent {agent.name}")

    chat = ui.new_chat(agent.name)
    chat.send(steps({"shell": 'echo "I have $SHOP_TOKEN"'}, {"say": f"You said {TOKEN}"}))
    expect(chat.root).to_contain_text("I have ***")
    expect(chat.root).to_contain_text("You said ***")
    assert TOKEN not in ui.page.content()

    lab.vault.put("SHOP_TOKEN", "***", agent=agent.name, variable=False)
    expect(page.root.get_by_role("region", name="Secrets")).to_contain_text("key only")
    page.field("New value").fill(f"{TOKEN}-anew")
    page.button("Replace").click()
    expect(page.field("New value")).to_have_value("")
    assert [each.variable for each in lab.vault.list() if each.name == "SHOP_TOKEN"] == [False]

    page.button("Remove").click()
    ui.answer_dialog("Remove")
    expect(page.root.get_by_role("region", name="Secrets")).not_to_contain_text("SHOP_TOKEN")


def test_an_endpoint_and_a_profile_made_in_the_page_run_an_agent(ui, lab, model, agent):
    ui.command("timon:show-backends")
    ui.button("Add a chat endpoint").click()
    form = ui.panel.get_by_role("form", name="Add a chat endpoint")
    form.get_by_label("Name").fill("nearby")
    form.get_by_label("Address").fill("localhost")
    form.get_by_label("Key").fill("key-of-a-failed-try")
    form.get_by_role("button", name="Add").click()
    expect(form.get_by_role("alert")).to_contain_text("http://")
    assert "KEY_NEARBY" not in [each.name for each in lab.vault.list()]
    form.get_by_label("Key").fill("")
    form.get_by_label("Address").fill(model.url)
    with ui.holding("**/backend/add_gateway*"):
        form.get_by_role("button", name="Add").click()
        expect(form.get_by_label("Name")).to_be_disabled()
    expect(ui.panel.get_by_role("listitem", name="nearby")).to_contain_text("Ready")

    page = ChatView(ui.page.locator("#timon-vault"))
    ui.command("timon:show-vault")
    page.button("New profile").click()
    page.root.get_by_label("Name").fill("work")
    page.root.get_by_label("Backend", exact=True).select_option("nearby")
    page.root.get_by_label("Model", exact=True).select_option("large")
    page.root.get_by_label("Signs in with").select_option("A new key")
    page.root.get_by_label("Key", exact=True).fill(KEY)
    page.button("Create").click()
    expect(page.root.get_by_label("Secret", exact=True)).to_have_value("KEY_WORK")

    ui.command("timon:open-agent-editor", agent=agent.name, tab="LLM")
    ui.page.get_by_label("At a usage limit").select_option("work")
    expect(ui.page.get_by_text("which nearby lacks")).to_be_visible()
    ui.page.get_by_label("At a usage limit").select_option("Stop")
    ui.page.get_by_label("Profile", exact=True).select_option("work")
    facts = ui.page.get_by_role("region", name="Its next mission").get_by_role("definition")
    expect(facts).to_contain_text(["work", "nearby", "large", "default", "The secret KEY_WORK"])
    with ui.page.expect_response("**/agent/update*"):
        ui.page.get_by_role("button", name="Save", exact=True).click()

    model.script(Say("Hello."))
    assert agent.run("Hi").text == "Hello."
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}" and KEY not in ui.page.content()
    lab.agents.delete(agent.name)
    lab.profiles.rm("work")
    lab.vault.rm("KEY_WORK")
    lab.backends.remove("nearby")
