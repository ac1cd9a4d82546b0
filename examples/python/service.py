"""An asyncio service that answers requests, and a client of it."""
import asyncio

import lanebus


async def shout(requests: lanebus.Consumer, replies: lanebus.Producer) -> None:
    async for request in requests:
        replies.reply(request, request.data.upper())


async def main() -> None:
    with lanebus.connect() as bus:
        service = asyncio.create_task(shout(bus.consumer("example.shout"), bus.producer()))
        client = bus.producer("example.shout")
        for word in b"ping", b"pong":
            reply = await asyncio.to_thread(client.request, word)
            print(reply.data.decode())
    await service  # the close has ended its loop


asyncio.run(main())
