/* lanebus bridge: checks the command line, and becomes the program that links libnats. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/bridge/options.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "perf/program.h"

#define PROGRAM "lanebus-bridge"

int command_bridge(int argc, char **argv)
{
    struct bridge_options options = bridge_options_parse(argc, argv);
    free(options.routes);

    char path[PATH_MAX];
    execvp(program_find(PROGRAM, path), argv);
    report("cannot run " PROGRAM " from beside this program or PATH: %s. It is built only where "
           "the headers of libnats and OpenSSL are installed (libnats-dev and libssl-dev)",
           strerror(errno));
    return EXIT_FAILURE;
}
