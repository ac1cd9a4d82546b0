/* perf/payload.h: writes and checks payloads, in the same way for every transport.
 * Each 8-byte word of a payload is its stamp: its source and its number within that source. So a
 * message that is lost, repeated, reordered or torn fails the run.
 * Inline and vectorised, because the fastest transports spend a few ns on a message. */
#ifndef PERF_PAYLOAD_H
#define PERF_PAYLOAD_H

#include <string.h>

#include "perf/shape.h"

#define PAYLOAD_MIN_SIZE     sizeof(uint64_t)
#define PAYLOAD_SOURCES      MAX_PRODUCERS
#define PAYLOAD_SOURCE_SHIFT 56

/* As wide as the widest register that the compiler may use. */
typedef uint64_t payload_vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

/* The messages that one process has written, or read. */
struct tally {
    size_t size;
    size_t touched;                 /* how many bytes of each payload to write or read */
    unsigned source;                /* a writer's own */
    payload_vector damage;          /* the bits in which any payload differed from its stamp */
    uint64_t next[PAYLOAD_SOURCES]; /* the stamp that is due from each source */
};

void tally_init(struct tally *tally, const struct shape *shape, unsigned source);

/* Messages from all sources, with those that were skipped. */
uint64_t tally_count(const struct tally *tally);

/* Ends the process if any payload that it has read was damaged. */
void tally_verify(const struct tally *tally);

_Noreturn void payload_mismatch(const struct tally *tally, uint64_t stamp, size_t size);

/* Accounts for messages of the only producer that were dropped by design. */
static inline void tally_skip(struct tally *tally, uint64_t count)
{
    tally->next[0] += count;
}

static inline void payload_write_as(struct tally *tally, unsigned source, void *data)
{
    const uint64_t stamp = tally->next[source]++;
    const payload_vector stamps = (payload_vector){ 0 } + stamp;
    unsigned char *at = data;
    size_t left = tally->touched;

    for (; left >= sizeof stamps; at += sizeof stamps, left -= sizeof stamps)
        memcpy(at, &stamps, sizeof stamps);
    for (; left >= sizeof stamp; at += sizeof stamp, left -= sizeof stamp)
        memcpy(at, &stamp, sizeof stamp);
    for (; left > 0; at++, left--)
        *at = (unsigned char)stamp;
}

static inline void payload_write(struct tally *tally, void *data)
{
    payload_write_as(tally, tally->source, data);
}

static inline void payload_read(struct tally *tally, const void *data, size_t size)
{
    uint64_t stamp;
    if (__builtin_expect(size != tally->size, 0))
        payload_mismatch(tally, 0, size);
    memcpy(&stamp, data, sizeof stamp);
    uint64_t *due = &tally->next[(stamp >> PAYLOAD_SOURCE_SHIFT) % PAYLOAD_SOURCES];
    if (__builtin_expect(stamp != *due, 0))
        payload_mismatch(tally, stamp, size);
    *due = stamp + 1;

    const unsigned char *at = data;
    size_t left = tally->touched;
    payload_vector damage = { 0 };
    for (payload_vector words; left >= sizeof words; at += sizeof words, left -= sizeof words) {
        memcpy(&words, at, sizeof words);
        damage |= words ^ stamp;
    }
    for (uint64_t word; left >= sizeof word; at += sizeof word, left -= sizeof word) {
        memcpy(&word, at, sizeof word);
        damage |= word ^ stamp;
    }
    for (; left > 0; at++, left--)
        damage |= (uint64_t)(*at ^ (unsigned char)stamp);
    tally->damage |= damage;
}

#endif
