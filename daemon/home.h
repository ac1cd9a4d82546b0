/* A daemon's hold on a bus: the folder, the lock that keeps a second daemon out, and the socket. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "shm/doorbell.h"

#define SHM_PREFIX_SIZE 48
#define BOOT_ID_SIZE    40
#define LEDGER_FOLDER   "channels"

struct home {
    char directory[PATH_MAX];
    char shm_prefix[SHM_PREFIX_SIZE]; /* starts the name of each shared-memory object of this bus */
    int directory_fd;                 /* locked */
    int listener;
    bool owns_socket_file;
    bool is_shared; /* with other users */
    int clients_fd; /* a file in which each client locks one byte */
    char boot_id[BOOT_ID_SIZE];
    struct doorbell_sender doorbells;
};

#define HOME_CLOSED                                                                                \
    ((struct home){ .directory_fd = -1, .listener = -1, .clients_fd = -1, .doorbells.fd = -1 })

/* Makes the folder if need be, and locks it. -EADDRINUSE: another daemon has it. */
int home_claim(struct home *home, const char *directory, bool is_shared);

/* Whether a client of this daemon, or of an earlier one, is alive. */
bool home_has_clients(const struct home *home);

/* Clients can connect from here on. */
int home_listen(struct home *home);

/* The same on a copy of a socket that outlives the daemon, as systemd's does. */
int home_borrow_listener(struct home *home, int fd);

/* Returns a descriptor for a new client to keep, which says to any daemon that it lives. */
int home_admit_client(const struct home *home, uint64_t client);

void home_leave(struct home *home);
