import base64
from pathlib import Path

from tests.support.errors import refused

from .at_work import PNG


def versions(lab, agent, file):
    listed = lab.agents.docs.versions.list(agent.name, file)[::-1]
    texts = [lab.agents.docs.versions.get(agent.name, file, each.version).text for each in listed]
    return [(each.change, each.author, text) for each, text in zip(listed, texts, strict=True)]


def test_each_save_is_a_version_and_a_restore_is_one_more(lab, agent):
    docs = lab.agents.docs
    for text in ("One\n", "\ufeffOne\r\n", "Two\n"):
        docs.put(agent.name, "soul.md", text)
    docs.rm(agent.name, "SOUL.md")
    docs.versions.restore(agent.name, "Soul.md", 1)
    assert docs.get(agent.name, "SOUL.md").text == "One\n"
    assert versions(lab, agent, "SOUL.md") == [
        ("created", "user", "One\n"),
        ("edited", "user", "Two\n"),
        ("deleted", "user", "Two\n"),
        ("restored", "user", "One\n"),
    ]


def test_edits_made_in_another_editor_are_versions_too(lab, agent):
    file = Path(agent.info().folder, "style.md")
    file.write_text("Outside")
    agent.run("A mission starts with it")
    file.write_text("Outside again")
    lab.agents.docs.put(agent.name, "style.md", "Inside")
    file.unlink()
    assert versions(lab, agent, "style.md") == [
        ("created", None, "Outside"),
        ("edited", None, "Outside again"),
        ("edited", "user", "Inside"),
        ("deleted", None, "Inside"),
    ]


def test_the_last_fifty_versions_of_each_file_are_kept(lab, agent):
    for number in range(1, 53):
        lab.agents.docs.put(agent.name, "a.md", f"Text {number}")
    assert [each.version for each in lab.agents.docs.versions.list(agent.name, "a.md")] == [*range(52, 2, -1)]
    assert len(lab.agents.docs.versions.list(agent.name, "system-prompt.md")) == 1
    with refused("not_found", "last 50"):
        lab.agents.docs.versions.restore(agent.name, "a.md", 2)


def test_a_vault_value_in_a_doc_is_in_no_version_or_export_and_is_not_lost(lab, agent):
    value, file = "planted-in-a-doc-4821", Path(agent.info().folder, "SOUL.md")
    lab.vault.put("IN_A_DOC", value, agent=agent.name)
    try:
        file.write_text(f"Use {value}.")
        doc, export = lab.agents.docs.get(agent.name, "SOUL.md"), lab.agents.export([agent.name]).text
        assert (doc.text, doc.masked, value in export) == ("Use ***.", True, False)
        with refused("conflict", "would lose it"):
            lab.agents.docs.put(agent.name, "SOUL.md", "Use *** well.")
        lab.agents.import_(export)
        assert file.read_text() == f"Use {value}."
    finally:
        lab.vault.rm("IN_A_DOC", agent=agent.name)
    assert versions(lab, agent, "SOUL.md") == [("created", None, "Use ***.")]


def test_settings_have_their_own_history_and_restoring_them_leaves_docs_alone(lab, new_agent):
    lead = new_agent()
    agent = new_agent(model="small", reports_to=lead.name)
    before = agent.info()
    lab.agents.update(agent.name, backend="demo", reports_to="", prompt="New prompt")
    lab.agents.update(agent.name, backend="demo")
    changed, created = lab.agents.history.list(agent.name)
    assert (created.change, changed.change, changed.author) == ("created", "edited", "user")
    assert [(each.setting, each.before, each.after) for each in changed.changes] == [
        ("backend", "puppet", "demo"),
        ("model", "small", None),
        ("reports_to", lead.name, None),
    ]
    assert lab.agents.history.restore(agent.name, created.version) == before
    assert lab.agents.docs.get(agent.name, "system-prompt.md").text == "New prompt"
    [restored] = lab.agents.history.list(agent.name, limit=1)
    assert (restored.change, "backend: demo → puppet" in restored.summary) == ("restored", True)


def test_an_agent_shows_its_own_picture_or_else_its_projects(lab, new_agent, unique, tmp_path):
    project, gif = unique("pictured"), b"GIF89a" + bytes(20)
    agent = new_agent(project=project.upper())
    lab.projects.create(project, folder=tmp_path)
    with refused("not_found", "no picture"):
        lab.agents.pictures.get(agent.name)
    lab.projects.pictures.set(project, gif)
    assert lab.agents.pictures.get(agent.name).media_type == "image/gif"
    own = lab.agents.pictures.set(agent.name, PNG)
    picture = lab.agents.pictures.get(agent.name)
    assert (own.own_picture, picture.version, base64.b64decode(picture.data)) == (True, own.picture, PNG)
    cleared = lab.agents.pictures.clear(agent.name)
    assert (cleared.own_picture, cleared.picture) == (False, lab.projects.get(project).picture)
    lab.projects.delete(project)
    assert agent.info().picture is None
    assert lab.agents.history.restore(agent.name, 2).picture == own.picture


def test_a_picture_is_the_bytes_of_a_raster_image_of_2_mb_at_most(lab, agent):
    for data, hint in [
        ("https://example.org/a.png", "not a URL or a path"),
        ("/pictures/a.png", "not a URL or a path"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "PNG, JPEG"),
        (b"", "PNG, JPEG"),
        (PNG.ljust(2 * 1024 * 1024 + 1), "over 2 MB"),
    ]:
        with refused("invalid", hint):
            lab.agents.pictures.set(agent.name, data)
    assert lab.agents.pictures.set(agent.name, PNG.ljust(2 * 1024 * 1024)).own_picture
