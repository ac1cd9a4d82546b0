import array
import errno
import math
import os
import threading
import time

import pytest
from private_bus import PATIENCE
from support import Failure, drain, fails

import lanebus
from lanebus import Outcome


def test_a_message_carries_its_fields(topic):
    out, inbox = topic
    out.send(b"later")
    assert out.send(b"first", priority=9) is Outcome.STORED
    m = inbox.receive(timeout=1)
    assert (m.data, m.size, m.priority, m.deliveries) == (b"first", 5, 9, 1)
    assert (m.sender, m.sender_pid, m.sender_uid) == (out.id, os.getpid(), os.geteuid())
    assert abs(m.time_ns / 1e9 - time.time()) < PATIENCE
    assert not (m.needs_ack or m.history or m.parked or m.missed or m.properties)
    assert inbox.receive(0).serial < m.serial


def test_any_bytes_like_object_is_a_payload(topic):
    out, inbox = topic
    payloads = [b"", bytearray(b"a"), memoryview(b"bc"), array.array("i", [1]), bytes(out.max_size)]
    for payload in payloads:
        out.send(payload)
    assert drain(inbox) == [bytes(payload) for payload in payloads]


def test_a_send_tells_what_became_of_it(bus, name):
    out = bus.producer(name, max_messages=1, when_full="newest")
    assert out.send(b"") is Outcome.UNHEARD
    with bus.consumer(name):
        out.wait_consumers()
        assert [out.send(b""), out.send(b"")] == [Outcome.STORED, Outcome.DISCARDED]


@pytest.mark.parametrize("ttl", [2e9, 1e10, 1e300])
def test_a_ttl_that_is_too_long_is_refused_and_an_endless_one_is_not(topic, ttl):
    out, inbox = topic
    with fails(errno.EINVAL, "ttl"):
        out.send(b"refused", ttl=ttl)
    out.send(b"kept", ttl=math.inf)
    assert drain(inbox) == [b"kept"]


@pytest.mark.parametrize("ttl", [1e-6, 1e-12])
def test_a_ttl_shorter_than_a_millisecond_still_expires(topic, ttl):
    out, inbox = topic
    out.send(b"stale", ttl=ttl)
    with fails(errno.ETIMEDOUT):
        out.wait_consumers(2, timeout=0.05)
    assert (drain(inbox), inbox.missed) == ([], 1)


@pytest.mark.parametrize("copy", [True, False])
def test_properties_keep_their_types_and_outlast_the_consumer(topic, copy):
    out, inbox = topic
    sent = {"flag": True, "count": -2**63, "ratio": 0.5, "text": "żółw", "blob": b"\0\xff"}
    out.send(b"body", properties=sent)
    out.send(b"bare", priority=4)
    first, second = inbox.receive_batch(2, 0, copy=copy)
    inbox.close()
    assert repr(first.properties) == repr(sent)
    assert second.properties == {}


def test_text_that_is_not_utf8_can_be_read_and_passed_on(bus, name):
    odd = name + b"caf\xe9".decode(errors="surrogateescape")
    bus.create(odd, dead_letter=odd * 2)
    with bus.consumer(odd, subscription=odd, label=odd) as inbox, bus.producer(odd) as out:
        out.send(b"", properties={odd: odd})
        bus.producer().send_to(inbox.channel, b"", properties=inbox.receive(0).properties)
        assert (inbox.receive(0).properties, out.channel) == ({odd: odd}, odd)
        [subscription] = bus.stat(odd)["subscriptions"]
        assert subscription["name"] == subscription["consumers"][0]["label"] == odd
    assert bus.settings(odd)["dead_letter"] == odd * 2
    assert (bus.retry(odd, odd), bus.purge(odd, odd)) == (0, 2)
    bus.unsubscribe(odd, odd)
    bus.delete(odd)


def test_a_failed_batch_tells_how_far_it_came(bus, name):
    out, inbox = bus.producer(name, max_messages=3, when_full="reject"), bus.consumer(name)
    assert out.send_batch(iter([b"a", bytearray(b"b")])) == 2
    with pytest.raises(lanebus.Full) as caught:
        out.send_batch([b"c", b"d"])
    assert caught.value.stored == 1
    assert [m.data for m in inbox.receive_batch(10, timeout=0)] == [b"a", b"b", b"c"]


def test_a_transaction_stores_all_or_nothing(bus, name):
    out, inbox = bus.producer(name, max_messages=3), bus.consumer(name)
    with pytest.raises(Failure), out.transaction():
        out.send(b"undone")
        raise Failure
    with out.transaction():
        out.send_batch([b"a", b"b"])
        assert drain(inbox) == []
    with pytest.raises(lanebus.Full), out.transaction():
        out.send_batch([b"too", b"many"])
    out.send(b"c")
    assert drain(inbox) == [b"a", b"b", b"c"]


def test_a_request_gets_its_reply(bus, topic):
    client, requests = topic
    replies = bus.producer()
    server = threading.Thread(target=requests.serve, args=[
        lambda m: replies.reply(m, m.data.upper(), properties={"n": m.properties["n"]})])
    server.start()
    try:
        answers = [client.request(b"ping", properties={"n": n}) for n in range(3)]
    finally:
        requests.close()
        server.join()
    assert [(m.data, m.properties["n"]) for m in answers] == [(b"PING", n) for n in range(3)]


def test_an_unbound_producer_names_the_channel(bus, name):
    inbox, out = bus.consumer(name), bus.producer()
    out.send_to(name, b"hello")
    assert (drain(inbox), out.channel, inbox.channel) == ([b"hello"], None, name)


def test_an_unbound_send_with_one_keyword_leaves_the_rest_to_the_channel(bus, name):
    bus.create(name, priority=7)
    inbox = bus.consumer(name)
    bus.producer().send_to(name, b"hello", ttl=60)
    assert inbox.receive(PATIENCE).priority == 7


def test_a_flush_waits_for_the_journal(bus, name):
    bus.create(name, kind="queue", persist="all")
    out = bus.producer(name, pipelined=True)
    out.send(bytes(100_000), persistent=True)
    out.flush(PATIENCE)
    assert bus.stat(name)["journal_size"] >= 100_000


def test_errors_have_the_errno_and_text_of_the_library(bus, topic, tmp_path):
    out, inbox = topic
    with fails(errno.EINVAL, "priority is 10; it must be 0 to 9"):
        out.send(b"", priority=10)
    with fails(errno.EMSGSIZE):
        out.send(bytes(out.max_size + 1))
    with fails(errno.ENOTSUP, "persist"):
        out.send(b"", persistent=True)
    with pytest.raises(TimeoutError):
        inbox.receive(0.001)
    with pytest.raises(lanebus.NotFound, match="absent"):
        bus.consumer("absent", if_missing="fail")
    with pytest.raises(lanebus.Timeout, match="did not appear"):
        bus.producer("absent", if_missing="wait", wait=0)
    with pytest.raises(lanebus.NoDaemon, match="start lanebusd"):
        lanebus.connect(tmp_path)
