"""A plugin's log."""

import logging
from collections import deque

KEPT_ENTRIES, ENTRY_CHARACTERS = 500, 8000
server_log = logging.getLogger(__name__)


class Diary(logging.Handler):
    """Keeps the latest entries in memory, and passes warnings and errors on to the server's log."""

    def __init__(self, plugin_id: str) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        self._entries: deque[str] = deque(maxlen=KEPT_ENTRIES)
        self.logger = logging.Logger(f"plugin:{plugin_id}", logging.INFO)
        self.logger.addHandler(self)

    @property
    def text(self) -> str:
        return "".join(f"{each}\n" for each in self._entries.copy())

    def handle(self, record: logging.LogRecord) -> bool:
        # Without the handler's lock, which a plugin that blocks in a `__str__` would hold against the daemon.
        try:
            entry = self.format(record)
        except Exception as error:
            entry = f"A line could not be logged: {error!r}"
        if len(entry) > ENTRY_CHARACTERS:
            entry = f"{entry[: ENTRY_CHARACTERS // 2]}\n…\n{entry[-ENTRY_CHARACTERS // 2 :]}"
        self._entries.append(entry)
        if record.levelno >= logging.WARNING:
            server_log.log(record.levelno, "%s: %s", record.name, entry)
        return True
