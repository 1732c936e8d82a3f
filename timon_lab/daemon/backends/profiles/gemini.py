"""Gemini CLI, in a Gemini home that belongs to the conversation."""

import re
from dataclasses import replace

from timon_lab.model.backends import Capabilities
from timon_lab.model.missions import Usage
from timon_lab.model.tools import ToolCall

from ..acp.calls import AcpCall, object_at, standard_call, timons_call
from ..acp.meter import Meter, tokens_of
from ..acp.profile import Profile, Start, known_models
from ..config_files import TOOL_TIMEOUT_MS, Json, link, only, read_settings, toml, user_folder, write_private
from ..contract import CliState, Launch
from ..credentials import has_profiles_key
from ..denials import denied_commands, denied_patterns, denied_tools_of, denies
from ..npm import Package
from ..tool_calls import shell_call

SIGN_IN_FILES = (
    "oauth_creds.json",
    "google_accounts.json",
    "gemini-credentials.json",
    "installation_id",
    ".env",
)
ASKED = ["run_shell_command", "write_file", "replace", "web_fetch"]
UNAVAILABLE = ["ask_user", "enter_plan_mode", "exit_plan_mode", "invoke_agent"]
TOOLS_OF = {
    "Bash": ["run_shell_command"],
    "Read": ["read_file", "read_many_files"],
    "Edit": ["replace"],
    "Write": ["write_file"],
    "WebFetch": ["web_fetch"],
    "WebSearch": ["google_web_search"],
}


class Gemini(Profile):
    name = "gemini"
    title = "Gemini CLI"
    description = "Google's coding agent, with your Google account or a Gemini API key."
    program = Package("@google/gemini-cli", "0.72.0", "gemini")
    sign_in_advice = "Run `{cli}` in a terminal and sign in, or set GEMINI_API_KEY before you start Timon."
    builtin_models = known_models(["auto", "gemini-2.5-pro", "gemini-2.5-flash"])
    capabilities = Capabilities(
        long_tool_calls=True,
        enforcement="Timon decides every command, edit and fetch. Reading and searching in the working "
        "folder are not asked about, and a denied Read may not hold for a search. The project's Gemini "
        "hooks still run.",
    )
    asking_modes = ("default",)
    configures_servers = configures_prompt = True

    def prepare(self, launch: Launch) -> Start:
        theirs = user_folder(launch, "GEMINI_CLI_HOME", ".") / ".gemini"
        ours = launch.state_folder / "gemini" / ".gemini"
        for name in SIGN_IN_FILES:
            link(ours / name, theirs / name)
        write_private(ours / "settings.json", _settings(launch, read_settings(theirs / "settings.json")))
        write_private(ours / "GEMINI.md", _without_imports(launch.system_prompt))
        arguments = [
            *("--acp", "--approval-mode=default", "--extensions=none"),
            "--policy=" + write_private(ours / "policy.toml", toml({"rule": _rules(launch)})),
            "--allowed-mcp-server-names="
            + (",".join(server.name for server in launch.tool_servers) or "none"),
        ]
        environment = {
            "GEMINI_CLI_HOME": str(ours.parent),
            # In a folder that it does not trust, it reads no instructions and starts no MCP client.
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_SYSTEM_MD": "false",
            "NO_BROWSER": "true",
        }
        renewed = tuple(theirs / name for name in SIGN_IN_FILES if name.endswith(".json"))
        return Start(arguments, environment, state=CliState(shared=renewed))

    def tool_call(self, call: AcpCall, launch: Launch) -> ToolCall:
        # It sends no arguments. An ID starts with the tool's name, and a command's title is the command.
        name = call.id.partition("__")[0]
        if name == "run_shell_command":
            return shell_call(call.id, call.title or None)
        known = timons_call(call, name, "mcp_{}_", launch) or standard_call(
            replace(call, name=name), launch.cwd
        )
        if name == "write_file":
            known.tool = "Write"
        return known

    def meter(self, launch: Launch) -> Meter:
        return ThinkingApartMeter(launch.state_folder)


class ThinkingApartMeter(Meter):
    """Gemini CLI leaves thinking out of the output, and out of the total too."""

    def tokens(self, reported: Json) -> Usage:
        usage = tokens_of(reported)
        if usage.output_tokens is not None:
            usage.output_tokens = reported["outputTokens"] + (reported.get("thoughtTokens") or 0)
        return usage


def _without_imports(prompt: str) -> str:
    """Outside code it would put a file, or an error, in place of `@name`. A word joiner prevents that."""
    # With no bound on the backticks, a long row of them takes time with its square.
    code_or_import = r"(?s)(`{1,20}).*?\1|(?<!\S)@(?=[./A-Za-z])"
    return re.sub(code_or_import, lambda found: found[0] if found[1] else "\u2060@", prompt)


def _settings(launch: Launch, theirs: Json) -> Json:
    auth, by_key = object_at(theirs, "security", "auth"), {"selectedType": "gemini-api-key"}
    return {
        **only(theirs, "model", "modelConfigs", "privacy", "telemetry", "context"),
        "security": {"auth": by_key if has_profiles_key(launch.environment) else auth},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        # In the user's home folder, their personal skills would count as the project's.
        "skills": {"enabled": False},
        "mcpServers": {
            server.name: {
                "httpUrl": server.url,
                "headers": server.headers,
                "timeout": TOOL_TIMEOUT_MS,
            }
            for server in launch.tool_servers
        },
    }


def _denied_names(launch: Launch) -> list[str]:
    """A word that any path under each denied Read has in it. Timon judges the reads that mention one."""
    patterns = [each.removeprefix(f"{launch.cwd}/") for each in denied_patterns(launch, "Read")]
    return [max(re.findall(r"[A-Za-z0-9_]+", pattern), key=len, default=".") for pattern in patterns]


def _rules(launch: Launch) -> list[Json]:
    """These priorities outrank whatever the project's settings allow."""
    denied = [name for tool, names in TOOLS_OF.items() if denies(launch, tool) for name in names]
    ask, deny = {"decision": "ask_user", "priority": 980}, {"decision": "deny", "priority": 990}
    rules: list[Json] = [
        # Under a rule with no pattern, it would run the commands that it deems safe unasked.
        {"toolName": ASKED, "argsPattern": ".", **ask},
        *({"toolName": TOOLS_OF["Read"], "argsPattern": name, **ask} for name in _denied_names(launch)),
        {"toolName": [*UNAVAILABLE, *denied], **deny},
        *(
            {"toolName": "run_shell_command", "commandPrefix": start, **deny}
            for start in denied_commands(launch)
        ),
    ]
    for server in launch.tool_servers:
        rules.append({"mcpName": server.name, "toolName": "*", "decision": "allow", "priority": 980})
        rules += [
            {"mcpName": server.name, "toolName": tool, **deny}
            for tool in denied_tools_of(launch, server.name)
        ]
    return rules
