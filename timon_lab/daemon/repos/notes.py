"""What Timon remembers about a worktree. Written before the step that it describes, to survive a crash."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from timon_lab.home import write_atomically


@dataclass
class Merge:
    commit: str
    before: str
    """The branch's head when it began."""
    message: str
    onto: bool
    strays: list[str]
    """Uncommitted files that were there already, and are no part of it."""
    conflicts: dict[str, str] | None = None
    """None until examined. For a conflict that has no markers, the file's signature; else empty."""
    automatic: dict[str, str] = field(default_factory=dict)
    """Where there are conflicts, the mode and blob of each other file that the merge changed."""
    result: str | None = None
    abandoned: bool = False


@dataclass
class Notes:
    folder: Path
    opened: bool = False
    start: str | None = None
    copied: list[str] = field(default_factory=list)
    private: dict[str, str] = field(default_factory=dict)
    """For a tracked file, a digest of what set-up left in it; else empty."""
    by_hand: list[str] = field(default_factory=list)
    """What was there before a second try at set-up. It may be the user's, so it is never just deleted."""
    merge: Merge | None = None
    merges: dict[str, str] = field(default_factory=dict)
    """Timon's own, each with its parent on the branch's side. Empty for one that holds new work too."""

    @classmethod
    def read(cls, folder: Path) -> "Notes":
        file = folder / "notes.json"
        facts = json.loads(file.read_text()) if file.exists() else {}
        merge = facts.pop("merge", None)
        return cls(folder, merge=merge and Merge(**merge), **facts)

    def write(self) -> None:
        facts = {name: value for name, value in asdict(self).items() if name != "folder"}
        write_atomically(self.folder / "notes.json", json.dumps(facts))

    @property
    def inventory(self) -> Path:
        """The signatures of what copying and set-up left outside git. Apart, because it can be large."""
        return self.folder / "inventory.json"

    @property
    def displaced(self) -> Path:
        """Files outside git whose place a merge needed."""
        return self.folder / "displaced"
