/* The text behind each thread's latest failure. */
#pragma once

#include <errno.h>

#define ERROR_TEXT_SIZE 1024

/* Keeps errno, so "%m" names it. The arguments may include error_text(). */
__attribute__((cold, format(printf, 1, 2))) void error_format(const char *format, ...);
const char *error_text(void);

/* For text that quotes users, and ends up on terminals and in logs. */
void error_mask_controls(char *text);

/* Each sets the text and yields the negative errno to return. */
#define error_set(code, ...)  (error_format(__VA_ARGS__), (code))
#define error_from_errno(...) (error_format(__VA_ARGS__), negative_errno())
#define error_no_memory()     error_set(-ENOMEM, "out of memory")

static inline int negative_errno(void)
{
    int code = -errno;
    return code < 0 ? code : -EIO;
}
