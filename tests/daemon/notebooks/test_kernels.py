import asyncio
import json
import os
import sys
from types import SimpleNamespace

from tests.daemon.notebooks.desk import PIXEL, WHO, Worker, saved_cells, tool, write_notebook
from tests.support.errors import refused
from tests.support.processes import alive
from tests.support.puppets import puppet_agent, said, steps
from tests.support.server import until
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.tokens import Tokens
from timon_lab.daemon.notebooks.cells import Place
from timon_lab.daemon.notebooks.disguise import disguise
from timon_lab.daemon.notebooks.kernels import Kernels
from timon_lab.daemon.notebooks.outputs import Outputs
from timon_lab.home import Home

PID = "import os\nos.getpid()"
SECRET = "import os\nprint(key := os.environ['WAREHOUSE_KEY'], len(key))"
RICH = f"""from IPython.display import clear_output, display
print("gone", flush=True)
clear_output(wait=True)
shown = display("old", display_id=True)
shown.update("new")
display({{"image/png": "{PIXEL}"}}, raw=True)
print("a", flush=True)
print("b")
1 / 0"""
TOKEN = """import os
with open("token", "w") as file:
    file.write(os.environ["TIMON_TOKEN"])
print(os.environ["TIMON_TOKEN"], os.environ.get("JUPYTERHUB_API_TOKEN"), os.environ.get("JUPYTER_TOKEN"))"""


def test_a_mission_runs_cells_as_its_agent_in_a_kernel_that_ends_with_it(lab, worker, path, server):
    cells = {"rich": RICH, "who": WHO, "token": TOKEN, "secret": SECRET, "pid": PID}
    write_notebook(path, load="units = 120", show="units + 1", **cells)
    work = worker(permission_mode="bypass")
    lab.vault.put("WAREHOUSE_KEY", "opens-the-warehouse", agent=work.agent.name)
    found, others = path.read_bytes(), set(server.home.glob(".kernels/*"))
    note = work("run", cell="load")["note"]
    [copy] = (server.home / "missions" / work.mission.id).glob("notebooks/*/sales.ipynb")
    assert "new kernel" in note and str(copy) in note and copy.read_bytes() == found
    assert work("run", cell="show") == {"cell": "show", "status": "ok", "output": "121", "note": None}
    rich = work("run", cell="rich")
    assert rich["status"] == "error" and rich["output"].startswith("'new'\n[picture 1]\na\nb\n")
    assert rich["output"].endswith("ZeroDivisionError: division by zero")
    cell = saved_cells(path)["rich"]
    kinds = [each.output_type for each in cell.outputs]
    assert (cell.execution_count, kinds) == (3, ["display_data", "display_data", "stream", "error"])

    assert work("run", cell="who")["output"] == "agent"
    assert work("run", cell="token")["output"] == "[token] None None"
    token = path.with_name("token").read_text()
    assert token.startswith("timon-") and token not in path.read_text()
    assert server.request("timon/api/whoami", token=token)[0] == 401
    assert work("run", cell="secret")["output"] == "*** 19" and "opens-the" not in path.read_text()

    pid = work("run", cell="pid")["output"]
    files = set(server.home.glob(".kernels/*")) - others
    assert any("curve_secretkey" in each.read_text() for folder in files for each in folder.glob("*.json"))
    work.mission.kill()
    assert files and not alive(pid)
    until(lambda: not any(file.exists() for file in files), "the kernel's files to go")


def test_a_secret_that_only_a_kernel_holds_stays_masked_after_its_rotation(lab, worker, path):
    os.mkfifo(gate := path.with_name("gate"))
    write_notebook(path, first="1", secret=SECRET)
    work, hold = worker(permission_mode="bypass"), {"hold": str(gate)}
    # In one turn: the next would have a new process and kernel. This process never gets the secret.
    first, secret = (tool("run", path, cell=cell) for cell in ("first", "secret"))
    mission = work.agent.spawn(steps(hold, first, hold, secret))
    with gate.open("w"):
        lab.vault.put("WAREHOUSE_KEY", "before-the-rotation", agent=work.agent.name)
    said(lab, mission, "new kernel")
    with gate.open("w"):
        lab.vault.put("WAREHOUSE_KEY", "rotated-since", agent=work.agent.name)
    assert "*** 19" in mission.wait().text and "before-the" not in path.read_text()


def test_a_long_run_is_awaited_again_and_not_run_twice_and_can_be_stopped(lab, worker, path):
    os.mkfifo(gate := path.with_name("gate"))
    wait = "runs = globals().get('runs', 0) + 1\nprint('run', runs, flush=True)\nopen('gate').read()"
    write_notebook(path, wait=wait, die="import os\nos._exit(1)")
    work = worker(permission_mode="bypass")
    assert work("run", cell="wait", timeout=0)["status"] == "running"
    until(lambda: work("run", cell="wait", timeout=0.1)["output"] == "run 1", "the first output")
    gate.write_text("opened")
    assert work("run", cell="wait")["output"] == "run 1\n'opened'"

    until(lambda: work("run", cell="wait", timeout=0.1)["output"] == "run 2", "the second run")
    assert "KeyboardInterrupt" in work("run", cell="wait", interrupt=True)["output"]

    work.mission.send(steps(tool("run", path, cell="wait", timeout=0), {"hold": "cancel"}))
    with gate.open("w"):
        said(lab, work.mission, "running")
        work.mission.stop()
        assert work("run", cell="wait")["output"].startswith("run 3")
    assert saved_cells(path)["wait"].outputs[-1].ename == "KeyboardInterrupt"
    assert "The next run starts a new one" in work("run", cell="die")


def test_a_kernel_that_is_missing_or_does_not_start_is_named(lab, server, path):
    write_notebook(path, kernel="julia-9", one="1")
    with refused("unavailable", "'julia-9' is not installed.*python3"):
        lab.notebooks.run(path, "one")

    spec = server.user_home / ".local/share/jupyter/kernels/broken"
    if sys.platform == "darwin":
        spec = server.user_home / "Library/Jupyter/kernels/broken"
    spec.mkdir(parents=True)
    argv = [sys.executable, "-c", "import no_such_kernel"]
    (spec / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": "B", "language": "python"}))
    write_notebook(path, kernel="broken", one="1")
    with refused("unavailable", "did not start.*no_such_kernel"):
        lab.notebooks.run(path, "one")


def test_no_kernel_outlives_a_crash_or_a_stop(own_server):
    server = own_server().start()
    # A child that its kernel would not take with it.
    child = "import subprocess\nsubprocess.Popen(['sleep', '600'], start_new_session=True).pid"
    path = write_notebook(server.root / "a.ipynb", pid=PID, child=child)
    lab = server.connect()
    work = Worker(lab, puppet_agent(lab, server.root, permission_mode="bypass"), path)
    pids = [work("run", cell=cell)["output"] for cell in ("pid", "child")]
    assert all(map(alive, pids))
    server.kill()
    server.start()
    assert not any(map(alive, pids)) and not (server.home / ".kernels").exists()

    pids = [lab.notebooks.run(path, cell).output for cell in ("pid", "child")]
    server.stop()
    assert not any(map(alive, pids))


def test_an_idle_kernel_ends_and_a_busy_one_is_not_ended_to_make_room(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    home = Home(tmp_path / "home")
    around = SimpleNamespace(home=home, url="http://127.0.0.1/", tokens=Tokens(home, Principal.user))
    first, second = (Place(Principal.user(), tmp_path / name) for name in ("a.ipynb", "b.ipynb"))

    async def scenario():
        kernels, outputs = Kernels(around, idle_seconds=0.1, most=1), Outputs()
        kernel, _ = await kernels.at(first, "python3")
        running = asyncio.ensure_future(kernel.run(PID, disguise(PID, around.url, "unused"), outputs))
        await asyncio.sleep(0)
        with refused("quota", "running cells"):
            await kernels.at(second, "python3")
        await running
        await kernel.life
        return outputs.gathered[0]["data"]["text/plain"]

    assert not alive(asyncio.run(scenario()))
