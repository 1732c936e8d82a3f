"""What the widgets do in the kernel. The browser tests cover the rest."""

import json
from datetime import date

import pytest
from ipywidgets import DatePicker, Dropdown, VBox, dlink
from ipywidgets.embed import dependency_state
from traitlets import TraitError

from timon_lab.notebook.mission_widgets import MissionsWidget, MultichatWidget


@pytest.mark.parametrize(
    ("widget", "traits"),
    [
        (MissionsWidget, {"agent": "shop.writer", "since": "7d"}),
        (MultichatWidget, {"agents": ["shop.writer"]}),
    ],
)
def test_a_saved_widget_is_small_and_has_no_token(lab, server, widget, traits):
    made = widget(lab._route, **traits)
    saved = json.dumps(dependency_state(made, drop_defaults=False)[made.model_id])
    assert "shop.writer" in saved and server.token not in saved and len(saved) < 2000


def test_filters_follow_other_widgets_and_refuse_what_is_no_filter():
    table, day, state = MissionsWidget(), DatePicker(), Dropdown(options=["working"], value=None)
    VBox([day, state, table])
    dlink((day, "value"), (table, "since"))
    dlink((state, "value"), (table, "state"))
    assert (table.since, table.state) == ("", "")
    day.value, state.value = date(2026, 3, 1), "working"
    with pytest.raises(TraitError, match="Choose one of: queued, working"):
        table.state = "busy"
    with pytest.raises(TraitError, match="is not a time"):
        table.since = "lately"
    assert (table.since, table.state) == ("2026-03-01", "working")
