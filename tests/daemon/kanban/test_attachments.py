import asyncio

from timon_lab.daemon.core.principals import Principal


def test_removing_a_file_spares_the_one_that_replaces_it_meanwhile(home):
    task = home("task.add", title="Look", type="todo", attachments=[{"name": "a.txt", "data": "YQ=="}])
    file, dispatch = {"task_id": task.id, "name": "a.txt"}, home.daemon.dispatcher.dispatch

    async def both():
        await asyncio.gather(
            dispatch(Principal.user(), "task.file.rm", file),
            dispatch(Principal.user(), "task.file.put", file | {"data": "Yg=="}),
        )

    home.run(both())
    assert home("task.file.get", **file).data == "Yg=="
