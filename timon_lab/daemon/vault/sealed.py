"""A file that is encrypted with the vault's key."""

from pathlib import Path

from timon_lab.home import write_atomically
from timon_lab.model.errors import TimonError


class SealedFile:
    """Its methods use the disk, so call them off the event loop."""

    def __init__(self, folder: Path, content: Path) -> None:
        self._folder, self._key, self._content = folder, folder / "key", content

    def read(self) -> bytes | None:
        if not self._content.exists():
            return None
        from cryptography.fernet import Fernet, InvalidToken

        try:
            return Fernet(self._key.read_bytes()).decrypt(self._content.read_bytes())
        except (FileNotFoundError, ValueError, InvalidToken):
            raise TimonError(
                "unavailable",
                f"The vault in {self._folder} cannot be opened: its key is missing, or a file is damaged. "
                "Put back a copy of that folder, or move it away to start with an empty vault.",
            ) from None

    def write(self, content: bytes) -> None:
        from cryptography.fernet import Fernet

        if not self._key.exists():
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self._key, Fernet.generate_key())
        write_atomically(self._content, Fernet(self._key.read_bytes()).encrypt(content))
