from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.errors import refused
from tests.support.puppets import edit, said, shell, steps
from timon_lab.daemon.missions.document import fenced, span

HOSTILE = "```\n# Forged\n````\n~~~\n<script>alert(1)</script> ![x](http://example.org/x.png)\n## Turn 9"
PIECES = st.lists(st.sampled_from([*"`~#<>\\ \n\r\t*a", "```", "<b>", "![x](y)"])).map("".join)


def fences(markdown):
    return [token.content for token in MarkdownIt().parse(markdown) if token.type == "fence"]


@given(PIECES)
def test_no_text_leaves_its_fence_or_span(text):
    tokens = MarkdownIt().parse(f"{fenced(text)}\n\nsaid {span(text)} end")
    assert [token.type for token in tokens] == ["fence", "paragraph_open", "inline", "paragraph_close"]
    assert tokens[0].content.split() == text.split()
    assert [child.type for child in tokens[2].children] == ["text", "code_inline", "text"]


def test_an_export_holds_the_whole_conversation_and_no_markup_of_the_agents(lab, server, agent, tmp_path):
    plan = {
        "sessionUpdate": "plan",
        "entries": [{"content": "Look", "status": "completed", "priority": "low"}],
    }
    script = [{"think": "Hmm"}, {"update": plan}, {"say": HOSTILE}, shell(HOSTILE), edit(tmp_path / "a.txt")]
    mission = agent.spawn(f"<b>`x`</b>\n{steps(*script, {'result': 40_000}, {'usage': [1200, 30]})}")
    for answer, note in [("deny", HOSTILE), ("allow", None)]:
        [card] = lab.requests.list(mission_id=mission.id, timeout=45)
        lab.requests.answer(card.id, answer, note=note)
    mission.wait()

    exported = lab.missions.export(mission.id)
    html, blocks = MarkdownIt().render(exported.text), fences(exported.text)
    assert html.count("<h1>") == html.count("<h2>") == 1
    assert not any(tag in html for tag in ("<script", "<img", "<b>"))
    assert {HOSTILE + "\n", "Hmm\n", "[x] Look\n", "x" * 39_997 + "END\n"} <= set(blocks)
    assert any("-old\n+new" in block for block in blocks)
    assert "Answered by `user`: `deny`" in exported.text
    assert "Turn 1 done: 1,200 tokens in, 30 out; cost unknown" in exported.text
    assert server.cli("mission", "export", mission.id).stdout == exported.text


def test_a_long_mission_is_exported_whole_while_it_runs(lab, agent):
    many = [step for number in range(550) for step in ({"think": f"t{number}"}, {"say": f"s{number}"})]
    mission = agent.spawn(steps(*many, {"hold": "cancel"}))
    said(lab, mission, "s549")
    lab.missions.send(mission.id, "next " * 100, attachments=[{"name": "n.txt", "text": "noted"}])
    _, *answers, queued = fences(lab.missions.export(mission.id).text)
    assert answers == [f"{text}\n" for step in many for text in step.values()]
    assert queued.startswith("next " * 100) and "noted" in queued


def test_an_unknown_mission_is_refused(lab):
    with refused("not_found", "timon mission list"):
        lab.missions.export("nothing")
