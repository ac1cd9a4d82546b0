#include "cli/top/cell.h"

#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "cli/escape.h"

#define TEXT_MAX    512
#define ESCAPED_MAX (4 * TEXT_MAX + 1)
#define BAR_HEIGHTS 8

/* Goes by the locale's name, since a container or a remote host often lacks the locale itself. */
void cell_choose_characters(void)
{
    const char *name = "";
    for (const char *const *variable = (const char *[]){ "LC_ALL", "LC_CTYPE", "LANG", NULL };
         *variable && !*name; variable++)
        name = getenv(*variable) ?: "";
    if (!strcasestr(name, "utf-8") && !strcasestr(name, "utf8"))
        setlocale(LC_CTYPE, "C");
}

static bool is_ascii_only(void)
{
    return MB_CUR_MAX == 1;
}

/* Such as a change of direction, which would turn the rest of the line around. */
static bool is_invisible(wchar_t character)
{
    return wcwidth(character) == 0 && !iswctype((wint_t)character, wctype("combining"));
}

/* Returns how many characters it wrote. */
static size_t escape_wide(const char *text, wchar_t wide[ESCAPED_MAX])
{
    char escaped[ESCAPED_MAX] = "";
    FILE *stream = fmemopen(escaped, sizeof escaped, "w");
    if (!stream)
        return 0;
    for (const char *end = text + strnlen(text, TEXT_MAX); text < end;) {
        wchar_t character = 0;
        size_t left = (size_t)(end - text);
        size_t size = mbrtowc(&character, text, left, &(mbstate_t){ 0 });
        if (size > left || is_invisible(character))
            size = 1; /* a part of a character is escaped */
        escape_write(stream, text, size);
        text += size;
    }
    fclose(stream);
    return mbstowcs(wide, escaped, ESCAPED_MAX);
}

int cell_width(const char *text)
{
    wchar_t wide[ESCAPED_MAX];
    size_t length = escape_wide(text, wide);
    return wcswidth(wide, length);
}

void cell_write(FILE *out, const char *text, int width)
{
    wchar_t wide[ESCAPED_MAX];
    size_t length = escape_wide(text, wide), head = 0, tail = length;
    int left = width, head_room = width;
    bool is_cut = wcswidth(wide, length) > width;
    if (is_cut)
        head_room = --left / 2;

    for (; head < length && wcwidth(wide[head]) <= head_room; head++) {
        head_room -= wcwidth(wide[head]);
        left -= wcwidth(wide[head]);
        fprintf(out, "%lc", (wint_t)wide[head]);
    }
    if (is_cut)
        fputs(is_ascii_only() ? "~" : "…", out);
    while (tail > head && wcwidth(wide[tail - 1]) <= left)
        left -= wcwidth(wide[--tail]);
    for (; tail < length; tail++)
        fprintf(out, "%lc", (wint_t)wide[tail]);
    fprintf(out, "%*s", left, "");
}

void cell_graph(FILE *out, const float *values, int count)
{
    const wchar_t *bars = is_ascii_only() ? L" _.:-=+*#" : L" ▁▂▃▄▅▆▇█";
    float largest = 0;
    for (int i = 0; i < count; i++)
        largest = fmaxf(largest, values[i]);
    for (int i = count - 1; i >= 0; i--) {
        long height = values[i] > 0 ? lroundf(fmaxf(values[i] / largest * BAR_HEIGHTS, 1)) : 0;
        fprintf(out, "%lc", (wint_t)bars[height]);
    }
}

struct rounded rounded_count(double count)
{
    struct rounded rounded;
    const char *prefix = "kMGTPE";
    if (count < 100000) {
        snprintf(rounded.text, sizeof rounded.text, "%.0f", count);
        return rounded;
    }
    while ((count /= 1000) >= 999.95)
        prefix++;
    snprintf(rounded.text, sizeof rounded.text, "%.1f%c", count, *prefix);
    return rounded;
}

struct rounded rounded_rate(double per_second)
{
    struct rounded rounded = rounded_count(per_second);
    if (per_second > 0 && per_second < 10)
        snprintf(rounded.text, sizeof rounded.text, "%.1f", per_second);
    return rounded;
}

struct rounded rounded_age(int64_t ns)
{
    return ns < 0 ? (struct rounded){ "-" } : rounded_duration(ns);
}
