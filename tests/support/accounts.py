"""Calling a test server as an account with few rights."""

import uuid

import timon_lab


def account_on(server, bundle, *rights):
    """A new account: its name, a token of its own, and a client that calls with it."""
    owner, name = server.connect(), f"{bundle}-{uuid.uuid4().hex[:8]}"
    owner.accounts.grant(name, bundle, rights=list(rights))
    token = owner.accounts.tokens.create(name).token
    return name, token, timon_lab.connect(server.home, url=server.url, token=token)
