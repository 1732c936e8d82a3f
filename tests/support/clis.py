"""The real agent CLIs, set up to talk to the scripted model server and to nothing else.

Each `*_environment` function writes a user's own settings into a scratch home, and returns the
variables for that user's Jupyter server.
"""

import asyncio
import json
import os
from pathlib import Path

import pytest

from timon_lab.daemon.backends.builtin import builtin_drivers
from timon_lab.daemon.backends.npm import Package
from timon_lab.home import Home
from timon_lab.model.errors import TimonError

CACHE = Home(Path(__file__).resolve().parents[2] / ".cache" / "clis")
ALL = ("claude", "codex", "opencode", "copilot", "gemini")
DEFAULT = ALL[:3]
EVERYTHING = Package("@modelcontextprotocol/server-everything", "2026.8.31", "mcp-server-everything")
"""A third party's MCP server."""
PROXY = Package("configurable-http-proxy", "5.3.0", "configurable-http-proxy")
"""JupyterHub's proxy."""
SERVER_CACHE = Home(CACHE.root / "servers")
KEY = "dummy-key"
missing: dict[str, str] = {}


def selected() -> tuple[str, ...]:
    wanted = os.environ.get("TIMON_TEST_BACKENDS") or ",".join(DEFAULT)
    names = ALL if wanted == "all" else tuple(name.strip() for name in wanted.split(","))
    if not set(names) <= set(ALL):
        raise pytest.UsageError(f"TIMON_TEST_BACKENDS takes `all`, or some of {','.join(ALL)}.")
    return names


def prepare(backends) -> None:
    """Installs the CLIs that the run needs, and the two servers, while the network can still be reached."""
    needed = {"claude", *backends}

    async def install(name, installing):
        try:
            await installing
        except TimonError as error:
            missing[name] = error.message

    async def install_all():
        await asyncio.gather(
            install("everything", EVERYTHING.install(SERVER_CACHE)),
            install("proxy", PROXY.install(SERVER_CACHE)),
            *(
                install(name, each.install())
                for name, each in builtin_drivers(CACHE).items()
                if name in needed
            ),
        )

    asyncio.run(install_all())


def backend_of(item) -> str | None:
    return item.callspec.params.get("backend") if hasattr(item, "callspec") else None


def require(name: str) -> None:
    if name in missing:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(missing[name])


def everything() -> str:
    """The program. A test that uses it is marked `real_cli`, so that it is installed."""
    require("everything")
    return str(EVERYTHING.programs(SERVER_CACHE) / EVERYTHING.program)


def share_installed(home: Path) -> None:
    """Gives a scratch Timon home the cache's CLIs, as if they had been installed into it."""
    backends = Home(home).backends
    backends.mkdir(parents=True, exist_ok=True)
    for installed in CACHE.backends.glob("[!.]*"):
        (backends / installed.name).symlink_to(installed)


def write(path: Path, content: str | dict) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def claude_environment(model_url: str, user_home: Path) -> dict[str, str]:
    write(user_home / ".claude/settings.json", {"env": {"ANTHROPIC_API_KEY": KEY}})
    return {
        "HOME": str(user_home),
        "ANTHROPIC_BASE_URL": model_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
    }


def codex_environment(model_url: str, user_home: Path) -> dict[str, str]:
    config = f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        analytics.enabled = false
        feedback.enabled = false

        [model_providers.scripted]
        name = "Scripted"
        base_url = "{model_url}/v1"
        wire_api = "responses"
        requires_openai_auth = true
        request_max_retries = 0
        stream_max_retries = 0
    """
    write(user_home / ".codex/config.toml", config)
    write(user_home / ".codex/auth.json", {"OPENAI_API_KEY": KEY})
    return {"HOME": str(user_home)}


def opencode_environment(model_url: str, user_home: Path) -> dict[str, str]:
    model = {
        "reasoning": True,
        "limit": {"context": 1_000_000, "output": 8000},
        "cost": {"input": 3, "output": 15, "cache_read": 0.3},
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "variants": {level: {"reasoningEffort": level} for level in ("low", "high")},
    }
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": "{file:key.txt}"},
        "models": {"first": model, "second": model},
    }
    config = {
        "model": "scripted/first",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
    }
    write(user_home / ".config/opencode/opencode.json", config)
    write(user_home / ".config/opencode/key.txt", KEY)
    write(catalogue := user_home / ".cache/opencode-models.json", {})
    switched_off = ("MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    return {
        "HOME": str(user_home),
        "npm_config_offline": "true",
        # Half of its start goes on its list of providers, of which none is enabled. Signed out, it keeps it.
        "OPENCODE_MODELS_PATH": str(catalogue),
        # Its optimising compiler costs more than it gains in a process that lives for seconds.
        "BUN_JSC_useDFGJIT": "0",
        **{f"OPENCODE_DISABLE_{part}": "1" for part in switched_off},
    }


def copilot_environment(model_url: str, user_home: Path) -> dict[str, str]:
    return {
        "HOME": str(user_home),
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "claude-sonnet-4.6",
        # It unpacks 235 MB of itself here on its first start.
        "XDG_CACHE_HOME": str(CACHE.root / "unpacked"),
    }


def gemini_environment(model_url: str, user_home: Path) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    write(user_home / ".gemini/settings.json", settings)
    write(user_home / ".gemini/.env", f"GEMINI_API_KEY={KEY}\n")
    return {"HOME": str(user_home), "GOOGLE_GEMINI_BASE_URL": model_url}


def signed_out_environment(model_url: str) -> dict[str, str]:
    """For any of the CLIs: no key, no telemetry, and no provider that needs no key."""
    return {
        "ANTHROPIC_BASE_URL": model_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "OPENCODE_CONFIG_CONTENT": json.dumps({"enabled_providers": ["anthropic"]}),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "npm_config_offline": "true",
        "XDG_CACHE_HOME": str(CACHE.root / "unpacked"),
        # Where no network namespace can be made, whatever else they send stays on this machine.
        "HTTPS_PROXY": model_url,
        "NO_PROXY": "127.0.0.1",
    }
