#include "shm/pins.h"

/* These two last only until the next receive. So a consumer holds one extent at most. */
enum { LEASED_RECORD_PIN, EXTENT_PIN, FIRST_RING_PIN };

#define EXTRA_PINS (1u << LEASED_RECORD_PIN | 1u << EXTENT_PIN)

/* A ring keeps its pin from block to block; with more rings than pins, they take turns. */
static int choose_pin(struct pins *pins, const struct source *source)
{
    if (source->pinned)
        return pins->in_use & 1u << source->pin ? -EAGAIN : source->pin;
    for (unsigned tries = FIRST_RING_PIN; tries < PINS; tries++) {
        uint32_t pin = FIRST_RING_PIN + pins->next++ % (PINS - FIRST_RING_PIN);
        if (!(pins->in_use & 1u << pin))
            return (int)pin;
    }
    return -EAGAIN;
}

static int pin_record(struct pins *pins, struct source *source)
{
    const struct walker *walker = &source->walker;
    int pin = choose_pin(pins, source);
    if (pin < 0)
        return pin;
    if (pins->holders[pin])
        pins->holders[pin]->pinned = 0;
    pins->holders[pin] = NULL;
    if (!pool_pin(pins->channel, &pins->units[pin], walker->unit, walker->owner))
        return PINS_OVERTAKEN;
    pins->holders[pin] = source;
    source->pin = pin;
    source->pinned = walker->unit + 1;
    return 0;
}

static int pin_extent(struct pins *pins, const struct walker *walker)
{
    const struct channel *channel = pins->channel;
    uint32_t unit = record_unit(walker->word);
    if (pins->in_use & 1u << EXTENT_PIN)
        return -EAGAIN;
    if (unit >= pool_backed_units(channel))
        return channel_damaged(channel, "a payload lies past the arena");

    uint64_t owner = load_acquire(&channel->blocks[unit].owner);
    if (!block_is(owner, BLOCK_EXTENT, walker->ring) ||
        load_acquire(&channel->blocks[unit].first.seq) != walker->position.seq ||
        !pool_pin(channel, &pins->units[EXTENT_PIN], unit, owner))
        return PINS_OVERTAKEN;
    pins->in_use |= 1u << EXTENT_PIN;
    return 0;
}

int pins_hold(struct pins *pins, struct source *source)
{
    const struct walker *walker = &source->walker;
    int r = source->pinned == walker->unit + 1 ? 0 : pin_record(pins, source);
    if (r == 0 && (walker->word & RECORD_EXTENT))
        r = pin_extent(pins, walker);
    if (r == 0)
        pins_keep(pins, source);
    if (r == PINS_OVERTAKEN && load_acquire(walker->floor) <= walker->position.seq)
        return channel_damaged(pins->channel, "a stored message's block has another owner");
    return r;
}

bool pins_hold_leased(struct pins *pins, const struct lease *lease, uint64_t word)
{
    store_release(&pins->units[LEASED_RECORD_PIN], load_acquire(&lease->units[0]));
    store_release(&pins->units[EXTENT_PIN], load_acquire(&lease->units[1]));
    pins->in_use |= EXTRA_PINS;
    STOP_POINT(leased_pins_stored);
    full_fence(); /* [pinned] partner: is_pinned() */
    return load_acquire(&lease->word) == word;
}

bool pins_hold_extra(const struct pins *pins)
{
    return pins->in_use & EXTRA_PINS;
}

void pins_release(struct pins *pins)
{
    if (pins_hold_extra(pins)) {
        pool_unpin(&pins->units[LEASED_RECORD_PIN]);
        pool_unpin(&pins->units[EXTENT_PIN]);
    }
    pins->in_use = 0;
}
