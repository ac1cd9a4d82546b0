#include "tests/fuzz/scribbler.h"

#include "shm/pool.h"
#include "tests/fuzz/cells.h"
#include "tests/fuzz/loads.h"
#include "tests/fuzz/rig.h"

#define AMBUSHES 61

struct target {
    const volatile void *start;
    size_t size;
};

#define TARGET(object) ((struct target){ &(object), sizeof(object) })

static void overwrite(void *address, size_t size, struct step step)
{
    uint64_t word = 0;
    memcpy(&word, address, size);
    word = step_number(step, word);
    memcpy(address, &word, size);
}

static struct target aim(struct channel *channel, uint8_t kind, uint32_t which)
{
    const struct geometry *g = &channel->geometry;
    uint32_t rings[4 * LANES] = { 0 };
    uint32_t ring_count = channel_list_rings(channel, rings, COUNT_OF(rings));
    uint32_t ring = rings[which % MAX(ring_count, 1)], units = pool_backed_units(channel);
    uint32_t producer = ring / LANES, consumer = which / 7 % g->max_consumers;
    uint32_t unit = which % MIN(MAX(units, 1), 64);
    const char *records = (char *)channel->header + g->arena_offset + (unit << g->unit_shift);
    return pick(
        struct target, kind, TARGET(*channel->header), TARGET(channel->slots[producer]),
        { &channel->slots[producer], offsetof(struct producer_slot, transaction_ends) },
        TARGET(*channel_ring(channel, ring)), TARGET(channel->failures[producer]),
        TARGET(channel->blocks[unit]), { records, 256 }, { records, channel_unit_size(channel) },
        { channel->signals, offsetof(struct channel_signals, blocks[2]) },
        TARGET(channel->states[consumer]), TARGET(channel->consumer_states[consumer]),
        TARGET(channel->producer_arms[producer]), TARGET(channel->consumer_arms[consumer]),
        TARGET(channel->outcomes[ring]), TARGET(channel->subscriptions[consumer]),
        TARGET(channel->consumers[consumer]), TARGET(channel->lease_bits[0]),
        TARGET(channel->leases[which % 8]), TARGET(*channel_cursor(channel, consumer, ring)));
}

void scribble(struct channel *channel, struct step step)
{
    struct target target = aim(channel, step.who, step.amount >> 16);
    size_t size = MIN(pick(size_t, step.flags, 8, 8, 8, 4, 4, 2, 1), target.size);
    size_t offset = (step.amount & 0xffff) * size % target.size;
    if (step.flags >= 0xf0)
        memset((void *)target.start, (uint8_t)step_number(step, 0), target.size);
    else
        overwrite((char *)target.start + offset, size, step);
}

static struct ambush {
    bool is_set;
    struct step step;
    uint32_t loads_to_pass;
    void *word; /* once it has struck */
} ambushes[AMBUSHES];

static void strike_if_due(struct ambush *ambush, void *word, size_t size)
{
    bool persists = ambush->step.flags % 2;
    if (persists && !rig_is_in_daemon)
        return;
    if (ambush->word ? persists && word == ambush->word : ambush->loads_to_pass-- == 0) {
        overwrite(word, size, ambush->step);
        ambush->word = word;
    }
}

/* An ambush watches one word in AMBUSHES, so that a rare word is hit as often as a busy one. */
static void observe_load(const void *address, size_t size)
{
    struct ambush *ambush = &ambushes[cells_offset(address) / sizeof(uint32_t) % AMBUSHES];
    void *word = ambush->is_set ? cells_writable(address) : NULL;
    if (word)
        strike_if_due(ambush, word, size);
}

void scribbler_lie_in_wait(struct step step)
{
    ambushes[step.amount % AMBUSHES] =
        (struct ambush){ true, step, step.who % (2u << step.who / 32) };
    load_observer = observe_load;
}

void scribbler_leave(void)
{
    load_observer = NULL;
    memset(ambushes, 0, sizeof ambushes);
}
