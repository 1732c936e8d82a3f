import pytest

from tests.support.accounts import account_on
from timon_lab import TimonError


def test_a_token_has_its_accounts_rights_of_the_moment(server, lab):
    name, _, theirs = account_on(server, "viewer")
    me = theirs.whoami()
    assert (me.account, me.superadmin, "missions:run" in me.rights) == (name, False, False)
    lab.accounts.grant(name, "developer")
    assert "missions:run" in theirs.whoami().rights
    lab.accounts.grant(name, "none")
    with pytest.raises(TimonError, match="needs the right agents:read"):
        theirs.agents.list()
    lab.accounts.remove(name)
    with pytest.raises(TimonError, match="not valid"):
        theirs.whoami()
