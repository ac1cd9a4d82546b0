/* Stands in for the host's users and groups, whose look-ups could go to a directory server. The
 * linker's --wrap sends them here. A name of one letter has that letter's code as its id. */
#include <grp.h>
#include <pwd.h>
#include <string.h>

__typeof__(getpwnam_r) __wrap_getpwnam_r;
__typeof__(getgrnam_r) __wrap_getgrnam_r;

int __wrap_getpwnam_r(const char *name, struct passwd *user, char *buffer, size_t size,
                      struct passwd **found)
{
    (void)buffer, (void)size;
    *user = (struct passwd){ .pw_uid = (unsigned char)name[0] };
    *found = strlen(name) == 1 ? user : NULL;
    return 0;
}

int __wrap_getgrnam_r(const char *name, struct group *group, char *buffer, size_t size,
                      struct group **found)
{
    (void)buffer, (void)size;
    *group = (struct group){ .gr_gid = (unsigned char)name[0] };
    *found = strlen(name) == 1 ? group : NULL;
    return 0;
}
