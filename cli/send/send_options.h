/* The options of the commands that send: `pub`, `request` and `replay`. */
#pragma once

#include "cli/arguments.h"
#include "cli/property_option.h"

/* A command lists those that it takes, and numbers its other options from FIRST_OTHER_KEY. */
enum { KEY_PRIORITY = FIRST_OPTION_KEY, KEY_TTL, KEY_PROPERTY, KEY_TIMEOUT, FIRST_OTHER_KEY };

#define PRIORITY_HELP "0 to 9, higher first (default: the channel's)"
#define TTL_HELP                                                                                   \
    "Let each message expire after this long, as in 250ms; 0 for never (default: the channel's)"
#define SEND_TIMEOUT_HELP                                                                          \
    "Fail after waiting this long for the consumers or for their acknowledgements "                \
    "(default: forever), or for room for one message or for the disk (default: 10s)"

#define TIMEOUT_UNSTATED (-1)

struct send_options {
    struct lanebus_settings qos; /* priority and ttl, which obey the rules of those settings */
    struct lanebus_properties *properties; /* the command frees them */
    int64_t timeout_ns;
};

struct send_options send_options_default(int64_t timeout_ns);

/* As an argp parser. */
error_t send_options_parse(struct send_options *options, int key, const char *value,
                           struct argp_state *state);

/* How long to wait for consumers and for acknowledgements. */
int64_t send_options_patience(const struct send_options *options);

/* The producer's QoS, with what the options state. */
struct lanebus_qos send_options_qos(const struct send_options *options,
                                    const struct lanebus_producer *producer);
