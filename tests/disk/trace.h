/* What a daemon did to its state folder, in a file that the shim and the test both map.
 * Owners: the shim appends, and the test sets `faults`; the test resets it while no daemon runs.
 * A call is listed after it has happened and before it returns, so whatever a client has been told
 * by the time `count` is n rests on the first n calls alone. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TRACE_VARIABLE "LANEBUS_TEST_TRACE"

enum call_kind {
    CALL_CREATE,
    CALL_WRITE,
    CALL_SYNC,
    CALL_RENAME,
    CALL_LINK,
    CALL_UNLINK,
    CALL_FOLDER_SYNC,
    CALL_KINDS
};

struct call {
    enum call_kind kind;
    int error; /* an errno if it failed */
    uint64_t inode;
    char added[96], removed[96]; /* names in the folder, or empty */
    size_t offset, size;         /* of a write */
    size_t data;                 /* where the trace holds what it wrote */
};

struct trace {
    char folder[PATH_MAX];
    _Atomic int faults[CALL_KINDS]; /* an errno with which every call of that kind fails */
    _Atomic size_t count;
    size_t start; /* the calls before it stand for the files that were there already */
    size_t data_size;
    struct call calls[4096];
    char data[64 << 20];
};

static inline void trace_append(struct trace *trace, struct call call, const void *data)
{
    size_t count = trace->count;
    if (count == sizeof(trace->calls) / sizeof(call) ||
        call.size > sizeof(trace->data) - trace->data_size)
        abort();
    call.data = trace->data_size;
    if (data)
        memcpy(trace->data + call.data, data, call.size);
    trace->data_size += call.size;
    trace->calls[count] = call;
    trace->count = count + 1;
}

/* Inodes are reused, so a file goes by the index of the call that created it. */
static inline size_t trace_file_of(const struct trace *trace, size_t index)
{
    uint64_t inode = trace->calls[index].inode;
    while (index && (trace->calls[index].kind != CALL_CREATE || trace->calls[index].inode != inode))
        index--;
    return index;
}
