#include "libclient/options.h"

#include <inttypes.h>
#include <string.h>

#include "shm/base.h"
#include "shm/error.h"
#include "shm/settings.h"

int options_read_settings(struct lanebus_settings *ours, const struct lanebus_settings *theirs)
{
    int r = sized_read(ours, sizeof *ours, theirs, "lanebus_settings");
    return r < 0 ? r : settings_check_with_names(ours);
}

void options_write_settings(struct lanebus_settings *theirs, const struct lanebus_settings *ours)
{
    size_t size = theirs->size;
    memcpy(theirs, ours, MIN(size, sizeof *ours));
    theirs->size = size;
}

int options_check_timeout(const char *what, int64_t ns)
{
    if (ns >= 0)
        return 0;
    return error_set(-EINVAL, "%s is %" PRId64 " ns; it must be 0 or more, or LANEBUS_FOREVER",
                     what, ns);
}
