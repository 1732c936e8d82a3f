"""Where things are in a Timon home. Shared by the daemon and its clients, so it imports little."""

import fcntl
import json
import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Literal

from timon_lab.hub import this_hub
from timon_lab.model.errors import TimonError

# auto: started on demand by a client. headless: `timon daemon start`. service: systemd or launchd.
# lab: `timon lab`. jupyter: any other Jupyter server.
Launcher = Literal["auto", "headless", "service", "lab", "jupyter"]
HEADLESS: tuple[Launcher, ...] = ("auto", "headless", "service")
DEFAULT_HOME, NAMED_HOMES = "~/.timon", "~/.timon-servers"


def write_atomically(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Readers see the old file or the new one, if `durable` even after a power cut. It is private."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def typed_path(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. That of an unknown user stays as it is, where pathlib would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _default_home() -> str:
    """A Hub's named server may be shared, or run on another machine, so it keeps to itself."""
    hub = this_hub()
    return f"{NAMED_HOMES}/{hub.server}" if hub and hub.server else DEFAULT_HOME


@dataclass(frozen=True)
class Address:
    """How to reach the daemon that owns a home."""

    url: str
    token: str
    pid: int
    launcher: Launcher
    problem: str | None = None
    """Why the server that holds the home has no daemon."""


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls, path: str | os.PathLike[str] | None = None) -> "Home":
        return cls(Path(path or os.environ.get("TIMON_HOME") or _default_home()).expanduser().resolve())

    def create(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(0o700)
        if hub := this_hub():
            with self._hub_user.open("a", encoding="utf-8") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                # A full disk leaves it empty.
                if not self._hub_user.stat().st_size:
                    file.write(hub.user)
            self.refuse_if_anothers()

    @property
    def _hub_user(self) -> Path:
        return self.root / ".hub-user"

    def refuse_if_anothers(self) -> None:
        """Where a Hub's users share one system account, file modes do not keep them apart."""
        if (hub := this_hub()) is None or not self._hub_user.exists():
            return
        if (user := self._hub_user.read_text(encoding="utf-8-sig").strip()) not in (hub.user, ""):
            raise TimonError(
                "conflict",
                f"The Timon home {self.root} belongs to the JupyterHub user {user}. Each user needs a HOME "
                f"or a TIMON_HOME of their own. If that user is now called {hub.user}, "
                f"delete {self._hub_user}.",
            )

    @property
    def database(self) -> Path:
        # Jupyter serves no hidden folder. Serving the file would make the process drop DuckDB's lock.
        return self.root / ".store" / "timon.duckdb"

    @property
    def database_copy(self) -> Path:
        """Where DuckDB writes a backup's database."""
        return self.database.parent / "copy" / self.database.name

    @property
    def backups(self) -> Path:
        # Hidden from Jupyter, since they hold the vault and its key.
        return self.root / ".backups"

    @property
    def log(self) -> Path:
        return self.root / "daemon.log"

    @property
    def tokens(self) -> Path:
        return self.root / ".tokens.json"

    @property
    def spent_today(self) -> Path:
        """In no backup, so that a restore does not undo it."""
        return self.root / ".spent.json"

    @property
    def global_instructions(self) -> Path:
        return self.root / "instructions.md"

    @property
    def agents(self) -> Path:
        return self.root / "agents"

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    @property
    def plugins(self) -> Path:
        """The copies of the plugins that were installed from a folder."""
        return self.root / "plugins"

    @property
    def trash(self) -> Path:
        return self.root / "trash"

    @property
    def backends(self) -> Path:
        """Installed CLIs, and what is cached about them."""
        return self.root / "backends"

    @property
    def missions(self) -> Path:
        return self.root / "missions"

    @property
    def workspace(self) -> Path:
        """The working folder of an agent that Timon makes, where the served folder will not do."""
        return self.root / "workspace"

    @property
    def tasks(self) -> Path:
        return self.root / "tasks"

    @property
    def worktrees(self) -> Path:
        return self.root / "worktrees"

    def task(self, task_id: str) -> Path:
        """Its attachments, and what a folder without git held when it began."""
        return self.tasks / task_id

    def mission(self, mission_id: str) -> Path:
        return self.missions / mission_id

    def backend_state(self, mission_id: str) -> Path:
        return self.mission(mission_id) / "backend"

    def prompted(self, mission_id: str) -> Path:
        """An empty file, made only once the mission is in the database."""
        return self.mission(mission_id) / ".prompted"

    def scratch(self, mission_id: str) -> Path:
        return self.mission(mission_id) / "scratch"

    @property
    def _address(self) -> Path:
        return self.root / ".daemon.json"

    def read_address(self) -> Address | None:
        """The last address announced. After a crash it names a daemon that is gone."""
        try:
            return Address(**json.loads(self._address.read_text()))
        except FileNotFoundError:
            return None

    def announce(self, address: Address) -> None:
        write_atomically(self._address, json.dumps(asdict(address)))

    def withdraw_address(self) -> None:
        self._address.unlink(missing_ok=True)

    def claim(self) -> IO[bytes] | None:
        """Take the home, if it is free. It is ours until the file is closed or the process ends."""
        return self._lock(fcntl.LOCK_EX)

    def hold_unowned(self) -> IO[bytes] | None:
        """Nobody takes the home until the file is closed. None if it has an owner."""
        return self._lock(fcntl.LOCK_SH)

    def is_owned(self) -> bool:
        if not self.root.is_dir():
            return False
        if (probe := self.hold_unowned()) is not None:
            probe.close()
        return probe is None

    def _lock(self, kind: int) -> IO[bytes] | None:
        # Unlike DuckDB's own lock, flock is not lost when this process opens the file a second time.
        file = (self.root / "daemon.lock").open("ab")
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file
