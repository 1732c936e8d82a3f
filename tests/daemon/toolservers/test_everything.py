"""Against npm's `@modelcontextprotocol/server-everything`, with only its tools that stay on this machine."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import clis
from tests.support.puppets import relayed, steps, turn
from tests.support.server import free_port
from timon_lab.daemon.backends.npm import with_node

pytestmark = pytest.mark.real_cli
SUM = relayed("everything", "get-sum", a=2, b=3)


@contextmanager
def listening(transport, port):
    options = {"env": with_node({"PORT": str(port)}), "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([clis.everything(), transport], **options) as process:
        try:
            next(line for line in process.stderr if str(port).encode() in line)
            yield
        finally:
            process.kill()


def use_and_be_refused(servers, agent):
    groups = {each.name: each.group for each in servers.tools("everything")}
    assert (groups["get-sum"], groups["toggle-simulated-logging"]) == ("read", "write")
    assert servers.attach("everything", agent.name, tools=["echo", "get-sum"]).count == f"2/{len(groups)}"
    mission = agent.spawn(steps({"tools": "everything"}))
    assert mission.wait(timeout=60).text == "echo get-sum"
    assert turn(mission, SUM) == "The sum of 2 and 3 is 5."
    assert turn(mission, relayed("everything", "get-env")).startswith("forbidden: The tool get-env")
    assert "validation error" in turn(mission, relayed("everything", "echo"))
    return mission


def test_over_stdio(servers, agent):
    servers.add("everything", [clis.everything()])
    mission = use_and_be_refused(servers, agent)
    servers.grant("everything", agent.name, ["get-tiny-image", "get-structured-content"])
    picture = {"mcp_result": ["everything", "get-tiny-image", {}]}
    assert json.loads(turn(mission, picture))["content"][1]["data"].startswith("iVBOR")
    weather = {"mcp_result": ["everything", "get-structured-content", {"location": "Chicago"}]}
    assert "temperature" in json.loads(turn(mission, weather))["structuredContent"]


def test_over_http_also_once_it_has_restarted(servers, agent):
    port = free_port()
    with listening("streamableHttp", port):
        servers.add("everything", url=f"http://127.0.0.1:{port}/mcp")
        mission = use_and_be_refused(servers, agent)
    with listening("streamableHttp", port):
        assert turn(mission, SUM) == "The sum of 2 and 3 is 5."
    assert "is down" in turn(mission, SUM)
    assert servers.get("everything").state == "down"


def test_over_the_older_sse(servers, agent):
    port = free_port()
    with listening("sse", port):
        servers.add("everything", url=f"http://127.0.0.1:{port}/sse", sse=True)
        use_and_be_refused(servers, agent)
