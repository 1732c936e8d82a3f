"""MCP servers. The address of one is checked here when it is saved, and by its transport at each call."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

from timon_lab.daemon.outside.elsewhere import require_url_elsewhere
from timon_lab.daemon.toolservers.catalogue import Server
from timon_lab.daemon.toolservers.definitions import RESERVED
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import McpServer

from .call import Call
from .reach import is_lifted, not_found

# Each runs whatever its arguments say, so allowing one would allow every program.
_LAUNCHERS = """
timon jupyter sh bash dash zsh ksh csh tcsh fish ash busybox pwsh powershell osascript
python pythonw pypy ipython uv uvx pip pipx poetry pdm hatch pixi conda mamba micromamba
node nodejs npm npx pnpm pnpx yarn bun bunx deno tsx ts-node corepack
perl ruby php lua luajit tclsh r rscript julia java jshell dotnet mono go cargo awk gawk mawk sed
env xargs find sudo su doas runuser nohup nice ionice timeout time setsid stdbuf watch script flock chroot
unshare nsenter bwrap strace gdb make git ssh srun docker podman apptainer singularity kubectl
"""
LAUNCHERS = frozenset(_LAUNCHERS.split())


def is_launcher(path: str) -> bool:
    """Also under a version or a suffix, as python3.12, node.exe and jupyter-lab are."""
    name = Path(path).name.lower()
    return re.sub(r"[-.]?\d[\d.]*[a-z]?$|\.\w+$", "", name) in LAUNCHERS or name.startswith(
        ("jupyter-", "ld-")
    )


def allowed_program(program: str, exec_allow: Collection[str]) -> str:
    """Its absolute path, which is what is saved: a later PATH must not choose another."""

    def located(name: str) -> str | None:
        return shutil.which(name) if "/" not in name or name.startswith("/") else None

    path = located(program)
    if is_launcher(program) or (path and is_launcher(str(Path(path).resolve()))):
        raise TimonError(
            "forbidden", f"{program} runs any code, so no plugin may name it. Name the server's own program."
        )
    if path is None or path not in map(located, exec_allow):
        raise TimonError(
            "forbidden", f"{program} is no program in `TimonPolicy.exec_allow`. The operator can add it."
        )
    return path


def _is_open(call: Call, maker: str | None) -> bool:
    return maker == call.caller.plugin or is_lifted(call.caller)


def _seen(call: Call) -> Server:
    server = call.realm.around.tool_servers.catalogue.find(call["name"])
    if server is None or not _is_open(call, server.definition.plugin):
        raise not_found(call.caller, "MCP server", call["name"])
    return server


async def list_all(call: Call) -> list[McpServer]:
    return [_cut(call, each) for each in await call.run() if _is_open(call, each.plugin)]


def _cut(call: Call, server: McpServer) -> McpServer:
    if not call.caller.in_job:
        return server
    mine = {each.name for each in call.realm.around.agents.all() if each.plugin == call.caller.plugin}
    return server.model_copy(update={"agents": [name for name in server.agents if name in mine]})


async def get(call: Call) -> McpServer:
    _seen(call)
    return _cut(call, await call.run())


async def remove(call: Call) -> Any:
    _seen(call)
    return await call.run()


async def put(call: Call) -> McpServer:
    caller, around, given = call.caller, call.realm.around, dict(call.given)
    if call["name"].strip().lower() in RESERVED[:2]:
        raise TimonError("forbidden", f"{call['name']} is Timon's own server. Choose another name.")
    texts = [call["url"] or "", *(call["command"] or ()), *call["env"].values(), *call["headers"].values()]
    if any("${" in text for text in texts):
        raise TimonError(
            "forbidden",
            "A plugin's server takes nothing from the vault, so no ${NAME}. Give the value itself.",
        )
    if call["command"]:
        if not is_lifted(caller):
            raise TimonError(
                "forbidden", "A server with a command needs a superadmin's request. Give a `url` instead."
            )
        program, *arguments = call["command"]
        given["command"] = [allowed_program(program, around.policy.exec_allow), *arguments]
    elif call["url"]:
        await require_url_elsewhere(call["url"])
    else:
        raise TimonError("invalid", "Give the server's `url`, or the `command` that starts it.")
    if (server := around.tool_servers.catalogue.find(call["name"])) is None:
        return _cut(call, await call.past_the_gate(caller, "server.add", given))
    _seen(call)
    if (server.definition.client_id or server.session.tokens) and call["url"] != server.definition.url:
        raise TimonError(
            "forbidden",
            f"A person set up the sign-in of {server.name}, so only a person changes its address.",
        )
    return _cut(call, await call.past_the_gate(caller, "server.update", given))
