/* An nkey is the base32 of a prefix, an Ed25519 key and a little-endian CRC-16/XMODEM of both. */
#include "cli/bridge/nkey.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"

enum { KEY_SIZE = 32, SEED_LETTERS = 58, SEED_PREFIX_SIZE = 2, USER_PREFIX = ('U' - 'A') << 3 };

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/* Reads `from` as digits of `from_bits`, and writes `count` digits of `to_bits`. */
static void regroup(uint8_t *to, size_t count, size_t to_bits, const uint8_t *from,
                    size_t from_bits)
{
    memset(to, 0, count);
    for (size_t bit = 0; bit < count * to_bits; bit++) {
        unsigned value = from[bit / from_bits] >> (from_bits - 1 - bit % from_bits) & 1;
        to[bit / to_bits] = (uint8_t)(to[bit / to_bits] << 1 | value);
    }
}

static uint16_t checksum(const uint8_t *bytes, size_t size)
{
    uint16_t crc = 0;
    for (size_t i = 0; i < size; i++) {
        crc ^= (uint16_t)(bytes[i] << 8);
        for (int bit = 0; bit < 8; bit++)
            crc = (uint16_t)(crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0));
    }
    return crc;
}

static bool derive(const char *word, char text[NKEY_PUBLIC_SIZE])
{
    if (strncmp(word, "SU", 2) != 0 || strspn(word, alphabet) != SEED_LETTERS)
        return false;
    uint8_t digits[SEED_LETTERS], seed[SEED_PREFIX_SIZE + KEY_SIZE + 2];
    for (size_t i = 0; i < SEED_LETTERS; i++)
        digits[i] = (uint8_t)(strchr(alphabet, word[i]) - alphabet);
    regroup(seed, sizeof seed, 8, digits, 5);

    uint8_t public[1 + KEY_SIZE + 2] = { USER_PREFIX };
    EVP_PKEY *key =
        EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, seed + SEED_PREFIX_SIZE, KEY_SIZE);
    bool derived = key && EVP_PKEY_get_raw_public_key(key, public + 1, &(size_t){ KEY_SIZE });
    EVP_PKEY_free(key);
    uint16_t crc = checksum(public, 1 + KEY_SIZE);
    public[1 + KEY_SIZE] = (uint8_t)crc;
    public[2 + KEY_SIZE] = (uint8_t)(crc >> 8);

    regroup(digits, NKEY_PUBLIC_SIZE - 1, 5, public, 8);
    for (size_t i = 0; i < NKEY_PUBLIC_SIZE - 1; i++)
        text[i] = alphabet[digits[i]];
    text[NKEY_PUBLIC_SIZE - 1] = '\0';
    return derived;
}

bool nkey_public(const char *seed_file, char text[NKEY_PUBLIC_SIZE])
{
    FILE *file = fopen(seed_file, "re");
    if (!file) {
        report("cannot read the file of --nkey: %s", strerror(errno));
        return false;
    }
    char word[128];
    bool found = false;
    while (!found && fscanf(file, "%127s", word) == 1)
        found = derive(word, text);
    fclose(file);
    if (!found)
        report("the file of --nkey holds no user's seed, which is 58 letters that start with SU");
    return found;
}
