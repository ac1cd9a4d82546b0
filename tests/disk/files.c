#include "tests/disk/files.h"

#include "shm/error.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct path path_in(const char *folder, const char *name)
{
    struct path path;
    assert_true(snprintf(path.text, sizeof(path.text), "%s/%s", folder, name) < PATH_MAX);
    return path;
}

glob_t files_matching(const char *folder, const char *pattern)
{
    glob_t found = { 0 };
    int result = glob(path_in(folder, pattern).text, 0, NULL, &found);
    check(result == 0 || result == GLOB_NOMATCH, "cannot list %s", folder);
    return found;
}

struct path only_file(const char *folder, const char *pattern)
{
    glob_t found = files_matching(folder, pattern);
    check(found.gl_pathc == 1, "%zu files match %s", found.gl_pathc, pattern);
    struct path path = path_in(folder, basename(found.gl_pathv[0]));
    globfree(&found);
    return path;
}

struct bytes file_read(const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    check(fd >= 0 && fstat(fd, &status) == 0, "cannot read %s: %s", path, strerror(errno));
    struct bytes content = { malloc(status.st_size + 1), status.st_size };
    assert_non_null(content.data);
    assert_int_equal(read(fd, content.data, content.size), content.size);
    close(fd);
    return content;
}

/* Without O_TRUNC, which has some file systems flush the file when it is closed. */
void file_write(const char *path, struct bytes content)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_system(fd);
    assert_int_equal(write(fd, content.data, content.size), content.size);
    assert_system(ftruncate(fd, (off_t)content.size));
    close(fd);
}

void assert_file_holds(const char *path, struct bytes content)
{
    struct bytes found = file_read(path);
    bool is_same = found.size == content.size && memcmp(found.data, content.data, found.size) == 0;
    free(found.data);
    check(is_same, "%s has other contents than expected", path);
}

void folder_clear(const char *folder)
{
    check(mkdir(folder, 0700) == 0 || errno == EEXIST, "cannot make %s", folder);
    empty_folder(folder);
}

struct path journal_of(const char *folder, const char *channel, struct journal_contents *contents)
{
    glob_t found = files_matching(folder, "*" JOURNAL_SUFFIX);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct path path = path_in(folder, basename(found.gl_pathv[i]));
        check(journal_load(contents, AT_FDCWD, path.text) == 0, "%s: %s", path.text, error_text());
        if (strcmp(contents->name, channel) == 0) {
            globfree(&found);
            return path;
        }
        journal_free(contents);
    }
    fail_with("%s has no journal of \"%s\"", folder, channel);
}
