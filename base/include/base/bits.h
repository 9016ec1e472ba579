/* Sets of rows, as arrays of 64-bit words. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t wd_bits_words(size_t bits) {
    return (bits + 63) / 64;
}

static inline bool wd_bits_get(const uint64_t *words, size_t bit) {
    return words[bit / 64] >> (bit % 64) & 1;
}

static inline void wd_bits_put(uint64_t *words, size_t bit, bool on) {
    words[bit / 64] = (words[bit / 64] & ~(UINT64_C(1) << bit % 64)) | (uint64_t)on << bit % 64;
}

/* Sets the first `bits` of `word_count` words and clears the rest. */
static inline void wd_bits_fill(uint64_t *words, size_t word_count, size_t bits) {
    for (size_t i = 0; i < word_count; i++) {
        size_t left = bits > i * 64 ? bits - i * 64 : 0;
        words[i] = left >= 64 ? UINT64_MAX : (UINT64_C(1) << left) - 1;
    }
}

static inline size_t wd_bits_count(const uint64_t *words, size_t word_count) {
    size_t count = 0;
    for (size_t i = 0; i < word_count; i++) {
        count += words[i] ? (size_t)__builtin_popcountll(words[i]) : 0;
    }
    return count;
}

static inline bool wd_bits_any(const uint64_t *words, size_t word_count) {
    uint64_t any = 0;
    for (size_t i = 0; i < word_count; i++) {
        any |= words[i];
    }
    return any != 0;
}

/* Whether each of the first `bits` is set. */
static inline bool wd_bits_are_first(const uint64_t *words, size_t bits) {
    for (; bits >= 64; bits -= 64) {
        if (*words++ != UINT64_MAX) {
            return false;
        }
    }
    return bits == 0 || ~*words << (64 - bits) == 0;
}

/* The first set bit at or after `bit`, or `end` if there is none before it. */
static inline uint32_t wd_bits_seek(const uint64_t *words, uint32_t bit, uint32_t end) {
    for (; bit < end; bit = (bit | 63) + 1) {
        uint64_t rest = words[bit / 64] >> (bit % 64);
        if (rest) {
            return bit + (uint32_t)__builtin_ctzll(rest);
        }
    }
    return end;
}

#define WD_EACH_BIT(bit, words, end)                                                               \
    for (uint32_t bit = wd_bits_seek(words, 0, end); (bit) < (end);                                \
         (bit) = wd_bits_seek(words, (bit) + 1, end))

#endif
