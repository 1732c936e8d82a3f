"""What a manifest can ask for."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from timon_lab.model.plugin_errors import PluginPermissionError


@dataclass(frozen=True)
class Permission:
    text: str
    sensitive: bool = False
    includes: tuple[str, ...] = ()


PERMISSIONS: dict[str, Permission] = {
    "agents:read": Permission("See agents and their settings"),
    "agents:manage": Permission("Create, change and delete its agents, and let one run elsewhere"),
    "agents:docs:read": Permission("Read agents' prompts and docs", sensitive=True),
    "agents:docs:write": Permission("Write its agents' prompts and docs", sensitive=True),
    "messages:send": Permission("Leave messages in agents' inboxes, and reply"),
    "messages:read": Permission("Read its agents' inboxes, and the calling account's", sensitive=True),
    "skills:read": Permission("Read skills"),
    "skills:write": Permission("Write and delete its skills", sensitive=True),
    "mcp-servers:read": Permission("See its MCP servers, without their secrets"),
    "mcp-servers:write": Permission("Declare, change and remove its MCP servers", sensitive=True),
    "backends:read": Permission("See the backends and their models"),
    "routines:read": Permission("See routines"),
    "routines:write": Permission("Create, change and delete its routines", includes=("routines:read",)),
    "triggers:read": Permission("See triggers, and rehearse its own"),
    "triggers:disable": Permission("List triggers, and switch its own off"),
    "triggers:write": Permission("Create and remove its triggers", includes=("triggers:read",)),
    "triggers:execute": Permission("Run its triggers' actions on demand"),
    "pipelines:read": Permission("See pipelines, and the runs that it started"),
    "pipelines:write": Permission("Create and delete its pipelines", includes=("pipelines:read",)),
    "pipelines:run": Permission("Run pipelines, which opens tasks"),
    "workflows:read": Permission("See published workflows and their runs"),
    "workflows:run": Permission("Start published workflows, and cancel those runs"),
    "kanban:write": Permission("Have its routines and triggers open tasks and to-dos"),
    "notify": Permission("Have its triggers send notifications"),
    "http:outbound": Permission("Have its triggers call the hosts that the operator allows"),
    "events:subscribe": Permission("Hear of changes to what it may read"),
}


def with_included(asked: Iterable[str]) -> frozenset[str]:
    return frozenset(each for name in asked for each in (name, *PERMISSIONS[name].includes))


def require_permissions(plugin: str, held: Collection[str], needed: Iterable[str], what: str) -> None:
    """A need may name alternatives, as in "this or that"."""
    for need in needed:
        if not any(each in held for each in need.split(" or ")):
            raise PluginPermissionError(
                "forbidden",
                f"{what} needs the permission {need}, which the plugin {plugin} does not have. "
                "Add it to the manifest's `permissions`, and install the plugin again.",
            )
