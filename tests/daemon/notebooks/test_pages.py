"""The daemon's end of the bridge. tests/browser has it with real tabs."""

import asyncio
from pathlib import Path

from tests.daemon.notebooks.desk import sources
from tests.support.errors import refused
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.notebooks.cells import Place
from timon_lab.daemon.notebooks.documents import Documents
from timon_lab.daemon.notebooks.pages import Pages
from timon_lab.home import Home
from timon_lab.model.notebooks import CellChange, OpenNotebook, Order, PageState, Report

PLACE = Place(Principal.user(), Path("/notebooks/a.ipynb"))


def state(name, *, round=1, used_at=0, unsaved=False, browser="one", showing=True):
    notebooks = [OpenNotebook(path=str(PLACE.path), unsaved=unsaved)] * showing
    return PageState(id=name, browser=browser, round=round, used_at=used_at, notebooks=notebooks)


async def with_tabs(*states):
    pages = Pages()
    for each in states:
        assert (await pages.wait("user", each, 0)).waiting
        assert [order.kind for order in pages.take("user", each.id)] == ["refresh"]
    return pages


async def ordered(pages):
    asking = asyncio.ensure_future(pages.ask(PLACE, Order(kind="change")))
    await asyncio.sleep(0)
    return asking


def test_an_order_goes_to_one_tab_and_unsaved_typing_outranks_recent_use():
    async def scenario():
        pages = await with_tabs(state("recent", used_at=9), state("typed", unsaved=True), state("old"))
        asking = await ordered(pages)
        assert pages.take("user", "recent") == pages.take("user", "old") == []
        [order] = pages.take("user", "typed")
        assert pages.take("user", "typed") == []
        pages.report("user", "typed", order.id, Report(outcome="done"))
        assert (await asking).outcome == "done"

    asyncio.run(scenario())


def test_a_read_comes_with_the_answer_unless_a_change_is_ahead_of_it():
    async def scenario():
        pages = await with_tabs(state("tab"))
        reading = asyncio.ensure_future(pages.ask(PLACE, Order(kind="read")))
        work = await pages.wait("user", state("tab", round=2), 50)
        assert not work.waiting and pages.take("user", "tab") == []
        pages.report("user", "tab", work.reads[0].id, Report(outcome="done"))
        assert (await reading).outcome == "done"

        pages.tell(PLACE, Order(kind="change"))
        pages.tell(PLACE, Order(kind="read"))
        assert (await pages.wait("user", state("tab", round=3), 50)).reads == []
        assert [order.kind for order in pages.take("user", "tab")] == ["change", "read"]

    asyncio.run(scenario())


def test_an_order_outlives_its_tab_only_if_the_tab_had_not_taken_it():
    async def scenario():
        pages = await with_tabs(state("first", used_at=9), state("second"))
        asking = await ordered(pages)
        await pages.wait("user", state("first", round=3, showing=False), 0)
        await pages.wait("user", state("first", round=2, used_at=9), 0)
        assert (await pages.wait("user", state("second", round=2), 50)).waiting
        assert len(pages.take("user", "second")) == 1

        await pages.wait("user", state("second", round=3, showing=False), 0)
        with refused("unavailable", "how far it got"):
            await asking
        assert await pages.ask(PLACE, Order(kind="change")) is None

    asyncio.run(scenario())


def test_a_tab_that_falls_silent_with_unsaved_changes_keeps_writes_from_the_file(path, monkeypatch):
    monkeypatch.setattr("timon_lab.daemon.notebooks.pages.ABSENCE_SECONDS", 0.01)
    change = CellChange(cell="load", type="code", old_source="units = 120", new_source="units = 1")
    place, documents = Place(Principal.user(), path), Documents(Home(path.parent / "home"))
    typed = state("tab").model_copy(update={"notebooks": [OpenNotebook(path=str(path), unsaved=True)]})

    async def scenario():
        await documents.pages.wait("user", typed, 0)
        with refused("unavailable", "unsaved changes.*not answering"):
            await documents.change(place, change)
        assert sources(path)[0] == "units = 120"
        await documents.pages.wait("user", state("tab", round=2, showing=False), 0)
        await documents.change(place, change)

    asyncio.run(scenario())
    assert sources(path)[0] == "units = 1"


def test_a_browser_keeps_connections_free_and_a_tab_that_hangs_up_is_forgotten():
    async def scenario():
        names = ["a", "b", "c"]
        pages = await with_tabs(*map(state, names))
        calls = {asyncio.ensure_future(pages.wait("user", state(each, round=2), 50)): each for each in names}
        [turned_away], held = await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
        assert turned_away.result().pause > 0 and len(held) == 2

        await pages.wait("user", state(calls[turned_away], round=3, showing=False), 0)
        for call in held:
            call.cancel()
        assert await pages.ask(PLACE, Order(kind="change")) is None

    asyncio.run(scenario())
