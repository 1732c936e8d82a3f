from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.errors import refused
from timon_lab.daemon.accounts.directory import Accounts
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import BUNDLES, LOCAL_ACCOUNT, Origin
from timon_lab.daemon.core.visitors import Visitor, account_of
from timon_lab.server.logins import visitor_of
from timon_lab.server.relay import Via

NAMES = st.lists(st.sampled_from(["user", "User", "hub:", "plugin:", "Timon", "*", "ada", "Ada"]), max_size=3)


@settings(max_examples=80)
@given(NAMES.map("".join), NAMES.map("".join))
def test_no_hub_name_gives_someone_elses_account(one, other):
    assert (account_of(one) == account_of(other)) == (one == other)
    assert account_of(one) not in (LOCAL_ACCOUNT, "Timon", "*") and not account_of(one).startswith("plugin:")


@pytest.mark.parametrize(
    ("known", "visitor"),
    [
        (None, None),
        ({"kind": "user", "name": "team"}, None),
        ({"kind": "user", "name": "Team", "groups": ["data"]}, Visitor("Team", ("data",))),
        ({"kind": "user", "name": "root", "admin": True}, Visitor("root", admin=True)),
        ({"kind": "service", "name": "team"}, Visitor("service/team")),
    ],
)
def test_only_the_servers_owner_is_the_local_account(known, visitor, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_USER", "team")
    assert visitor_of(SimpleNamespace(username="team", **({"hub_user": known} if known else {}))) == visitor


def test_a_relaying_server_passes_on_what_the_hub_said():
    via = Via("/srv", "zoë", Visitor("zoë", ("data",), True), Origin("browser", "10.0.0.7"), "voucher")
    assert Via.decode(via.encode()) == via


def test_rights_come_from_the_name_the_groups_or_the_default_and_outlast_a_restart(team):
    assert team.visit("guest").rights == team.visit("user").rights == BUNDLES["viewer"]
    assert team.visit("dana", "data").rights == BUNDLES["developer"]
    assert team.visit("ops").rights == BUNDLES["viewer"] | {"history:read"}
    assert team.visit("root", admin=True).superadmin and not team.visit("root").superadmin
    assert not team.daemon.accounts.rights("never-seen")

    team("user", "account.grant", name="leads", bundle="none", rights=[" Skills:Manage"], group=True)
    team.grant("guest", "none")
    team.visit("dana", "data", "leads")
    team.close()
    team.open()
    dana = team("user", "account.get", name="dana")
    assert (dana.bundle, dana.extra_rights) == ("developer", ["skills:manage"])
    assert dana.because == ["group data by the operator", "group leads"]
    assert team("guest", "whoami").rights == []
    team("user", "account.revoke", name="guest")
    assert team.visit("guest").rights == team.visit("dana").rights == BUNDLES["viewer"]


def test_nobody_gives_or_takes_a_right_that_they_lack(team):
    team.grant("clerk", "viewer", "accounts:manage")
    team.grant("chief", "admin")
    team.visit("hub-admin", admin=True)
    team("clerk", "account.grant", name="intern", bundle="viewer")
    for operation, arguments in [
        ("account.grant", {"name": "clerk", "bundle": "admin"}),
        ("account.grant", {"name": "friends", "bundle": "developer", "group": True}),
        ("account.grant", {"name": "chief", "bundle": "none"}),
        ("account.revoke", {"name": "chief"}),
        ("account.remove", {"name": "chief"}),
        ("account.token.create", {"name": "chief"}),
    ]:
        with refused("forbidden", "a right that they lack"):
            team("clerk", operation, **arguments)
    for name in ("user", "hub-admin"):
        with refused("forbidden", "a superadmin"):
            team("chief", "account.token.create", name=name)


def test_a_token_for_another_account_never_outgrows_its_maker(team):
    team.grant("porter", "viewer", "accounts:manage")
    team.grant("rising", "viewer")
    token, resolve = team("porter", "account.token.create", name="rising").token, team.daemon.tokens.resolve
    team.visit("rising", admin=True)
    holder = resolve(token)
    assert (holder.rights, holder.superadmin) == (team.daemon.accounts.rights("porter"), False)
    with refused("forbidden"):
        team(holder, "account.token.create", name="porter")
    team("user", "account.remove", name="porter")
    assert resolve(token) is None


def test_a_token_is_revoked_alone_and_only_by_one_with_its_accounts_rights(team):
    team.grant("porter", "viewer", "accounts:manage")
    team.grant("builder", "developer")
    assert ("builder", "developer") in [(each.name, each.bundle) for each in team("porter", "account.grants")]
    ended, kept = (team("user", "account.token.create", name="builder") for _ in range(2))
    with refused("forbidden", "end a token of builder"):
        team("porter", "account.token.revoke", token_id=ended.id)
    team("user", "account.token.revoke", token_id=ended.id)
    assert [bool(team.daemon.tokens.resolve(each.token)) for each in (ended, kept)] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"name": "user"}, "is the server's owner.*hub:user"),
        ({"name": "plugin:sync"}, "hub:plugin:sync"),
        ({"name": "ada\r"}, "not a Hub name"),
        ({"name": "ada", "rights": ["skill:manage"]}, "skills:manage"),
    ],
)
def test_a_grant_that_would_miss_its_mark_names_the_fix(team, arguments, said):
    with refused("invalid", said):
        team("user", "account.grant", bundle="viewer", **arguments)


def test_a_mistake_in_the_operators_grants_is_named():
    with refused("invalid", "group_rights gives 'data'.*'developper'"):
        Accounts(None, None, TimonPolicy(group_rights={"data": "developper"}))
