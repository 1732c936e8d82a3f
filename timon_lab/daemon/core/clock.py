import secrets
import time
from datetime import UTC, datetime

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Fourteen characters that sort by time, which lets DuckDB skip old row groups without an index."""
    number = int(time.time() * 32) << 30 | secrets.randbits(30)
    return "".join(ID_ALPHABET[number >> shift & 31] for shift in range(65, -1, -5))
