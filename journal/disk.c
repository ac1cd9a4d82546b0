#include "journal/disk.h"

#include <sys/uio.h>
#include <unistd.h>

#include "shm/error.h"

#define RING_FROM_SIZE (256 << 10)
#define RING_SIZE_MAX  (1 << 30)

static int write_plainly(struct disk_write write)
{
    for (size_t done = 0; done < write.size;) {
        struct iovec rest = { (char *)write.data + done, write.size - done };
        ssize_t size =
            TEMP_FAILURE_RETRY(pwritev(write.fd, &rest, 1, (off_t)(write.offset + done)));
        if (size <= 0)
            return size < 0 ? negative_errno() : -EIO;
        done += size;
    }
    return 0;
}

static bool submit(struct disk *disk, struct disk_write write)
{
    if (!disk->has_ring)
        disk->has_ring = disk->may_use_ring = io_uring_queue_init(2, &disk->ring, 0) == 0;
    if (!disk->has_ring)
        return false;
    io_uring_prep_write(io_uring_get_sqe(&disk->ring), write.fd, write.data, write.size,
                        write.offset);
    if (io_uring_submit(&disk->ring) == 1)
        return true;
    disk_close(disk); /* which takes the request back */
    return false;
}

int disk_write(struct disk *disk, struct disk_write write)
{
    int r = disk_finish(disk);
    if (r < 0)
        return r;
    if (!disk->may_use_ring || write.size < RING_FROM_SIZE || write.size > RING_SIZE_MAX ||
        !submit(disk, write))
        return write_plainly(write);
    disk->in_flight = write;
    return 0;
}

int disk_finish(struct disk *disk)
{
    struct disk_write write = disk->in_flight;
    if (write.size == 0)
        return 0;
    disk->in_flight.size = 0;
    struct io_uring_cqe *cqe;
    int r;
    while ((r = io_uring_wait_cqe(&disk->ring, &cqe)) == -EINTR) {
    }
    if (r < 0)
        return r;
    int done = cqe->res;
    io_uring_cqe_seen(&disk->ring, cqe);
    return done < 0 ? done
                    : write_plainly((struct disk_write){ write.fd, write.data + done,
                                                         write.size - done, write.offset + done });
}

int disk_sync(struct disk *disk, int fd)
{
    int r = disk_finish(disk);
    return r < 0 ? r : fdatasync(fd) < 0 ? negative_errno() : 0;
}

void disk_close(struct disk *disk)
{
    disk_finish(disk);
    if (disk->has_ring)
        io_uring_queue_exit(&disk->ring);
    disk->has_ring = false;
}
