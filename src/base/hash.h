// 64-bit FNV-1a.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)
#define HASH_PRIME UINT64_C(0x100000001b3)

// Both continue from `hash`, which is HASH_START at first.
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * HASH_PRIME;
    return hash;
}

static inline uint64_t hash_string(uint64_t hash, const char *string)
{
    for (; *string; string++)
        hash = (hash ^ (unsigned char)*string) * HASH_PRIME;
    return hash;
}

// For large blocks: whole words in independent lanes, for the speed of memory. The shift brings the
// high bits down, where two flipped signs would otherwise cancel.
static inline uint64_t hash_block(uint64_t hash, const char *content, size_t bytes)
{
    enum { LANES = 4 };
    uint64_t lanes[LANES] = {0}, words[LANES];
    size_t at = 0;
    for (; at + sizeof words <= bytes; at += sizeof words) {
        memcpy(words, content + at, sizeof words);
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = (lanes[i] ^ lanes[i] >> 32 ^ words[i]) * HASH_PRIME;
    }
    return hash_bytes(hash_bytes(hash, lanes, sizeof lanes), content + at, bytes - at);
}
