import asyncio

import pytest

from timon_lab.daemon.core.waiting import set_within


def test_it_says_whether_the_event_came_and_leaves_no_task():
    async def scene():
        event = asyncio.Event()
        assert not await set_within(0, event)
        asyncio.get_running_loop().call_soon(event.set)
        assert await set_within(None, event)
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(scene())


@pytest.mark.parametrize("steps", range(5))
def test_a_cancellation_holds_however_soon_it_follows_the_event(steps):
    async def scene():
        event = asyncio.Event()

        async def work():
            await set_within(60, event)
            for _ in range(10):
                await asyncio.sleep(0)

        task = asyncio.create_task(work())
        for _ in range(2):
            await asyncio.sleep(0)
        event.set()
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()

    asyncio.run(scene())
