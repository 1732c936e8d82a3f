"""A visitor's kernels and terminals call Timon as that visitor, and not as the server's owner."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

from jupyter_server import CallContext

from timon_lab.daemon.core.token_text import digest_of, new_token
from timon_lab.daemon.core.visitors import account_of

from .logins import visitor_of


class Shells:
    """Its tokens end with this server, as its kernels do."""

    def __init__(self) -> None:
        self._tokens: dict[str, str] = {}
        self._accounts: dict[str, str] = {}

    def account_of(self, token: str) -> str | None:
        return self._accounts.get(digest_of(token))

    def equip(self, serverapp: Any, url: str) -> None:
        """Jupyter has no hook for the environment of one request's kernel, so its managers are wrapped."""
        kernels = serverapp.kernel_manager
        kernels.start_kernel = self._with_variables(
            kernels.start_kernel, url, "env", lambda: dict(os.environ)
        )
        if terminals := serverapp.web_app.settings.get("terminal_manager"):
            terminals.create = self._with_variables(terminals.create, url, "extra_env", dict)

    def _with_variables(
        self, start: Callable[..., Any], url: str, argument: str, usual: Callable[[], dict[str, str]]
    ) -> Callable[..., Any]:
        @wraps(start)
        def start_as_visitor(*arguments: Any, **options: Any) -> Any:
            handler = CallContext.get(CallContext.JUPYTER_HANDLER)
            if visitor := visitor_of(getattr(handler, "current_user", None)):
                own = {"TIMON_URL": url, "TIMON_TOKEN": self._token_of(account_of(visitor.name))}
                options[argument] = {**(options.get(argument) or usual()), **own}
            return start(*arguments, **options)

        return start_as_visitor

    def _token_of(self, account: str) -> str:
        if account not in self._tokens:
            self._tokens[account] = token = new_token()
            self._accounts[digest_of(token)] = account
        return self._tokens[account]
