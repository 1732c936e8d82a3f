"""OpenAI's Codex, through its ACP adapter, in a Codex home that belongs to the conversation."""

import json
import re
import tomllib
from pathlib import Path
from typing import ClassVar

from timon_lab.model.backends import Capabilities
from timon_lab.model.tools import ToolCall

from ..acp.calls import AcpCall, object_at, objects, standard_call
from ..acp.profile import Profile, Start, Voice, known_models
from ..config_files import (
    TOOL_TIMEOUT_MS,
    Json,
    link,
    only,
    project_folders,
    toml,
    unreadable,
    user_folder,
    write_private,
)
from ..contract import CliState, Launch
from ..credentials import has_profiles_key
from ..denials import denied_commands, denied_tools_of, denies
from ..npm import Package
from ..tool_calls import mcp_call, shell_call

PROVIDER_SETTINGS = (
    *("model", "model_provider", "model_providers", "model_reasoning_effort", "model_reasoning_summary"),
    *("model_context_window", "model_catalog_json", "service_tier", "openai_base_url", "chatgpt_base_url"),
    *("forced_login_method", "forced_chatgpt_workspace_id", "analytics", "feedback"),
)
# Which of the project's files it reads as instructions, such as CLAUDE.md.
INSTRUCTION_SETTINGS = ("project_doc_fallback_filenames", "project_doc_max_bytes")
CONNECT_SECONDS = 60
FEATURES = dict.fromkeys(
    ("apps", "plugins", "hooks", "goals", "memories", "multi_agent", "tool_suggest", "shell_snapshot"), False
)


class Codex(Profile):
    name = "codex"
    title = "Codex"
    description = "OpenAI's coding agent, with your ChatGPT plan or API key."
    program = Package("@agentclientprotocol/codex-acp", "2.13.0", "codex-acp")
    sign_in_advice = "Run `{cli} login` in a terminal, or set OPENAI_API_KEY before you start Timon."
    builtin_models = known_models(
        ["gpt-6.2-sol", "gpt-6.2-astra", "gpt-5.5"], levels=["low", "medium", "high", "xhigh"]
    )
    capabilities = Capabilities(
        thinking=True,
        long_tool_calls=True,
        enforcement="Timon decides every edit, and every command that writes or uses the network. "
        "Other commands run unasked in Codex's read-only sandbox, where they can read any file, "
        "so a denied Read is not enforced.",
    )
    asking_modes = ("read-only",)
    configures_servers = True
    keeps_commands = True
    client_meta: ClassVar[Json] = {"terminal_output_delta": True}

    def prepare(self, launch: Launch) -> Start:
        theirs, ours = user_folder(launch, "CODEX_HOME", ".codex"), launch.state_folder / "codex"
        config: Json = {
            **only(_read_toml(theirs / "config.toml"), *PROVIDER_SETTINGS, *INSTRUCTION_SETTINGS),
            "mcp_servers": _servers(launch),
            "features": FEATURES,
        }
        for name in ("auth.json", ".env"):
            link(ours / name, theirs / name)
        if has_profiles_key(launch.environment):
            for name in ("auth.json", ".env"):
                (ours / name).unlink(missing_ok=True)
            config.pop("forced_login_method", None)
            config["cli_auth_credentials_store"] = "ephemeral"
        write_private(ours / "config.toml", toml(config))
        write_private(ours / "rules" / "timon.rules", _rules(launch))
        environment = {
            "CODEX_HOME": str(ours),
            # These outrank the project's settings. They hold no token, unlike the file.
            "CODEX_CONFIG": json.dumps(_overrides(launch)),
            "INITIAL_AGENT_MODE": "read-only",
            "NO_BROWSER": "1",
        }
        has_key = any(launch.environment.get(name) for name in ("CODEX_API_KEY", "OPENAI_API_KEY"))
        # Signing in with a key writes it to `auth.json`, which must not be the user's own.
        if has_key and not (ours / "auth.json").exists():
            environment["DEFAULT_AUTH_REQUEST"] = json.dumps({"methodId": "api-key"})
        renewed = (theirs / "auth.json",) if (ours / "auth.json").is_symlink() else ()
        return Start([], environment, state=CliState(shared=renewed))

    def tool_call(self, call: AcpCall, launch: Launch) -> ToolCall:
        server, tool = call.argument("server"), call.argument("tool")
        if call.meta.get("is_mcp_tool_call") and server and tool:
            known = mcp_call(call.id, server, tool, object_at(call.input, "arguments"))
            blocks = objects(object_at(call.raw_output, "result").get("content"))
            known.output = "\n".join(str(block.get("text", "")) for block in blocks)
            return known
        # It presents some commands as reads or searches.
        command = call.argument("command")
        return shell_call(call.id, command) if command else standard_call(call, launch.cwd)

    def voice(self, text: str, update: Json) -> Voice:
        return "model" if update.get("messageId") else "notice"

    def reports_failure(self, update: Json) -> bool:
        return object_at(update, "_meta", "codex", "threadStatus").get("type") == "systemError"


def _read_toml(path: Path) -> Json:
    try:
        return tomllib.loads(path.read_text(errors="replace")) if path.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise unreadable(path, error) from error


def _overrides(launch: Launch) -> Json:
    offline = denies(launch, "WebFetch") or denies(launch, "WebSearch")
    pictures = {"view_image": False} if launch.toolless else {}
    project_files = [folder / ".codex/config.toml" for folder in project_folders(launch.cwd)]
    project_servers = {name for file in project_files for name in _read_toml(file).get("mcp_servers", {})}
    return {
        "features": {**FEATURES, "shell_tool": not denies(launch, "Bash"), **pictures},
        # A login shell would reset PATH, and lose `timon`.
        "allow_login_shell": False,
        "agents": {"enabled": False},
        "skills": {"include_instructions": False},
        "tools": {"experimental_request_user_input": {"enabled": False}},
        "mcp_servers": {name: {"enabled": False} for name in project_servers},
        **({"project_doc_max_bytes": 0} if launch.toolless else {}),
        **({"web_search": "disabled"} if offline else {}),
    }


def _servers(launch: Launch) -> Json:
    return {
        server.name: {
            "url": server.url,
            "http_headers": server.headers,
            # Otherwise it calls the model without the tools of a server that is slow to answer.
            "required": True,
            "startup_timeout_sec": CONNECT_SECONDS,
            "tool_timeout_sec": TOOL_TIMEOUT_MS // 1000,
            "default_tools_approval_mode": "approve",
            "disabled_tools": denied_tools_of(launch, server.name),
        }
        for server in launch.tool_servers
    }


def _rules(launch: Launch) -> str:
    """Forbids denied commands, and asks about those that the project's rules would let out of the sandbox.

    Of the rules that match a command the strictest wins, so each of the project's is repeated as a question.
    """
    forbidden = [
        f'prefix_rule(pattern={json.dumps(start.split(), ensure_ascii=False)}, decision="forbidden")'
        for start in denied_commands(launch)
    ]
    files = [file for folder in project_folders(launch.cwd) for file in folder.glob(".codex/rules/*.rules")]
    texts = [file.read_text(errors="replace") for file in files if launch.may_read(file)]
    repeated = [re.sub(r"\bprefix_rule\b", "ask_first", text) for text in texts]
    ask_first = 'def ask_first(pattern, *rest, **named):\n    prefix_rule(pattern=pattern, decision="prompt")'
    return "\n".join([ask_first, *forbidden, *repeated]) + "\n"
