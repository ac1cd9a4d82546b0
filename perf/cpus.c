#include "perf/cpus.h"

#include <err.h>
#include <sched.h>
#include <stdlib.h>

static cpu_set_t allowed; /* remembered, because pinning hides it */
static unsigned first_cpu;

static const cpu_set_t *allowed_cpus(void)
{
    if (CPU_COUNT(&allowed) == 0 && sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        err(EXIT_FAILURE, "cannot read the allowed CPUs");
    return &allowed;
}

static void move_to(const cpu_set_t *cpus)
{
    if (sched_setaffinity(0, sizeof *cpus, cpus) < 0)
        err(EXIT_FAILURE, "cannot choose CPUs");
}

unsigned cpus_count(void)
{
    return (unsigned)CPU_COUNT(allowed_cpus());
}

bool cpus_include(unsigned cpu)
{
    return CPU_ISSET(cpu, allowed_cpus());
}

void cpus_choose(unsigned first, unsigned second)
{
    CPU_ZERO(&allowed);
    CPU_SET(first, &allowed);
    CPU_SET(second, &allowed);
    first_cpu = first;
}

void cpus_pin(unsigned seat)
{
    unsigned to_pass = seat % cpus_count();
    unsigned cpu = first_cpu;
    while (!CPU_ISSET(cpu, allowed_cpus()) || to_pass-- > 0)
        cpu = (cpu + 1) % CPU_SETSIZE;

    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    move_to(&only);
}

void cpus_unpin(void)
{
    move_to(allowed_cpus());
}
