"""One skill's folder, and the files in it that may be seen."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.home import write_atomically
from timon_lab.model.errors import TimonError
from timon_lab.text import decode

MAIN = "SKILL.md"
TEXT_BYTES = 2 * 1024 * 1024
LISTED_FILES = 1000
ID_LENGTH = 128
_ID = re.compile(rf"(?!\.\.?$)[a-z0-9._-]{{1,{ID_LENGTH}}}")


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def nearest_id(text: str) -> str:
    return re.sub(r"[^a-z0-9._-]+", "-", text.lower()).strip("-.")[:ID_LENGTH]


def require_id(text: str) -> str:
    if not is_id(text):
        hint = f" Try {nearest_id(text)!r}." if nearest_id(text) else ""
        raise TimonError(
            "invalid",
            f"{text[:200]!r} is not a skill's ID. Use up to {ID_LENGTH} lowercase letters, digits, "
            f"`.`, `_` and `-`.{hint}",
        )
    return text


def is_visible(name: str) -> bool:
    """Of a path inside a skill's folder. It also rules out `..` and absolute paths."""
    plain = name.isprintable() and ":" not in name and "\\" not in name
    return plain and all(
        part and not part.startswith(".") and len(part.encode()) < 256 for part in name.split("/")
    )


def is_main(name: str) -> bool:
    return name.lower() == MAIN.lower()


def main_file(folder: Path) -> Path | None:
    """In any letter case."""
    names = sorted(filter(is_main, os.listdir(folder)))  # noqa: PTH208
    return folder / names[0] if names else None


def read_limited(path: Path) -> str:
    if not path.is_file():
        raise TimonError("invalid", f"{path} is not a regular file. Replace it with one.")
    if path.stat().st_size > TEXT_BYTES:
        raise TimonError("invalid", f"{path} is over 2 MB. Split it into several files.")
    return decode(path.read_bytes(), path)


class SkillFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.real = Path(os.path.realpath(path))

    def others(self) -> list[str]:
        """The files besides SKILL.md, those nearest the top first."""
        return list(islice((name for name in self._walk() if not is_main(name)), LISTED_FILES))

    def locate(self, name: str) -> Path:
        """Where the file is, or would be."""
        name = name.removeprefix("./")
        if not is_visible(name) or len(name) > 1000 or not self._holds(self.path / name):
            raise TimonError(
                "invalid",
                f"{one_line(name, 200)!r} is not a file of this skill. Give a path inside its folder, "
                "with no part that starts with a dot, and no `:` or `\\`.",
            )
        return self.path / name

    def leads_to_main(self, name: str) -> bool:
        """However it is spelled, and also through a link."""
        path, main = self.locate(name), self.path.is_dir() and main_file(self.path)
        return os.path.realpath(path) == os.path.realpath(main or self.path / MAIN)

    def read(self, name: str) -> str:
        if not (path := self.locate(name)).is_file():
            hint = did_you_mean(name, self.others())
            raise TimonError("not_found", f"The skill {self.path.name} has no file {name!r}.{hint}")
        return read_limited(path)

    def write(self, name: str, text: str) -> None:
        path = Path(os.path.realpath(self.locate(name)))
        # A link that is left after that leads in a circle.
        if path.is_dir() or any(parent.is_file() or parent.is_symlink() for parent in path.parents):
            raise TimonError("conflict", f"{name} clashes with another file or folder. Choose another name.")
        mode = path.stat().st_mode if path.exists() else None
        write_atomically(path, text)
        if mode is not None:
            path.chmod(mode)

    def _holds(self, path: Path) -> bool:
        """A link may lead only to what could be read without it."""
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self.real) and is_visible(real.relative_to(self.real).as_posix())

    def _walk(self) -> Iterator[str]:
        for parent, folders, files in os.walk(self.path):
            folders[:] = sorted(filter(is_visible, folders))
            for path in (Path(parent, name) for name in sorted(files) if is_visible(name)):
                if path.is_file() and (not path.is_symlink() or self._holds(path)):
                    yield path.relative_to(self.path).as_posix()
