from timon_lab.daemon.core.arguments import Label, Seconds
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.notebooks import Order, PageState, PageWork, Report

from .workshop import Notebooks


class PageOperations:
    """JupyterLab's end of the notebook tools."""

    def __init__(self, notebooks: Notebooks) -> None:
        self._pages = notebooks.documents.pages

    # Not declared as writing, so that it ends when the tab hangs up.
    @operation("notebook.page.wait", right="missions:run")
    async def wait(self, caller: Principal, page: PageState, *, timeout: Seconds = 25) -> PageWork:
        """For JupyterLab: say which notebooks a browser tab has open, and wait until it has orders."""
        return await self._pages.wait(caller.account, page, timeout)

    @operation("notebook.page.take", right="missions:run", writes=True)
    async def take(self, caller: Principal, page_id: Label) -> list[Order]:
        """For JupyterLab: take a tab's orders. Each is given once."""
        return self._pages.take(caller.account, page_id)

    @operation("notebook.page.report", right="missions:run", writes=True)
    async def report(self, caller: Principal, page_id: Label, order_id: Label, report: Report) -> None:
        """For JupyterLab: say what came of an order."""
        self._pages.report(caller.account, page_id, order_id, report)
