"""opencode, with the user's providers and none of the rest of their or the project's configuration."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from timon_lab.home import Home
from timon_lab.model.backends import Capabilities
from timon_lab.model.tools import ToolCall

from ..acp.calls import AcpCall, standard_call, timons_call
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
from ..contract import Launch
from ..denials import denied_patterns, denied_tools_of, denies
from ..npm import Package
from .opencode_meter import DatabaseMeter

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
KIND_OF = {
    "bash": "execute",
    "read": "read",
    "write": "edit",
    "edit": "edit",
    "apply_patch": "edit",
    "glob": "search",
    "grep": "search",
}
SWITCHED_OFF = ("AUTOUPDATE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "PROJECT_CONFIG")


class Opencode(Profile):
    name = "opencode"
    title = "opencode"
    description = "An open-source coding agent for many providers, local models included."
    program = Package("opencode-ai", "1.19.5", "opencode")
    sign_in_fix = (
        "Run `opencode auth login` in a terminal, or set your provider's API key before you start Timon."
    )
    capabilities = Capabilities(
        thinking=True,
        cost=True,
        long_tool_calls=True,
        enforcement="Timon decides every command, edit and web request; the project's opencode settings are not "
        "loaded. Reading inside the working folder is not asked about, but denied tools apply to it.",
    )
    asking_modes = ("build",)
    configures_prompt = True

    def prepare(self, launch: Launch, home: Home) -> Start:
        prompt = write_private(launch.state_folder / "prompt.md", launch.system_prompt)
        config = {
            **_provider_settings(launch),
            "instructions": [*_project_instructions(launch.cwd), prompt],
            "permission": _permissions(launch),
            "experimental": {"mcp_timeout": TOOL_TIMEOUT_MS},
            "agent": {"title": {"disable": True}},
            "share": "disabled",
            "snapshot": False,
        }
        environment = {
            **{f"OPENCODE_DISABLE_{part}": "1" for part in SWITCHED_OFF},
            **dict.fromkeys(("OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG_DIR", "OPENCODE_PERMISSION"), ""),
            "OPENCODE_CONFIG": write_private(launch.state_folder / "opencode.json", config),
            # Its only way to leave `~/.opencode` unread without changing HOME for the agent's shell.
            "OPENCODE_TEST_HOME": str(launch.state_folder),
            "XDG_CONFIG_HOME": str(_config_folder_without_opencode(launch, home)),
        }
        return Start(["acp"], environment)

    def tool_call(self, call: AcpCall, launch: Launch) -> ToolCall:
        # The first title is the tool's name. The kind changes when it asks to leave the working folder.
        kind = KIND_OF.get(call.first_title, call.kind)
        known = timons_call(call, call.first_title, "{}_", launch) or standard_call(
            replace(call, kind=kind), launch.cwd
        )
        if call.first_title == "write":
            known.tool = "Write"
        return known

    def lacks_sign_in(self, said: str) -> bool:
        return "OpenCode service failure" in said or "ProviderAuthError" in said

    def meter(self, launch: Launch) -> Meter:
        return DatabaseMeter(launch)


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
    ours.mkdir(parents=True, exist_ok=True)
    for entry in theirs.glob("*"):
        if entry.name != "opencode":
            with suppress(FileExistsError):
                (ours / entry.name).symlink_to(entry)
    return ours
