#include "base/kernels.h"

#ifndef __x86_64__

const wd_kernels *wd_kernels_avx2(void) {
    return NULL;
}

#else

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i load(const void *at) {
    return _mm256_loadu_si256(at);
}

AVX2 static inline unsigned lanes_32(__m256i vector) {
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(vector));
}

AVX2 static void match_tags(uint64_t *mask, const wd_tag_test *test, size_t first_word) {
    for (size_t word = 0; word < WD_BLOCK_WORDS; word += 4) {
        const uint64_t *const *bitset = test->bitsets;
        __m256i rows = load(mask + word);
        __m256i any = _mm256_set1_epi8(test->any_count ? 0 : -1);
        for (size_t i = 0; i < test->all_count; i++) {
            rows = _mm256_and_si256(rows, load(*bitset++ + first_word + word));
        }
        for (size_t i = 0; i < test->any_count; i++) {
            any = _mm256_or_si256(any, load(*bitset++ + first_word + word));
        }
        for (size_t i = 0; i < test->none_count; i++) {
            rows = _mm256_andnot_si256(load(*bitset++ + first_word + word), rows);
        }
        _mm256_storeu_si256((void *)(mask + word), _mm256_and_si256(rows, any));
    }
}

/* A bit for each of eight rows of `words` 32-bit words, set if the row differs. */
AVX2 static inline unsigned compare_eight(const char *a, const char *b, size_t words) {
    if (words == 2) {
        __m256i low = _mm256_cmpeq_epi64(load(a), load(b));
        __m256i high = _mm256_cmpeq_epi64(load(a + 32), load(b + 32));
        return ~(unsigned)(_mm256_movemask_pd(_mm256_castsi256_pd(low)) |
                           _mm256_movemask_pd(_mm256_castsi256_pd(high)) << 4);
    }
    uint64_t equal = 0;
    for (size_t i = 0; i < words; i++) {
        equal |= (uint64_t)lanes_32(_mm256_cmpeq_epi32(load(a + i * 32), load(b + i * 32)))
                 << i * 8;
    }
    if (words == 1) {
        return ~(unsigned)equal;
    }
    unsigned differing = 0;
    for (unsigned row = 0; row < 8; row++) {
        differing |= (unsigned)((~equal >> row * words & ((1U << words) - 1)) != 0) << row;
    }
    return differing;
}

/* Whether 64 rows are all equal. It is three times as quick as finding which of them differ. */
AVX2 static inline bool are_equal(const char *a, const char *b, size_t words) {
    __m256i differing = _mm256_xor_si256(load(a), load(b));
    if (!_mm256_testz_si256(differing, differing)) {
        return false;
    }
    for (size_t word = 0; word < words; word++, a += 256, b += 256) {
#pragma GCC unroll 8
        for (size_t at = 0; at < 256; at += 32) {
            differing = _mm256_or_si256(differing, _mm256_xor_si256(load(a + at), load(b + at)));
        }
    }
    return _mm256_testz_si256(differing, differing);
}

AVX2 static inline void compare_eights(uint8_t *marks, const char *a, const char *b, size_t words,
                                       uint32_t eights) {
    size_t i = 0;
    for (; i + 8 <= eights; i += 8) {
        if (are_equal(a + i * words * 32, b + i * words * 32, words)) {
            continue;
        }
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++) {
            marks[i + k] =
                (uint8_t)compare_eight(a + (i + k) * words * 32, b + (i + k) * words * 32, words);
        }
    }
    for (; i < eights; i++) {
        marks[i] = (uint8_t)compare_eight(a + i * words * 32, b + i * words * 32, words);
    }
}

AVX2 static void compare_rows(uint64_t *mask, const void *a, const void *b, size_t row_bytes,
                              uint32_t rows) {
    if (row_bytes % 4 != 0 || row_bytes > 32) {
        wd_kernels_portable.compare_rows(mask, a, b, row_bytes, rows);
        return;
    }
    memset(mask, 0, WD_BLOCK_WORDS * sizeof *mask);
    /* The commonest sizes are spelled out so that each is compiled with a constant. */
    switch (row_bytes) {
    case 4: compare_eights((uint8_t *)mask, a, b, 1, rows / 8); break;
    case 8: compare_eights((uint8_t *)mask, a, b, 2, rows / 8); break;
    default: compare_eights((uint8_t *)mask, a, b, row_bytes / 4, rows / 8); break;
    }
    for (uint32_t row = rows / 8 * 8; row < rows; row++) {
        size_t at = row * row_bytes;
        wd_bits_put(mask, row, memcmp((const char *)a + at, (const char *)b + at, row_bytes) != 0);
    }
}

AVX2 static void find_stamps(uint64_t *mask, const uint32_t *stamps, uint32_t since,
                             uint32_t rows) {
    memset(mask, 0, WD_BLOCK_WORDS * sizeof *mask);
    __m256i limit = _mm256_set1_epi32((int)since);
    uint32_t row = 0;
    for (; row + 8 <= rows; row += 8) {
        /* There is no unsigned comparison: a stamp is old if it does not raise the maximum. */
        __m256i old = _mm256_cmpeq_epi32(_mm256_max_epu32(load(stamps + row), limit), limit);
        ((uint8_t *)mask)[row / 8] = (uint8_t)~lanes_32(old);
    }
    for (; row < rows; row++) {
        wd_bits_put(mask, row, stamps[row] > since);
    }
}

AVX2 static void put_stamps(uint32_t *stamps, const uint64_t *mask, uint32_t stamp, uint32_t rows) {
    const __m256i lane_bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    __m256i fresh = _mm256_set1_epi32((int)stamp);
    uint32_t row = 0;
    for (; row + 64 <= rows && mask[row / 64] == UINT64_MAX; row += 64) {
        for (uint32_t i = 0; i < 64; i += 8) {
            _mm256_storeu_si256((void *)(stamps + row + i), fresh);
        }
    }
    for (; row + 8 <= rows; row += 8) {
        __m256i marks = _mm256_set1_epi32(((const uint8_t *)mask)[row / 8]);
        __m256i chosen = _mm256_cmpeq_epi32(_mm256_and_si256(marks, lane_bits), lane_bits);
        _mm256_storeu_si256((void *)(stamps + row),
                            _mm256_blendv_epi8(load(stamps + row), fresh, chosen));
    }
    for (; row < rows; row++) {
        stamps[row] = wd_bits_get(mask, row) ? stamp : stamps[row];
    }
}

AVX2 static void copy_aside(void *to, const void *from, size_t size_bytes) {
    /* Only whole lines go past the cache. */
    size_t at = -(uintptr_t)to % 64 < size_bytes ? -(uintptr_t)to % 64 : size_bytes;
    memcpy(to, from, at);
    for (; at + 64 <= size_bytes; at += 64) {
        _mm256_stream_si256((void *)((char *)to + at), load((const char *)from + at));
        _mm256_stream_si256((void *)((char *)to + at + 32), load((const char *)from + at + 32));
    }
    memcpy((char *)to + at, (const char *)from + at, size_bytes - at);
}

const wd_kernels *wd_kernels_avx2(void) {
    static const wd_kernels kernels = {"avx2",      match_tags, compare_rows,
                                       find_stamps, put_stamps, copy_aside};
    return __builtin_cpu_supports("avx2") ? &kernels : NULL;
}

#endif
