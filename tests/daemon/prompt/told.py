import json

from tests.support.puppets import steps

REPORT = steps({"report": "blocks"})


def prompt_in(reply):
    """The puppet takes no system prompt, so it gets it as the first block of its first message."""
    return json.loads(reply.text)[0]["text"].strip()


def named(items, name):
    [item] = [item for item in items if item.name == name]
    return item
