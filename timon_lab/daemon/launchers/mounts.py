"""What a sandbox sees of the file system. Of the entries above a path, the nearest decides."""

import os
from pathlib import Path
from typing import Literal

# Both of the last two are empty. A private folder can be written, and is gone with the process.
Access = Literal["read", "write", "private", "hidden"]
StrPath = str | os.PathLike[str]


def real(path: StrPath) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


class Mounts:
    def __init__(self) -> None:
        self._access: dict[Path, Access] = {Path("/"): "read"}
        self._links: dict[Path, Path] = {}

    def copy(self) -> "Mounts":
        twin = Mounts()
        twin._access, twin._links = dict(self._access), dict(self._links)
        return twin

    def at(self, path: StrPath) -> Access:
        return self._above(real(path))

    def put(self, access: Access, *paths: StrPath) -> None:
        """What does not exist is passed over."""
        for path in paths:
            if os.path.exists(target := real(path)):  # noqa: PTH110 (pathlib raises without permission)
                self._access[target] = access
                if access in ("read", "write") and Path(path).is_absolute() and Path(path) != target:
                    self._links[Path(path)] = target

    def protect(self, *paths: StrPath) -> None:
        """Makes them read-only. Wherever an agent's link leads, this shows nothing that was not shown."""
        self.put("read", *(real(path) for path in paths if self.at(path) == "write"))

    def reveal(self, *paths: StrPath) -> None:
        """For what is needed, and happens to lie inside a private folder such as /tmp."""
        for path in paths:
            if self.at(path) == "private" and real(path) not in self._access:
                self.put("read", path)

    def arguments(self) -> list[str]:
        """For bubblewrap."""
        given: list[str] = []
        sealed: list[str] = []
        for path, access in sorted((self._anchors() | self._access).items()):
            name = str(path)
            if access == "write":
                given += ["--dev-bind" if path.is_relative_to("/dev") else "--bind", name, name]
            elif access == "read":
                given += ["--ro-bind", name, name]
            elif access == "hidden" and self._above(path.parent) in ("private", "hidden") and path.is_file():
                continue
            elif path.is_dir():
                given += ["--tmpfs", name]
                sealed += ["--remount-ro", name] if access == "hidden" else []
            else:
                given += ["--ro-bind", os.devnull, name]
            if name == "/":
                given += ["--dev", "/dev", "--proc", "/proc"]
        for link, target in sorted(self._links.items()):
            if self._is_lost(link):
                given += ["--symlink", str(target), str(link)]
        return given + sealed

    def _anchors(self) -> dict[Path, Access]:
        """The writable folders above what is closed. Unless mounted, each could be swapped for another."""
        closed = (path for path, access in self._access.items() if access != "write")
        return {each: "write" for path in closed for each in path.parents if self._above(each) == "write"}

    def _is_lost(self, link: Path) -> bool:
        """Whether the sandbox lacks this way to a path that it has."""
        inside_another = any(parent in self._links for parent in link.parents)
        return self._above(link) in ("private", "hidden") and not inside_another

    def _above(self, path: Path) -> Access:
        # The sandbox has its own, and the server's would lead anywhere.
        if path.parts[1:2] in (("proc",), ("dev",)):
            return self._access.get(path, "hidden")
        return next(self._access[each] for each in (path, *path.parents) if each in self._access)
