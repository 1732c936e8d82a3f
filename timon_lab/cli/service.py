"""The file that makes systemd or launchd run the daemon."""

import hashlib
import os
import plistlib
import shlex
import sys
from pathlib import Path

from timon_lab.home import Home, write_atomically
from timon_lab.model.errors import TimonError

COMMAND = [sys.executable, "-P", "-m", "timon_lab.server.headless", "service"]


def _unit_word(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


def _systemd(name: str, environment: dict[str, str]) -> tuple[Path, bytes, str]:
    lines = [
        "[Unit]",
        "Description=Timon Lab daemon",
        "",
        "[Service]",
        "ExecStart=" + " ".join(_unit_word(word.replace("$", "$$")) for word in COMMAND),
        *(f"Environment={_unit_word(f'{key}={value}')}" for key, value in environment.items()),
        "Restart=on-failure",
        "KillMode=mixed",
        "",
        "[Install]",
        "WantedBy=default.target",
        "",
    ]
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"
    return folder / f"{name}.service", "\n".join(lines).encode(), f"systemctl --user enable --now {name}"


def _launchd(name: str, environment: dict[str, str], log: Path) -> tuple[Path, bytes, str]:
    agent = {
        "Label": name,
        "ProgramArguments": COMMAND,
        "EnvironmentVariables": environment,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "StandardErrorPath": str(log),
    }
    path = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    return path, plistlib.dumps(agent), f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(path))}"


def install_service(home: Home, platform: str) -> dict[str, str]:
    usual = home == Home.locate("~/.timon")
    name = "timon-lab" if usual else f"timon-lab-{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"
    # PATH, because a service's own is too short to find the CLIs. Keys are not copied.
    environment = {"TIMON_HOME": str(home.root), "PATH": os.environ.get("PATH", os.defpath)}
    path, content, enable = (
        _launchd(name, environment, home.log) if platform == "darwin" else _systemd(name, environment)
    )
    try:
        home.create()
        write_atomically(path, content)
    except OSError as error:
        raise TimonError.from_disk(error) from None
    return {"path": str(path), "start_with": enable}
