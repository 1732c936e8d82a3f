"""What Injections shows is what the model receives."""

import uuid

import pytest

from tests.support.model_server import Say


def texts_in(value):
    if isinstance(value, str):
        return [value.replace("\u2060@", "@")]
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for child in children for text in texts_in(child)]


def test_the_model_gets_each_item_in_order_and_the_same_bytes_up_to_the_memory(bench):
    lab, name = bench.lab, f"told-{uuid.uuid4().hex[:8]}"
    (bench.cwd / "AGENTS.md").write_text("FOLDER_AGENTS")
    (bench.cwd / "CLAUDE.md").write_text("FOLDER_CLAUDE")
    lab.roles.put(name, prompt="The role's prompt.")
    # Signs that a CLI could take for a template, an import or a comment.
    prompt = 'Say "café" {env:HOME} $HOME @README.md \\n <b>&</b>\n\n<!-- a comment -->\n\n\n  * indented'
    if bench.name == "gemini":  # It shortens runs of blank lines.
        prompt = prompt.replace("\n\n\n", "\n\n")
    lab.agents.create(name, cwd=bench.cwd, backend=bench.name, role=name, prompt=prompt)
    for doc in ("SOUL.md", "notes.md", "directives.md"):
        lab.agents.docs.put(name, doc, f"# {doc}\n\nIts text.")
    for skill, mode in {"a": "catalogue", "b": "catalogue", "c": "import"}.items():
        lab.skills.put(f"{name}-{skill}", f"---\ndescription: Use for {skill}.\n---\nThe steps of {skill}.")
        lab.skills.attach(f"{name}-{skill}", scope="agent", target=name, mode=mode)

    lab.instructions.put("The global instructions.")
    requests = []
    try:
        for pitfall in ("The first pitfall.", "The second pitfall."):
            lab.memory.record(pitfall, kind="pitfall", agent=name)
            bench.model.script(Say("Hello."))
            bench.finish(mission := lab.agent(name).spawn("Go on."))
            mission.kill()
            items = [item for item in mission.injections() if item.number]
            sent = texts_in(bench.model.requests[0].body)
            [holder] = [text for text in sent if items[0].text in text]
            place = 0
            for item in items:
                assert item.text in holder[place:], item.name
                place = holder.index(item.text, place) + len(item.text)
            requests.append(holder)
    finally:
        lab.instructions.put("")

    assert len(items) == 14
    if bench.name == "gemini":  # It names the file that holds the prompt, in the mission's folder.
        requests = [text[text.index(items[0].text) :] for text in requests]
    first, second = (text.partition(items[-1].text.splitlines()[0]) for text in requests)
    assert first[:2] == second[:2]
    assert first[2] != second[2]
    assert [item.name for item in mission.injections() if not item.number] == ["AGENTS.md", "CLAUDE.md"]
    if own := {"AGENTS.md": "FOLDER_AGENTS", "CLAUDE.md": "FOLDER_CLAUDE"}.get(
        bench.dialect.instruction_file
    ):
        assert own in "".join(sent)


@pytest.mark.only("codex")
def test_codex_reads_claude_md_if_its_user_has_told_it_to(bench):
    config = bench.server.user_home / ".codex/config.toml"
    usual = config.read_text()
    config.write_text(f'project_doc_fallback_filenames = ["CLAUDE.md"]\n{usual}')
    (bench.cwd / "CLAUDE.md").write_text("FOLDER_CLAUDE")
    try:
        bench.finish(bench.spawn(Say("Hello.")))
    finally:
        config.write_text(usual)
    assert "FOLDER_CLAUDE" in bench.model.requests[0].text
