import uuid

import pytest

from tests.daemon.skills.folders import plant
from tests.support.model_server import Call

pytestmark = pytest.mark.real_cli
SKILL = "---\ndescription: TIDE_DESCRIPTION\nallowed-tools: Bash(touch granted:*)\n---\nTIDE_INSTRUCTIONS"


@pytest.fixture
def skill(bench):
    name = f"tides-{uuid.uuid4().hex[:8]}"
    folder = plant(bench.server.home / "skills" / name, {"SKILL.md": SKILL, "ref.md": "TIDE_REFERENCE"})
    bench.lab.skills.attach(name, scope="project", target=name)
    yield folder
    bench.lab.skills.delete(name)


@pytest.mark.only("claude")
def test_a_native_skill_is_listed_and_loaded_by_the_cli_and_its_files_and_tools_need_no_card(bench, skill):
    mission = bench.spawn(
        Call("Skill", {"skill": f"timon:{skill.name}"}),
        bench.dialect.read(skill / "ref.md"),
        bench.dialect.shell("touch granted"),
        bench.dialect.shell("touch granted && touch chained"),
        project=skill.name,
        skill_delivery="native",
    )
    card = bench.card(mission)
    first, last = bench.model.requests[0].text, bench.model.requests[-1].text
    assert "chained" in card.title
    assert ("TIDE_DESCRIPTION" in first, "TIDE_INSTRUCTIONS" in first, "PERSONAL" in last) == (
        True,
        False,
        False,
    )
    assert "TIDE_INSTRUCTIONS" in last
    assert "TIDE_REFERENCE" in last
    assert {path.name for path in bench.cwd.iterdir()} == {".git", "granted"}
    assert bench.calls(mission)[0].paths[0].endswith(f"/native/skills/{skill.name}/SKILL.md")
    reads = bench.lab.skills.reads(skill=skill.name)
    assert {(each.file, each.via) for each in reads} == {("SKILL.md", "native"), ("ref.md", "path")}
