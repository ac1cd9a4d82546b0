/* Whole files and folders. Each call fails the test instead of returning an error. */
#pragma once

#include "journal/contents.h"

#include <glob.h>
#include <limits.h>

struct path {
    char text[PATH_MAX];
};

struct bytes {
    char *data; /* release it with free() */
    size_t size;
};

struct path path_in(const char *folder, const char *name);

/* The paths of the files that match. Release them with globfree(). */
glob_t files_matching(const char *folder, const char *pattern);

/* Fails unless exactly one matches. */
struct path only_file(const char *folder, const char *pattern);

struct bytes file_read(const char *path);
void file_write(const char *path, struct bytes content);
void assert_file_holds(const char *path, struct bytes content);

/* Makes the folder, or empties it. */
void folder_clear(const char *folder);

/* Loads the journal of that channel and returns its path. Release it with journal_free(). */
struct path journal_of(const char *folder, const char *channel, struct journal_contents *contents);
