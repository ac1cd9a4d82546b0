#include "shm/sized.h"

#include <string.h>

#include "lanebus.h"
#include "shm/base.h"
#include "shm/error.h"

/* No version will be this long, so a larger `size` is one that was never set. */
#define OPTIONS_SIZE_MAX 4096

int sized_read(void *ours, size_t our_size, const void *theirs, const char *what)
{
    memset(ours, 0, our_size);
    size_t their_size = theirs ? *(const size_t *)theirs : 0;
    if (theirs && (their_size < sizeof(size_t) || their_size > OPTIONS_SIZE_MAX))
        return error_set(-EINVAL, "the size of a struct %s is %zu; it must be set to its sizeof",
                         what, their_size);
    for (size_t i = our_size; i < their_size; i++)
        if (((const char *)theirs)[i])
            return error_set(-E2BIG, "a struct %s sets byte %zu, but ends at %zu in lanebus %s",
                             what, i, our_size, LANEBUS_VERSION);
    if (theirs)
        memcpy(ours, theirs, MIN(our_size, their_size));
    *(size_t *)ours = our_size;
    return 0;
}
