import pandas as pd
import pytest

from tests.support.errors import refused
from timon_lab.client.templates import prompts_for


@pytest.mark.parametrize(
    ("template", "code", "hint"),
    [
        ("{n:c}", "invalid", "does not suit"),
        ("{n:999999}{n:.999999f}", "quota", "smaller widths"),
        ("{n}" + "a" * 1_000_000, "quota", "1,000,000 characters at most"),
    ],
    ids=range(3),
)
def test_a_template_that_gives_no_message_is_refused(template, code, hint):
    with refused(code, hint):
        prompts_for(pd.DataFrame({"n": [-1]}), template)
