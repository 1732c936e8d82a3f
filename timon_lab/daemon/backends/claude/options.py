"""How Claude Code is started: asking about everything, with the user's sign-in but not their set-up."""

import os
from dataclasses import replace
from functools import partial

from claude_agent_sdk import ClaudeAgentOptions, HookMatcher, SdkPluginConfig

from timon_lab.daemon.core.tool_rules import ToolRule

from ..config_files import TOOL_TIMEOUT_MS, Json, only, read_settings, user_folder, write_private
from ..contract import Launch
from ..credentials import CLAUDE_KEYS, has_profiles_key
from .facts import BUDGETS, EFFORTS
from .launching import launched
from .own_servers import Chosen
from .reading import refuse_large_read

PLUGIN = "timon"
LONGEST_MESSAGE = 256_000_000
ASKED_TOOLS = ["Bash", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch"]
# Named one by one: the rest need Claude Code's own screen, act outside a turn, or rewrite an
# open notebook.
TOOLS = [
    *(tool for tool in ASKED_TOOLS if tool != "NotebookEdit"),
    "Read",
    "Glob",
    "Grep",
    "Agent",
    "Skill",
    "TodoWrite",
]
PROVIDER_SETTINGS = (
    *("env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides", "availableModels", "effortLevel"),
)
VARIABLES = {
    "MCP_TOOL_TIMEOUT": str(TOOL_TIMEOUT_MS),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
    # A background task would wake the model between turns.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_ENABLE_TASKS": "0",
    "DISABLE_AUTOUPDATER": "1",
}


def deny_rules(rule: ToolRule) -> list[str]:
    if rule.pattern is None:
        return ["Edit", "Write", "NotebookEdit"] if rule.tool == "Edit" else [rule.tool]
    if rule.tool == "WebFetch":
        return [f"WebFetch(domain:{rule.pattern.removeprefix('domain:')})"]
    if rule.tool != "Bash" and rule.pattern.startswith("/"):
        # One slash would mean the folder of the settings file.
        return [f"{rule.tool}(/{rule.pattern})"]
    return [str(rule)]


def _settings(launch: Launch, own: Chosen) -> Json:
    folder = user_folder(launch, "CLAUDE_CONFIG_DIR", ".claude")
    settings = only(read_settings(folder / "settings.json"), *PROVIDER_SETTINGS)
    if has_profiles_key(launch.environment):
        # The user's own key would outrank the profile's.
        settings.pop("apiKeyHelper", None)
        theirs = settings.get("env", {})
        settings["env"] = only(theirs, *theirs.keys() - CLAUDE_KEYS)
    return {
        **settings,
        "deniedMcpServers": [{"serverName": server.name} for server in own.off],
        "env": {**settings.get("env", {}), **VARIABLES},
        "permissions": {
            # An `ask` rule outranks any `allow` rule of the project's.
            "ask": [*ASKED_TOOLS, *(server.tool_prefix for server in own.on)],
            "allow": [f"mcp__{server.name}" for server in launch.tool_servers],
            "deny": [text for rule in launch.denied_tools for text in deny_rules(rule)],
        },
        "sandbox": {"autoAllowBashIfSandboxed": False},
        # A project's hook could approve a call, and a skill's inline command would run, without asking.
        "disableAllHooks": True,
        "disableSkillShellExecution": True,
        # For a project inside the user's home, these would count as a parent folder's instructions.
        "claudeMdExcludes": [f"{folder}/CLAUDE.md", f"{folder}/rules/**"],
    }


def _servers(launch: Launch) -> Json:
    return {
        server.name: {
            "type": "http",
            "url": server.url,
            "headers": server.headers,
            "alwaysLoad": True,
        }
        for server in launch.tool_servers
    }


def _plugins(launch: Launch) -> list[SdkPluginConfig]:
    """A plugin brings skills without a file in the working folder, and without the user's own."""
    if launch.skills_folder is None:
        return []
    write_private(launch.skills_folder / ".claude-plugin" / "plugin.json", {"name": PLUGIN})
    return [{"type": "local", "path": str(launch.skills_folder)}]


def options_for(launch: Launch, session_id: str) -> ClaudeAgentOptions:
    """Writes files, so call it off the event loop."""
    folder, own = launch.state_folder, Chosen.of(launch)
    flags: dict[str, str | None] = {
        "append-system-prompt-file": write_private(folder / "prompt.md", launch.system_prompt)
    }
    if launch.thinking in EFFORTS:
        flags["effort"] = launch.thinking
    options = ClaudeAgentOptions(
        cwd=launch.cwd,
        # The SDK starts from the daemon's own variables, and can only be made to blank them.
        env={**dict.fromkeys(os.environ, ""), **launch.environment, **VARIABLES},
        system_prompt={"type": "preset", "preset": "claude_code", "snapshot": False},
        settings=write_private(folder / "settings.json", _settings(launch, own)),
        setting_sources=["project"],
        mcp_servers=write_private(folder / "servers.json", {"mcpServers": own.entries | _servers(launch)}),
        strict_mcp_config=not own.connectors,
        plugins=_plugins(launch),
        tools=TOOLS,
        permission_mode="default",
        model=launch.model,
        max_turns=launch.max_turns,
        # A model that has effort levels ignores the budget.
        max_thinking_tokens=BUDGETS.get(launch.thinking or ""),
        resume=launch.resume,
        session_id=None if launch.resume else session_id,
        include_partial_messages=True,
        max_buffer_size=LONGEST_MESSAGE,
        extra_args=flags,
    )
    if launch.read_limit:
        options.hooks = {"PreToolUse": [HookMatcher("Read", [partial(refuse_large_read, launch)])]}
    if launch.toolless:
        # Its own prompt is about its tools, and would be paid for with each question.
        options = replace(options, tools=[], setting_sources=[], system_prompt="")
    return launched(options, launch)
