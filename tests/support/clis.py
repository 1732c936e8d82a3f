"""The real agent CLIs, set up to talk to the scripted model server and to nothing else."""

from pathlib import Path


def prepare(config) -> None:
    """Installs the CLIs that the run needs, while the network can still be reached."""


def claude_environment(model_url: str, user_home: Path) -> dict[str, str]:
    return {
        "HOME": str(user_home),
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": "dummy-key",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
    }
