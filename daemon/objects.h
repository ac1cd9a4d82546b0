/* A channel's two shared-memory objects, as files in /dev/shm. */
#pragma once

#include "daemon/home.h"

#define SHM_FOLDER "/dev/shm"

enum object { MESSAGES, CURSORS, OBJECTS };

/* What names them. Any user could take a name that can be foreseen. */
struct objects {
    uint64_t id, secrets[OBJECTS];
};

/* Each returns a descriptor. -ESTALE: the object was removed. */
int objects_create(const struct home *home, const struct objects *objects, enum object object);
int objects_open(const struct home *home, const struct objects *objects, enum object object,
                 int access);

/* False if it was removed. */
bool objects_is_shorter(const struct home *home, const struct objects *objects, enum object object,
                        uint64_t size);

/* Clients keep the memory that they have mapped. */
void objects_unlink(const struct home *home, const struct objects *objects);

/* For a file in SHM_FOLDER: the id of its channel, or 0 if it is not of this bus. */
uint64_t objects_id_of(const struct home *home, const char *file);
