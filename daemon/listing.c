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
    char name[LANEBUS_NAME_MAX + 1]; /* the one that was asked for, or else the latest */
};

int listing_begin(const struct registry *registry, const struct caller *caller, const char *name,
                  struct listing **out)
{
    struct listing *listing = *out = malloc(sizeof *listing);
    if (!listing)
        return daemon_out_of_memory();
    int fd = memfd_create("lanebus-stat", MFD_CLOEXEC);
    *listing = (struct listing){ registry, caller, fd < 0 ? NULL : fdopen(fd, "w"),
                                 .is_whole_bus = !name[0] };
    memcpy(listing->name, name, strlen(name) + 1);
    if (listing->file)
        return 0;
    int r = error_from_errno("the daemon cannot make a file for the stat: %m");
    if (fd >= 0)
        close(fd);
    listing_free(out);
    return r;
}

static int add(struct listing *listing, struct hosted *hosted)
{
    if (access_right(listing->caller, &hosted->settings) == RIGHT_NONE)
        return 0;
    listing->count++;
    return inspect_channel(hosted, listing->file);
}

int listing_step(struct listing *listing, int *fd, uint64_t *count)
{
    struct hosted *hosted;
    int r = 0;
    if (!listing->is_whole_bus) {
        if ((r = registry_find(listing->registry, listing->name, &hosted)) == 0)
            r = add(listing, hosted);
    } else if ((hosted = registry_after(listing->registry, listing->name))) {
        memcpy(listing->name, hosted->channel.name, sizeof listing->name);
        r = add(listing, hosted);
        return r < 0 ? r : 1;
    }
    if (r == 0 && (fflush(listing->file) != 0 || ferror(listing->file) ||
                   (*fd = fcntl(fileno(listing->file), F_DUPFD_CLOEXEC, 0)) < 0))
        r = error_from_errno("the daemon cannot write the stat: %m");
    *count = listing->count;
    return r;
}

void listing_free(struct listing **listing)
{
    if (*listing && (*listing)->file)
        fclose((*listing)->file);
    free(*listing);
    *listing = NULL;
}
