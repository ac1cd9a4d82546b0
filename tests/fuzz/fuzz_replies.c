/* What the library makes of an answer to a stat: the input changes the packet, and is its file. */
#include <sanitizer/allocator_interface.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "libclient/bus.h"
#include "shm/unread.h"
#include "tests/fuzz/fuzz.h"

struct answer_plan {
    uint8_t count, has_file, cut;
    uint8_t changed_byte, changed_bits; /* in the fields before the geometry */
    uint8_t file_lines, start;          /* the file is zeros, with the input from word `start` on */
    uint8_t filler;                     /* of the error text */
};

static void answer(int socket, const struct answer_plan *plan, struct unread file)
{
    struct control_reply reply = { .preamble = CONTROL_PREAMBLE, .serial = 1 };
    reply.count = plan->count % 4;
    memset(reply.error, plan->filler, sizeof reply.error);
    ((uint8_t *)&reply)[plan->changed_byte % offsetof(struct control_reply, geometry)] ^=
        plan->changed_bits;

    int fd = memfd_create("stat", MFD_CLOEXEC);
    require(fd >= 0 && ftruncate(fd, (off_t)plan->file_lines * CACHE_LINE) == 0);
    require(pwrite(fd, file.data, file.size, (off_t)plan->start * 8) == (ssize_t)file.size);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = { 0 };
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights = (struct cmsghdr){ CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS };
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    struct iovec bytes = { &reply, plan->cut > 127 ? plan->cut - 127u : sizeof reply };
    struct msghdr packet = { .msg_iov = &bytes,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = plan->has_file % 8 < 7 ? sizeof control : 0 };
    require(sendmsg(socket, &packet, 0) >= 0);
    close(fd);
}

static void require_within(const struct lanebus_stat *stat, const void *part, size_t count,
                           size_t size)
{
    size_t whole = __sanitizer_get_allocated_size(stat), offset = (char *)part - (char *)stat;
    require(offset <= whole && count <= (whole - offset) / size);
}

static void check_stat(const struct lanebus_stat *stat)
{
    for (size_t i = 0; i < stat->channel_count; i++) {
        const struct lanebus_channel_stat *channel = stat->channels[i];
        const struct lanebus_subscription_stat *all = channel->subscriptions;
        require_within(stat, channel->settings, 1, sizeof *channel->settings);
        require_within(stat, all, channel->subscription_count, sizeof *all);
        for (size_t s = 0; s < channel->subscription_count; s++)
            require_within(stat, all[s].consumers, all[s].consumer_count, sizeof *all->consumers);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct unread input = { (char *)data, size };
    const struct answer_plan *plan = unread_take(&input, 1, sizeof *plan);
    int pair[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) == 0);
    answer(pair[1], plan ? plan : &(struct answer_plan){ 0 }, input);

    /* With no time to wait, it never looks for another daemon. */
    struct lanebus bus = { .lock = PTHREAD_MUTEX_INITIALIZER,
                           .socket = pair[0],
                           .is_connected = true };
    struct lanebus_stat *stat;
    if (lanebus_stat(&bus, NULL, &stat) == 0)
        check_stat(stat);
    free(stat);
    close(pair[0]);
    close(pair[1]);
    return 0;
}
