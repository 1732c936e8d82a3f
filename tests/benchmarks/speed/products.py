"""Timon Lab and Jupyter AI behind one interface, each with the same scripted agent."""

import json
import shlex
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import duckdb
import httpx2
from playwright.sync_api import expect

from tests.benchmarks import streamer
from tests.support.server import Server, free_port, until
from timon_lab.home import Home

from .environments import program

AGENT = [sys.executable, "-S", streamer.__file__]
COPY_THE_TURN = (
    """INSERT INTO store.parts SELECT parts.* REPLACE (
        seq + 3 * n AS seq, n + 1 AS turn, replace(text, '00000', format('{:05}', 2 * n + seq - 1)) AS text
    ) FROM store.parts, range(1, $turns) each(n) WHERE mission_id = $id ORDER BY n, seq""",
    """INSERT INTO store.turns SELECT turns.* REPLACE (n + 1 AS turn)
    FROM store.turns, range(1, $turns) each(n) WHERE mission_id = $id""",
    "UPDATE store.missions SET turn = $turns WHERE id = $id",
)


def lab_server(environment, folder, env=None, args=()):
    """`jupyter lab`, with every extension that the environment has."""
    path = f"{Path(program(environment)).parent}:/usr/bin:/bin"
    server = Server(folder, plain=True, env={"PATH": path, **(env or {})}, args=args)
    server.command[0] = program(environment)
    return server


def message(number):
    return f"Message {number:05} with **bold** and `code`. " + "Some more words. " * 9


class McpClient:
    def __init__(self, url, token=None):
        headers = {"Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._url, self._http = url, httpx2.Client(headers=headers, timeout=60, trust_env=False)
        client = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._http.post(url, json={"jsonrpc": "2.0", "method": "notifications/initialized"})

    def _ask(self, method, **params):
        body = {"jsonrpc": "2.0", "id": uuid.uuid4().hex, "method": method, "params": params}
        response = self._http.post(self._url, json=body).raise_for_status()
        if session := response.headers.get("mcp-session-id"):
            self._http.headers["mcp-session-id"] = session
        return json.loads(response.text.rpartition("\ndata:")[2])["result"]

    def call(self, tool, **arguments):
        return self._ask("tools/call", name=tool, arguments=arguments)["content"][0]["text"]


class Product:
    @classmethod
    @contextmanager
    def running(cls):
        with tempfile.TemporaryDirectory() as folder:
            product = cls(Path(folder))
            with product.server:
                product.prepare()
                yield product

    def prepare(self):
        pass


class Timon(Product):
    message_class = "timon-markdown"

    def __init__(self, folder):
        self.server = lab_server("timon", folder)

    def prepare(self):
        self.lab = self.server.connect()
        self.lab.backends.add("streamer", AGENT)
        self.lab.agents.create("streamer", cwd=self.server.root, backend="streamer")

    def new_chat(self, ui):
        return ui.new_chat("streamer").box

    def write_history(self, count):
        """Copies of a real turn's rows, since 5,000 real turns take minutes."""
        agent = self.lab.agents.create(f"chat-{count}", cwd=self.server.root, backend="streamer").name
        mission = self.lab.agent(agent).spawn(message(0))
        mission.wait()
        mission.close()
        self.server.stop()
        with duckdb.connect(Home(self.server.home).database) as connection:
            for statement in COPY_THE_TURN:
                connection.execute(statement, {"id": mission.id, "turns": count // 2})
        self.lab = self.server.start().connect()

    def opener(self, ui, count):
        ui.command("timon:show-agents")
        entry = (
            ui.panel.get_by_role("region", name=f"chat-{count}", exact=True).locator(".timon-list-item").first
        )
        expect(entry).to_be_visible()
        return entry.evaluate_handle("entry => () => entry.click()")

    def cell_reader(self, path, cell):
        given = self.lab.mcp.token()
        client = McpClient(given.url, given.token)
        return lambda: client.call("notebook_read", path=str(path), cell=cell)


class JupyterAi(Product):
    message_class = "jp-chat-rendered-message"

    def __init__(self, folder):
        # Its Claude persona runs whatever program has this name.
        (adapter := folder / "claude-agent-acp").write_text(f"#!/bin/sh\nexec {shlex.join(AGENT)}\n")
        adapter.chmod(0o755)
        self._mcp_port = free_port()
        env = {"PATH": f"{folder}:{Path(program('peer')).parent}", "FASTMCP_CHECK_FOR_UPDATES": "off"}
        self.server = lab_server("peer", folder, env, [f"--MCPExtensionApp.mcp_port={self._mcp_port}"])

    def _write_chat(self, name, count):
        people = {each: {"username": each, "name": each, "display_name": each} for each in ("you", "agent")}
        messages = [
            {
                "type": "msg",
                "id": str(uuid.uuid4()),
                "sender": list(people)[number % 2],
                "time": 1.8e9 + number,
                "body": message(number),
            }
            for number in range(count)
        ]
        chat = {"messages": messages, "users": people, "attachments": {}, "metadata": {}}
        (self.server.root / name).write_text(json.dumps(chat))

    def new_chat(self, ui):
        self._write_chat(name := f"{uuid.uuid4().hex[:8]}.chat", 0)
        ui.command("jupyterlab-chat:open", filepath=name, inSidePanel=True)
        expect(ui.page.get_by_text("Claude", exact=True).locator("visible=true").first).to_be_visible()
        return ui.page.locator(".jp-chat-input-container textarea:not([aria-hidden]):visible")

    def write_history(self, count):
        self._write_chat(f"chat-{count}.chat", count)

    def opener(self, ui, count):
        return ui.page.evaluate_handle(
            "chat => () => jupyterapp.commands.execute('jupyterlab-chat:open', chat)",
            {"filepath": f"chat-{count}.chat", "inSidePanel": True},
        )

    def cell_reader(self, path, cell):
        until(lambda: "MCP server started" in self.server.log.read_text(), "its MCP server")
        client = McpClient(f"http://127.0.0.1:{self._mcp_port}/mcp")
        return lambda: client.call("read_cell", file_path=path.name, cell_id=cell)
