import asyncio
from ipaddress import ip_address

import pytest
from standardwebhooks import Webhook

from tests.support.receiver import receiving
from timon_lab import TimonError
from timon_lab.daemon.outside.addresses import checked_url, refusal
from timon_lab.daemon.outside.calls import Delivery, deliver
from timon_lab.daemon.outside.secrets import new_secret

SECRET = new_secret()


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


def send(url, **options):
    return asyncio.run(deliver(url, {"total": "9 €"}, SECRET, "msg_1", waits=(0, 0), **options))


def test_a_call_is_signed_and_repeated_with_one_id_until_it_is_taken(receiver):
    receiver.answers += [503, 429]
    assert send(receiver.url.replace("127.0.0.1", "localhost")) == Delivery(200, 3)
    for _, headers, body in receiver.calls.queue:
        assert Webhook(SECRET).verify(body, headers) == {"total": "9 €"}
        assert (headers["webhook-id"], headers["Host"][:10]) == ("msg_1", "localhost:")


@pytest.mark.parametrize(
    ("answers", "words", "calls"),
    [([307], "redirect", 1), ([404], "answered 404", 1), ([500] * 3, "in 3 attempts", 3)],
)
def test_a_refusal_is_reported_without_the_path(receiver, answers, words, calls):
    receiver.answers += answers
    with pytest.raises(TimonError, match=words) as refused:
        send(receiver.url)
    assert "/hook" not in refused.value.message
    assert [path for path, _, _ in receiver.calls.queue] == ["/hook"] * calls


def test_a_receiver_that_never_answers_times_out(receiver):
    receiver.answers += [None] * 3
    with pytest.raises(TimonError, match="no answer within"):
        send(receiver.url, seconds=0.1)


@pytest.mark.parametrize(
    ("address", "for_a_person", "for_others"),
    [
        ("8.8.8.8", True, True),
        ("127.0.0.1", True, False),
        ("::1", True, False),
        ("10.1.2.3", True, False),
        ("169.254.1.1", False, False),
        ("::ffff:169.254.1.1", False, False),
        ("64:ff9b::a9fe:101", False, False),
        ("fe80::1", False, False),
        ("fd00:ec2::1", False, False),
        ("0.0.0.0", False, False),
        ("224.0.0.1", False, False),
    ],
)
def test_which_addresses_may_be_called(address, for_a_person, for_others):
    allowed = [refusal(ip_address(address), local=local) is None for local in (True, False)]
    assert allowed == [for_a_person, for_others]


@pytest.mark.parametrize(
    "url",
    [
        "file:///a",
        "example.org",
        "http://a:b@example.org",
        "http://[",
        "http://a:x",
        "http://0x7f.1",
        "http://LOCALHOST.",
    ],
)
def test_a_url_that_cannot_be_called_is_refused_when_it_is_saved(url):
    with pytest.raises(TimonError):
        checked_url(url, local=False)
