import os

import pytest

from tests.browser.lab_page import LabPage, NoBrowserError, chromium
from tests.support.clis import claude_environment
from tests.support.model_server import ModelServer
from tests.support.puppets import puppet_agent
from tests.support.server import Server


# Not for the session: Playwright keeps an event loop running in this thread, which other tests need.
@pytest.fixture(scope="module")
def browser():
    try:
        with chromium(thrifty=True) as context:
            yield context
    except NoBrowserError as missing:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(missing))


@pytest.fixture(scope="session")
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory, model):
    """The panel asks installed CLIs for their models, so Claude Code is pointed at the scripted one."""
    folder = tmp_path_factory.mktemp("browser")
    environment = claude_environment(model.url, folder / "user")
    environment |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    with Server(folder, base_url="/user/ada/", env=environment) as running:
        # With no agent at all, the panel would start each CLI to check its sign-in.
        puppet_agent(running.connect(), running.root, "resident")
        yield running


@pytest.fixture(scope="session")
def lab(server):
    return server.connect()


@pytest.fixture(scope="module")
def spare_pages():
    return []


@pytest.fixture
def ui(browser, server, spare_pages, request):
    """JupyterLab takes seconds to load, so a test that passes leaves its page to those below it."""
    line = request.node.location[1]
    # A worker that took over the end of a file may get its start afterwards.
    if spare_pages and spare_pages[-1][0] > line:
        spare_pages.pop()[1].page.close()
    page = spare_pages.pop()[1] if spare_pages else LabPage(browser, server).load()
    failures = request.session.testsfailed
    yield page
    if request.session.testsfailed == failures:
        spare_pages.append((line, page))
    else:
        page.page.close()


@pytest.fixture
def chat(ui, agent):
    """A new conversation with a puppet, in the side panel."""
    return ui.new_chat(agent.name)
