/* perf/payload.c: the parts of payload checking that no timed loop needs inline. */
#include "perf/payload.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#define HEADER_SIZE 64

static uint64_t number_of(uint64_t stamp)
{
    return stamp & ((UINT64_C(1) << PAYLOAD_SOURCE_SHIFT) - 1);
}

void tally_init(struct tally *tally, const struct shape *shape, unsigned source)
{
    *tally = (struct tally){
        .size = shape->size,
        .touched = shape->header_only && shape->size > HEADER_SIZE ? HEADER_SIZE : shape->size,
        .source = source,
    };
    for (uint64_t i = 0; i < PAYLOAD_SOURCES; i++)
        tally->next[i] = i << PAYLOAD_SOURCE_SHIFT;
}

uint64_t tally_count(const struct tally *tally)
{
    uint64_t count = 0;
    for (size_t i = 0; i < PAYLOAD_SOURCES; i++)
        count += number_of(tally->next[i]);
    return count;
}

void tally_verify(const struct tally *tally)
{
    payload_vector damage = { 0 };
    for (size_t turn = 0; turn < PAYLOAD_DAMAGE_TURNS; turn++)
        damage |= tally->damage[turn];
    for (size_t i = 0; i < sizeof damage / sizeof(uint64_t); i++)
        if (damage[i])
            errx(EXIT_FAILURE, "a payload arrived with other bytes than were sent");
}

void tally_verify_jobs(uint64_t digest, uint64_t count)
{
    for (uint64_t job = 0; job < count; job++)
        digest -= digest_of_job(job);
    if (digest != 0)
        errx(EXIT_FAILURE, "the workers did not get every job exactly once");
}

void payload_wrong_size(const struct tally *tally, size_t size)
{
    errx(EXIT_FAILURE, "a message of %zu bytes came where one of %zu was due", size, tally->size);
}

void payload_wrong_stamp(uint64_t stamp, uint64_t due)
{
    errx(EXIT_FAILURE, "message %" PRIu64 " of source %" PRIu64 " came where %" PRIu64 " was due",
         number_of(stamp), stamp >> PAYLOAD_SOURCE_SHIFT, number_of(due));
}
