"""Sending webhooks, and waiting for what they start."""

import json
from datetime import UTC, datetime

from standardwebhooks import Webhook


def signed(secret, body, message_id="msg_1", at=None):
    at = at or datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, at, body),
        "content-type": "application/json",
    }


def post(server, slug, body, headers=None):
    """With no Jupyter token."""
    return server.request(f"timon/hooks/{slug}", body, token=None, headers=headers)


def send(server, trigger, payload, message_id="msg_1"):
    body = json.dumps(payload).encode()
    return post(server, trigger.slug, body, signed(trigger.secret, body, message_id))


def ended_runs(lab, name, count=1):
    """Oldest first, once there are this many and none is running."""
    cursor = lab.missions.events().cursor
    while len(runs := lab.triggers.runs(name)) < count or any(each.status == "running" for each in runs):
        batch = lab.missions.events(after=cursor, timeout=50)
        assert batch.events or batch.reset, runs
        cursor = batch.cursor
    return runs[::-1]
