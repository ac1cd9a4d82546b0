#include "cli/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/escape.h"
#include "cli/setting_options.h"

enum { KEY_JSON = FIRST_OPTION_KEY };

struct parse {
    const struct syntax *syntax;
    struct arguments arguments;
};

static error_t parse_shared(int key, char *value, struct argp_state *state)
{
    struct parse *parse = state->input;
    struct arguments *arguments = &parse->arguments;
    bool awaits_channel = parse->syntax->takes_channel && !arguments->channel;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments;
        state->child_inputs[1] = &arguments->settings;
        return 0;
    case KEY_JSON:
        arguments->json = true;
        return 0;
    case ARGP_KEY_ARG:
        if (!awaits_channel)
            return ARGP_ERR_UNKNOWN;
        arguments->channel = value;
        return 0;
    case ARGP_KEY_END:
        if (awaits_channel)
            misuse(state, "the channel's NAME is missing");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Asked last, so it sees only the arguments that nobody wanted. */
static error_t refuse_argument(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_ARG)
        misuse(state, "unexpected argument \"%s\"", value);
    return ARGP_ERR_UNKNOWN;
}

struct arguments arguments_parse(const struct syntax *syntax, int argc, char **argv, void *own)
{
    struct setting_options settings;
    setting_options_init(&settings, syntax->settings, syntax->argp.options);

    const struct argp_option json[] = {
        { .name = "json", .key = KEY_JSON, .doc = syntax->json_help }, { 0 }
    };
    const struct argp_child children[] = {
        { .argp = &syntax->argp },
        { .argp = &settings.argp, .header = settings.header, .group = 1 },
        { .argp = &(struct argp){ .parser = refuse_argument } },
        { 0 },
    };
    const struct argp argp = {
        .options = syntax->json_help ? json : NULL,
        .parser = parse_shared,
        .children = children,
    };
    struct parse parse = {
        .syntax = syntax,
        .arguments = { .settings.size = sizeof(struct lanebus_settings), .own = own },
    };
    arguments_run_parser(&argp, argc, argv, 0, &parse);
    return parse.arguments;
}

void arguments_run_parser(const struct argp *argp, int argc, char **argv, unsigned flags,
                          void *input)
{
    /* getopt prints an unknown option to stderr by itself, byte for byte. */
    FILE *plain = stderr;
    FILE *escaped = escape_open(plain);
    error_t error = ENOMEM;
    if (escaped) {
        stderr = escaped;
        argp_err_exit_status = EXIT_MISUSE;
        error = argp_parse(argp, argc, argv, flags, NULL, input);
        stderr = plain;
        fclose(escaped);
    }
    if (error) {
        report("cannot read the command line: %s", strerror(error));
        exit(EXIT_FAILURE);
    }
}

uint64_t argument_number(struct argp_state *state, const char *option, const char *text,
                         uint64_t min, uint64_t max)
{
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    /* strtoull() alone would accept a sign. */
    if (!isdigit((unsigned char)*text) || *end || errno || number < min || number > max)
        misuse(state, "%s is \"%s\"; it must be a whole number from %" PRIu64 " to %" PRIu64,
               option, text, min, max);
    return number;
}

int64_t argument_duration(struct argp_state *state, const char *option, const char *text)
{
    int64_t ns = 0;
    if (lanebus_parse_duration(text, &ns) < 0)
        misuse(state, "%s: %s", option, lanebus_last_error());
    return ns;
}

void argument_setting(struct argp_state *state, const char *name, const char *text,
                      struct lanebus_settings *settings)
{
    if (lanebus_settings_parse(settings, name, text) < 0)
        misuse(state, "%s", lanebus_last_error());
}
