#include "tests/disk/outage.h"

#include "tests/disk/files.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

enum { SECTOR = 512, NAMES_MAX = 16 };

struct name {
    const char *text; /* NULL if it is free */
    size_t file;
};

static bool changes_the_disk(const struct call *call)
{
    return !call->error && call->kind != CALL_SYNC && call->kind != CALL_FOLDER_SYNC;
}

static bool is_safe(const struct trace *trace, size_t index, size_t moment)
{
    const struct call *call = &trace->calls[index];
    for (const struct call *later = call + 1; later < trace->calls + moment; later++) {
        if (call->kind != CALL_WRITE && later->kind == CALL_FOLDER_SYNC && !later->error)
            return true;
        if (call->kind == CALL_WRITE && later->inode == call->inode &&
            (later->kind == CALL_SYNC || later->kind == CALL_CREATE))
            return later->kind == CALL_SYNC && !later->error;
    }
    return false;
}

static bool stays_whole(const struct trace *trace, size_t index, const struct outage *outage)
{
    return outage->loss == LOSE_NOTHING ||
           (outage->loss == LOSE_EARLIER && index + 1 == outage->moment) ||
           is_safe(trace, index, outage->moment);
}

static bool makes_a_difference(const struct trace *trace, const struct outage *outage)
{
    size_t risks = 0, writes = 0;
    for (size_t i = 0; i < outage->moment; i++) {
        if (changes_the_disk(&trace->calls[i]) && !is_safe(trace, i, outage->moment)) {
            risks++;
            writes += trace->calls[i].kind == CALL_WRITE;
        }
    }
    if (outage->loss == LOSE_EARLIER)
        return risks > 1 && changes_the_disk(&trace->calls[outage->moment - 1]);
    return outage->loss == LOSE_DATA ? risks > writes : outage->loss == LOSE_ALL || writes > 0;
}

bool outage_next(const struct trace *trace, struct outage *outage)
{
    do {
        outage->loss = (outage->loss + 1) % LOSSES;
        outage->moment += outage->loss == LOSE_ALL;
    } while (outage->moment <= trace->count && !makes_a_difference(trace, outage));
    outage->seed = random_next(&outage->seed);
    return outage->moment <= trace->count;
}

static void put(int fd, const struct trace *trace, const struct call *call, size_t from, size_t to)
{
    assert_int_equal(
        pwrite(fd, trace->data + call->data + from, to - from, (off_t)(call->offset + from)),
        to - from);
}

static void put_some_sectors(int fd, const struct trace *trace, const struct call *call,
                             uint64_t *seed)
{
    for (size_t from = 0, to; from < call->size; from = to) {
        to = MIN(call->size, from + SECTOR - (call->offset + from) % SECTOR);
        if (random_below(seed, 2))
            put(fd, trace, call, from, to);
    }
}

static void rebuild_file(const struct trace *trace, struct outage *outage, size_t file,
                         const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    assert_system(fd);
    for (size_t i = file; i < outage->moment; i++) {
        const struct call *call = &trace->calls[i];
        if (call->kind != CALL_WRITE || call->error || trace_file_of(trace, i) != file)
            continue;
        if (stays_whole(trace, i, outage))
            put(fd, trace, call, 0, call->size);
        else if (outage->loss == LOSE_TAILS)
            put(fd, trace, call, 0, random_below(&outage->seed, call->size + 1));
        else if (outage->loss == LOSE_SECTORS)
            put_some_sectors(fd, trace, call, &outage->seed);
    }
    close(fd);
}

static bool keeps_unsafe_name(struct outage *outage)
{
    if (outage->loss == LOSE_TAILS || outage->loss == LOSE_SECTORS)
        return random_below(&outage->seed, 2);
    return outage->loss == LOSE_DATA;
}

static void change_names(struct name names[NAMES_MAX], const struct call *call, size_t file)
{
    struct name *vacant = NULL;
    for (struct name *name = names; name < names + NAMES_MAX; name++) {
        if (name->text &&
            (strcmp(name->text, call->removed) == 0 || strcmp(name->text, call->added) == 0))
            name->text = NULL;
        if (!name->text)
            vacant = name;
    }
    assert_non_null(vacant);
    if (call->added[0])
        *vacant = (struct name){ call->added, file };
}

void outage_apply(const struct trace *trace, struct outage outage, const char *folder)
{
    struct name names[NAMES_MAX] = { 0 };
    for (size_t i = 0; i < outage.moment; i++) {
        const struct call *call = &trace->calls[i];
        if (changes_the_disk(call) && call->kind != CALL_WRITE &&
            (stays_whole(trace, i, &outage) || keeps_unsafe_name(&outage)))
            change_names(names, call, trace_file_of(trace, i));
    }
    folder_clear(folder);
    for (const struct name *name = names; name < names + NAMES_MAX; name++)
        if (name->text)
            rebuild_file(trace, &outage, name->file, path_in(folder, name->text).text);
}
