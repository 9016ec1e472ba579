/* Each form of each kernel, against a loop over single rows. Inputs are allocated at their exact
 * size, so that AddressSanitizer sees a read past the last row. */
#include <criterion/criterion.h>

#include "base/buffer.h"
#include "base/kernels.h"
#include "support/random.h"

TestSuite(kernels, .timeout = 60);

static uint64_t seed = 4;
static const uint32_t row_counts[] = {0, 1, 7, 8, 9, 31, 33, 63, 64, 65, 200, 511, 512};

static const wd_kernels *avx2_or_skip(void) {
    const wd_kernels *kernels = wd_kernels_avx2();
    if (!kernels) {
        cr_skip_test("this processor has no AVX2");
    }
    return kernels;
}

#define KERNEL_TEST(name)                                                                          \
    static void name(const wd_kernels *kernels);                                                   \
    Test(kernels, portable_##name) {                                                               \
        name(&wd_kernels_portable);                                                                \
    }                                                                                              \
    Test(kernels, avx2_##name) {                                                                   \
        name(avx2_or_skip());                                                                      \
    }                                                                                              \
    static void name(const wd_kernels *kernels)

static void *scramble(void *memory, size_t size_bytes) {
    for (size_t i = 0; i < size_bytes; i++) {
        ((uint8_t *)memory)[i] = (uint8_t)random_next(&seed);
    }
    return memory;
}

static bool passes(const wd_tag_test *test, size_t row) {
    size_t all = 0, any = 0, none = 0;
    for (size_t i = 0; i < test->all_count + test->any_count + test->none_count; i++) {
        size_t *held = i < test->all_count                     ? &all
                       : i < test->all_count + test->any_count ? &any
                                                               : &none;
        *held += wd_bits_get(test->bitsets[i], row);
    }
    return all == test->all_count && (any || !test->any_count) && !none;
}

KERNEL_TEST(matches_tags) {
    uint64_t words[6][2 * WD_BLOCK_WORDS];
    const uint64_t *bitsets[] = {words[0], words[1], words[2], words[3], words[4], words[5]};
    for (size_t counts = 0; counts < 27; counts++) {
        wd_tag_test test = {bitsets, counts % 3, counts / 3 % 3, counts / 9};
        uint64_t mask[WD_BLOCK_WORDS], expected[WD_BLOCK_WORDS] = {0};
        scramble(words, sizeof words);
        scramble(mask, sizeof mask);
        for (size_t row = 0; row < WD_BLOCK_ROWS; row++) {
            wd_bits_put(expected, row,
                        wd_bits_get(mask, row) && passes(&test, WD_BLOCK_ROWS + row));
        }
        kernels->match_tags(mask, &test, WD_BLOCK_WORDS);
        cr_assert_arr_eq(mask, expected, sizeof mask);
    }
}

static void compare_once(const wd_kernels *kernels, size_t row_bytes, uint32_t rows) {
    size_t size_bytes = rows * row_bytes;
    uint8_t *a = scramble(wd_alloc(size_bytes), size_bytes);
    uint8_t *b = memcpy(wd_alloc(size_bytes), a, size_bytes);
    uint64_t mask[WD_BLOCK_WORDS], expected[WD_BLOCK_WORDS] = {0};
    for (uint32_t row = 0; row < rows; row++) {
        if (random_one_in(&seed, 2)) {
            b[row * row_bytes + random_below(&seed, row_bytes)] ^= 1 << random_below(&seed, 8);
            wd_bits_put(expected, row, true);
        }
    }
    kernels->compare_rows(scramble(mask, sizeof mask), a, b, row_bytes, rows);
    cr_assert_arr_eq(mask, expected, sizeof mask, "%u rows of %zu bytes", rows, row_bytes);
    free(a);
    free(b);
}

KERNEL_TEST(finds_one_flipped_bit_in_rows_of_any_size) {
    for (size_t row_bytes = 1; row_bytes <= 40; row_bytes++) {
        for (size_t i = 0; i < WD_COUNT(row_counts); i++) {
            compare_once(kernels, row_bytes, row_counts[i]);
        }
    }
}

KERNEL_TEST(finds_stamps_as_unsigned_numbers) {
    const uint32_t edges[] = {0, 1, INT32_MAX, 1U << 31, UINT32_MAX - 1, UINT32_MAX};
    for (size_t i = 0; i < WD_COUNT(row_counts) * WD_COUNT(edges); i++) {
        uint32_t rows = row_counts[i / WD_COUNT(edges)], since = edges[i % WD_COUNT(edges)];
        uint32_t *stamps = wd_alloc(rows * sizeof *stamps);
        uint64_t mask[WD_BLOCK_WORDS], expected[WD_BLOCK_WORDS] = {0};
        for (uint32_t row = 0; row < rows; row++) {
            stamps[row] = edges[random_below(&seed, WD_COUNT(edges))];
            wd_bits_put(expected, row, stamps[row] > since);
        }
        kernels->find_stamps(scramble(mask, sizeof mask), stamps, since, rows);
        cr_assert_arr_eq(mask, expected, sizeof mask, "%u rows since %u", rows, since);
        free(stamps);
    }
}

KERNEL_TEST(stamps_only_the_marked_rows) {
    for (size_t i = 0; i < 2 * WD_COUNT(row_counts); i++) {
        uint32_t rows = row_counts[i / 2];
        uint32_t *stamps = wd_alloc(rows * sizeof *stamps), expected[WD_BLOCK_ROWS];
        uint64_t mask[WD_BLOCK_WORDS] = {0};
        for (uint32_t row = 0; row < rows; row++) {
            wd_bits_put(mask, row, i % 2 || random_one_in(&seed, 2));
            stamps[row] = row;
            expected[row] = wd_bits_get(mask, row) ? UINT32_MAX : row;
        }
        kernels->put_stamps(stamps, mask, UINT32_MAX, rows);
        cr_assert_arr_eq(stamps, expected, rows * sizeof *stamps, "%u rows", rows);
        free(stamps);
    }
}

KERNEL_TEST(copies_aside_at_any_alignment_and_size) {
    uint8_t from[300], to[400], expected[400];
    scramble(from, sizeof from);
    for (size_t i = 0; i < 64 * WD_COUNT(row_counts); i++) {
        size_t offset = i % 64, size_bytes = WD_MIN(row_counts[i / 64], sizeof from);
        memcpy(expected, scramble(to, sizeof to), sizeof to);
        memcpy(expected + offset, from, size_bytes);
        kernels->copy_aside(to + offset, from, size_bytes);
        cr_assert_arr_eq(to, expected, sizeof to);
    }
}
