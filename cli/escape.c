#include "cli/escape.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* The bytes in the first character; 0 if that is malformed or not printable. */
static size_t printable_size(const char *text, size_t size)
{
    wchar_t character = 0;
    size_t used = mbrtowc(&character, text, size, &(mbstate_t){ 0 });
    return used <= size && iswprint((wint_t)character) ? used : 0;
}

static void write_code(FILE *stream, unsigned char byte)
{
    static const char *const short_forms[] = { ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r" };
    if (byte <= '\r' && short_forms[byte])
        fputs(short_forms[byte], stream);
    else
        fprintf(stream, "\\x%02x", byte);
}

void escape_write(FILE *stream, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        size_t printable = printable_size(text, (size_t)(end - text));
        fwrite(text, 1, printable, stream);
        text += printable;
        if (printable == 0)
            write_code(stream, (unsigned char)*text++);
    }
}

static ssize_t write_lines(void *target, const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *newline; (newline = memchr(text, '\n', (size_t)(end - text)));) {
        escape_write(target, text, (size_t)(newline - text));
        fputc('\n', target);
        text = newline + 1;
    }
    escape_write(target, text, (size_t)(end - text));
    return (ssize_t)size;
}

FILE *escape_open(FILE *target)
{
    FILE *stream = fopencookie(target, "w", (cookie_io_functions_t){ .write = write_lines });
    if (stream)
        setlinebuf(stream);
    return stream;
}
