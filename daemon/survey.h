/* The daemon's census of a channel, taken while its clients carry on. */
#pragma once

#include "daemon/hosted.h"
#include "shm/census.h"

struct survey {
    struct census census;
    struct carver memory;
    size_t size;
};

/* Also lets go of the messages that nobody wants. Call survey_end() after any result. */
int survey_take(struct survey *survey, struct channel *channel);
void survey_end(struct survey *survey);

/* When the last message that it stores or keeps expires, on EXPIRY_CLOCK; 0 if it has none. */
int64_t survey_last_expiry(struct hosted *hosted);
