/* Waking a peer that polls a descriptor: a datagram socket in the bus folder.
 *
 * The poller arms a word in each channel with the lanes that it waits for, sets those lanes in the
 * bell, fences, and looks again. A waker marks the word as rung, sends a datagram with the poller's
 * cookie, and disarms the word. Each arming raises a generation, and a waker's changes are CASes
 * from the value that it saw, so they never undo a later arming.
 *
 * Death:    a word stays armed until the datagram is out, so the next waker sends it again.
 * Overflow: a full socket drops the datagram. It is readable already, and its owner finds the
 *           mark in the word. */
#pragma once

#include <sys/un.h>

#include "shm/channel.h"

#define DOORBELL_FOLDER     "bells"
#define DOORBELL_PATH_EXTRA (sizeof "/" DOORBELL_FOLDER "/" - 1 + 16)

/* An arm's word, and a bell's `polled`, are  generation | rung:1 | lanes:10. */
#define DOORBELL_RUNG (1u << LANES)

/* A process's means to ring the doorbells of one bus. Threads may share it. */
struct doorbell_sender {
    int fd;
    const char *directory;
};

int doorbell_sender_open(struct doorbell_sender *sender, const char *directory);
void doorbell_sender_close(struct doorbell_sender *sender);

/* Safe in a signal handler. */
struct sockaddr_un doorbell_address(const char *directory, uint64_t doorbell);

/* False only if this process could not send at all. */
bool doorbell_send(const struct doorbell_sender *sender, uint64_t doorbell, uint32_t cookie);

void doorbell_connect(struct arm *arm, uint64_t doorbell, uint32_t cookie);
void doorbell_arm(struct bell *bell, struct arm *arm, uint32_t lanes);
void doorbell_disarm(struct arm *arm);

/* For an armed word: whether a waker has been there since. */
static inline bool doorbell_has_rung(const struct arm *arm)
{
    return load_acquire(&arm->word) & DOORBELL_RUNG;
}

/* For bell_ring(). */
void doorbell_ring_armed(const struct channel *channel, struct bell *bell, uint32_t lanes);
