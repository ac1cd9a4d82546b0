#include "cli/manage/operation.h"

#include <stdlib.h>

#include "cli/bus.h"

int operation_run(const struct operation *operation, int argc, char **argv)
{
    struct arguments arguments = arguments_parse(&operation->syntax, argc, argv, NULL);
    struct lanebus *bus = NULL;
    int status = operation->starts_daemon ? bus_connect_or_start(&bus) : bus_connect(&bus);
    if (status == EXIT_SUCCESS)
        status = status_of(operation->call(bus, &arguments));
    lanebus_close(&bus);
    return status;
}
