import asyncio

from tests.support.homes import open_home  # noqa: F401
from timon_lab.daemon.core.principals import Principal


def test_a_change_under_way_ends_and_is_audited_before_closing(open_home, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr("timon_lab.daemon.core.dispatch.SETTLE_SECONDS", 120)
    home = open_home()
    (folder := tmp_path / "big").mkdir()
    (folder / "SKILL.md").write_text("---\nname: big\ndescription: Big.\n---\nDo it.\n")
    for number in range(150):
        (folder / f"{number}.md").write_text("Some words.\n" * 1500)

    async def begin():
        work = home.daemon.dispatcher.dispatch(Principal.user(), "skill.import", {"path": str(folder)})
        return asyncio.create_task(work)

    importing = home.run(begin())
    home.close()
    assert importing.done() and importing.result()
    assert home.open().rows("SELECT count(*) FROM audit WHERE operation = 'skill.import'") == [[1]]
