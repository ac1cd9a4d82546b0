import errno

from support import drain, fails


def test_settings_are_parsed_by_the_library_and_read_back(bus, name):
    bus.create(name, max_bytes="1MiB", confirm=True, max_messages=10, dead_letter=None)
    bus.set(name, ttl="250ms", when_full="oldest")
    settings = bus.settings(name)
    assert settings.items() >= {"max_bytes": "1MiB", "confirm": "yes", "max_messages": 10,
                                "ttl": "250ms", "when_full": "oldest"}.items()
    bus.create(f"{name}-twin", **settings)
    assert bus.stat(f"{name}-twin")["settings"] == settings
    with fails(errno.EINVAL, '"colour" is not a setting'):
        bus.set(name, colour="red")
    with fails(errno.EEXIST, "max-messages 10, not 11"):
        bus.producer(name, max_messages=11)
    bus.delete(name)
    assert name not in [channel["name"] for channel in bus.channels()]


def test_parked_messages_are_retried_or_purged(bus, name):
    bus.create(name, max_deliveries=1)
    inbox = bus.consumer(name, subscription="audit", label="auditor")
    bus.producer(name).send_batch([b"a", b"b", b"c"], priority=7)
    inbox.receive(0).give_back()
    stat = bus.stat(name)
    [audit] = stat["subscriptions"]
    assert (stat["sent"], stat["depth"][7], stat["is_static"]) == (3, 3, True)
    assert (audit["name"], audit["parked"], audit["backlog"]) == ("audit", 1, 2)
    assert audit["consumers"][0]["label"] == "auditor"

    assert bus.retry(name, "audit") == 1
    inbox.receive(0).give_back()
    assert (bus.purge(name, parked=True), bus.purge(name), drain(inbox)) == (1, 2, [])
    assert bus.stat(name)["losses"]["purged"] == 3
    inbox.close()
    bus.unsubscribe(name, "audit")
    assert bus.stat(name)["subscriptions"] == []


def test_consumer_options_reach_the_library(bus, name, queue):
    out, inbox = queue
    newest = bus.consumer(name, depth=1)
    out.send_batch([b"a", b"b"])
    assert drain(bus.consumer(name, browse=True)) == [b"a", b"b"]
    assert drain(newest) == [b"b"]
    assert drain(inbox) == [b"a", b"b"]
