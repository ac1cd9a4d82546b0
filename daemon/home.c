#include "daemon/home.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/locks.h"
#include "shm/bus_folder.h"
#include "shm/control.h"

#define CLIENTS_FILE "clients"

static int read_boot_id(char id[BOOT_ID_SIZE])
{
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    int r = file && fscanf(file, "%39s", id) == 1
                ? 0
                : error_from_errno("cannot read /proc/sys/kernel/random/boot_id: %m");
    if (file)
        fclose(file);
    return r;
}

bool home_has_clients(const struct home *home)
{
    return lock_is_held_among(home->clients_fd, 0, 0);
}

static int open_clients_file(const struct home *home)
{
    int fd =
        openat(home->directory_fd, CLIENTS_FILE, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd < 0
               ? error_from_errno("the daemon cannot open %s/" CLIENTS_FILE ": %m", home->directory)
               : fd;
}

int home_admit_client(const struct home *home, uint64_t client)
{
    return lock_take(open_clients_file(home), client);
}

static int furnish(struct home *home)
{
    static const char *const folders[] = { DOORBELL_FOLDER, LEDGER_FOLDER };
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (mkdirat(home->directory_fd, folders[i], 0700) < 0 && errno != EEXIST)
            return error_from_errno("cannot make %s/%s: %m", home->directory, folders[i]);
    /* Every user makes doorbells there, and can neither list nor remove the others'. */
    if (fchmodat(home->directory_fd, DOORBELL_FOLDER, home->is_shared ? 01733 : 0700, 0) < 0)
        return error_from_errno("cannot set the mode of %s/" DOORBELL_FOLDER ": %m",
                                home->directory);
    int r = home->clients_fd = open_clients_file(home);
    if (r < 0 || (r = read_boot_id(home->boot_id)) < 0)
        return r;
    return doorbell_sender_open(&home->doorbells, home->directory);
}

static int open_to_others(const struct home *home, const struct stat *status)
{
    if (status->st_uid != geteuid() || (status->st_mode & 022))
        return error_set(-EPERM,
                         "the folder of a shared bus must belong to user %u, and be writable by no "
                         "other; %s has owner %u and mode %o",
                         geteuid(), home->directory, status->st_uid, status->st_mode & 07777);
    if (!(status->st_mode & 077) && fchmod(home->directory_fd, 0711) < 0)
        return error_from_errno("cannot set the mode of %s: %m", home->directory);
    return 0;
}

int home_claim(struct home *home, const char *directory, bool is_shared)
{
    bool is_implicit;
    int r = bus_folder_find(directory, home->directory, &is_implicit);
    if (r < 0)
        return r;
    if (is_shared && is_implicit)
        return error_set(
            -EINVAL,
            "%s is private to its user; give a shared bus a folder with --dir or LANEBUS_DIR",
            home->directory);
    home->is_shared = is_shared;
    if (mkdir(home->directory, 0700) < 0 && errno != EEXIST)
        return error_from_errno("cannot make the bus folder %s: %m", home->directory);
    if (is_implicit && (r = bus_folder_check_private(home->directory)) < 0)
        return r;

    struct stat status;
    home->directory_fd = open(home->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (home->directory_fd < 0 || fstat(home->directory_fd, &status) < 0)
        return error_from_errno("cannot open the bus folder %s: %m", home->directory);
    /* The folder itself, since a lock file could be deleted while it is held. */
    if (flock(home->directory_fd, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK
                   ? error_set(-EADDRINUSE, "another daemon runs on the bus in %s", home->directory)
                   : error_from_errno("cannot lock the bus folder %s: %m", home->directory);

    snprintf(home->shm_prefix, sizeof home->shm_prefix, "lanebus-%jx-%jx-",
             (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    r = is_shared ? open_to_others(home, &status) : 0;
    return r < 0 ? r : furnish(home);
}

int home_listen(struct home *home)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%.100s/" CONTROL_SOCKET_NAME,
             home->directory);
    struct stat status;
    if (lstat(address.sun_path, &status) == 0 && S_ISSOCK(status.st_mode))
        unlink(address.sun_path);

    /* Before bind, fchmod sets the mode that the socket's file will have. */
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || fchmod(listener, 0600) < 0 ||
        bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        (home->is_shared && chmod(address.sun_path, 0666) < 0) || listen(listener, SOMAXCONN) < 0) {
        int r = error_from_errno("cannot listen on %s: %m", address.sun_path);
        if (listener >= 0)
            close(listener);
        return r;
    }
    home->listener = listener;
    home->owns_socket_file = true;
    return 0;
}

static bool listens_in(int fd, const struct home *home)
{
    struct sockaddr_un address = { 0 };
    struct stat bound, expected;
    int type;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type }) == 0 &&
           type == SOCK_SEQPACKET &&
           getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address - 1 }) == 0 &&
           stat(address.sun_path, &bound) == 0 &&
           fstatat(home->directory_fd, CONTROL_SOCKET_NAME, &expected, 0) == 0 &&
           bound.st_dev == expected.st_dev && bound.st_ino == expected.st_ino;
}

int home_borrow_listener(struct home *home, int fd)
{
    if (!listens_in(fd, home))
        return error_set(-EINVAL,
                         "descriptor %d is not a SOCK_SEQPACKET socket at %s/" CONTROL_SOCKET_NAME,
                         fd, home->directory);
    home->listener = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (home->listener < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        return error_from_errno("cannot take over the listening socket: %m");
    return 0;
}

void home_leave(struct home *home)
{
    doorbell_sender_close(&home->doorbells);
    if (home->listener >= 0 && home->owns_socket_file)
        unlinkat(home->directory_fd, CONTROL_SOCKET_NAME, 0);
    if (home->listener >= 0)
        close(home->listener);
    if (home->clients_fd >= 0)
        close(home->clients_fd);
    if (home->directory_fd >= 0)
        close(home->directory_fd);
    home->clients_fd = home->listener = home->directory_fd = -1;
}
