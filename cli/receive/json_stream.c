#include "cli/receive/json_stream.h"

#include <string.h>
#include <sys/param.h>

#include "cli/hex.h"
#include "cli/json.h"

/* Signed, so that the bytes outside ASCII are below 0. */
typedef signed char block __attribute__((vector_size(16)));

static block block_at(const char *text)
{
    block bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

static bool any(block bytes)
{
    uint64_t halves[2];
    memcpy(halves, &bytes, sizeof halves);
    return halves[0] | halves[1];
}

static bool is_ascii(const char *text, size_t size)
{
    block all = { 0 };
    for (; size >= sizeof all; text += sizeof all, size -= sizeof all)
        all |= block_at(text);
    for (; size > 0; size--)
        all |= (signed char)*text++;
    return !any(all < 0);
}

/* The size of the whole blocks at the start of the text that need no escape. */
static size_t plain_size(const char *text, size_t size)
{
    size_t plain = 0;
    for (; size - plain >= sizeof(block); plain += sizeof(block)) {
        block bytes = block_at(text + plain);
        if (any(((bytes & ~0x1f) == 0) | (bytes == '"') | (bytes == '\\')))
            break;
    }
    return plain;
}

static void write_escaped(FILE *stream, unsigned char byte)
{
    static const char short_forms[UINT8_MAX + 1] = {
        ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
        ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't',
    };
    if (short_forms[byte]) {
        putc_unlocked('\\', stream);
        putc_unlocked(short_forms[byte], stream);
    } else if (byte < ' ') {
        putc_unlocked('\\', stream);
        fputs_unlocked(byte < 0x10 ? "u000" : "u001", stream);
        putc_unlocked("0123456789ABCDEF"[byte & 0xf], stream);
    } else {
        putc_unlocked(byte, stream);
    }
}

static void write_text(FILE *stream, const char *text, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t plain = plain_size(text + done, size - done);
        if (plain > 0)
            fwrite_unlocked(text + done, 1, plain, stream);
        done += plain;
        for (size_t end = MIN(size, done + sizeof(block)); done < end; done++)
            write_escaped(stream, (unsigned char)text[done]);
    }
}

static void write_key(FILE *stream, const char *key, const char *ending)
{
    putc_unlocked('"', stream);
    fputs_unlocked(key, stream);
    fputs_unlocked(ending, stream);
}

void json_write_hex(FILE *stream, const char *key, const void *data, size_t size)
{
    char hex[1024];
    write_key(stream, key, "_hex\":\"");
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, sizeof hex / 2);
        hex_write(hex, (const char *)data + done, part);
        fwrite_unlocked(hex, 1, 2 * part, stream);
    }
    putc_unlocked('"', stream);
}

bool json_write_bytes(FILE *stream, const char *key, const void *data, size_t size)
{
    if (!is_ascii(data, size)) {
        json_t *text = json_stringn(data, size);
        if (!text) {
            json_write_hex(stream, key, data, size);
            return true;
        }
        if (json_needs_ascii(stream)) {
            write_key(stream, key, "\":");
            return json_write(stream, text);
        }
        json_decref(text);
    }
    write_key(stream, key, "\":\"");
    write_text(stream, data, size);
    putc_unlocked('"', stream);
    return true;
}
