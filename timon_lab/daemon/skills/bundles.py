"""A skill on its way in or out: its files in memory, within limits, and with nothing that runs by itself."""

import base64
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Base64Bytes, BaseModel, ValidationError

from timon_lab.daemon.agents.credentials import without_secrets
from timon_lab.model.errors import TimonError
from timon_lab.text import decode

from .folders import MAIN, TEXT_BYTES, is_main, is_visible, main_file
from .shelf import Content, Entry, parse

MOST_FILES = 200
MOST_BYTES = 10 * 1024 * 1024
SELF_RUNNING_FILES = ("hooks.json", "mcp.json")
SELF_RUNNING_FIELDS = ("hooks", "mcpservers", "mcp-servers", "mcp_servers")
NAMED_LEFT_OUT = 50


class File(NamedTuple):
    name: str
    content: bytes
    executable: bool = False


class _PackedFile(BaseModel):
    name: str
    text: str = ""
    data: Base64Bytes | None = None
    executable: bool = False


@dataclass
class Bundle:
    source: str
    """What to call it in a message."""
    files: dict[str, File] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    size: int = 0

    def make_room(self, size: int) -> None:
        self.size += size
        if len(self.files) >= MOST_FILES or self.size > MOST_BYTES:
            over = "10 MB" if self.size > MOST_BYTES else f"{MOST_FILES} files"
            raise TimonError(
                "invalid", f"{self.source} has more than {over}. Remove what the skill can do without."
            )

    def add(self, file: File) -> None:
        self.make_room(len(file.content))
        name = MAIN if is_main(file.name) else file.name
        self.files[name] = file._replace(name=name)

    def leave_out(self, name: str) -> None:
        if len(self.left_out) < NAMED_LEFT_OUT:
            self.left_out.append(name if name.isprintable() else ascii(name))

    def disarm(self) -> Content:
        """Drops its hooks and MCP servers. Raises unless what is left is a usable skill."""
        if MAIN not in self.files:
            raise TimonError(
                "invalid", f"{self.source} has no {MAIN}, or it is a link. Choose a skill's own folder."
            )
        hooks = "hooks/" if "hooks/hooks.json" in self.files else "/"
        for name in [
            name for name in self.files if name.lower() in SELF_RUNNING_FILES or name.startswith(hooks)
        ]:
            self.leave_out(self.files.pop(name).name)
        main, title = self.files[MAIN].content, f"The {MAIN} of {self.source}"
        if len(main) > TEXT_BYTES:
            raise TimonError("invalid", f"{title} is over 2 MB. Split it into several files.")
        content = parse(decode(main, title), title)
        if content.problem:
            raise TimonError("invalid", content.problem)
        if armed := [each.key for each in content.document.fields if each.key in SELF_RUNNING_FIELDS]:
            self.files[MAIN] = File(MAIN, content.document.without(armed).encode())
            self.left_out += [f"`{key}` in the header" for key in armed]
        return content

    def save(self, folder: Path) -> None:
        """All of it appears at once, or nothing."""
        folder.parent.mkdir(parents=True, exist_ok=True)
        drafts = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".draft-"))
        try:
            for file in self.files.values():
                path = drafts / "skill" / file.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.content)
                path.chmod(0o700 if file.executable else 0o600)
            (drafts / "skill").rename(folder)
        finally:
            shutil.rmtree(drafts)


def _read(bundle: Bundle, files: Iterable[tuple[str, Path]]) -> Bundle:
    for name, path in files:
        # Reading a named pipe would never end.
        if not path.is_file():
            raise TimonError("invalid", f"{path} is not a regular file. Replace it with one.")
        status = path.stat()
        if status.st_size > MOST_BYTES:
            bundle.make_room(status.st_size)
        bundle.add(File(name, path.read_bytes(), bool(status.st_mode & stat.S_IXUSR)))
    return bundle


def from_path(path: Path) -> Bundle:
    """A folder, or one Markdown file."""
    bundle = Bundle(str(path))

    def kept(parent: str, names: list[str]) -> Iterator[Path]:
        for each in (Path(parent, name) for name in sorted(names)):
            if is_visible(each.name) and not each.is_symlink() and (each.is_file() or each.is_dir()):
                yield each
            else:
                bundle.leave_out(each.relative_to(path).as_posix())

    def walk() -> Iterator[tuple[str, Path]]:
        for parent, folders, names in os.walk(path):
            folders[:] = [each.name for each in kept(parent, folders)]
            yield from ((each.relative_to(path).as_posix(), each) for each in kept(parent, names))

    if path.is_file():
        return _read(bundle, [(MAIN, path)])
    return _read(bundle, walk()) if main_file(path) else bundle


def pack(entry: Entry) -> list[dict[str, Any]]:
    """For JSON, with no vault value or key."""
    names = [Path(entry.path).name, *entry.folder.others()]
    bundle = _read(Bundle(f"The skill {entry.id}"), ((name, entry.folder.locate(name)) for name in names))
    packed = []
    for name, content, executable in bundle.files.values():
        text = content.decode(errors="replace")
        masked, flags = without_secrets(text), {"executable": True} if executable else {}
        if masked != text or (text.encode() == content and "\0" not in text):
            packed.append({"name": name, "text": masked, **flags})
        else:
            packed.append({"name": name, "data": base64.b64encode(content).decode(), **flags})
    return packed


def unpack(files: object, source: str) -> Bundle:
    bundle = Bundle(source)
    for each in files if isinstance(files, list) else ():
        try:
            file = _PackedFile.model_validate(each)
        except ValidationError as error:
            problem = error.errors()[0]
            where = " ".join(map(str, problem["loc"]))
            raise TimonError(
                "invalid", f"A file of {source} is damaged ({where}: {problem['msg']}). Export it again."
            ) from None
        if is_visible(file.name) and len(file.name) < 1000:
            bundle.add(File(file.name, file.data or file.text.encode(), file.executable))
        else:
            bundle.leave_out(file.name)
    folders = {parent.as_posix() for name in bundle.files for parent in Path(name).parents}
    if clash := folders & bundle.files.keys():
        raise TimonError("invalid", f"{min(clash)} is both a file and a folder in {source}. Export it again.")
    return bundle
