import pytest
from playwright.sync_api import expect

from tests.support import clis
from tests.support.catalogues import catalogue, counts
from tests.support.model_server import Call, Say


@pytest.mark.real_cli
def test_the_widget_agrees_with_sql_on_a_real_clis_reads_and_on_a_gateway(ui, lab, model, tmp_path):
    clis.require("claude")
    gateway = lab.backends.add_gateway("reads-gateway", model.url + "/v1").name
    reader = lab.agents.create("reads.cli", cwd=tmp_path, backend="claude").name
    with catalogue(lab, reader, got="A", opened="B", skipped="C") as (got, opened, skipped):
        blind = lab.agents.create(
            "reads.gateway", cwd=tmp_path, backend=gateway, model="any", skills=[got.id]
        )
        ui.open_notebook(f"import timon_lab\nwidget = timon_lab.connect().skill_reads({reader!r})\nwidget")
        ui.run_all()
        widget = ui.cells.first.locator(".timon-widget")
        expect(widget).to_contain_text("Nothing to count yet")

        def row(skill):
            return widget.locator(".timon-reads-list > li", has_text=skill.id)

        model.script(
            Call("skill_get", {"id": got.id}), Call("Read", {"file_path": opened.path}), Say("Done.")
        )
        lab.agent(reader).run("Use your skills.")
        assert counts(lab, reader) == {got.id: (1, 1, 1), opened.id: (1, 1, 1), skipped.id: (0, 0, 1)}
        for read in (got, opened):
            expect(row(read)).to_contain_text("at least 1 read1 of 1 mission")
            expect(row(read)).to_have_attribute("data-unread", "false")
        expect(row(skipped)).to_contain_text("never seen read0 of 1 mission")
        expect(row(skipped)).to_have_attribute("data-unread", "true")
        row(opened).get_by_role("button").press("Enter")
        expect(row(opened)).to_contain_text("SKILL.md by its path")

        widget.get_by_label("Agent").select_option(blind.name)
        model.script(Say("Hello."))
        lab.agent(blind.name).run("Hello.")
        expect(row(got)).to_contain_text("not measured")
        expect(row(got)).to_have_attribute("data-unread", "false")
        assert counts(lab, blind.name) == {got.id: None}

        row(got).get_by_role("button").click()
        expect(row(got)).to_contain_text("no read can be seen")
        ui.command("notebook:insert-cell-below")
        ui.cells.last.locator(".cm-content").fill("print([widget.agent, widget.skill])")
        ui.command("notebook:run-cell")
        expect(ui.cells.last).to_contain_text(str([blind.name, got.id]))
    for name in (reader, blind.name):
        lab.agents.delete(name)
    lab.backends.remove(gateway)
