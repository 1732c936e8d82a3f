"""What a Timon token looks like, and the hash by which it is known."""

import hashlib
import secrets

PREFIX = "timon-"


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def new_token() -> str:
    return PREFIX + secrets.token_urlsafe(32)
