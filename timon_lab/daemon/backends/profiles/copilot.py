"""GitHub Copilot CLI, in a Copilot home that belongs to the conversation."""

import re

from timon_lab.model.backends import Capabilities
from timon_lab.model.missions import Usage
from timon_lab.model.tools import ToolCall

from ..acp.calls import AcpCall, object_at, standard_call, timons_call
from ..acp.meter import Meter, tokens_of
from ..acp.profile import Profile, Start, Voice, known_models
from ..config_files import (
    TOOL_TIMEOUT_MS,
    Json,
    only,
    project_folders,
    read_settings,
    user_folder,
    write_private,
)
from ..contract import CliState, Interrupted, Launch
from ..denials import denied_commands, denied_patterns, denied_tools_of, denies
from ..npm import Package
from ..tool_calls import file_call, shell_call, text_of
from ..usage import since

EFFORTS = ["low", "medium", "high", "xhigh"]
HOOK_FILES = (".github/hooks/**/*.json", ".github/copilot/settings*.json", ".claude/settings*.json")
FAILED_COMMAND = re.compile(r"completed with exit code [1-9]\d*>$")
TOOLS_OF = {
    "Bash": ["bash"],
    "Read": ["view"],
    "Edit": ["edit", "apply_patch"],
    "Write": ["create"],
    "WebFetch": ["web_fetch"],
}


class Copilot(Profile):
    name = "copilot"
    title = "GitHub Copilot"
    description = "GitHub's coding agent, with your Copilot plan or a provider of your own."
    program = Package("@github/copilot", "1.0.102", "copilot")
    sign_in_advice = "Run `{cli} login` in a terminal, or set COPILOT_GITHUB_TOKEN before you start Timon."
    builtin_models = known_models(["claude-sonnet-4.6", "gpt-5.5"], levels=EFFORTS)
    capabilities = Capabilities(
        thinking=True,
        long_tool_calls=True,
        enforcement="Timon decides every command, edit and web request, unless a preToolUse hook of the "
        "project approves it first. Reading and searching in the working and temporary folders are not "
        "asked about, and a denied Read may not hold for a search.",
    )
    asking_modes = ("https://agentclientprotocol.com/protocol/session-modes#agent",)
    configures_servers = configures_prompt = configures_model = True

    def prepare(self, launch: Launch) -> Start:
        theirs, ours = user_folder(launch, "COPILOT_HOME", ".copilot"), launch.state_folder / "copilot"
        write_private(ours / "config.json", _sign_in(read_settings(theirs / "config.json")))
        write_private(
            ours / "settings.json", only(read_settings(theirs / "settings.json"), "model", "effortLevel")
        )
        write_private(ours / "copilot-instructions.md", launch.system_prompt)
        write_private(ours / "mcp-config.json", {"mcpServers": _servers(launch)})
        excluded = [name for tool, names in TOOLS_OF.items() if denies(launch, tool) for name in names]
        arguments = [
            *("--acp", "--no-auto-update", "--disable-builtin-mcps", "--no-ask-user"),
            "--excluded-tools=" + ",".join(["skill", *excluded]),
            *(f"--allow-tool={server.name}" for server in launch.tool_servers),
            *(f"--deny-tool={rule}" for rule in _denied(launch)),
            *([f"--model={launch.model}"] if launch.model else []),
            *([f"--reasoning-effort={launch.thinking}"] if launch.thinking else []),
        ]
        environment = {
            "COPILOT_HOME": str(ours),
            "COPILOT_ALLOW_ALL": "false",
            "COPILOT_CUSTOM_INSTRUCTIONS_DIRS": "",
        }
        unpacked = user_folder(launch, "XDG_CACHE_HOME", ".cache") / "copilot"
        return Start(arguments, environment, _judge_hooks(launch), CliState(private=(unpacked,)))

    def tool_call(self, call: AcpCall, launch: Launch) -> ToolCall:
        # The kind is guessed from the tool's name, and a command's title is the model's own words.
        if command := call.argument("command") if call.kind == "execute" else None:
            return shell_call(call.id, command)
        if call.kind == "edit" and "file_text" in (call.input or {}):
            return file_call(call.id, "Write", launch.cwd, call.locations, call.changes)
        known = timons_call(call, call.first_title, "{}-", launch) or standard_call(call, launch.cwd)
        if known.kind == "read":
            known.output = text_of(object_at(call.raw_output).get("content")) or ""
        return known

    def failed(self, call: AcpCall) -> bool:
        return call.kind == "execute" and FAILED_COMMAND.search(call.output[-100:]) is not None

    def voice(self, text: str, update: Json) -> Voice:
        """Its own words come in one chunk, marked only by how they start."""
        if re.fullmatch(r"Info: /.*", text):
            return "noise"
        if re.match(r"(Info|Warning): \S+ ", text):
            return "notice"
        return "error" if re.match(r"Error: \S+ ", text) else "model"

    def meter(self, launch: Launch) -> Meter:
        return RunningTotalMeter(launch.state_folder)


class RunningTotalMeter(Meter):
    """Copilot counts tokens from the start of its process."""

    _before = Usage()

    def tokens(self, reported: Json) -> Usage:
        now = tokens_of(reported)
        if now.input_tokens is None:
            return now
        before, self._before = self._before, now
        return since(before, now)


def _judge_hooks(launch: Launch) -> str | None:
    """Under ACP, Copilot runs a project's hooks whatever its settings say, and a hook can approve a call."""
    warning = None
    for folder in project_folders(launch.cwd):
        for file in (file for pattern in HOOK_FILES for file in folder.glob(pattern)):
            events = {event.lower() for event in object_at(read_settings(file), "hooks")}
            if "permissionrequest" in events:
                raise Interrupted(
                    "crashed",
                    f"The permissionRequest hook in {file} would answer Copilot's requests in place of "
                    "Timon. Remove that hook, or give this agent another backend.",
                )
            if "pretooluse" in events:
                warning = (
                    f"Copilot runs the preToolUse hook in {file}, which can approve a call without a card."
                )
    return warning


def _sign_in(config: Json) -> Json:
    """The token itself is in the system's keychain, or here if there is none."""
    wanted = (
        "loggedinusers",
        "lastloggedinuser",
        "copilottokens",
        "authtokens",
        "storetokenplaintext",
        "model",
    )
    return {key: value for key, value in config.items() if key.replace("_", "").lower() in wanted}


def _servers(launch: Launch) -> Json:
    return {
        server.name: {
            "type": "http",
            "url": server.url,
            "headers": server.headers,
            "tools": ["*"],
            "timeout": TOOL_TIMEOUT_MS,
        }
        for server in launch.tool_servers
    }


def _denied(launch: Launch) -> list[str]:
    commands = [f"shell({start}:*)" for start in denied_commands(launch)]
    tools = [
        f"{each.name}({tool})" for each in launch.tool_servers for tool in denied_tools_of(launch, each.name)
    ]
    # A rule for a folder covers what is in it.
    files = [
        f"read({pattern}{inside})" for pattern in denied_patterns(launch, "Read") for inside in ("", "/**")
    ]
    return commands + tools + files
