import asyncio
import json

import pytest

from tests.support.errors import refused
from tests.support.model_server import TOKENS, Fail, ModelServer, Say
from tests.support.puppets import call, steps
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.roles import Roles
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.profiles.operations import ProfileOperations
from timon_lab.daemon.profiles.registry import Profiles
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home


def runs_on(lab, agent):
    found = lab.profiles.resolve(agent.name)
    return found.backend, found.model, found.thinking, found.profile


def test_an_agent_follows_a_named_profile_the_default_or_its_own_values(lab, model, made):
    here, there = made.gateway(model.url), made.gateway(model.url)
    replaced = made.profile(here, model="old", default=True)
    usual = made.profile(here, model="small", thinking="low", default=True)
    named = made.profile(there, model="large")
    assert replaced not in [each.name for each in lab.profiles.list() if each.default]

    agent = made.agent(backend=here)
    assert runs_on(lab, agent) == (here, "small", "low", usual)
    lab.agents.update(agent.name, model="own")
    assert runs_on(lab, agent) == (here, "own", "low", usual)
    assert lab.profiles.resolve(agent.name, backend=there).model is None
    lab.agents.update(agent.name, profile=named.upper())
    assert runs_on(lab, agent) == (there, "large", None, named)
    assert lab.profiles.resolve(agent.name, backend=here).profile == usual
    assert [lab.skills.plan(agent.name, backend=each).route for each in (None, "demo")] == ["pasted", "tool"]
    with refused("conflict", agent.name):
        lab.profiles.rm(named)
    lab.agents.update(agent.name, backend=here)
    assert runs_on(lab, agent) == (here, "small", "low", usual)
    with refused("not_found", "no profile named"):
        lab.agents.update(agent.name, fallback_profile="unheard-of")


def test_an_edited_profile_holds_from_the_next_mission(lab, model, put, made):
    keys = [put(name, variable=False) for name in ("FIRST_KEY", "SECOND_KEY")]
    first, second = made.gateway(model.url), made.gateway(model.url)
    profile = made.profile(first, model="small", secret="FIRST_KEY")
    agent = made.agent(profile=profile)
    assert lab.profiles.resolve(agent.name).credential == "The secret FIRST_KEY"
    begun = agent.spawn("One")
    begun.wait()
    lab.profiles.put(profile, backend=second, model="large", secret="SECOND_KEY")
    assert lab.agents.get(agent.name).backend == second
    begun.kill()
    begun.send("Two")
    begun.wait()
    agent.run("Three")
    sent = [(each.body["model"], each.headers["authorization"].split()[1]) for each in model.requests]
    assert sent == [("small", keys[0]), ("small", keys[0]), ("large", keys[1])]
    assert {each.name: each.used_by for each in lab.vault.list()}["SECOND_KEY"] == [f"profile {profile}"]


def test_no_other_key_stands_in_for_a_missing_one(lab, model, put, made):
    put("GATEWAY_KEY")
    put("OTHERS_KEY", project="elsewhere")
    profile = made.profile(made.gateway(model.url, secret="GATEWAY_KEY"), secret="OTHERS_KEY")
    agent = made.agent(profile=profile)
    turn = lab.missions.wait(agent.spawn("Hi").id)
    assert (turn.reason, model.requests) == ("not_signed_in", [])
    assert "timon vault put OTHERS_KEY" in turn.detail
    [lacking] = [each for each in lab.agents.check(agent.name) if each.status == "failed"]
    assert lacking.fix == "Run `timon vault put OTHERS_KEY --no-variable`."
    assert lab.profiles.resolve(agent.name).problem == lab.profiles.check(profile)[0].detail == turn.detail


def test_an_added_program_gets_its_folder_in_the_variable_named(lab, agent, made, tmp_path):
    with refused("invalid", "`variable`"):
        made.profile("puppet", folder=tmp_path / "work-account")
    profile = made.profile("puppet", folder=tmp_path / "work-account", variable="PUPPET_HOME")
    variables = json.loads(made.agent(profile=profile).run(steps({"report": "environment"})).text)
    assert variables["PUPPET_HOME"] == str(tmp_path / "work-account")


def test_an_account_sees_and_runs_on_only_the_profiles_given_to_it(tmp_path):
    async def scenario():
        home, events = Home(tmp_path), EventStream()
        backends = Backends(home, store := Store(home.database), events)
        vault = Vault(home, events, agents := Agents(home, store, events, backends))
        profiles = Profiles(home, store, events, backends, agents, vault)
        operations, (ada, bo) = (
            ProfileOperations(profiles, backends, agents, vault, Roles(store, events)),
            map(Principal.user, "ab"),
        )
        try:
            for name, accounts in {"private": [], "hers": ["c"], "lent": ["b"], "open": ["*"]}.items():
                await operations.put(ada, name, backend="demo", accounts=accounts)
            assert [each.name for each in await operations.list_all(bo)] == ["lent", "open"]
            with refused("forbidden", "Only a"):
                await operations.put(bo, "lent", accounts=["*"])
            with refused("not_found"):
                await operations.remove(bo, "private")
            for key in ("profile", "fallback_profile"):
                with refused("not_found", "no profile named 'private'"):
                    await agents.create(bo, "borrower", {}, {"cwd": str(tmp_path), key: "private"})
            with pytest.raises(Interrupted, match="not given to b"):
                profiles.credential("private", "demo", None, "b")
        finally:
            await store.close()

    asyncio.run(scenario())


def test_agents_can_neither_store_nor_list_secrets_nor_change_profiles(new_agent):
    attempts = [
        call("vault_list"),
        call("vault_put", name="X", value="tok-123456"),
        call("profile_put", name="x"),
    ]
    text = new_agent(permission_mode="bypass").run(steps(*attempts)).text
    assert text.count("needs the right vault:manage") == 3


def test_at_a_usage_limit_the_chat_goes_on_with_the_fallback_and_says_so(lab, model, made):
    with ModelServer() as spare:
        fallback = made.profile(made.gateway(spare.url), model="large")
        model.script(Say("Noted."), Fail(429))
        spare.script(Say("Forty-two."), Say("Still here."))
        mission = made.agent(backend=made.gateway(model.url), fallback_profile=fallback).spawn("Remember 42")
        mission.wait()
        mission.send("Which number?")
        assert mission.wait().text == "Forty-two."
        mission.send("There?")
        assert mission.wait().text == "Still here."
        assert all(each in spare.requests[0].text for each in ("Be brief.", "Remember 42", "Noted.", "Which"))
    transcript = lab.missions.transcript(mission.id)
    [notice] = [part for part in transcript.parts if part.kind == "notice"]
    assert notice.warning and f"fallback profile {fallback}" in notice.text
    now = transcript.mission
    assert (now.profile, now.model, now.input_tokens) == (fallback, "large", 3 * TOKENS.input)


def test_the_fallback_is_tried_once_and_only_for_a_usage_limit(lab, model, made):
    gateway = made.gateway(model.url)
    agent = made.agent(backend=gateway, fallback_profile=made.profile(gateway, model="large"))
    for status, models in {500: ["small"], 429: ["small", "large"]}.items():
        model.script(Fail(status))
        assert lab.missions.wait(agent.spawn("Hi").id).state == "interrupted"
        assert [each.body["model"] for each in model.requests] == models


def test_a_fallback_that_does_not_fit_the_prompt_is_refused_with_the_reason(lab, agent, model, made):
    gateway = made.gateway(model.url)
    with_tools = made.agent(backend="puppet", fallback_profile=made.profile(gateway))
    assert "counts on Timon's tools and files" in lab.profiles.resolve(with_tools.name).fallback_problem

    model.script(Fail(429))
    limited = made.agent(backend=gateway, fallback_profile=made.profile("demo"))
    turn = lab.missions.wait(limited.spawn("Hi").id)
    assert turn.reason == "usage_limit" and "cannot take over" in turn.detail and "a model" in turn.detail


def test_a_profile_that_a_role_gives_to_new_agents_is_not_removed(lab, made, tmp_path):
    profile = made.profile("demo")
    made.undo.callback(lab.roles.delete, lab.roles.put("profiled", profile=profile).name)
    lab.projects.create("profiled", folder=tmp_path, role_defaults={"coder": {"profile": profile}})
    made.undo.callback(lab.projects.delete, "profiled")
    with refused("conflict", "the role profiled, the role coder in the project profiled"):
        lab.profiles.rm(profile)
