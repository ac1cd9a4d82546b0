import errno
import gc
import io
import pickle

import pytest
from support import Failure, drain, fails, in_child


def is_mapped():
    with open("/proc/self/maps") as maps:
        return any(".messages" in line for line in maps)


@pytest.mark.parametrize("derive", [lambda v: v[:], lambda v: v.cast("B"), pickle.PickleBuffer])
def test_a_derived_view_holds_off_what_would_end_it(queue, derive):
    out, inbox = queue
    out.send_batch([b"first", b"second"])
    message = inbox.receive(0, copy=False)
    derived = derive(message.view())
    for call in inbox.receive, lambda: inbox.receive_batch(1), message.give_back, inbox.ack_all:
        with pytest.raises(BufferError):
            call()
    assert bytes(derived) == b"first"
    del derived
    assert inbox.receive(0).data == b"second"


@pytest.mark.parametrize("end", [lambda c, m: c.receive(0), lambda c, m: m.give_back(),
                                 lambda c, m: c.close()])
def test_a_payload_that_is_gone_cannot_be_read(queue, end):
    out, inbox = queue
    out.send_batch([b"first", b"second"])
    message = inbox.receive(0, copy=False)
    end(inbox, message)
    for read in message.view, lambda: message.data, lambda: out.send(message):
        with pytest.raises(BufferError):
            read()


def test_a_view_is_read_only(topic):
    out, inbox = topic
    out.send(b"fixed")
    with pytest.raises(TypeError):
        io.BytesIO(b"other").readinto(inbox.receive(0, copy=False))


def test_a_view_keeps_its_channel_mapped_past_close_and_collection(bus, name):
    inbox = bus.consumer(name)
    bus.producer(name).send(b"kept")
    view = inbox.receive(0, copy=False).view()
    bus.close()
    del inbox
    gc.collect()
    assert view == b"kept" and is_mapped()
    view.release()
    assert not is_mapped()


def test_a_failed_job_goes_back_with_its_last_view(bus, name, queue):
    out, inbox = queue
    other = bus.consumer(name)
    out.send(b"job")
    with pytest.raises(Failure), inbox.receive(0, copy=False) as message:
        view = message.view()
        raise Failure
    assert (drain(other), view) == ([], b"job")
    view.release()
    assert drain(other) == [b"job"]


def test_a_forked_child_can_read_the_views_that_it_inherits(bus, topic):
    out, inbox = topic
    payloads = [b"a", b"", bytes(range(256)) * 100, b"unviewed"]
    out.send_batch(payloads)
    *viewed, unviewed = inbox.receive_batch(4, 0, copy=False)
    views = [message.view() for message in viewed]

    def check():
        assert views == payloads[:3]
        with pytest.raises(BufferError):
            unviewed.data
        with fails(errno.ECHILD):
            inbox.receive(0)
        bus.close()
        assert views == payloads[:3]
        views.clear()

    in_child(check)
    assert unviewed.data == b"unviewed"
    views.clear()
