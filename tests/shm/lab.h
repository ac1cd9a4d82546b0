/* A channel in one process's memory, with writers and readers that a test drives step by step. */
#pragma once

#include "shm/reader.h"
#include "shm/slots.h"
#include "shm/writer.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

#define LAB_PEERS_MAX 64

struct lab {
    struct channel channel;
    struct lanebus_settings settings;
    void *allocations[LAB_PEERS_MAX];
    size_t allocation_count;
};

#define LAB_TEST(test) cmocka_unit_test_teardown(test, lab_teardown)

/* The arguments are fields of struct lanebus_settings. */
#define lab_open(state, ...) lab_open_with(state, (struct lanebus_settings){ __VA_ARGS__ })
struct lab *lab_open_with(void **state, struct lanebus_settings stated);
int lab_teardown(void **state);

struct writer *lab_writer(struct lab *lab, uint32_t slot);
struct writer *lab_untimed_writer(struct lab *lab, uint32_t slot); /* no tick adds a trailer */
struct reader *lab_reader(struct lab *lab, uint32_t slot, struct reader_options options);

/* Admits a message, finds its space and fills it as payload_fill() does. It is not yet sent. */
int lab_draft(struct writer *writer, int priority, size_t size, uint64_t key, struct draft *draft);
int lab_send(struct writer *writer, int priority, size_t size, uint64_t key);

int lab_receive(struct reader *reader, struct lanebus_message *message);
struct lanebus_message lab_expect(struct reader *reader, size_t size, uint64_t key);
void lab_expect_nothing(struct reader *reader);

/* How many blocks are of one kind. */
unsigned lab_count_blocks(const struct lab *lab, enum block_kind kind);
