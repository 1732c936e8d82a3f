"""The pure guards on addresses, hosts and programs. Nothing here connects or starts anything."""

from ipaddress import ip_address

import pytest

from tests.support.errors import refused
from timon_lab.daemon.outside.addresses import literal
from timon_lab.daemon.outside.elsewhere import require_elsewhere
from timon_lab.daemon.plugins.rules.automations import host_of, is_listed
from timon_lab.daemon.plugins.rules.servers import is_launcher

OWN = {ip_address("10.0.0.5"), ip_address("2001:db8::5")}
HERE = ["localhost", "a.localhost.", "127.8.0.1", "::1", "0x7f.1", "2130706433", "::ffff:127.0.0.1"]
HERE += ["10.0.0.5", "::ffff:10.0.0.5", "2001:db8::5"]


@pytest.mark.parametrize(
    ("host", "why"),
    [
        *((each, "this machine") for each in HERE),
        *((each, "link-local") for each in ("169.254.0.9", "fe80::1", "64:ff9b::a9fe:9")),
        *((each, "not the address of one machine") for each in ("0.0.0.0", "::")),
    ],
)
def test_a_server_is_not_here_even_by_one_of_its_names_addresses(host, why):
    with refused("forbidden", why):
        require_elsewhere(host, [ip_address("192.0.2.10"), literal(host)], OWN)


def test_a_server_may_be_on_another_machine_of_a_private_network():
    assert require_elsewhere("crm", map(ip_address, ["10.0.0.6", "192.0.2.10", "2001:db8::6"]), OWN) is None


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://Hooks.example.org.:8443/a", True),
        ("https://a.b.intra.example/a", True),
        ("https://[2001:db8::1]/a", True),
        ("https://intra.example/a", False),
        ("https://notintra.example/a", False),
        ("https://hooks.example.org.other.example/a", False),
        ("https://hooks.example.org@other.example/a", False),
        ("https://other.example/hooks.example.org", False),
        ("https://[broken", False),
        ("${URL}", False),
    ],
)
def test_a_host_is_listed_by_its_whole_name_or_a_wildcard(url, expected):
    assert is_listed(host_of(url), [" HOOKS.example.org", "*.intra.example", "[2001:db8::1]", ""]) is expected


def test_launchers_are_known_under_any_version_or_folder():
    launchers = [
        "sh",
        "/bin/bash",
        "python3",
        "/opt/Python3.13t",
        "node.exe",
        "npx",
        "env",
        "timon",
        "jupyter-lab",
    ]
    others = ["crm-mcp", "/opt/python/bin/crm", "nodered-mcp", "shop", "r2-mcp"]
    assert [each for each in launchers + others if is_launcher(each)] == launchers
