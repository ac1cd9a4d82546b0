lanebus_request(3) "lanebus @VERSION@"

# NAME

lanebus_request, lanebus_reply - send a message and wait for its answer

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_request*() sends a message, through a bound producer, with the
properties *reply-to* and *correlation-id*, and waits for the reply. The request
expires with the timeout. The reply is read in place, and is valid until the
producer's next request or its close. The first request opens a dynamic channel
for the replies.

*lanebus_reply*() answers a received message, through an unbound producer.

Both copy their payload, and *qos* may be NULL.

# RETURN VALUE

*lanebus_request*() returns 0 with a reply. *lanebus_reply*() returns as a send
does; *LANEBUS_UNHEARD* means that the requester has gone. A failure is a
negative errno.

# ERRORS

*-ENOTCONN*
	No consumer serves the channel.

*-ETIMEDOUT*
	No room or no reply came in time.

*-ENOBUFS*
	The channel is full, and refused or discarded the request.

*-EBUSY*
	A transaction or a reservation is open.

*-EINVAL*
	The timeout is negative.

*-E2BIG*
	The two properties do not fit beside those of *qos*.

*-ENOMSG*
	The message to be answered has no *reply-to*.

*-EACCES*
	The bus is shared, and *reply-to* does not start with "lanebus.reply.".

*-EDESTADDRREQ*, *-EISCONN*
	A request's producer is unbound, or a reply's is bound.

Also those of *lanebus_send*(3) and *lanebus_receive*(3), and for a first
request those of *lanebus_consumer_open*(3).

# THREADS AND BLOCKING

A producer belongs to one thread at a time. A request blocks up to its timeout,
and a reply as a send does. The first request, and the first reply to each
requester, also wait for the daemon.

# EXAMPLE

```
void ping(struct lanebus_producer *out)
{
    struct lanebus_message m;
    if (lanebus_request(out, "ping", 4, NULL, &m, 1000000000) < 0)
        errx(1, "%s", lanebus_last_error());
    printf("%.*s\\n", (int)m.size, (const char *)m.data);
}

void serve(struct lanebus_consumer *in,
           struct lanebus_producer *unbound)
{
    struct lanebus_message m;
    while (lanebus_receive(in, &m, LANEBUS_FOREVER) == 0)
        lanebus_reply(unbound, &m, "pong", 4, NULL);
}
```

# SEE ALSO

*lanebus_send*(3), *lanebus_producer_open*(3), *lanebus*(7)
