#include "daemon/listing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/inspect.h"
#include "daemon/log.h"

struct listing {
    const struct registry *registry;
    const struct caller *caller;
    FILE *file;
    uint64_t count;
    bool is_whole_bus;
    char latest[LANEBUS_NAME_MAX + 1];
};

static int add(struct listing *listing, struct hosted *hosted)
{
    memcpy(listing->latest, hosted->channel.name, sizeof listing->latest);
    if (access_right(listing->caller, hosted->settings) == RIGHT_NONE)
        return 0;
    listing->count++;
    return inspect_channel(hosted, listing->file);
}

static int open_file(struct listing *listing)
{
    int fd = memfd_create("lanebus-stat", MFD_CLOEXEC);
    if (fd >= 0 && (listing->file = fdopen(fd, "w")))
        return 0;
    int r = error_from_errno("the daemon cannot make a file for the stat: %m");
    if (fd >= 0)
        close(fd);
    return r;
}

int listing_begin(const struct registry *registry, const struct caller *caller, struct hosted *only,
                  struct listing **out)
{
    struct listing *listing = *out = malloc(sizeof *listing);
    if (!listing)
        return daemon_out_of_memory();
    *listing = (struct listing){ registry, caller, .is_whole_bus = !only };
    int r = open_file(listing);
    if (r == 0 && only)
        r = add(listing, only);
    if (r < 0)
        listing_free(out);
    return r;
}

int listing_step(struct listing *listing, int *fd, uint64_t *count)
{
    struct hosted *next =
        listing->is_whole_bus ? registry_after(listing->registry, listing->latest) : NULL;
    if (next) {
        int r = add(listing, next);
        return r < 0 ? r : 1;
    }
    if (fflush(listing->file) != 0 || ferror(listing->file) ||
        (*fd = fcntl(fileno(listing->file), F_DUPFD_CLOEXEC, 0)) < 0)
        return error_from_errno("the daemon cannot write the stat: %m");
    *count = listing->count;
    return 0;
}

void listing_free(struct listing **listing)
{
    if (*listing && (*listing)->file)
        fclose((*listing)->file);
    free(*listing);
    *listing = NULL;
}
