import re

from playwright.sync_api import expect

from tests.browser.lab_page import View
from tests.support.flows import write_notebook
from tests.support.puppets import call, steps, submit
from tests.support.receiver import receiving

DRAFT = """\
input:
  day: string
nodes:
  evaluate:
    kind: notebook
    path: evaluate.ipynb
    parameters: {day: "{{input.day}}"}
    outputs: {accuracy: number}
  judge:
    kind: agent
    agent: AGENT  # stays
    prompt: |
      Is {{evaluate.accuracy}} good?
      STEPS
    outputs: {reason: string}
  sign_off:
    kind: approval
    title: Ship {{input.day}}?
    body: "{{judge.reason}}"
  ship:
    kind: webhook
    when: sign_of
    url: URL
    body: {note: "{{sign_off.note}}"}
"""


def test_a_workflow_and_a_pipeline_are_written_run_and_followed(ui, lab, server, agent):
    write_notebook(server.root / "evaluate.ipynb", "accuracy = 0.93\nprint('Evaluated', day)")
    # Among many, the approval would get no toast of its own.
    lab.notifications.dismiss(everything=True)
    ui.command("timon:show-workflows")
    page = View(ui.page.locator("#timon-workflows"))
    with receiving() as hook:
        draft = DRAFT.replace("AGENT", agent.name).replace("URL", hook.url)
        draft = draft.replace("STEPS", steps(submit({"reason": "<b>Better</b> than ever"})))
        page.button("Create a workflow").click()
        expect(page.root.get_by_role("button", name="too_much, condition")).to_be_visible()
        page.field("Name").fill("nightly")
        page.field("YAML").fill(draft)
        expect(page.field("Problems")).to_contain_text("Line 22 There is no node sign_of. Did you mean")
        ship = page.root.get_by_role("button", name="ship, webhook")
        expect(ship).to_have_accessible_name(re.compile(", has a problem$"))
        page.button("Create").click()
        expect(page.button("Run now…")).to_be_disabled()
        page.button("Line 22").click()
        ui.page.keyboard.press("End")
        ui.page.keyboard.type("f")
        expect(ship).not_to_have_accessible_name(re.compile("has a problem"))
        expect(ship).to_have_attribute("aria-pressed", "true")
        page.button("Publish").click()
        expect(page.field("Signing secret")).to_contain_text("whsec_")
        renamed = lab.agents.rename(agent.name, f"{agent.name}-2").name
        expect(page.field("YAML")).to_have_value(re.compile(f"agent: {renamed}  # stays"))

        page.button("Run now…").click()
        page.button("Start the run").click()
        expect(page.root.get_by_role("alert")).to_contain_text("The input day is missing")
        page.field("day").fill("Monday")
        page.button("Start the run").click()
        expect(page.field("Runs")).to_be_visible()
        page.tab("Versions").click()
        ui.page.get_by_role("button", name="Open workflow").click()
        expect(page.field("Node sign_off")).to_contain_text("Ship Monday?<b>Better</b> than ever")
        page.field("Note").fill("Go")
        page.button("Approve").click()
        expect(page.button("ship, webhook, done")).to_be_visible()
        assert hook.calls.get(timeout=50)[2] == b'{"note":"Go"}'
    page.button("evaluate, notebook, done").click()
    expect(page.field("Output")).to_contain_text("accuracy0.93")
    page.button("Open a copy of the executed notebook").click()
    expect(ui.page.locator(".jp-OutputArea").last).to_contain_text("Evaluated Monday")

    ui.command("timon:show-pipelines")
    page = View(ui.page.locator("#timon-pipelines"))
    page.button("Create a pipeline").click()
    page.field("Name").fill("literature")
    page.button("Add a step").click()
    first, second = (View(page.field(f"Step {number}")) for number in (1, 2))
    first.field("ID").fill("find")
    first.field("Agent").select_option(renamed)
    first.field("Prompt").fill("Find {{input.topic}}\n" + steps(call("task_close", result="Three papers")))
    second.field("Type").select_option("todo")
    second.field("Prompt").fill("Read them")
    expect(second.field("find")).to_be_checked()
    page.button("Create").click()
    page.button("Run now…").click()
    page.field("topic").fill("calibration")
    page.button("Start the run").click()
    expect(page.field("Steps of the run")).to_contain_text(re.compile("Three papers.*waits for a person"))
    page.button("Cancel the run…").click()
    ui.answer_dialog("Cancel the run")
    expect(page.field("Pipelines")).to_contain_text("cancelled")
    page.field("Enable literature").click()
    expect(page.button("Run now…")).to_be_disabled()
