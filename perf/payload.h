/* perf/payload.h: writes and checks payloads, in the same way for every transport.
 * Each 8-byte word of a payload is its stamp: its source and its number within that source. So a
 * message that is lost, repeated, reordered or torn fails the run.
 * Inline and vectorised, because the fastest transports spend a few ns on a message. */
#pragma once

#include <string.h>

#include "perf/shape.h"

#define PAYLOAD_MIN_SIZE     sizeof(uint64_t)
#define PAYLOAD_SOURCES      MAX_PRODUCERS
#define PAYLOAD_SOURCE_SHIFT 56
#define PAYLOAD_DAMAGE_TURNS 8

/* As wide as the widest register that the compiler may use. */
typedef uint64_t payload_vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

/* The messages that one process has written, or read. */
struct tally {
    size_t size;
    size_t touched;  /* how many bytes of each payload to write or read */
    unsigned source; /* a writer's own */
    uint64_t digest; /* of the jobs that a worker has read */
    /* The bits in which any payload differed from its stamp. Payloads take these in turn, for one
     * vector takes 4 ns to pass through memory from one message to the next. */
    payload_vector damage[PAYLOAD_DAMAGE_TURNS];
    uint64_t next[PAYLOAD_SOURCES]; /* the stamp that is due from each source */
};

void tally_init(struct tally *tally, const struct shape *shape, unsigned source);

/* Messages from all sources, with those that were skipped. */
uint64_t tally_count(const struct tally *tally);

/* Ends the process if any payload that it has read was damaged. */
void tally_verify(const struct tally *tally);

/* Ends the process unless each of `count` jobs came exactly once. `digest` sums all workers'. */
void tally_verify_jobs(uint64_t digest, uint64_t count);

_Noreturn void payload_wrong_size(const struct tally *tally, size_t size);
_Noreturn void payload_wrong_stamp(uint64_t stamp, uint64_t due);

/* Accounts for messages of the only producer that were dropped by design, or checked elsewhere. */
static inline void tally_skip(struct tally *tally, uint64_t count)
{
    tally->next[0] += count;
}

static inline void payload_fill(const struct tally *tally, void *data, uint64_t stamp)
{
    const payload_vector zeros = { 0 }, stamps = zeros + stamp;
    unsigned char *at = (unsigned char *)data;
    const size_t size = tally->touched, whole = size / sizeof stamps * sizeof stamps;

    size_t done = 0;
    for (; done < whole; done += sizeof stamps)
        memcpy(at + done, &stamps, sizeof stamps);
    if (__builtin_expect(done == size, 1))
        return;
    for (; done + sizeof stamp <= size; done += sizeof stamp)
        memcpy(at + done, &stamp, sizeof stamp);
    for (; done < size; done++)
        at[done] = (unsigned char)stamp;
}

static inline void payload_write_as(struct tally *tally, unsigned source, void *data)
{
    payload_fill(tally, data, tally->next[source]++);
}

static inline void payload_write(struct tally *tally, void *data)
{
    payload_write_as(tally, tally->source, data);
}

static inline uint64_t payload_stamp(const void *data)
{
    uint64_t stamp;
    memcpy(&stamp, data, sizeof stamp);
    return stamp;
}

/* Checks that a payload is whole, and returns its stamp. */
static inline uint64_t payload_scan(struct tally *tally, const void *data, size_t size)
{
    if (__builtin_expect(size != tally->size, 0))
        payload_wrong_size(tally, size);

    const uint64_t stamp = payload_stamp(data);
    const unsigned char *at = (const unsigned char *)data;
    const size_t touched = tally->touched;
    payload_vector damage = { 0 }, words;
    size_t done = 0;
    for (; done < touched / sizeof words * sizeof words; done += sizeof words) {
        memcpy(&words, at + done, sizeof words);
        damage |= words ^ stamp;
    }
    if (__builtin_expect(done < touched, 0)) {
        uint64_t rest = 0;
        for (; done + sizeof stamp <= touched; done += sizeof stamp)
            rest |= payload_stamp(at + done) ^ stamp;
        for (; done < touched; done++)
            rest |= at[done] ^ (unsigned char)stamp;
        damage |= rest;
    }
    tally->damage[stamp % PAYLOAD_DAMAGE_TURNS] |= damage;
    return stamp;
}

static inline void stamp_expect(uint64_t stamp, uint64_t due)
{
    if (__builtin_expect(stamp != due, 0))
        payload_wrong_stamp(stamp, due);
}

/* For a consumer that gets every message of each source, in order. */
static inline void payload_read(struct tally *tally, const void *data, size_t size)
{
    uint64_t stamp = payload_scan(tally, data, size);
    uint64_t *due = &tally->next[(stamp >> PAYLOAD_SOURCE_SHIFT) % PAYLOAD_SOURCES];
    stamp_expect(stamp, *due);
    *due = stamp + 1;
}

/* Not linear, so that the errors of several wrong jobs do not cancel in a sum. */
static inline uint64_t digest_of_job(uint64_t stamp)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = (stamp + 1) * golden_ratio;
    mixed = (mixed ^ mixed >> 32) * golden_ratio;
    return mixed ^ mixed >> 32;
}

/* For a worker, which gets some of the only producer's messages, in order. */
static inline void payload_read_job(struct tally *tally, const void *data, size_t size)
{
    uint64_t stamp = payload_scan(tally, data, size);
    if (__builtin_expect(stamp < tally->next[0], 0))
        payload_wrong_stamp(stamp, tally->next[0]);
    tally->next[0] = stamp + 1;
    tally->digest += digest_of_job(stamp);
}
