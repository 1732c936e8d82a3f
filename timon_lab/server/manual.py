"""`<base_url>timon/docs/<page>.md`, and `llms.txt`. Every server has the manual, so nothing is relayed."""

import asyncio

from timon_lab.daemon.manual.pages import index, page_named
from timon_lab.model.errors import TimonError

from .callers import TimonHandler


class ManualPageHandler(TimonHandler):
    async def get(self, name: str) -> None:
        try:
            page = await asyncio.to_thread(page_named, name)
        except TimonError as error:
            self.refuse(error)
        self.set_header("Content-Type", "text/markdown; charset=utf-8")
        self.finish(page.text)


class ManualIndexHandler(TimonHandler):
    async def get(self) -> None:
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(await asyncio.to_thread(index, f"{self.base_url}timon/docs/"))
