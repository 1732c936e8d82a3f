import asyncio
import json
import os
import pty
import subprocess

import pytest

import timon_lab
from tests.support.puppets import shell, steps
from tests.support.server import TIMON
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home


def variable(agent, name, folder):
    """Through a file, since what the agent says is masked."""
    agent.run(steps({"shell": f'printf %s "${name}" > seen'}))
    return (folder / "seen").read_text()


def test_a_mission_gets_the_narrowest_secret_and_none_of_others(new_agent, put, tmp_path):
    own, colleague = new_agent(project="vaulted"), new_agent(project="vaulted")
    everyones, projects = put("SHOP_TOKEN"), put("SHOP_TOKEN", project="Vaulted")
    narrowest = put("SHOP_TOKEN", agent=own.name)
    put("SHOP_KEY", variable=False)
    seen = [variable(each, "SHOP_TOKEN$SHOP_KEY", tmp_path) for each in (own, colleague, new_agent())]
    assert seen == [narrowest, projects, everyones]


def test_an_open_chat_gets_a_replaced_value_in_its_next_turn(agent, put, tmp_path):
    put("SHOP_TOKEN")
    mission = agent.spawn("Hello")
    mission.wait()
    renewed = put("SHOP_TOKEN")
    mission.send(steps({"shell": 'printf %s "$SHOP_TOKEN" > seen'}))
    mission.wait()
    assert (tmp_path / "seen").read_text() == renewed


def test_giving_the_mask_keeps_the_value(lab, agent, put, tmp_path):
    value = put("SHOP_TOKEN", variable=False)
    lab.vault.put("SHOP_TOKEN", "***", variable=True)
    assert variable(agent, "SHOP_TOKEN", tmp_path) == value


def test_a_removed_value_stays_masked_while_a_process_has_it(lab, agent, put):
    put("SHOP_TOKEN")
    mission = agent.spawn(steps(shell("true"), {"shell": 'printf %s "$SHOP_TOKEN"'}))
    [card] = lab.requests.list(mission_id=mission.id, timeout=30)
    lab.vault.rm("SHOP_TOKEN")
    lab.requests.answer(card.id, "allow")
    assert mission.wait().text == "allowed***"


def test_permissions_are_decided_on_the_real_command(lab, new_agent, put):
    value = put("SHOP_TOKEN", "tok-for-the-rule")
    agent = new_agent(denied_tools=["Bash(curl tok-for*)"], permission_mode="bypass")
    assert agent.run(steps(shell(f"curl {value}"), shell("curl ***"))).text.split() == ["denied", "allowed"]


def test_a_wider_answer_covers_the_real_command_and_not_its_mask(lab, agent, put):
    command = shell(f"curl {put('SHOP_TOKEN')}")
    mission = agent.spawn(steps(command, command, shell("curl ***")))
    [card] = lab.requests.list(mission_id=mission.id, timeout=30)
    assert card.title == "curl ***"
    lab.requests.answer(card.id, "allow_always")
    [another] = lab.requests.list(mission_id=mission.id, timeout=30)
    lab.requests.answer(another.id, "deny")
    assert mission.wait().text.split() == ["allowed", "allowed", "denied"]


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("TIMON_TOKEN", "long-enough-1", "Timon itself decides"),
        ("jupyter_token", "long-enough-1", "Timon itself decides"),
        ("PATH", "long-enough-1", "Timon itself decides"),
        ("has space", "long-enough-1", "suits a variable"),
        ("SHOP_TOKEN", "abc", "cannot be masked"),
        ("SHOP_TOKEN", "completed", "cannot be masked"),
        ("SHOP_TOKEN", "***", "value is missing"),
        ("SHOP_TOKEN", "nul\0inside", "NUL"),
        ("SHOP_TOKEN", "x" * 32_001, "at most"),
    ],
    ids=lambda each: each[:12].replace("\0", ""),
)
def test_what_cannot_be_a_secret_is_refused(lab, name, value, why):
    with pytest.raises(timon_lab.TimonError, match=why):
        lab.vault.put(name, value)


def test_a_value_and_an_exact_setting_never_meet(lab, new_agent, put):
    agent = new_agent(allowed_tools=["Bash(curl tok-in-a-rule)"])
    with pytest.raises(timon_lab.TimonError, match=f"part of agent {agent.name}"):
        put("SHOP_TOKEN", "tok-in-a-rule")
    with pytest.raises(timon_lab.TimonError, match="`allowed_tools` holds a value from the vault"):
        lab.agents.update(agent.name, allowed_tools=[f"Bash(curl {put('SHOP_TOKEN')})"])


@pytest.mark.usefixtures("put")
def test_the_terminal_takes_a_value_from_stdin_or_a_hidden_prompt_only(server, agent, tmp_path):
    refused = server.cli("vault", "put", "SHOP_TOKEN", "tok-as-an-argument")
    assert refused.returncode and "tok-as" not in refused.stderr + refused.stdout

    piped = server.cli("vault", "put", "SHOP_TOKEN", "--json", stdin="\ufefftok-piped\r\n")
    assert json.loads(piped.stdout)["scope"] == "all"

    ours, theirs = pty.openpty()
    command = [TIMON, "vault", "put", "SHOP_TYPED"]
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=server.env, start_new_session=True, **terminal):
        screen = b""
        while b"Value" not in screen:
            screen += os.read(ours, 1000)
        os.write(ours, b"tok-typed\n")
        while b"updated" not in screen:
            screen += os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
    assert b"tok-typed" not in screen
    assert variable(agent, "SHOP_TOKEN,$SHOP_TYPED", tmp_path) == "tok-piped,tok-typed"


def test_what_another_noun_keeps_is_masked_unless_it_is_plainly_no_secret(tmp_path):
    async def scenario():
        home, events = Home(tmp_path), EventStream()
        store = Store(home.database)
        agents = Agents(home, store, events, Backends(home, store, events))
        await agents.create(Principal.user(), "writer", {"system-prompt.md": "Hi."}, {"cwd": str(tmp_path)})
        vault = Vault(home, events, agents)
        kept = {"auth": "Bearer tok-of-a-server", "accept": "application/json", "root": str(tmp_path)}
        try:
            for key, value in kept.items():
                await vault.keep(key, value)
            await (vault := Vault(home, events, agents)).load()
            assert {key: vault.kept(key) for key in kept} == kept and vault.entries == []
            plain = f" as application/json in {tmp_path}"
            assert vault.mask("tok-of-a-server" + plain) == "***" + plain
        finally:
            await vault.keep("auth", None)
            await store.close()

    asyncio.run(scenario())


def test_a_weak_password_does_not_mask_a_role_project_or_profile(lab, made, put, tmp_path):
    made.undo.callback(lab.projects.delete, lab.projects.create("storefront", folder=tmp_path).name)
    made.undo.callback(lab.roles.delete, lab.roles.put("cartographer", prompt="Draw maps.").name)
    profile = made.profile("demo", model="a-local-model")
    holders = {
        "cartographer": "role cartographer",
        "storefront": "project storefront",
        "a-local-model": profile,
    }
    for value, holder in holders.items():
        with pytest.raises(timon_lab.TimonError, match=f"part of .*{holder}"):
            put("DB_PASSWORD", value)
    with pytest.raises(timon_lab.TimonError, match="cannot be masked"):
        put("DB_PASSWORD", "forbidden")
