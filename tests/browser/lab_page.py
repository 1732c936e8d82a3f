"""JupyterLab in Chromium, driven as a person would drive it."""

import json
import os
import shutil
import uuid
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright

from tests.support.server import until

# Only a failure waits this long, so it can be generous to a busy machine.
PATIENCE_MS = 60_000
# The same engine without the browser's own interface, which loads a page for a third less.
SHELL = "chromium-headless-shell"
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
LAB_SETTINGS = {
    # Lab's offer of news is a toast, which would cover what a test clicks.
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
    # Otherwise cells are drawn in the browser's idle time, and on a busy machine some may never be.
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    # Its timer would fire in whichever test has the page two minutes later.
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}
QUIET = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
# A page lives too briefly to earn back the optimiser's work, or that of collecting garbage often.
THRIFTY = ["--js-flags=--min-semi-space-size=64 --max-optimization-level=1", "--disable-gpu"]
WINDOW, PANEL_WIDTH = {"width": 1280, "height": 800}, 360
# A click goes through a toast that closes by itself, as it would once that has. Its timer is not drawn.
PASSING_TOASTS = """
.Toastify__toast-container { pointer-events: none }
.Toastify__toast:not(:has(.Toastify__progress-bar--animated)),
.Toastify__toast button { pointer-events: auto }
.Toastify__progress-bar { animation-timing-function: step-end !important }
"""
TIDY = """async () => {
    const { commands, shell } = jupyterapp;
    localStorage.clear();
    sessionStorage.clear();
    document.querySelector(':popover-open')?.hidePopover();
    await commands.execute('apputils:dismiss-notification');
    await commands.execute('filebrowser:go-to-path', { path: '/', dontShowBrowser: true });
    for (const tab of [...shell.widgets('main')]) tab.dispose();
    await commands.execute('launcher:create');
}"""
# Holds back Timon's requests, answers and events, as a busy machine does, so that races show.
LAG = """longest => {
    const pause = () => new Promise(resume => setTimeout(resume, longest * Math.random() ** 3));
    const send = fetch;
    window.fetch = async (request, ...rest) => {
        if (!String(request.url ?? request).includes('/timon/api/')) return send(request, ...rest);
        await pause();
        return send(request, ...rest).finally(pause);
    };
    window.WebSocket = class extends WebSocket {
        set onmessage(handler) {
            let line = Promise.resolve();
            const later = event => (line = Promise.all([line, pause()]).then(() => this.hear?.(event)));
            this.hear = handler;
            super.onmessage = this.url.includes('/timon/api/') ? later : handler;
        }
        get onmessage() { return this.hear ?? null; }
    };
}"""


class NoBrowserError(Exception):
    pass


@contextmanager
def chromium(thrifty=False):
    """A `thrifty` one uses less of the processor, and is not for measuring."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        found = filter(None, map(shutil.which, [SHELL, playwright.chromium.executable_path, *BROWSERS]))
        if (program := next(found, None)) is None:
            raise NoBrowserError(
                "No browser was found. Put Chromium or Chrome on PATH, "
                "or run `.venv/bin/playwright install --with-deps chromium`."
            )
        browser = playwright.chromium.launch(executable_path=program, args=QUIET + THRIFTY * thrifty)
        yield new_profile(browser, thrifty)
        browser.close()


def new_profile(browser, thrifty=True):
    motion = "reduce" if thrifty else "no-preference"
    context = browser.new_context(viewport=WINDOW, reduced_motion=motion)
    context.set_default_timeout(PATIENCE_MS)
    if lag := int(os.environ.get("TIMON_TEST_LAG_MS", 0)):
        context.add_init_script(f"({LAG})({lag})")
    return context


class View:
    """A part of the page, such as a tab or a dialog."""

    def __init__(self, root):
        self.root = root
        self.alert = root.get_by_role("alert")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.root.get_by_label(label, exact=True)

    def tab(self, name):
        return self.root.get_by_role("tab", name=name, exact=True)

    def choose(self, menu, item):
        self.button(menu).click()
        self.root.get_by_role("menuitem", name=item).click()


class ChatView(View):
    """A chat, be it in the panel, a tab or a cell's output."""

    def __init__(self, root):
        super().__init__(root)
        self.box = root.get_by_role("textbox", name="Message")
        self.log = root.get_by_role("log")
        self.card = root.locator(".timon-card")
        self.answers = root.locator(".timon-parts > .timon-markdown")
        self.finished_turns = root.locator(".timon-turn-end")

    def send(self, text, key="Enter"):
        self.box.fill(text)
        self.box.press(key)
        expect(self.box).to_have_value("")


class LabPage:
    """One browser tab, with a workspace of its own."""

    def __init__(self, context, server):
        self.server, self.page = server, context.new_page()
        self.panel = self.page.locator("#timon-panel")
        self.chat = ChatView(self.panel)
        self.dialog = View(self.page.locator(".jp-Dialog"))
        self.notebook = self.page.locator(".jp-NotebookPanel")
        self.cells = self.notebook.locator(".jp-Cell")
        self.workspace = uuid.uuid4().hex

    def save_settings(self):
        for plugin, settings in LAB_SETTINGS.items():
            self.server.request(f"lab/api/settings/{plugin}", {"raw": json.dumps(settings)}, method="PUT")

    def load(self):
        self.save_settings()
        self.page.goto(f"{self.server.url}lab/workspaces/{self.workspace}?token={self.server.token}")
        self._ready()
        return self

    def tidy(self):
        """Undoes what tests do to a page, and costs far less than loading another."""
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.context.clear_permissions()
        self.page.set_viewport_size(WINDOW)
        self.page.mouse.move(0, 0)
        if self.dialog.root.count():
            self.page.keyboard.press("Escape")
        self.command("timon:show-agents")
        search, discard = self.panel.locator(".timon-agent-search > input"), self.dialog.button("Discard")
        expect(search.or_(discard)).to_be_visible()
        if discard.count():
            self.answer_dialog("Discard")
        search.press("Escape")
        if self.panel.bounding_box()["width"] != PANEL_WIDTH:
            self.resize_panel(PANEL_WIDTH)
        self.page.evaluate(TIDY)
        expect(self.page.locator(".jp-Launcher")).to_be_focused()

    def reload_once_saved(self, *saved):
        """Lab saves its layout a moment after a change, so wait until it holds each of `saved`."""
        self.page.evaluate(
            """async ([workspace, saved]) => {
                const { workspaces } = jupyterapp.serviceManager;
                const read = () => workspaces.fetch(workspace).then(JSON.stringify);
                const holdsAll = text => saved.every(each => text.includes(each));
                while (!holdsAll(await read())) await new Promise(resume => setTimeout(resume, 100));
            }""",
            [self.workspace, saved],
        )
        self.page.reload()
        self._ready()

    def _ready(self):
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("jupyterapp.restored")
        self.page.add_style_tag(content=PASSING_TOASTS)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        # With no tab to restore, Lab opens a launcher about a second later, which takes the keyboard.
        self.page.wait_for_function("[...jupyterapp.shell.widgets('main')].length")
        if (launcher := self.page.locator(".jp-Launcher")).count():
            expect(launcher).to_be_focused()

    def button(self, name):
        return self.panel.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.panel.get_by_label(label, exact=True)

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => void await jupyterapp.commands.execute(name, args)", [name, arguments]
        )

    @contextmanager
    def holding(self, request, **changes):
        """Keeps the next request that matches from the server until the block ends. Gives a wait for it."""
        held = []

        def reached():
            # Playwright runs handlers only during a call.
            return until(lambda: self.page.title() and held, "the request to be held")[0]

        self.page.route(request, lambda route: held.append(route), times=1)
        yield reached
        reached().continue_(**changes)

    def answer_dialog(self, label):
        self.page.locator(".jp-Dialog").get_by_role("button", name=label).click()
        expect(self.page.locator(".jp-Dialog")).to_have_count(0)

    def toast(self, text):
        return self.page.locator(".Toastify__toast", has_text=text)

    def answer_toast(self, text, label):
        """A real click waits for the toast to stand still, by when a busy machine has let it close."""
        self.toast(text).get_by_role("button", name=label).dispatch_event("click")

    def upload(self, button, name, content):
        with self.page.expect_file_chooser() as chooser:
            button.click()
        chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})

    def new_chat(self, agent):
        self.command("timon:show-agents")
        self.button(f"New conversation with {agent}").click()
        return self.chat

    def open_chat(self, agent):
        """Opens the agent's latest conversation."""
        self.command("timon:show-agents")
        self.panel.get_by_role("region", name=agent).locator(".timon-list-item").first.click()
        return self.chat

    def open_notebook(self, *sources):
        path = self.server.root / f"{uuid.uuid4().hex[:8]}.ipynb"
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
        self.page.evaluate("[...jupyterapp.shell.widgets('main')].forEach(widget => widget.dispose())")
        self.command("docmanager:open", path=path.name)
        expect(self.cells).to_have_count(len(sources))
        # The toolbar says "idle" before there is a kernel, and a cell run then asks which to start.
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        return path

    def run_all(self):
        # The command returns only when the last cell has ended.
        self.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")

    def cell_sources(self):
        return self.page.evaluate(
            "jupyterapp.shell.currentWidget.model.sharedModel.cells.map(cell => cell.getSource())"
        )

    def resize_panel(self, width):
        handle = self.page.locator(
            "#jp-main-split-panel > .lm-SplitPanel-handle:visible"
        ).first.bounding_box()
        x, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + width - self.panel.bounding_box()["width"], y)
        self.page.mouse.up()
        expect(self.panel).to_have_js_property("offsetWidth", width)
