#include "tests/disk/audit.h"

#include "tests/disk/files.h"
#include "tests/support/client.h"
#include "tests/support/random.h"

#include <errno.h>
#include <stdio.h>

struct audit {
    const struct diary *diary;
    size_t moment;
    struct recovered recovered;
};

static void require(struct audit *audit, bool holds, size_t index, const char *otherwise)
{
    if (!holds && !audit->recovered.fault[0])
        snprintf(audit->recovered.fault, sizeof(audit->recovered.fault), "message %zu %s", index,
                 otherwise);
}

static size_t index_of(const struct audit *audit, const void *payload)
{
    size_t index = *(const uint8_t *)payload;
    assert_true(index < audit->diary->count);
    return index;
}

static void audit_message(struct audit *audit, int channel, const struct lanebus_message *message)
{
    size_t index = index_of(audit, message->data);
    const struct entry *entry = &audit->diary->entries[index];
    int64_t property = -1;
    lanebus_property_int(message, "index", &property);
    require(audit, entry->channel == channel && entry->sent <= audit->moment, index,
            "was not sent there");
    require(audit, !audit->recovered.deliveries[index], index, "came twice");
    require(audit,
            message->size == entry->size &&
                payload_matches((const char *)message->data + 1, message->size - 1, index),
            index, "has another payload");
    require(audit, message->priority == entry->priority, index, "has another priority");
    require(audit, property == (entry->has_property ? (int64_t)index : -1), index,
            "has other properties");
    require(audit, entry->acknowledged > audit->moment || message->maybe_redelivered, index,
            "was acknowledged, and came again unmarked");
    require(audit, entry->settled > audit->moment, index, "outlived a clean stop, though finished");
    audit->recovered.deliveries[index] = message->deliveries;
    audit->recovered.serials[index] = message->serial;
}

static void audit_channel(struct audit *audit, struct lanebus *bus, int channel)
{
    assert_false(stat_of(bus, SOURCES[channel].channel).journal_was_damaged);
    struct lanebus_consumer *in = open_source(bus, channel);
    struct lanebus_message message;
    size_t last_rank = 0;
    int result;
    while ((result = lanebus_receive(in, &message, 0)) == 0) {
        size_t index = index_of(audit, message.data);
        size_t rank = (size_t)(LANEBUS_PRIORITY_MAX - message.priority) * DIARY_SIZE + index;
        audit_message(audit, channel, &message);
        require(audit, rank >= last_rank, index, "is out of order");
        last_rank = rank;
    }
    assert_result(result, -EAGAIN);
}

/* A daemon writes what it has restored to a new journal, where each TTL must end as it did. */
static void audit_expiries(struct audit *audit, const char *folder, int channel)
{
    struct journal_contents contents;
    journal_of(folder, SOURCES[channel].channel, &contents);
    for (size_t i = 0; i < contents.message_count; i++) {
        const struct journal_message *message = journal_message_of(contents.messages[i]);
        size_t index = index_of(audit, message + 1);
        const struct entry *entry = &audit->diary->entries[index];
        require(audit,
                message->expiry >= entry->earliest_expiry &&
                    message->expiry <= entry->latest_expiry,
                index, "has another TTL left");
    }
    journal_free(&contents);
}

static bool transaction_shows(const struct audit *audit, unsigned transaction)
{
    for (size_t i = 0; transaction && i < audit->diary->count; i++)
        if (audit->diary->entries[i].transaction == transaction && audit->recovered.deliveries[i])
            return true;
    return false;
}

static void audit_absences(struct audit *audit)
{
    for (size_t i = 0; i < audit->diary->count; i++) {
        const struct entry *entry = &audit->diary->entries[i];
        if (audit->recovered.deliveries[i] || entry->acknowledged <= audit->moment)
            continue;
        require(audit, entry->confirmed > audit->moment, i, "was confirmed, and is lost");
        require(audit, !transaction_shows(audit, entry->transaction), i,
                "is missing from its transaction");
    }
}

struct recovered recover_and_audit(struct fixture *fixture, const struct diary *diary,
                                   size_t moment)
{
    struct audit audit = { diary, moment };
    fixture_start_daemon(fixture);
    for (int channel = 0; channel < CHANNELS; channel++) {
        if (moment < diary->opened[channel] &&
            !channel_exists(fixture->bus, SOURCES[channel].channel))
            continue;
        if (moment >= diary->opened[channel])
            assert_int_equal(stat_of(fixture->bus, SOURCES[channel].channel).subscription_count, 1);
        audit_expiries(&audit, fixture->state, channel);
        audit_channel(&audit, fixture->bus, channel);
    }
    audit_absences(&audit);
    const char *log = output_read(&fixture->daemon->err);
    check(!strstr(log, "cannot"), "after a power cut at call %zu: %s", moment, log);
    fixture_power_off(fixture);
    return audit.recovered;
}
