#include "base/kernels.h"

#include <string.h>

static void match_tags(uint64_t *mask, const wd_tag_test *test, size_t first_word) {
    for (size_t word = 0; word < WD_BLOCK_WORDS; word++) {
        const uint64_t *const *bitset = test->bitsets;
        uint64_t any = test->any_count ? 0 : UINT64_MAX;
        for (size_t i = 0; i < test->all_count; i++) {
            mask[word] &= (*bitset++)[first_word + word];
        }
        for (size_t i = 0; i < test->any_count; i++) {
            any |= (*bitset++)[first_word + word];
        }
        for (size_t i = 0; i < test->none_count; i++) {
            mask[word] &= ~(*bitset++)[first_word + word];
        }
        mask[word] &= any;
    }
}

static void compare_rows(uint64_t *mask, const void *a, const void *b, size_t row_bytes,
                         uint32_t rows) {
    memset(mask, 0, WD_BLOCK_WORDS * sizeof *mask);
    if (memcmp(a, b, rows * row_bytes) == 0) {
        return;
    }
    for (uint32_t row = 0; row < rows; row++) {
        size_t at = row * row_bytes;
        wd_bits_put(mask, row, memcmp((const char *)a + at, (const char *)b + at, row_bytes) != 0);
    }
}

static void find_stamps(uint64_t *mask, const uint32_t *stamps, uint32_t since, uint32_t rows) {
    memset(mask, 0, WD_BLOCK_WORDS * sizeof *mask);
    for (uint32_t row = 0; row < rows; row++) {
        mask[row / 64] |= (uint64_t)(stamps[row] > since) << row % 64;
    }
}

static void put_stamps(uint32_t *stamps, const uint64_t *mask, uint32_t stamp, uint32_t rows) {
    WD_EACH_BIT (row, mask, rows) {
        stamps[row] = stamp;
    }
}

static void copy_aside(void *to, const void *from, size_t size_bytes) {
    memcpy(to, from, size_bytes);
}

const wd_kernels wd_kernels_portable = {"portable",  match_tags, compare_rows,
                                        find_stamps, put_stamps, copy_aside};
