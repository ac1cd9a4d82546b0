/* A recording on disk (docs/recording.md): a journal's header, records and message body.
 * Users' files have this layout, so it changes only with a new version. */
#pragma once

#include <lanebus.h>

#include "journal/format.h"

#define RECORDING_MAGIC   "lanebusR"
#define RECORDING_VERSION 1
#define RECORDING_KIND                                                                             \
    (&(const struct journal_kind){ RECORDING_MAGIC, "recording", RECORDING_VERSION })

/* A record's ring is its channel's index * LANEBUS_LANES + its priority. */
#define RECORDING_CHANNELS_MAX ((UINT16_MAX + 1) / LANEBUS_LANES)

/* Beside JOURNAL_MESSAGE, and clear of the types that a journal may gain. */
enum recording_type {
    RECORDING_CHANNELS = 64, /* the first record: their names, each with a NUL */
    RECORDING_LOSS,          /* a uint64_t: how many messages its channel lost at this point */
    RECORDING_END,           /* empty; without it the recording was cut short */
};

/* A stream's reader must trust a size before it has the body that the checksum needs. */
static inline uint32_t recording_size_check(uint32_t size, uint64_t salt, uint64_t offset)
{
    return (uint32_t)(salt + offset + size);
}
