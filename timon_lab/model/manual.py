from .base import Record


class ManualPage(Record):
    page: str
    title: str
    text: str
    """Markdown."""


class ManualHit(Record):
    page: str
    section: str
    excerpt: str
