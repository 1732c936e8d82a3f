"""opencode, with the user's providers and none of the rest of their or the project's configuration."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal

from timon_lab.home import Home
from timon_lab.model.backends import Capabilities
from timon_lab.model.tools import ToolCall

from ..acp.calls import AcpCall, object_at, objects, standard_call, timons_call
from ..acp.meter import Meter
from ..acp.profile import Profile, Start
from ..config_files import (
    TOOL_TIMEOUT_MS,
    Json,
    only,
    parse_settings,
    project_folders,
    read_settings,
    user_folder,
    write_private,
)
from ..contract import CliState, Launch
from ..denials import denied_patterns, denied_tools_of, denies
from ..npm import Package
from ..tool_calls import file_call, shell_call
from .opencode_meter import DatabaseMeter
from .opencode_providers import Gateways, added_providers

PROVIDER_SETTINGS = ("provider", "model", "small_model", "enabled_providers", "disabled_providers")
UNASKED = ("read", "glob", "grep", "list", "lsp", "todowrite", "todoread", "invalid")
# These need opencode's own screen, or run in a conversation that Timon is not shown.
UNAVAILABLE = ("question", "plan_enter", "plan_exit", "skill", "task")
PERMISSION_OF = {
    "Bash": "bash",
    "Read": "read",
    "Edit": "edit",
    "WebFetch": "webfetch",
    "WebSearch": "websearch",
}
FILE_TOOLS: dict[str, Literal["Read", "Write", "Edit"]] = {"read": "Read", "write": "Write", "edit": "Edit"}
KIND_OF = {"apply_patch": "edit", "glob": "search", "grep": "search"}
PLUGIN = Path(__file__).with_name("opencode_plugin.js")
PLUGIN_PREFIX = ": ; "
SWITCHED_OFF = ("AUTOUPDATE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "PROJECT_CONFIG")


class Opencode(Profile):
    name = "opencode"
    title = "opencode"
    description = "An open-source coding agent for many providers, local models included."
    program = Package("opencode-ai", "1.19.5", "opencode")
    sign_in_advice = (
        "Run `{cli} auth login` in a terminal, or set your provider's API key before you start Timon."
    )
    capabilities = Capabilities(
        thinking=True,
        cost=True,
        long_tool_calls=True,
        limits_reads=True,
        enforcement="Timon decides every command, edit and web request; the project's opencode settings "
        "are not loaded. Reading and searching in the working folder are not asked about, and a denied Read "
        "may not hold for a search.",
    )
    asking_modes = ("build",)
    configures_prompt = signed_out_without_models = True

    def __init__(self, home: Home, gateways: Gateways = tuple) -> None:
        super().__init__(home)
        self._gateways = gateways

    def prepare(self, launch: Launch) -> Start:
        theirs = _provider_settings(launch)
        providers, keys = added_providers(theirs, launch, self._gateways)
        prompt = write_private(launch.state_folder / "prompt.md", launch.system_prompt)
        config = {
            **_merged(theirs, providers),
            "instructions": [*_project_instructions(launch.cwd), prompt],
            "permission": _permissions(launch),
            "experimental": {"mcp_timeout": TOOL_TIMEOUT_MS},
            "agent": {"title": {"disable": True}},
            "plugin": [PLUGIN.as_uri()],
            "share": "disabled",
            "snapshot": False,
        }
        environment = {
            **keys,
            **_kept_from_other_users(launch, self.home),
            **{f"OPENCODE_DISABLE_{part}": "1" for part in SWITCHED_OFF},
            **dict.fromkeys(("OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG_DIR", "OPENCODE_PERMISSION"), ""),
            "OPENCODE_PURE": "0",
            "TIMON_READ_LIMIT": json.dumps(launch.read_limit and asdict(launch.read_limit)),
            "OPENCODE_CONFIG": write_private(launch.state_folder / "opencode.json", config),
            # Its only way to leave `~/.opencode` unread without changing HOME for the agent's shell.
            "OPENCODE_TEST_HOME": str(launch.state_folder),
            "XDG_CONFIG_HOME": str(_config_folder_without_opencode(launch, self.home)),
        }
        return Start(["acp"], environment, state=_state(launch))

    def tool_call(self, call: AcpCall, launch: Launch) -> ToolCall:
        # The first title is the tool's name. Asking to leave the working folder changes the kind.
        name, path = call.first_title, call.argument("filePath")
        match name:
            case "bash":
                command = call.argument("command")
                return shell_call(call.id, command and command.removeprefix(PLUGIN_PREFIX))
            case "read" | "write" | "edit" if path:
                return file_call(call.id, FILE_TOOLS[name], launch.cwd, [path], call.changes)
        known = replace(call, kind=KIND_OF.get(name, call.kind))
        return timons_call(call, name, "{}_", launch) or standard_call(known, launch.cwd)

    def failed(self, call: AcpCall) -> bool:
        return call.first_title == "bash" and object_at(call.raw_output, "metadata").get("exit", 0) != 0

    def plan(self, call: AcpCall) -> list[Json] | None:
        return objects((call.input or {}).get("todos")) if call.first_title == "todowrite" else None

    def meter(self, launch: Launch) -> Meter:
        return DatabaseMeter(launch)


def _state(launch: Launch) -> CliState:
    data = user_folder(launch, "XDG_DATA_HOME", ".local/share") / "opencode"
    data.mkdir(parents=True, exist_ok=True)
    others = (("XDG_CACHE_HOME", ".cache"), ("XDG_STATE_HOME", ".local/state"))
    return CliState((data,), tuple(user_folder(launch, *each) / "opencode" for each in others))


def _kept_from_other_users(launch: Launch, home: Home) -> dict[str, str]:
    """It serves its sessions on a loopback port, and would share `/tmp/opencode` with the whole machine."""
    (temporary := home.backends / ".opencode-tmp").mkdir(parents=True, exist_ok=True)
    return {
        "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(32),
        "TMPDIR": str(temporary),
        "TIMON_TMPDIRS": json.dumps([str(temporary), launch.environment.get("TMPDIR") or "/tmp"]),
    }


def _provider_settings(launch: Launch) -> Json:
    variables, folder = launch.environment, user_folder(launch, "XDG_CONFIG_HOME", ".config") / "opencode"
    files = [folder / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    if named := variables.get("OPENCODE_CONFIG"):
        files.append(Path(named))
    if named := variables.get("OPENCODE_CONFIG_DIR"):
        files += [Path(named, "opencode.json"), Path(named, "opencode.jsonc")]
    layers = [_anchored(read_settings(file), file.parent) for file in files]
    layers.append(parse_settings(variables.get("OPENCODE_CONFIG_CONTENT", ""), "OPENCODE_CONFIG_CONTENT"))
    settings: Json = {}
    for layer in layers:
        settings = _merged(settings, only(layer, *PROVIDER_SETTINGS))
    return settings


def _anchored(settings: Json, folder: Path) -> Json:
    """`{file:key.txt}` means a file beside the settings, which are about to move."""
    prefix = json.dumps(f"{folder}/")[1:-1]
    return dict(json.loads(re.sub(r"\{file:(?![/~])", lambda found: found[0] + prefix, json.dumps(settings))))


def _merged(base: Json, over: Json) -> Json:
    both = [key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)]
    return {**base, **over, **{key: _merged(base[key], over[key]) for key in both}}


def _project_instructions(cwd: Path) -> list[str]:
    """opencode stops looking for these when the project's configuration is off."""
    for name in ("AGENTS.md", "CLAUDE.md"):
        if found := [str(folder / name) for folder in project_folders(cwd) if (folder / name).is_file()]:
            return found
    return []


def _permissions(launch: Launch) -> Json:
    """The last rule that matches wins."""
    if launch.toolless:
        return {"*": "deny"}
    rules: Json = {"*": "ask", **dict.fromkeys(UNASKED, "allow"), **dict.fromkeys(UNAVAILABLE, "deny")}
    rules["read"] = {"*": "allow", "*.env": "ask", "*.env.*": "ask"}
    for pattern in denied_patterns(launch, "Read"):
        # opencode matches a path from the repository's root, so the rule is anchored at its end only.
        ending = pattern.removeprefix(f"{launch.cwd}/").lstrip("~./")
        rules["read"] |= {f"*{ending}": "deny", f"*{ending}/*": "deny"}
    rules["bash"] = {"*": "ask"} | {
        each.replace(":*", " *"): "deny" for each in denied_patterns(launch, "Bash")
    }
    for server in launch.tool_servers:
        rules[f"{server.name}_*"] = "allow"
    for server in launch.tool_servers:
        rules |= {f"{server.name}_{tool}": "deny" for tool in denied_tools_of(launch, server.name)}
    return rules | {name: "deny" for tool, name in PERMISSION_OF.items() if denies(launch, tool)}


def _config_folder_without_opencode(launch: Launch, home: Home) -> Path:
    """The agent's shell inherits this folder, and `git` or `gh` must still find their settings in it."""
    theirs, ours = user_folder(launch, "XDG_CONFIG_HOME", ".config"), home.backends / ".opencode-config"
    # Otherwise opencode would fetch its plugin library first, which Timon's plugin does not use.
    (ours / "opencode/node_modules").mkdir(parents=True, exist_ok=True)
    write_private(
        ours / "opencode/package-lock.json",
        {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}},
    )
    # In the sandbox it could not write this, and would fail.
    (ours / "opencode/.gitignore").touch()
    for entry in theirs.glob("*"):
        if entry.name != "opencode":
            with suppress(FileExistsError):
                (ours / entry.name).symlink_to(entry)
    return ours
