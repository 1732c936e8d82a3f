"""Calling Timon as an agent that is in the middle of a turn."""

import json

from tests.support.puppets import said, steps
from timon_lab import TimonError

NO_CARDS = {"allowed_tools": ["mcp__timon"]}
HOLDING = steps({"report": "environment"}, {"hold": "cancel"})
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c6360606060000000050001a5f645400000000049454e44ae426082"
)


def ask(mission, *each):
    """What the puppet says of these steps, in a further turn."""
    mission.send(steps(*each))
    return mission.wait().text


class AtWork:
    def __init__(self, server, lab, mission):
        said(lab, mission, "TIMON_TOKEN")
        [report] = [part.text for part in lab.missions.transcript(mission.id).parts if part.kind == "text"]
        self.mission, self._server, self._token = mission, server, json.loads(report)["TIMON_TOKEN"]

    def __call__(self, operation, /, **arguments):
        path = "timon/api/" + operation.replace(".", "/")
        status, body = self._server.request(path, arguments, token=self._token)
        if status != 200:
            assert (status == 403) == (body["error"]["code"] == "forbidden")
            raise TimonError(**body["error"])
        return body
