#include "exports.h"

#include <pthread.h>
#include <sys/mman.h>

unsigned fork_count;

/* Not the GIL, since C code may fork without it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, exported) exports;

void exports_add(struct exported *range, const void *data, size_t size)
{
    *range = (struct exported){ .data = (char *)data, .size = size };
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&exports, range, link);
    pthread_mutex_unlock(&lock);
}

void exports_remove(struct exported *range)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(range, link);
    pthread_mutex_unlock(&lock);
}

static void before_fork(void)
{
    struct exported *range;
    pthread_mutex_lock(&lock);
    LIST_FOREACH(range, &exports, link)
        if ((range->copy = malloc(range->size)))
            memcpy(range->copy, range->data, range->size);
}

static void after_fork(void)
{
    struct exported *range;
    LIST_FOREACH(range, &exports, link)
        free(range->copy);
    pthread_mutex_unlock(&lock);
}

/* Page by page, since a neighbour may have brought one back already. */
static void restore(const struct exported *range)
{
    size_t page = getpagesize();
    char *end = range->data + range->size;
    for (char *at = range->data - (uintptr_t)range->data % page; at < end; at += page)
        if (mmap(at, page, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED &&
            errno != EEXIST)
            return;
    if (range->copy)
        memcpy(range->data, range->copy, range->size);
}

static void in_child(void)
{
    const struct exported *range;
    fork_count++;
    LIST_FOREACH(range, &exports, link)
        restore(range);
    after_fork();
}

int exports_init(void)
{
    if (pthread_atfork(before_fork, after_fork, in_child) == 0)
        return 0;
    PyErr_NoMemory();
    return -1;
}
