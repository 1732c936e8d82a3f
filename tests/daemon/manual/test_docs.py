import json
import re
from pathlib import Path

import pytest

from tests.support.puppets import call, steps
from timon_lab import TimonError
from timon_lab.daemon.manual.pages import Page

DOCS = Path(__file__).parents[3] / "docs"


def test_a_search_leads_to_a_section_that_can_be_read(lab):
    best = lab.docs.search("How do I EVALUATE descriptions?")[0]
    assert (best.page, best.section) == ("skill-reads", "Evaluate a description")
    section = lab.docs.read(best.page, section=best.section).text
    assert section.startswith("## Evaluate a description\n")
    assert section == lab.docs.read("docs/Skill-Reads.md#evaluate-a-description").text
    assert lab.docs.search("xylophone") == []


def test_an_unknown_page_or_section_names_those_that_exist(lab):
    with pytest.raises(TimonError, match="Did you mean 'budgets'"):
        lab.docs.read("budget")
    with pytest.raises(TimonError, match="has no page"):
        lab.docs.read("../README.md")
    with pytest.raises(TimonError, match="It has: Skill reads; "):
        lab.docs.read("skill-reads", section="Absent")


def test_a_section_has_its_subsections_and_no_comment_is_a_heading():
    page = Page.parse("p", "# Top\n\n## One\n\n```sh\n# comment\n```\n\n### Deep\n\nText\n\n## Two\n")
    assert [each.heading for each in page.sections] == ["Top", "One", "Deep", "Two"]
    assert page.section("one").whole.endswith("### Deep\n\nText\n")


def test_agents_and_the_terminal_read_the_same_page(server, agent):
    text = (DOCS / "budgets.md").read_text()
    assert json.loads(agent.run(steps(call("docs_read", page="budgets"))).text)["text"] == text
    assert server.cli("docs", "read", "budgets").stdout == text


def test_llms_txt_links_to_every_page_as_markdown(server):
    status, index = server.request("timon/llms.txt")
    links = re.findall(r"\]\(/user/ada/(timon/docs/(.+?))\): \S", index.decode())
    assert (status, {name for _, name in links}) == (200, {page.name for page in DOCS.glob("*.md")})
    for path, name in links:
        assert server.request(path) == (200, (DOCS / name).read_bytes())
    assert server.request("timon/docs/absent.md")[0] == 404
    assert server.request("timon/llms.txt", token=None)[0] == 403
