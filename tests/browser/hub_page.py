from tests.browser.lab_page import LabPage, new_profile
from tests.support.hub import PASSWORD


class HubPage(LabPage):
    """JupyterLab on a Hub's server, in a browser profile of the visitor's own."""

    def __init__(self, browser, server):
        super().__init__(new_profile(browser.browser), server)

    def sign_in(self):
        """Returns while JupyterLab is still loading, so that several can load at once."""
        server, page = self.server, self.page
        self.save_settings()
        page.goto(f"{server.url}lab/workspaces/{self.workspace}")
        page.get_by_label("Username").fill(server.visitor)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        if server.visitor != server.owner:
            page.get_by_role("button", name="Authorize").click()
        return self

    def loaded(self):
        self._ready()
        return self


class HubPages:
    """JupyterLab takes seconds to load, so a visitor's page is kept until it is closed."""

    def __init__(self, browser):
        self._browser, self._kept = browser, {}

    def on(self, *servers):
        new = [each for each in servers if (each.url, each.visitor) not in self._kept]
        for page in [HubPage(self._browser, each).sign_in() for each in new]:
            self._kept[page.server.url, page.server.visitor] = page.loaded()
        return [self._kept[each.url, each.visitor] for each in servers]

    def close(self, *servers):
        """Those on these servers, or all."""
        for url, visitor in list(self._kept):
            if not servers or url in [each.url for each in servers]:
                self._kept.pop((url, visitor)).page.context.close()
