#include "cli/output.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/escape.h"
#include "cli/report.h"

bool output_is_terminal(void)
{
    /* Asked for every message, and isatty() is a system call. */
    static int terminal = -1;
    if (terminal < 0)
        terminal = isatty(STDOUT_FILENO);
    return terminal;
}

bool output_is_abandoned(void)
{
    struct stat file;
    struct pollfd output = { .fd = STDOUT_FILENO };
    return fstat(output.fd, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)) &&
           poll(&output, 1, 0) > 0;
}

void output_bytes(const void *data, size_t size)
{
    if (output_is_terminal())
        escape_write(stdout, data, size);
    else
        fwrite_unlocked(data, 1, size, stdout);
}

void output_line(const char *text)
{
    output_bytes(text, strlen(text));
    putchar('\n');
}

void output_escaped(const char *text)
{
    escape_write(stdout, text, strlen(text));
}

int output_flush(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    report("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}
