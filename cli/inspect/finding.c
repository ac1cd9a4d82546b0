#include "cli/inspect/finding.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/output.h"
#include "cli/report.h"
#include "shm/error.h"

struct finding finding_load(int folder_fd, const char *file)
{
    struct finding finding = { .file = file };
    finding.result = journal_load(&finding.contents, folder_fd, file);
    /* Not lanebus_last_error(): the library keeps a text of its own. */
    finding.error = finding.result < 0 ? error_text() : NULL;
    return finding;
}

void finding_free(struct finding *finding)
{
    journal_free(&finding->contents);
}

bool finding_is_sound(const struct finding *finding)
{
    return !finding->error && finding->contents.scan.holes == 0;
}

static const char *verdict(const struct finding *finding)
{
    if (finding->error)
        return finding->result == -EPROTO ? "newer" : "unreadable";
    return finding_is_sound(finding) ? "ok" : "damaged";
}

static void print_contents(const struct journal_contents *contents)
{
    fputs("  channel ", stdout);
    output_escaped(contents->name);
    printf("\n  %zu live message%s, %" PRIu32 " subscription%s\n", contents->message_count,
           plural(contents->message_count), contents->subscriber_count,
           plural(contents->subscriber_count));
}

void finding_print(const struct finding *finding)
{
    const struct journal_scan *scan = &finding->contents.scan;
    output_escaped(finding->file);
    printf(": %s\n", verdict(finding));
    if (finding->error) {
        fputs("  ", stdout);
        output_escaped(finding->error);
        putchar('\n');
    } else {
        print_contents(&finding->contents);
    }
    if (scan->holes > 0)
        printf("  damage in %zu place%s, first at byte %zu\n", scan->holes, plural(scan->holes),
               scan->first_hole);
    if (scan->is_torn)
        printf("  a torn tail from byte %zu, as a crash leaves; the daemon drops it\n",
               scan->offset);
}

static json_t *contents_json(const struct journal_contents *contents)
{
    return json_with_members(json_text("channel", contents->name),
                             json_pack("{s:I, s:I}", "messages",
                                       (json_int_t)contents->message_count, "subscriptions",
                                       (json_int_t)contents->subscriber_count));
}

static json_t *offset_json(bool applies, size_t offset)
{
    return applies ? json_integer((json_int_t)offset) : json_null();
}

json_t *finding_json(const struct finding *finding)
{
    const struct journal_scan *scan = &finding->contents.scan;
    /* clang-format off */
    json_t *health = json_pack("{s:s, s:I, s:o, s:o}",
        "status", verdict(finding),
        "damaged_places", (json_int_t)scan->holes,
        "damage_offset", offset_json(scan->holes > 0, scan->first_hole),
        "torn_offset", offset_json(scan->is_torn, scan->offset));
    /* clang-format on */
    json_t *detail =
        finding->error ? json_text("error", finding->error) : contents_json(&finding->contents);
    return json_with_members(json_with_members(json_text("file", finding->file), health), detail);
}
