import os

import pytest

from tests.browser.lab_page import LabPage, NoBrowserError, chromium
from tests.support.clis import claude_environment
from tests.support.model_server import ModelServer
from tests.support.puppets import puppet_agent
from tests.support.server import Server


# Not for the session: Playwright keeps an event loop running in this thread, which other tests need.
@pytest.fixture(scope="package")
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
def shared_servers():
    """Empty until a test needs the one below."""
    return []


@pytest.fixture(scope="session")
def server(tmp_path_factory, model, shared_servers):
    """The panel asks installed CLIs for their models, so Claude Code is pointed at the scripted one."""
    folder = tmp_path_factory.mktemp("browser")
    environment = claude_environment(model.url, folder / "user")
    environment |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    with Server(folder, base_url="/user/ada/", env=environment) as running:
        # With no agent at all, the panel would start each CLI to check its sign-in.
        puppet_agent(running.connect(), running.root, "resident")
        shared_servers.append(running)
        yield running


@pytest.fixture(scope="module", autouse=True)
def no_agents_left(shared_servers):
    """Each agent in the panel's list makes every later step dearer, and it shows only the first hundred."""
    yield
    for lab in (each.connect() for each in shared_servers):
        for agent in lab.agents.list():
            if not agent.main and agent.name != "resident":
                lab.agents.delete(agent.name)
                lab.agents.trash.purge(agent.id)


@pytest.fixture(scope="session")
def lab(server):
    return server.connect()


@pytest.fixture(scope="package")
def spare_pages(browser):
    """By server, a page, and the file and line of the test that left it."""
    return {}


@pytest.fixture
def ui(browser, server, spare_pages, request):
    """JupyterLab takes seconds to load, so a test that passes leaves its page to the next.

    Those below it in the file get the page as it is. For any other, it is put back as it loaded.
    """
    for stopped in [each for each in spare_pages if each.process.poll() is not None]:
        spare_pages.pop(stopped)[0].page.close()
    file, line, _ = request.node.location
    page, last_file, last_line = spare_pages.pop(server, None) or (
        LabPage(browser, server).load(),
        file,
        line,
    )
    # A worker that took over the end of a file may get its start afterwards.
    if last_file != file or last_line > line:
        page.tidy()
    failures = request.session.testsfailed
    yield page
    if request.session.testsfailed == failures:
        spare_pages[server] = page, file, line
    else:
        page.page.close()


@pytest.fixture
def chat(ui, agent):
    """A new conversation with a puppet, in the side panel."""
    return ui.new_chat(agent.name)
