import asyncio
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.manual import ManualHit, ManualPage

from .pages import index, page_named
from .search import search


def _read(link: str, section: str | None) -> ManualPage:
    name, _, fragment = link.partition("#")
    if not name.strip():
        return ManualPage(page="", title="Timon Lab", text=index())
    page = page_named(name)
    heading = section or fragment
    return ManualPage(
        page=page.name, title=page.title, text=page.section(heading).whole if heading else page.text
    )


class ManualOperations:
    @operation("docs.search", right="agents:read", callers="all", featured=True)
    async def search(
        self,
        caller: Principal,
        query: Annotated[str, Field(max_length=500)],
        *,
        limit: Annotated[int, Field(ge=1, le=50)] = 8,
    ) -> list[ManualHit]:
        """Search Timon's manual. The best sections come first."""
        if not query.strip():
            raise TimonError("invalid", "Give some words to look for. `docs read` alone lists the pages.")
        return await asyncio.to_thread(search, query, limit)

    @operation("docs.read", right="agents:read", callers="all", featured=True)
    async def read(
        self, caller: Principal, page: str | None = None, *, section: str | None = None
    ) -> ManualPage:
        """Read a page of Timon's manual, or one section. With no page, list them."""
        return await asyncio.to_thread(_read, page or "", section)
