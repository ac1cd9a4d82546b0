#include "tests/fuzz/cells.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tests/fuzz/gaps.h"

#define CELLS       128
#define CELL_SIZE   ((size_t)1 << 38)
#define MARGIN      ((size_t)1 << 32)
#define BACKING_MAX (4 << 20)
#define UNUSED      (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* The linker's --wrap sends the calls here. */
__typeof__(mmap) __real_mmap, __wrap_mmap;
__typeof__(munmap) __real_munmap, __wrap_munmap;
__typeof__(mremap) __real_mremap, __wrap_mremap;
__typeof__(madvise) __real_madvise, __wrap_madvise;

static char *space;
static struct cell {
    _Atomic size_t size; /* 0 if it is free; a journal's thread may map too */
    ino_t file;
    bool is_writable;
} cells[CELLS];

__attribute__((constructor)) static void reserve_space(void)
{
    space = __real_mmap(NULL, CELLS * CELL_SIZE, PROT_NONE, UNUSED, -1, 0);
    require(space != MAP_FAILED);
}

static char *start_of(const struct cell *cell)
{
    return space + (cell - cells) * CELL_SIZE + MARGIN;
}

static struct cell *cell_of(const void *address)
{
    size_t index = ((uintptr_t)address - (uintptr_t)space) / CELL_SIZE;
    return space && index < CELLS ? &cells[index] : NULL;
}

static void *take_cell(size_t size, ino_t file, bool is_writable)
{
    for (struct cell *cell = cells; size <= CELL_SIZE - MARGIN && cell < cells + CELLS; cell++) {
        if (atomic_compare_exchange_strong(&cell->size, &(size_t){ 0 }, size)) {
            cell->file = file;
            cell->is_writable = is_writable;
            return start_of(cell);
        }
    }
    errno = ENOMEM;
    return NULL;
}

void *__wrap_mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    struct stat file;
    if ((flags & (MAP_SHARED | MAP_FIXED)) != MAP_SHARED || fstat(fd, &file) < 0)
        return __real_mmap(hint, size, protection, flags, fd, offset);
    void *start = take_cell(size, file.st_ino, protection & PROT_WRITE);
    return start ? __real_mmap(start, size, protection, flags | MAP_FIXED, fd, offset) : MAP_FAILED;
}

void *__wrap_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    const struct cell *cell = cell_of(old);
    require(cell && old_size == 0); /* the one use is a second view */
    void *start = take_cell(size, cell->file, cell->is_writable);
    return start ? __real_mremap(old, 0, size, flags | MREMAP_FIXED, start) : MAP_FAILED;
}

int __wrap_munmap(void *start, size_t size)
{
    struct cell *cell = cell_of(start);
    gaps_lift(start, size);
    if (!cell)
        return __real_munmap(start, size);
    require(start == start_of(cell) && size == cell->size);
    require(__real_mmap(start, size, PROT_NONE, UNUSED | MAP_FIXED, -1, 0) == start);
    cell->size = 0;
    return 0;
}

int __wrap_madvise(void *start, size_t size, int advice)
{
    if (advice != MADV_POPULATE_WRITE)
        return __real_madvise(start, size, advice);
    require(cells_contain(start, size));
    errno = EFAULT;
    return size > BACKING_MAX ? -1 : __real_madvise(start, size, advice);
}

bool cells_contain(const void *start, size_t size)
{
    const struct cell *cell = cell_of(start);
    return cell && size <= cell->size && cells_offset(start) <= cell->size - size;
}

size_t cells_offset(const void *address)
{
    return ((uintptr_t)address - (uintptr_t)space - MARGIN) % CELL_SIZE;
}

void *cells_writable(const void *address)
{
    if (!cells_contain(address, 1))
        return NULL;
    const struct cell *own = cell_of(address);
    size_t offset = cells_offset(address);
    for (const struct cell *cell = cells; cell < cells + CELLS; cell++)
        if (offset < cell->size && cell->file == own->file && cell->is_writable)
            return start_of(cell) + offset;
    return NULL;
}
