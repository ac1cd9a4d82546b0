/* The channels of a bus by name, and how long each lives. */
#pragma once

#include "daemon/config.h"
#include "daemon/ghost.h"
#include "daemon/hosted.h"
#include "daemon/store.h"

struct registry {
    const struct home *home;
    const struct config *config;
    struct store *store;
    struct users users;
    struct profiles profiles;
    void *by_name; /* a tsearch() tree of struct hosted */
    size_t count;
    bool has_freed_some; /* since the caller last cleared this */
    uint64_t last_id;
    struct ghosts ghosts;
    struct circle leasing; /* the channels that have, or had, a subscription with leases */
    int64_t leases_due;    /* the earliest of theirs */
};

void registry_init(struct registry *registry, const struct home *home, struct store *store,
                   const struct config *config);

/* Hands each channel to `dispose`, which frees it. */
void registry_close(struct registry *registry, void (*dispose)(struct hosted *, void *),
                    void *context);

/* For channels and members alike. None repeats on a bus, also after a restart. */
uint64_t registry_new_id(struct registry *registry);

void registry_note_id(struct registry *registry, uint64_t used);

/* For one that a client stated or could write. It is ignored if it would leave few above it. */
void registry_note_claimed_id(struct registry *registry, uint64_t claimed);

int registry_add(struct registry *registry, struct hosted *hosted);

/* NULL if there is none. */
struct hosted *registry_find(const struct registry *registry, const char *name);

/* The first channel whose name comes after this one, or NULL. */
struct hosted *registry_after(const struct registry *registry, const char *name);

/* Takes away its name, its ledger and its objects. It stays until its members have gone. */
void registry_remove(struct registry *registry, struct hosted *hosted);

/* Frees a channel if nothing keeps it any more, and else returns it. */
struct hosted *registry_review(struct registry *registry, struct hosted *hosted);

/* Has the next patrol do that, for a caller that still uses the channel. */
void registry_review_later(struct hosted *hosted);

/* Has the warden look at a channel's leases: soon and from then on, or next at `due`. */
void registry_watch_leases(struct registry *registry, struct hosted *hosted);
void registry_review_leases_by(struct registry *registry, struct hosted *hosted, int64_t due);
