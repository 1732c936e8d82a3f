import pytest

from tests.support.catalogues import catalogue, counts
from tests.support.model_server import Say

pytestmark = pytest.mark.real_cli


def test_one_skill_is_read_with_the_tool_one_by_path_and_a_third_is_skipped(bench):
    with catalogue(bench.lab, None, got="A", opened="B", skipped="C") as (got, opened, skipped):
        mission = bench.spawn(
            *bench.tool_steps("skill_get", id=got.id),
            bench.dialect.shell(f"sed -n '1,200p' '{opened.path}'"),
            Say("Read two."),
            skills=[got.id, opened.id, skipped.id],
            permission_mode="bypass",
        )
        bench.finish(mission)
        expected = {got.id: (1, 1, 1), opened.id: (1, 1, 1), skipped.id: (0, 0, 1)}
        assert counts(bench.lab, bench.agent) == expected
