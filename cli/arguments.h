/* The parts of a command line that several commands share, on top of argp.
 * Misuse ends the program at once with EXIT_MISUSE, before it has touched the bus. */
#pragma once

#include <argp.h>
#include <lanebus.h>

#include "cli/framing.h"
#include "cli/report.h"

/* A command numbers its own long options from here: argp takes lower keys for letters. */
#define FIRST_OPTION_KEY 0x100

enum settings_use {
    SETTINGS_UNUSED,
    SETTINGS_TO_CREATE,
    SETTINGS_TO_CHANGE,
    SETTINGS_TO_REQUIRE,
};

/* The options that several commands take. */
enum shared_option {
    SHARED_JSON,
    SHARED_FRAMING,
    SHARED_COUNT,
    SHARED_SUBSCRIPTION,
    SHARED_PARKED,
    SHARED_OPTIONS,
};

struct syntax {
    struct argp argp;   /* the command's help, and the options and arguments of its own */
    bool takes_channel; /* its first argument is NAME */
    const char *help[SHARED_OPTIONS]; /* what each does here; NULL if the command lacks it */
    enum settings_use settings;       /* what its --SETTING options are for */
};

struct arguments {
    const char *channel;
    bool json;
    const struct framing *framing; /* NULL unless given */
    uint64_t count;                /* UINT64_MAX unless given */
    const char *subscription;
    bool parked;
    struct lanebus_settings settings;
    void *own; /* for the command's own parser, whose `state->input` is this struct */
};

struct arguments arguments_parse(const struct syntax *syntax, int argc, char **argv, void *own);

/* As argp_parse(), with escaped error messages. */
void arguments_run_parser(const struct argp *argp, int argc, char **argv, unsigned flags,
                          void *input);

/* Reports a wrong command line, points to --help and exits. */
#define misuse(state, ...) (report(__VA_ARGS__), argp_state_help(state, stderr, ARGP_HELP_STD_ERR))

/* Each reads the value of `option`, or ends in misuse(). */
uint64_t argument_number(struct argp_state *state, const char *option, const char *text,
                         uint64_t min, uint64_t max);
const char *argument_name(struct argp_state *state, const char *option, const char *text);
int64_t argument_duration(struct argp_state *state, const char *option, const char *text);
void argument_setting(struct argp_state *state, const char *name, const char *text,
                      struct lanebus_settings *settings);
