import json
from pathlib import Path

import pytest

from tests.support.errors import refused
from tests.support.puppets import steps


@pytest.fixture
def folder(agent):
    return Path(agent.info().folder)


def told(agent):
    return json.loads(agent.run(steps({"report": "prompt"})).text)


def test_docs_are_plain_files_in_the_home(server, lab, agent, folder):
    lab.agents.docs.put(agent.name, "SOUL.md", "Be kind.")
    (folder / "style.md").write_text("Be brief.")
    (folder / "notes.txt").write_text("Not a doc.")
    assert (folder.parent, (folder / "SOUL.md").read_text()) == (server.home / "agents", "Be kind.")
    assert [doc.name for doc in lab.agents.docs.list(agent.name)] == [
        "SOUL.md",
        "style.md",
        "system-prompt.md",
    ]
    lab.agents.docs.rm(agent.name, "style.md")
    assert not (folder / "style.md").exists()


def test_the_prompt_holds_the_docs_in_order(server, lab, agent):
    for name in ("directives.md", "b.md", "SOUL.md", "a.md", "system-prompt.md"):
        lab.agents.docs.put(agent.name, name, f"<{name}>")
    prompt = told(agent)
    order = [
        prompt.index(f"<{name}>") for name in ("SOUL.md", "a.md", "b.md", "directives.md", "system-prompt.md")
    ]
    assert order == sorted(order)
    assert prompt == told(agent)


def test_global_instructions_follow_the_switch(server, new_agent):
    (instructions := server.home / "instructions.md").write_text("<global>")
    try:
        assert "<global>" in told(new_agent())
        assert "<global>" not in told(new_agent(global_instructions=False))
    finally:
        instructions.unlink()


def test_a_doc_as_editors_save_it_gives_the_same_prompt(agent, folder):
    (folder / "SOUL.md").write_text("Één\nTwee\n")
    clean = told(agent)
    (folder / "SOUL.md").unlink()
    (folder / "soul.MD").write_bytes("\ufeffÉén\r\nTwee\r\n".encode())
    assert told(agent) == clean


def test_another_letter_case_names_the_same_doc(lab, agent, folder):
    lab.agents.docs.put(agent.name, "System-Prompt.md", "Rewritten")
    assert [path.read_text() for path in folder.iterdir()] == ["Rewritten"]


def test_a_doc_in_another_encoding_is_named(agent, folder):
    (folder / "SOUL.md").write_text("Één", encoding="utf-16")
    with refused("invalid", "SOUL.md is not UTF-8"):
        agent.spawn("hello")


@pytest.mark.parametrize(
    ("name", "text", "hint"),
    [
        ("a.md", " \n", "empty"),
        ("a.md", "é" * (1024 * 1024 + 1), "2 MB"),
        ("../a.md", "x", "plain file name"),
        (".hidden.md", "x", "plain file name"),
        ("settings.json", "x", "plain file name"),
    ],
    ids=lambda value: value[:14],
)
def test_an_unfit_doc_is_refused(lab, agent, folder, name, text, hint):
    with refused("invalid", hint):
        lab.agents.docs.put(agent.name, name, text)
    assert [path.name for path in folder.iterdir()] == ["system-prompt.md"]


def test_the_system_prompt_cannot_be_removed(lab, agent, folder):
    with refused("invalid", "Rewrite it"):
        lab.agents.docs.rm(agent.name, "SYSTEM-PROMPT.md")
    (folder / "system-prompt.md").unlink()
    with refused("invalid", "has no prompt"):
        agent.spawn("hello")


def test_an_agent_whose_prompt_was_emptied_is_neither_copied_nor_exported(lab, agent):
    Path(lab.agents.get(agent.name).folder, "system-prompt.md").write_text("\n")
    with refused("invalid", "system-prompt.md is empty or missing"):
        lab.agents.duplicate(agent.name, f"{agent.name}-copy")
    with refused("invalid", "system-prompt.md is empty or missing"):
        lab.agents.export([agent.name])
    lab.agents.delete(agent.name)
