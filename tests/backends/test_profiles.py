"""Profiles and gateways under the real CLIs, whose user has a sign-in of their own."""

import uuid

import pytest

from tests.support import clis
from tests.support.model_server import Call, Fail, ModelServer, Say

pytestmark = pytest.mark.real_cli


@pytest.fixture
def key(bench):
    bench.lab.vault.put("WORK_KEY", value := f"work-{uuid.uuid4().hex}", variable=False)
    yield value
    bench.lab.vault.rm("WORK_KEY")


def signed_with(request):
    return " ".join(request.headers.values())


@pytest.mark.only("claude", "codex", "opencode", "gemini")
def test_a_profiles_key_outranks_the_users_own_and_is_written_nowhere(bench, key):
    bench.lab.profiles.put("keyed", backend=bench.name, secret="WORK_KEY")
    bench.finish(bench.spawn(Say("Hello."), profile="keyed"))
    assert key in signed_with(bench.model.requests[0]) and clis.KEY not in signed_with(
        bench.model.requests[0]
    )
    files = [*bench.server.home.glob("missions/**/*"), *bench.server.user_home.rglob("*")]
    assert [each for each in files if each.is_file() and key.encode() in each.read_bytes()] == []


@pytest.mark.only("claude", "codex")
def test_a_second_account_in_its_own_folder_takes_over_at_a_usage_limit(bench, tmp_path):
    with ModelServer() as spare:
        bench.dialect.environment(spare.url, tmp_path)
        folder = tmp_path / f".{bench.name}"
        if bench.name == "claude":
            clis.write(
                folder / "settings.json",
                {"env": {"ANTHROPIC_API_KEY": clis.KEY, "ANTHROPIC_BASE_URL": spare.url}},
            )
        for file in folder.iterdir():
            file.write_text(file.read_text().replace(clis.KEY, "second-account"))
        profile = bench.lab.profiles.put("second", backend=bench.name, folder=folder)
        assert f"={folder} " in profile.sign_in and profile.sign_in.endswith("login")
        spare.script(Say("Going on."))
        mission = bench.spawn(Fail(429), message="Count the sheep.", fallback_profile="second")
        assert bench.finish(mission).text == "Going on."
        [request] = spare.requests
    assert "Count the sheep." in request.text and "You are under test." in request.text
    assert "second-account" in signed_with(request) and clis.KEY in signed_with(bench.model.requests[0])


@pytest.mark.only("opencode")
def test_a_gateways_model_has_tools_through_opencode(bench, key):
    bench.lab.backends.add_gateway("local", bench.model.url, secret="WORK_KEY", opencode=True)
    try:
        mission = bench.spawn(Call("whoami"), Say("That is me."), model="local/large")
        assert bench.finish(mission).text == "That is me."
    finally:
        bench.lab.backends.remove("local")
    assert bench.agent in bench.calls(mission)[0].output
    assert bench.model.requests[0].body["model"] == "large" and key in signed_with(bench.model.requests[0])
