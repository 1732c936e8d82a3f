"""Tools, the namespace, maps and magics in a real kernel."""

import json

import psutil
import pytest

from tests.support.kernels import kernel_beside
from tests.support.puppets import call, steps, submit
from tests.support.server import until
from timon_lab.daemon.core.processes import MARKER


@pytest.fixture(scope="module")
def shared_kernel(server):
    with kernel_beside(server) as kernel:
        assert kernel.run("%load_ext timon_lab") == ""
        yield kernel


@pytest.fixture
def kernel(shared_kernel, agent):
    shared_kernel.run(f"agent = lab.agent({agent.name!r})")
    return shared_kernel


def code(source):
    return call("kernel_run", code=source)


def test_an_agents_code_runs_among_the_variables_once_allowed_and_acts_as_the_agent(lab, agent, kernel):
    script = steps(
        code("doubled = await asyncio.sleep(0, secret * 2)\nprint('made')\nlab.whoami().name"),
        code("lab.sql('from missions')"),
        code("!timon whoami"),
        code("wiped = True"),
    )
    allow = "lambda card: 'wiped' not in card.call.command"
    said, after = kernel.run_all(
        f"secret = 21\nprint(agent.run({script!r}, kernel=True, quiet=True, on_request={allow}).text)",
        "doubled, lab.whoami().kind, 'wiped' in dir()",
    )
    assert f"made\n'{agent.name}'" in said and "needs the right history:read" in said
    assert said.count(agent.name) == 3 and "This was denied" in said
    assert after == "(42, 'user', False)"


def test_variables_are_read_with_no_card_but_no_code_runs_in_plan_mode_or_by_a_shell_rule(lab, agent, kernel):
    lab.agents.update(agent.name, allowed_tools=["Bash(echo *)"])
    looks = [
        call("kernel_inspect"),
        call("kernel_inspect", name="orders"),
        call("kernel_inspect", name="print(1)"),
    ]
    run = f"print(agent.run({steps(*looks, code('echo = 1'))!r}, kernel=True, quiet=True).text)"
    said = kernel.run(f"orders = pd.DataFrame({{'units': range(9999)}})\n{run}")
    wanted = [
        "orders: DataFrame (9999, 1)",
        "9,999 rows",
        "no variable 'print(1)'",
        "Nobody is there to approve",
    ]
    assert [each for each in wanted if each not in said] == []
    lab.agents.update(agent.name, permission_mode="plan")
    assert "plan mode" in kernel.run(run)
    assert "There is no tool 'kernel_run'" in kernel.run(run.replace("kernel=True", "kernel=False"))


def test_an_interrupt_inside_a_tool_stops_the_turn(lab, agent, kernel):
    sent = kernel.send(
        "async def forever():\n    print('inside', flush=True)\n    await asyncio.Event().wait()",
        f"agent.run({steps(call('forever'), {'hold': 'cancel'})!r}, tools=[forever], quiet=True)",
    )
    while "inside" not in kernel.client.get_iopub_msg(timeout=60)["content"].get("text", ""):
        pass
    kernel.manager.interrupt_kernel()
    assert "KeyboardInterrupt: Mission" in kernel.outputs(sent)[-1]
    assert (lab.missions.list(agent=agent.name)[0].reason, kernel.run("6 * 7")) == ("stopped", "42")


def test_a_map_over_200_rows_resumes_after_an_interrupt_and_leaves_no_process(
    server, lab, agent, kernel, tmp_path
):
    def script(number):
        hold = [{"shell": f"cd {tmp_path}; test -e go || (touch held-{number}; sleep 600)"}] * (number >= 120)
        return steps({"exit": 1}) if number % 50 == 7 else steps(*hold, submit({"n": number, "word": "{x}"}))

    def processes():
        children = psutil.Process(server.process.pid).children(recursive=True)
        ids = {each.id for each in lab.missions.list(agent=agent.name, limit=1000)}
        return [each for each in children if each.environ().get(MARKER, ":").split(":")[1] in ids]

    def count(where):
        return lab.sql(f"select count(*) as n from missions where agent = ? and {where}", [agent.name]).n[0]

    run = "out = agent.map(rows, '{script}', output=Row, concurrency=8)"
    sent = kernel.send(
        "import dataclasses\nRow = dataclasses.make_dataclass('Row', [('n', int), ('word', str)])",
        f"rows = pd.DataFrame({{'script': {list(map(script, range(200)))!r}}}, index=[9, 3, 3, 1] * 50)",
        run,
    )
    until(lambda: len(list(tmp_path.glob("held-*"))) == 8, "every place to be held", timeout=150)
    kernel.manager.interrupt_kernel()
    assert "KeyboardInterrupt: The map was stopped: 117 of 200 rows done" in kernel.outputs(sent)[-1]
    assert (processes(), count("true"), count("reason = 'stopped'")) == ([], 128, 8)

    (tmp_path / "go").touch()
    shown, same_index, table = kernel.run_all(
        run, "out.index.equals(rows.index)", "print(out.to_json(orient='records'))"
    )
    assert "196 of 200 rows done · 117 from an earlier run" in shown and same_index == "True"
    expected = [(None, None, True) if number % 50 == 7 else (number, "{x}", False) for number in range(200)]
    assert [(row["n"], row["word"], bool(row["error"])) for row in json.loads(table)] == expected
    assert (processes(), count("state = 'turn_done'")) == ([], 196)


def test_the_magics_pass_variables_keep_results_and_go_on(agent, kernel):
    name, query = agent.name, call("data_query", sql="select sum(v) from sales")
    script = steps(query, call("rate"), submit([3]))
    _, _, _, _, kept, counted, missing, first = kernel.run_all(
        f"sales, who = pd.DataFrame({{'v': [1, 2]}}), {name!r}\ndef rate(): return 0.25",
        f"%%agent {name} -d sales --tools rate -o 'list[int]' -r found --reply one\n{script}",
        f"%%agent {name} --continue -r text --reply two\nKeep $who and {{who}}",
        "%%timon_sql -r turns\nselect turn, '$nothing' from turns where agent = $who -- $no",
        "found, text, '[[3]]' in one.text, '0.25' in one.text, one.mission_id == two.mission_id, len(turns)",
        "%timon_sql select count(*) as n from missions where agent = $who",
        f"%%agent {name} -d absent\nHello",
        "%%agent nobody-here\nHello",
    )
    assert kept == "([3], 'Heard: Keep $who and {who}', True, True, True, 2)"
    assert counted.split() == ["n", "0", "1"]
    assert "no variable 'absent'" in missing and "no agent named" in first


def test_two_agents_code_awaits_side_by_side_and_the_notebook_stays_the_users(lab, agent, kernel):
    lab.agents.update(agent.name, permission_mode="bypass")
    first = "first.set(); await second.wait(); print('ONE'); display('SHOWN'); logging.warning('LOGGED')"
    second = "second.set(); await last.wait(); print('TWO'); await asyncio.create_task(who())"
    scenario = f"""
import logging, os, sys
first, second, last = (asyncio.Event() for _ in range(3))
handle = timon_lab.connect_async().agent({agent.name!r})
async def who(): return (await timon_lab.connect_async().whoami()).kind
one = asyncio.create_task(handle.run({steps(code(first))!r}, kernel=True, quiet=True))
await first.wait()
"""
    _, meanwhile, ended, afterwards = kernel.run_all(
        scenario,
        "print(await who())",
        f"two = asyncio.create_task(handle.run({steps(code(second))!r}, kernel=True, quiet=True))\n"
        "said = (await one).text; last.set(); said.split(), (await two).text.split()",
        "logging.warning('MINE'); print(await who(), 'TIMON_TOKEN' in os.environ, type(sys.stdout).__name__)",
    )
    assert (meanwhile, ended) == (
        "user\n",
        str((["ONE", "WARNING:root:LOGGED", "'SHOWN'"], ["TWO", "'agent'"])),
    )
    assert "MINE" in afterwards and "user False OutStream" in afterwards


def test_an_agents_figure_goes_to_the_agent_and_not_into_the_cell(lab, agent, kernel):
    lab.agents.update(agent.name, permission_mode="bypass")
    script = steps(code("import matplotlib.pyplot as plt\nplt.plot([1, 2]); plt.show()"))
    assert kernel.run(f"reply = agent.run({script!r}, kernel=True, quiet=True)") == ""
    assert "<Figure size" in kernel.run("reply.text")


def test_the_magic_goes_on_with_a_conversation_that_failed(agent, kernel):
    *_, failed, _, turn = kernel.run_all(
        f"%%agent {agent.name}\nAn older topic",
        f"%%agent {agent.name}\n{steps({'say': 'Newer'}, {'stop_reason': 'max_turn_requests'})}",
        f"%%agent {agent.name} -c --reply again\nTry again",
        "'Newer' in lab.mission(again.mission_id).export()",
    )
    assert "interrupted" in failed and turn == "True"


def test_a_denied_command_is_refused_behind_ipythons_escapes(lab, agent, kernel, tmp_path):
    lab.agents.update(agent.name, permission_mode="bypass", denied_tools=["Bash(rm *)"])
    (kept := tmp_path / "kept").touch()
    script = steps(code(f"!rm {kept}"), code(f"%rm {kept}"))
    said = kernel.run(f"agent.run({script!r}, kernel=True, quiet=True).text")
    assert kept.exists() and said.count("This was denied") == 2
