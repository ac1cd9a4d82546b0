#include "cli/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/escape.h"
#include "cli/setting_options.h"

#define KEY(shared_option) (FIRST_OPTION_KEY + (shared_option))

static const struct argp_option shared_options[SHARED_OPTIONS] = {
    [SHARED_JSON] = { .name = "json" },
    [SHARED_FRAMING] = { .name = "framing", .arg = "FORM" },
    [SHARED_COUNT] = { .name = "count", .arg = "N" },
    [SHARED_SUBSCRIPTION] = { .name = "subscription", .arg = "NAME" },
    [SHARED_PARKED] = { .name = "parked" },
};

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
    case KEY(SHARED_JSON):
        arguments->json = true;
        return 0;
    case KEY(SHARED_FRAMING):
        arguments->framing = argument_framing(state, value);
        return 0;
    case KEY(SHARED_COUNT):
        arguments->count = argument_number(state, "--count", value, 0, INT64_MAX);
        return 0;
    case KEY(SHARED_SUBSCRIPTION):
        arguments->subscription = argument_name(state, "--subscription", value);
        return 0;
    case KEY(SHARED_PARKED):
        arguments->parked = true;
        return 0;
    case ARGP_KEY_ARG:
        if (!awaits_channel)
            return ARGP_ERR_UNKNOWN;
        arguments->channel = argument_name(state, "NAME", value);
        return 0;
    case ARGP_KEY_END:
        if (awaits_channel)
            misuse(state, "the channel's NAME is missing");
        if (arguments->json && arguments->framing)
            misuse(state, "give only one of --json and --framing");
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

    struct argp_option shared[SHARED_OPTIONS + 1] = { 0 };
    size_t shared_count = 0;
    for (int i = 0; i < SHARED_OPTIONS; i++)
        if (syntax->help[i])
            shared[shared_count++] =
                (struct argp_option){ shared_options[i].name, KEY(i), shared_options[i].arg,
                                      .doc = syntax->help[i] };

    const struct argp_child children[] = {
        { .argp = &syntax->argp },
        { .argp = &settings.argp, .header = settings.header, .group = 1 },
        { .argp = &(struct argp){ .parser = refuse_argument } },
        { 0 },
    };
    const struct argp argp = {
        .options = shared_count > 0 ? shared : NULL,
        .parser = parse_shared,
        .children = children,
    };
    struct parse parse = {
        .syntax = syntax,
        .arguments = { .settings.size = sizeof(struct lanebus_settings),
                       .count = UINT64_MAX,
                       .own = own },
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

const char *argument_name(struct argp_state *state, const char *option, const char *text)
{
    if (lanebus_check_name(text) < 0)
        misuse(state, "%s: %s", option, lanebus_last_error());
    return text;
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
