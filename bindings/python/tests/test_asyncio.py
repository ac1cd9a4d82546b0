import asyncio
import itertools

import pytest
from support import Failure, drain

import lanebus


def test_a_stream_passes_a_small_channel_in_one_thread(bus, name):
    out, inbox = bus.producer(name, max_messages=4), bus.consumer(name)
    sent = [b"%d" % i for i in range(300)]

    async def produce():
        for payload in sent:
            await out.send_async(payload)

    async def main():
        producing, got = asyncio.create_task(produce()), []
        async for message in inbox:
            got.append(message.data)
            if len(got) == len(sent):
                inbox.close()
        await producing
        return got

    assert asyncio.run(main()) == sent


@pytest.mark.parametrize("turns", range(4))
def test_a_cancelled_receive_loses_nothing(topic, turns):
    out, inbox = topic

    async def main():
        task = asyncio.create_task(inbox.receive_async())
        await asyncio.sleep(0)
        out.send(b"once")
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        return [] if task.cancelled() else [task.result().data]

    assert asyncio.run(main()) + drain(inbox) == [b"once"]


def test_a_send_that_is_cancelled_or_late_sends_nothing(bus, name):
    out, inbox = bus.producer(name, max_messages=1), bus.consumer(name)
    out.send(b"fills it")
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(out.send_async(b"cancelled"), 0.01))
    with pytest.raises(lanebus.Timeout):
        asyncio.run(out.send_async(b"late", timeout=0.01))
    assert drain(inbox) == [b"fills it"]


def test_an_async_loop_that_raises_gives_its_message_back_at_once(queue):
    out, inbox = queue
    out.send_batch([b"a", b"b"])

    async def main():
        with pytest.raises(Failure):
            async for message in inbox:
                if message.data == b"b":
                    raise Failure
        return [message.data async for message in inbox.messages_async(0)]

    assert asyncio.run(main()) == [b"b"]


def test_tasks_share_a_consumer_until_it_is_closed(bus, topic):
    out, inbox = topic

    async def main():
        tasks = [asyncio.create_task(inbox.receive_batch_async(5)) for _ in range(3)]
        await asyncio.sleep(0)
        out.send(b"one")
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.to_thread(bus.close)
        return await asyncio.gather(*tasks, return_exceptions=True)

    assert sorted(type(r).__name__ for r in asyncio.run(main())) == ["Closed", "Closed", "list"]


def test_a_task_that_never_waits_lets_others_run(topic):
    out, inbox = topic

    async def main():
        asyncio.get_running_loop().call_soon(inbox.close)
        out.send_batch(itertools.repeat(b"", 1000))
        return len([message async for message in inbox])

    assert asyncio.run(main()) < 1000
