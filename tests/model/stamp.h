/* All that a message must say about its send, apart from its place in the channel. */
#ifndef TESTS_MODEL_STAMP_H
#define TESTS_MODEL_STAMP_H

#include <lanebus.h>

struct stamp_clocks {
    int64_t date, boot;
};

struct stamp {
    uint64_t sender;
    uint64_t serial; /* 0 until a consumer has seen it */
    unsigned hints;
    int64_t ttl_ms;
    size_t payload_size;
    size_t tag_size; /* of its one property; 0 for none */
    struct stamp_clocks before, after;
};

/* The clocks that a producer with these hints reads. */
struct stamp_clocks stamp_read_clocks(unsigned hints);

/* Makes `properties` those of the stamp, and returns them; NULL if it has none. */
const struct lanebus_properties *stamp_properties(const struct stamp *stamp,
                                                  struct lanebus_properties *properties);

/* What those add to a message's size. */
size_t stamp_overhead(const struct stamp *stamp);

/* Names a field in which the message differs, or returns NULL. Learns the serial. */
const char *stamp_difference(struct stamp *stamp, const struct lanebus_message *message);

enum { STAMP_TAG_MAX = 40 };

#endif
