"""What saving, exporting, importing and restoring must keep, in a daemon opened in this process."""

from pathlib import Path

import pytest

from tests.support.homes import open_home  # noqa: F401


@pytest.fixture
def home(open_home):  # noqa: F811
    return open_home()


def exported(home):
    return home("agent.export", names=["worker"]).text


def test_importing_an_agent_over_itself_leaves_a_doc_that_the_export_masked(home):
    text = "An ID looks like AKIA" + "IOSFODNN7EXAMPLE.\nNever push to main.\n"
    (file := Path(home.hire().folder, "system-prompt.md")).write_text(text)
    [result] = home("agent.import", text=exported(home))
    assert (file.read_text(), result.notes) == (text, [])
