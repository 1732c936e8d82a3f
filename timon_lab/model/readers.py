from .base import Record


class FileAnswer(Record):
    """What a reader made of a file."""

    answer: str
    first_line: int
    last_line: int
    """The reader saw these lines, and those between them."""
    model: str | None = None
    mission_id: str
    """The reader's own, which has what it spent."""
