/* The inner loops over a block of rows. Each has a portable and an AVX2 form, with equal results.
 */
#ifndef BASE_KERNELS_H
#define BASE_KERNELS_H

#include "base/bits.h"

enum { WD_BLOCK_ROWS = 512, WD_BLOCK_WORDS = WD_BLOCK_ROWS / 64 };

/* Bitsets of a table's tags: first those that a row must have, then those of which it must have
 * one (if there are any), then those that it must not have. */
typedef struct wd_tag_test {
    const uint64_t *const *bitsets;
    size_t all_count, any_count, none_count;
} wd_tag_test;

/* Masks have WD_BLOCK_WORDS words, and `rows` is at most WD_BLOCK_ROWS. */
typedef struct wd_kernels {
    const char *name;

    /* Clears the rows that fail the test, reading each bitset from `first_word` on. */
    void (*match_tags)(uint64_t *mask, const wd_tag_test *test, size_t first_word);

    /* Marks the rows whose bytes differ. */
    void (*compare_rows)(uint64_t *mask, const void *a, const void *b, size_t row_bytes,
                         uint32_t rows);

    /* Marks the rows whose stamp is above `since`. */
    void (*find_stamps)(uint64_t *mask, const uint32_t *stamps, uint32_t since, uint32_t rows);

    /* Gives the marked rows a stamp. */
    void (*put_stamps)(uint32_t *stamps, const uint64_t *mask, uint32_t stamp, uint32_t rows);

    /* memcpy, for a copy that will probably never be read: it need not enter the cache. */
    void (*copy_aside)(void *to, const void *from, size_t size_bytes);
} wd_kernels;

extern const wd_kernels wd_kernels_portable;

/* NULL where the processor has no AVX2. */
const wd_kernels *wd_kernels_avx2(void);

#endif
