"""What a CLI's own reading tool is held to."""

from dataclasses import dataclass
from pathlib import Path

from timon_lab.daemon.core.tool_rules import ToolRule

SNIFFED_BYTES = 8192
# A reader takes text only, so these stay the CLI's to open.
SEEN_NOT_READ = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp")


@dataclass(frozen=True)
class ReadRules:
    """What a CLI decides by itself, before Timon hears of a read."""

    free_in_folder: bool = False
    """It reads in its working folder without asking."""
    asked: tuple[ToolRule, ...] = ()
    denied: tuple[ToolRule, ...] = ()


@dataclass(frozen=True)
class ReadLimit:
    """How much of a file one read may take. opencode's plugin applies the same rule."""

    most_bytes: int
    refusal: str

    def refuses(self, file: Path, first_line: int, lines: int | None) -> bool:
        """A file that cannot be read is left for the CLI to report."""
        try:
            if file.suffix.lower() in SEEN_NOT_READ or not file.is_file():
                return False
            return file.stat().st_size > self.most_bytes and self._too_much(file, first_line, lines)
        except (OSError, ValueError):
            return False

    def _too_much(self, file: Path, first_line: int, lines: int | None) -> bool:
        with file.open("rb") as content:
            if b"\0" in content.read(SNIFFED_BYTES):
                return False
            content.seek(0)
            number, taken = 1, 0
            while (lines is None or number < first_line + lines) and (piece := content.readline(1 << 16)):
                taken += len(piece) * (number >= first_line)
                if taken > self.most_bytes:
                    return True
                number += piece.endswith(b"\n")
        return False
