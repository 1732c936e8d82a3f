"""In a real kernel. The browser tests cover the live widget."""

import json

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

from tests.support.puppets import said, shell, steps

CONNECT = "import timon_lab; lab = timon_lab.connect(); agent = lab.agent({!r})"


def run_headless(server, agent, *cells):
    sources = [CONNECT.format(agent.name), *cells]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, allow_errors=True).execute(env=server.env)
    return [cell.outputs for cell in notebook.cells[1:]]


@pytest.fixture
def kernel(server, agent):
    manager, client = start_new_kernel(env=server.env)
    client.execute_interactive(CONNECT.format(agent.name))
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_headless_run_leaves_a_static_transcript_and_denies_cards(server, lab, agent):
    untrusted = "**Bold** <script>x()</script> ![i](https://elsewhere.example/i.png) [l](javascript:x())"
    script = steps({"think": "Pondering"}, {"say": untrusted}, shell("make"))
    blocking, awaited, failed = run_headless(
        server,
        agent,
        f"agent.run({script!r})",
        f"print((await timon_lab.connect_async().agent({agent.name!r}).run('hi', quiet=True)).text)",
        "lab.agent('nobody-by-that-name')",
    )
    transcript, reply = (output.data for output in blocking)
    html = transcript["text/html"]
    assert "<strong>Bold</strong>" in html and "Pondering" in html and "Nobody is there to approve" in html
    assert not [markup for markup in ("<script", "<img", 'href="javascript') if markup in html]
    assert "Bold" in transcript["text/plain"] and "Bold" not in reply["text/html"]
    assert [output.text for output in awaited] == ["Heard: hi\n"]
    assert [line[:33] for line in failed[0].traceback] == ["TimonError (not_found): There is "]
    assert {each.origin for each in lab.missions.list(agent=agent.name)} == {"cell"}


@pytest.mark.parametrize("client_code", ["lab", "await timon_lab.connect_async()"])
def test_interrupting_the_kernel_stops_the_turn(lab, agent, kernel, client_code):
    manager, client = kernel
    mission = agent.spawn("first")
    mission.wait()
    script = steps({"say": "busy"}, {"hold": "cancel"})
    client.execute(f"{client_code}.mission({mission.id!r}).run({script!r})", allow_stdin=True)
    while "busy" not in client.get_iopub_msg(timeout=60)["content"].get("text", ""):
        pass
    said(lab, mission, "busy")
    manager.interrupt_kernel()
    assert client.get_shell_msg(timeout=30)["content"]["ename"] in ("KeyboardInterrupt", "CancelledError")
    assert mission.reason == "stopped"


def test_without_the_servers_page_a_card_is_asked_with_input(agent, kernel):
    _, client = kernel
    printed = []
    client.execute_interactive(
        f"reply = agent.run({steps(shell('make'))!r})",
        stdin_hook=lambda _: client.input("y"),
        output_hook=lambda message: printed.append(message["content"].get("text", "")),
    )
    assert "asks: make" in "".join(printed) and "allowed" in "".join(printed)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("lab.agents.do", "docs"),
        ("lab.agents.create('a', permi", "permission_mode="),
        ("agent.run('x').mis", "mission_id"),
    ],
)
def test_names_arguments_and_fields_complete(kernel, typed, offered):
    assert any(
        match.endswith(offered) for match in kernel[1].complete(typed, reply=True)["content"]["matches"]
    )


def test_a_widget_carries_no_token_and_little_else(server, lab, agent):
    state = json.dumps(lab.chat(agent.name).get_state())
    assert agent.name in state and server.token not in state and len(state) < 2000
