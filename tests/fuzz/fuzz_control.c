/* Packets on the daemon's socket, from several clients that also hang up and die. Each whole
 * request gets its answer or ends its connection, and the bus goes on serving others. */
#include <sys/socket.h>
#include <unistd.h>

#include "shm/control.h"
#include "shm/settings.h"
#include "tests/fuzz/rig.h"
#include "tests/fuzz/steps.h"

#define CLIENTS 3

/* A client is alive to the daemon while it keeps the descriptors of an answer. */
static struct answer_kept {
    uint64_t attachment;
    int fds[CONTROL_FDS_MAX];
    size_t fd_count;
} kept[8];

static size_t answer_count;
static int sockets[CLIENTS];
static struct control_request request; /* which steps fill in, until one sends it */

static void drop_answer(struct step step)
{
    struct answer_kept *answer = &kept[step.amount % COUNT_OF(kept)];
    while (answer->fd_count)
        close(answer->fds[--answer->fd_count]);
}

static void hang_up(struct step step)
{
    int *fd = &sockets[step.who % CLIENTS];
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    rig_turn();
}

static int socket_of(struct step step)
{
    int *fd = &sockets[step.who % CLIENTS];
    if (*fd >= 0)
        return *fd;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s/" CONTROL_SOCKET_NAME, rig.bus_folder);
    *fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    require(connect(*fd, (struct sockaddr *)&address, sizeof address) == 0);
    rig_turn();
    return *fd;
}

static void keep_answer(const struct control_reply *reply, const struct cmsghdr *rights)
{
    drop_answer((struct step){ .amount = answer_count });
    struct answer_kept *answer = &kept[answer_count++ % COUNT_OF(kept)];
    answer->attachment = reply->attachment;
    answer->fd_count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(answer->fds, CMSG_DATA(rights), answer->fd_count * sizeof(int));
}

/* Returns whether the connection is still open. */
static bool take_answer(int fd, bool is_whole)
{
    struct control_reply reply;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof kept->fds)];
    struct msghdr packet = { .msg_iov = &(struct iovec){ &reply, sizeof reply },
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control };
    ssize_t size = recvmsg(fd, &packet, MSG_CMSG_CLOEXEC);
    if (size < 0 && errno == EAGAIN) {
        require(request.operation == CONTROL_CLOSE || request.operation == CONTROL_REVIEW);
        return true;
    }
    if (size <= 0)
        return false;
    require(size == sizeof reply && memchr(reply.error, '\0', sizeof reply.error));
    require(is_whole ? reply.serial == request.serial : reply.status == -EPROTO);
    require(reply.status >= 0 || reply.error[0]);
    if (CMSG_FIRSTHDR(&packet)) {
        require(reply.status == 0);
        keep_answer(&reply, CMSG_FIRSTHDR(&packet));
    }
    return is_whole;
}

static void start_request(void)
{
    request = (struct control_request){ .preamble = CONTROL_PREAMBLE,
                                        .serial = request.serial + 1,
                                        .settings.size = sizeof request.settings };
}

static void send_bytes(struct step step, size_t size)
{
    char packet[2 * sizeof request] = { 0 };
    memcpy(packet, &request, sizeof request);
    int fd = socket_of(step);
    bool is_sent = send(fd, packet, size, MSG_NOSIGNAL) >= 0;
    rig_turn();
    if (rig.server.has_ended)
        rig_restart();
    if (!is_sent ||
        !take_answer(fd, size == sizeof request && request.preamble.version == CONTROL_VERSION))
        hang_up(step);
    start_request();
}

/* What no step has set comes from short lists, so that requests meet. */
static void send_request(struct step step)
{
    request.operation ^= step.how % 32 < 20 ? step.how % 32 : CONTROL_OPEN_CONSUMER;
    request.flags ^= CONTROL_MAY_CREATE ^ (step.flags & step.value >> 24);
    request.attachment ^= kept[step.amount % COUNT_OF(kept)].attachment;
    if (!request.name[0])
        request.name[0] = pick(char, step.value, 'a', 'a', 'a', 'b', 0);
    if (!request.subscription[0])
        request.subscription[0] = pick(char, step.value >> 8, 0, 0, 's', 't');
    send_bytes(step, sizeof request);
}

static void send_wrong_size(struct step step)
{
    send_bytes(step, step.amount % (2 * sizeof request));
}

/* With the first value, from any point in the list, that the setting takes. */
static void state_setting(struct step step)
{
    static const char *const values[] = { "1",    "2",      "9",    "4096",  "16777216",
                                          "8GiB", "1s",     "yes",  "queue", "connections",
                                          "all",  "oldest", "fifo", "keep",  "a",
                                          "*",    "7,@8" };
    const struct lanebus_setting_info *info = settings_info(step.who % 32);
    for (size_t i = 0; info && i < COUNT_OF(values); i++)
        if (settings_parse(&request.settings, info->name,
                           values[(step.how + i) % COUNT_OF(values)]) == 0)
            break;
}

/* Few requests would otherwise make a channel with a journal. */
static void create_persistent(struct step step)
{
    request.settings.persist =
        pick(int, step.how, LANEBUS_PERSIST_ALL, LANEBUS_PERSIST_CONNECTIONS);
    step.how = CONTROL_CREATE;
    send_request(step);
}

static void overwrite_word(struct step step)
{
    size_t size = step.flags % 2 ? offsetof(struct control_request, name) : sizeof request;
    uint64_t *word = (uint64_t *)&request + step.amount % (size / sizeof *word);
    *word = step_number(step, *word);
}

static void fill_bytes(struct step step)
{
    size_t start = step.amount % sizeof request;
    memset((char *)&request + start, step.how, step.value % (sizeof request - start + 1));
}

static void pass_time(struct step step)
{
    if (step.how % 2)
        rig_restart();
    rig_pass_time(2 * NS_PER_S);
}

static step_action *const actions[] = {
    send_request,  send_request,    send_request,  send_request,   send_request, send_request,
    state_setting, state_setting,   state_setting, state_setting,  fill_bytes,   overwrite_word,
    drop_answer,   send_wrong_size, hang_up,       overwrite_word, pass_time,    create_persistent,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct unread input = { (char *)data, size };
    memset(sockets, -1, sizeof sockets);
    memset(kept, 0, sizeof kept);
    answer_count = 0;
    start_request();
    rig_open();
    for (struct step step; step_next(&input, &step);)
        actions[step.action % COUNT_OF(actions)](step);
    rig_check_bus();

    for (uint32_t i = 0; i < COUNT_OF(kept); i++)
        drop_answer((struct step){ .amount = i });
    for (uint8_t i = 0; i < CLIENTS; i++)
        hang_up((struct step){ .who = i });
    rig_close();
    return 0;
}
