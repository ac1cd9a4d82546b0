/* The file that a recording goes to. Each int is an exit status, and a failure is reported. */
#pragma once

#include <stdbool.h>

struct destination {
    int fd;
    const char *name;
    bool is_new, is_replaced;
    bool is_name_synced;
};

/* "-" is standard output. A file that exists needs `may_replace`, and is not touched yet. */
int destination_open(struct destination *destination, const char *path, bool may_replace);

/* Once nothing else can keep the recording from starting. */
int destination_clear(const struct destination *destination);

/* Instead of that: leaves things as they were before the open. */
void destination_abandon(const struct destination *destination);

/* Returns 0 once what was written is on disk, if there is a disk; else a negative errno. */
int destination_sync(struct destination *destination);
