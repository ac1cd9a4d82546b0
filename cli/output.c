#include "cli/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
