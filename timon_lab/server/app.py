"""The extension's settings, routes and life cycle."""

import asyncio
import os
import signal
from pathlib import Path
from typing import Any, get_args

from jupyter_server.extension.application import ExtensionApp
from traitlets import Enum, Float, Int

from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.home import Home, Launcher
from timon_lab.hub import this_hub
from timon_lab.model.errors import TimonError

from .events import EventsHandler
from .hooks import HookHandler
from .hosting import DaemonHost
from .hub_login import guard_login
from .manual import ManualIndexHandler, ManualPageHandler
from .mcp_bridge import McpHandler
from .oauth_callback import OAuthCallbackHandler
from .plugin_routes import PluginRouteHandler
from .policy_files import read_policy, token_files
from .rest import OpenApiHandler, OperationHandler
from .shells import Shells


class TimonLab(ExtensionApp):
    name = "timon_lab"
    static_paths = [str(Path(__file__).parents[1] / "static")]  # noqa: RUF012

    launcher = Enum(get_args(Launcher), "jupyter", help="What started this server. Set by `timon`.").tag(
        config=True
    )
    idle_process_seconds = Float(600, help="An agent's process ends after this long without a turn.").tag(
        config=True
    )
    idle_daemon_seconds = Float(600, help="A daemon started on demand leaves after this long unused.").tag(
        config=True
    )
    query_seconds = Float(30, help="The longest that an SQL query may run.").tag(config=True)
    query_bytes = Int(256_000_000, help="The largest result of an SQL query.").tag(config=True)

    def initialize_settings(self) -> None:
        home = Home.locate()
        self._read_policy()
        self.host = DaemonHost(self, home)
        # Kernels and terminals inherit these: they find the same home, and know that their page has Timon.
        os.environ["TIMON_HOME"] = str(home.root)
        os.environ["TIMON_SERVER_PID"] = str(os.getpid())
        self.settings["timon_shells"] = Shells()
        if hub := this_hub():
            guard_login(self.settings["identity_provider"], hub, self.settings["base_url"])

    def _read_policy(self) -> None:
        assert self.serverapp is not None
        self.policy_problem: TimonError | None = None
        try:
            self.policy = read_policy(self.config)
        except TimonError as problem:
            # No daemon starts, and the routes stay to say why.
            self.policy, self.policy_problem = TimonPolicy(), problem
        self.policy.token_files = token_files(self.serverapp)

    def initialize_handlers(self) -> None:
        routes: list[tuple[str, type]] = [
            (r"timon/api/openapi\.json", OpenApiHandler),
            (r"timon/(?:docs/)?llms\.txt", ManualIndexHandler),
            (r"timon/docs/([^/]+)", ManualPageHandler),
            (r"timon/api/events", EventsHandler),
            (r"timon/api/(.*)", OperationHandler),
            (r"timon/mcp/(timon_ask|[a-z0-9-]+)/?", McpHandler),
            (r"timon/plugins/([^/]+/[^/]+)/?", PluginRouteHandler),
            (r"timon/hooks/([A-Za-z0-9_-]{1,64})/?", HookHandler),
            (r"timon/oauth/[\w-]+/callback", OAuthCallbackHandler),
        ]
        self.handlers.extend((pattern, handler, {"host": self.host}) for pattern, handler in routes)

    async def _start_jupyter_server_extension(self, serverapp: Any) -> None:
        # Without a terminal, Jupyter lets SIGINT skip `stop_extension`. A closed terminal sends SIGHUP.
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) in (signal.default_int_handler, signal.SIG_DFL):
                loop.add_signal_handler(number, serverapp.stop)
        # Jupyter's own handler logs, so it raises and stops nothing if it interrupts a line of the log.
        loop.add_signal_handler(signal.SIGTERM, serverapp.stop)
        if this_hub():
            self.settings["timon_shells"].equip(serverapp, self.host.url)
        self.host.start()

    async def stop_extension(self) -> None:
        await self.host.stop()

    def current_activity(self) -> bool:
        return self.host.busy
