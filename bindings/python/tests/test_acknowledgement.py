import errno

import pytest
from private_bus import PATIENCE
from support import Failure, drain, fails


def test_a_receive_acknowledges_nothing(bus, name, queue):
    out, inbox = queue
    out.send_batch([b"a", b"b", b"c"])
    with pytest.raises(Failure), inbox:
        inbox.receive(0)
        inbox.receive(0).ack()
        inbox.receive(0)
        raise Failure
    assert drain(bus.consumer(name)) == [b"a", b"c"]


def test_a_with_block_settles_its_message(bus, name, queue):
    out, inbox = queue
    out.send(b"job")
    with pytest.raises(Failure), inbox.receive(0):
        raise Failure
    with inbox.receive(0) as message:
        assert (message.deliveries, message.needs_ack) == (2, True)
        message.extend(60)
    assert bus.stat(name)["messages"] == 0
    with fails(errno.ESTALE):
        message.ack()


def test_acknowledging_all_settles_the_messages_so_far_and_no_later_one(bus, name, queue):
    out, inbox = queue
    out.send_batch([b"a", b"b"])
    with inbox.receive(0) as first:
        inbox.ack_all()
    with inbox.receive(0) as second:
        assert (first.needs_ack, second.needs_ack) == (False, True)
    assert bus.stat(name)["messages"] == 0


def test_a_loop_that_is_left_gives_its_message_back(queue):
    out, inbox = queue
    out.send_batch([b"a", b"b", b"c"])
    with pytest.raises(Failure):
        for message in inbox:
            if message.data == b"b":
                raise Failure
    for message in inbox:
        assert (message.data, message.deliveries) == (b"b", 2)
        break
    assert drain(inbox) == [b"b", b"c"]


def test_a_loop_whose_iterator_lives_on_acknowledges_nothing(queue):
    out, inbox = queue
    out.send_batch([b"a", b"b"])
    loop = iter(inbox)
    next(loop)
    assert drain(inbox) == [b"b"]
    del loop
    assert drain(inbox) == [b"a"]


def test_a_handler_that_raises_gets_the_message_again(bus, name, queue, caplog):
    out, inbox = queue
    out.send(b"job")
    seen = []

    def handler(message):
        seen.append(message.deliveries)
        if message.deliveries < 3:
            raise Failure

    inbox.serve(handler, timeout=0)
    assert (seen, len(caplog.records), bus.stat(name)["messages"]) == ([1, 2, 3], 2, 0)


async def coroutine_handler(message):
    pass


def generator_handler(message):
    yield


async def async_generator_handler(message):
    yield


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("handler", [coroutine_handler, lambda m: coroutine_handler(m),
                                     generator_handler, async_generator_handler])
def test_a_handler_whose_body_would_never_run_acknowledges_nothing(queue, handler):
    out, inbox = queue
    out.send_batch([b"a", b"b"])
    with pytest.raises(TypeError, match="serve"):
        inbox.serve(handler, timeout=0)
    assert drain(inbox) == [b"a", b"b"]


def test_a_producer_learns_who_has_not_acknowledged(bus, name):
    out, inbox = bus.producer(name, confirm=True), bus.consumer(name, label="slow")
    out.send_batch([b"a", b"b"])
    assert len(inbox.receive_batch(2, 0)) == 2
    with fails(errno.ETIMEDOUT) as caught:
        out.wait_acknowledged(0)
    assert [(f["label"], f["cause"]) for f in caught.value.failures] == [("slow", "pending")]
    inbox.ack_all()
    assert out.wait_acknowledged(PATIENCE) == []
