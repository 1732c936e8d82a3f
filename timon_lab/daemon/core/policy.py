"""What an operator decides for everyone, in Jupyter's configuration. No operation changes it."""

from typing import Any

from traitlets import All, Bool, CaselessStrEnum, Dict, Enum, Float, Int, List, Unicode, Union, observe
from traitlets.config import Configurable

from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError

from .modes import LOWEST_FIRST
from .wording import did_you_mean


def _days(default: int | None, about: str) -> "Int[int | None, int | None]":
    return Int(default, min=1, max=36_500, allow_none=True, help=about).tag(config=True)


def ruled_out(what: str) -> TimonError:
    return TimonError("forbidden", f"The operator's policy {what}. See `timon policy`.")


class TimonPolicy(Configurable):
    files: tuple[str, ...] = ()
    """Those that its settings come from."""
    token_files: tuple[str, ...] = ()
    """The server's own, which the sandbox hides."""

    allowed_backends = List(
        Unicode(),
        None,
        allow_none=True,
        help="The only backends that agents may run on: built-in ones, and those in `backends`. "
        "With a list, nobody can add a backend.",
    ).tag(config=True)
    backends = Dict(
        help="Backends that every user gets, by name: an ACP program's `command`, or a chat endpoint's "
        "`url` and `models`, with an optional `secret` and `opencode`."
    ).tag(config=True)
    highest_permission_mode = CaselessStrEnum(
        LOWEST_FIRST,
        "bypass",
        help="No agent runs above this mode, and nothing that it would ask about can be approved beforehand.",
    ).tag(config=True)
    preapprovable_tools = List(
        Unicode(), help="Tool rules for what may still be approved beforehand under that mode."
    ).tag(config=True)
    daily_budget = Dict(
        help="The `tokens`, `usd` and `runs` that all agents of a server may spend in a day."
    ).tag(config=True)
    mission_budget = Dict(help="The `tokens`, `usd` and `runs` that each mission may spend.").tag(config=True)
    max_concurrent_missions = Int(
        None, min=1, allow_none=True, help="The most missions that may work at once on a server."
    ).tag(config=True)
    skill_folders = List(Unicode(), help="Folders of read-only skills that every user gets.").tag(config=True)
    agent_folders = List(Unicode(), help="Folders of exported agents that every user gets, read-only.").tag(
        config=True
    )
    launchers = Dict(
        help="Custom launchers, by name: a `command` prefix, the `url` by which the agent reaches the "
        "daemon, and a `description`."
    ).tag(config=True)
    required_launcher = Unicode(
        None, allow_none=True, help="The launcher that wraps every agent: `sandbox`, or one of `launchers`."
    ).tag(config=True)
    sandbox_writable = List(Unicode(), help="More paths that a sandboxed agent may write.").tag(config=True)
    sandbox_hidden = List(Unicode(), help="More paths that the sandbox hides.").tag(config=True)
    routines_keep_server_active = Bool(
        False,
        help="Under JupyterHub, a server counts as active for as long as it has an enabled routine, or an "
        "enabled trigger on a schedule or a webhook. The idle culler then spares it.",
    ).tag(config=True)
    visitor_bundle = Enum(
        ("admin", "developer", "viewer", "none"),
        "viewer",
        help="The bundle of a Hub visitor who was given nothing, neither by name nor through a group.",
    ).tag(config=True)
    account_rights = Dict(
        value_trait=Union([Unicode(), List(Unicode())]),
        help="For each Hub user's name, a bundle, or a list of a bundle and rights. Admins can add to it.",
    ).tag(config=True)
    group_rights = Dict(
        value_trait=Union([Unicode(), List(Unicode())]),
        help="For each Hub group, a bundle, or a list of a bundle and rights. Admins can add to it.",
    ).tag(config=True)

    nightly_backup = Bool(True, help="Whether each home is backed up every night.").tag(config=True)
    backup_days = _days(
        7, "Days to keep nightly backups, and those from before an upgrade. The latest three always stay."
    )
    manual_backup_days = _days(None, "Days to keep the backups that people make, and those of a restore.")
    trash_days = _days(
        None, "The most days that the trash keeps deleted agents, skills and files from worktrees."
    )
    history_days = _days(
        None, "Days to keep transcripts, the audit, runs, messages and notifications. Usage is never erased."
    )
    usage_folder = Unicode(
        None,
        allow_none=True,
        help="A folder into which each server exports its usage, hourly and as it stops.",
    ).tag(config=True)
    usage_name = Unicode(
        None, allow_none=True, help="This home's name in exported usage. Without one, it is the user's."
    ).tag(config=True)

    allowed_plugins = List(
        Unicode(),
        None,
        allow_none=True,
        help="The only plugins that may be installed and run: the IDs that Python packages declare, and the "
        "absolute paths of folders that hold plugins.",
    ).tag(config=True)
    plugin_blocked_seconds = Float(
        5, min=0.1, help="A plugin whose event loop does not answer for this long is reported as blocked."
    ).tag(config=True)
    plugin_call_seconds = Float(
        45, min=0.1, help="The longest that a plugin's set-up, route, tool or listener may take."
    ).tag(config=True)
    exec_allow = List(
        Unicode(),
        help="The programs, by name or absolute path, that a plugin's MCP server may start. "
        "A shell, an interpreter or Timon's own command never counts.",
    ).tag(config=True)
    http_allow = List(
        Unicode(),
        help="The hosts that a plugin's trigger may call, as `hooks.example.org` or `*.example.org`.",
    ).tag(config=True)

    @observe(All)
    def _check_setting(self, change: Any) -> None:
        if self.trait_metadata(change.name, "config"):
            # Here, so that a server with no policy starts without pydantic.
            from .policy_checks import CHECKS

            if check := CHECKS.get(change.name):
                check(change.new)

    def launcher_problem(self, name: str | None) -> str | None:
        known = [SANDBOX, *self.launchers]
        if name is None or name in known:
            return None
        hint = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
        return f"There is no launcher {name!r}.{hint}"
