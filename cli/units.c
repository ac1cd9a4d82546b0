#include "cli/units.h"

#include <stdio.h>

#include "shm/base.h"

struct unit {
    const char *name;
    double per_next; /* how many make the next larger unit; 0 for the largest */
};

static struct rounded round_to_unit(double value, const struct unit *smallest)
{
    const struct unit *unit = smallest;
    for (; unit->per_next > 0 && value >= unit->per_next; unit++)
        value /= unit->per_next;

    struct rounded rounded;
    int decimals = unit == smallest ? 0 : 1;
    snprintf(rounded.text, sizeof rounded.text, "%.*f%s", decimals, value, unit->name);
    return rounded;
}

struct rounded rounded_size(uint64_t bytes)
{
    static const struct unit units[] = {
        { "B", 1024 }, { "KiB", 1024 }, { "MiB", 1024 }, { "GiB", 0 }
    };
    return round_to_unit((double)bytes, units);
}

struct rounded rounded_duration(int64_t ns)
{
    static const struct unit units[] = {
        { "ms", 1000 }, { "s", 60 }, { "m", 60 }, { "h", 24 }, { "d", 0 }
    };
    return round_to_unit((double)ns / NS_PER_MS, units);
}
