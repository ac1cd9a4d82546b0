#include "daemon/lines.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "shm/error.h"

#define UTF8_BOM       "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

char *lines_trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length > 0 && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* inih's own list of what starts a comment is a global, which is the host's to set.
 * A section's name may hold such marks, so there a comment starts only after a ]. */
static char *cut_comment(char *line)
{
    char last = '\0'; /* that was not a blank */
    for (char *c = line; *c; c++) {
        bool may_start = *line == '[' ? last == ']' : c == line || strchr(BLANKS, c[-1]);
        if (may_start && strchr(";#", *c)) {
            *c = '\0';
            break;
        }
        if (!strchr(BLANKS, *c))
            last = *c;
    }
    return lines_trim(line);
}

/* A name in another encoding would silently be another name. */
static int check_encoding(char *text)
{
    char copy[LINE_SIZE], *to = copy;
    size_t size = strlen(text), room = sizeof copy;
    iconv_t converter = iconv_open("UTF-8", "UTF-8");
    if ((intptr_t)converter == -1)
        return error_from_errno("cannot check the line's encoding: %m");
    bool is_valid = iconv(converter, &text, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    return is_valid ? 0 : error_set(-EINVAL, "the line is not UTF-8; save the file as that");
}

/* Returns as lines_next(), with a line in the buffer that is whole and has no zero byte. */
static int read_line(struct lines *lines)
{
    char *line = lines->buffer;
    size_t size = 0;
    int c = 0;
    while (size < LINE_SIZE - 1 && (c = getc(lines->file)) != EOF && c != '\n')
        line[size++] = (char)c;
    line[size] = '\0';
    if (c == EOF && size == 0)
        return 0;
    if (++lines->number == 1 && (unsigned char)line[0] >= 0xfe)
        return error_set(-EINVAL, "the file is UTF-16; it must be UTF-8");
    if (strlen(line) < size)
        return error_set(-EINVAL, "the line holds a zero byte; the file must be UTF-8 text");
    if (strchr(lines_trim(line), '\r'))
        return error_set(-EINVAL, "lines end with CR alone; they must end with LF or CRLF");
    return c == EOF || c == '\n' ? 1 : error_set(-EINVAL, "the line is too long");
}

int lines_next(struct lines *lines, char **text)
{
    int r = read_line(lines);
    if (r <= 0)
        return r;
    bool has_bom = strncmp(lines->buffer, UTF8_BOM, strlen(UTF8_BOM)) == 0;
    *text = cut_comment(lines_trim(lines->buffer + (has_bom ? strlen(UTF8_BOM) : 0)));
    if ((r = check_encoding(*text)) < 0)
        return r;
    if (strstr(*text, NO_BREAK_SPACE))
        return error_set(-EINVAL, "the line holds a no-break space (U+00A0); use a plain one");
    return 1;
}
