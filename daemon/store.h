/* The state folder of a bus. It is made when the first channel persists, and is then locked. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct store {
    char path[PATH_MAX];
    int fd; /* -1 until it exists */
    bool may_use_ring;
};

/* Opens the folder if it exists. -EBUSY: another bus has it. */
int store_open(struct store *store, const char *chosen, const char *bus_directory,
               bool may_use_ring);
int store_create(struct store *store);
void store_close(struct store *store);

/* Removes a journal for good. An empty `file` stands for none. */
int store_remove(const struct store *store, const char *file);

uint64_t store_free_space(const struct store *store);

/* A file that keeps a little room, so that a full disk can still take the small checkpoint that
 * frees a large journal. Any thread may call these. */
void store_keep_ballast(const struct store *store);
void store_drop_ballast(const struct store *store);
