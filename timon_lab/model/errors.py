"""The one error type that every surface reports. Light enough for the CLI's start-up."""

import errno
from typing import Literal

ErrorCode = Literal["invalid", "not_found", "forbidden", "conflict", "quota", "unavailable"]

HTTP_STATUS: dict[ErrorCode, int] = {
    "invalid": 400,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "quota": 429,
    "unavailable": 503,
}
STOPPING = "The daemon is stopping."
"""Clients and relaying servers know by these words that its successor may take the call."""


class TimonError(Exception):
    """Something Timon refused or could not do. The message names the fix."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    @classmethod
    def from_disk(cls, error: OSError) -> "TimonError":
        if error.errno == errno.ENAMETOOLONG:
            path = str(error.filename)[:200]
            return cls("invalid", f"A path, or a name in it, is too long: {path}… Give a shorter one.")
        return cls(
            "unavailable", f"Timon cannot use a file: {error}. Check the disk's free space and permissions."
        )

    @classmethod
    def stopping(cls) -> "TimonError":
        return cls("unavailable", f"{STOPPING} Try again once it has started.")

    def __str__(self) -> str:
        return self.message

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a stack of Timon's own frames."""
        return [f"TimonError ({self.code}): {self.message}"]
