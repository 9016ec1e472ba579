#include <criterion/criterion.h>

#include "base/bits.h"
#include "base/ids.h"
#include "base/map.h"
#include "base/string_map.h"
#include "support/random.h"

TestSuite(map, .timeout = 60);
TestSuite(names, .timeout = 60);
TestSuite(ids, .timeout = 60);
TestSuite(bits, .timeout = 60);

enum { KEYS = 300, STEPS = 20000 };

Test(map, agrees_with_an_array_under_random_inserts_and_removals) {
    wd_map map = {0};
    uint64_t expected[KEYS] = {0}, seed = 1;
    size_t count = 0;
    for (uint64_t step = 1; step <= STEPS; step++) {
        uint32_t slot = random_below(&seed, KEYS);
        uint64_t key = (uint64_t)(slot + 1) << 40;
        const uint64_t *found = wd_map_find(&map, key);
        cr_assert_eq(found ? *found : 0, expected[slot]);
        count -= expected[slot] != 0;
        if (random_one_in(&seed, 2)) {
            cr_assert_eq(wd_map_remove(&map, key), expected[slot] != 0);
            expected[slot] = 0;
        } else {
            uint64_t *value = wd_map_insert(&map, key);
            cr_assert_eq(*value, expected[slot]);
            expected[slot] = *value = step;
            count++;
        }
        cr_assert_eq(map.count, count);
    }
    wd_map_free(&map);
}

Test(map, clearing_forgets_every_key_and_in_time_the_memory) {
    wd_map map = {0};
    for (uint64_t key = 1; key <= 10000; key++) {
        *wd_map_insert(&map, key) = key;
    }
    wd_map_clear(&map);
    cr_assert_eq(*wd_map_insert(&map, 5), 0);
    cr_assert_null(wd_map_find(&map, 6));
    wd_map_clear(&map);
    cr_assert_lt(map.capacity, 10000);
    wd_map_free(&map);
}

Test(names, agrees_with_an_array_under_random_puts_and_removals) {
    static const char zeros[KEYS];
    static char values[STEPS];
    wd_string_map names = {0};
    void *expected[KEYS] = {0};
    uint64_t seed = 2;
    size_t count = 0;
    for (size_t step = 0; step < STEPS; step++) {
        /* The keys differ only in length. */
        wd_bytes key = {zeros, random_below(&seed, KEYS)};
        void *value = random_one_in(&seed, 2) ? &values[step] : NULL;
        cr_assert_eq(wd_string_map_find(&names, key), expected[key.size]);
        cr_assert_eq(wd_string_map_put(&names, key, value), expected[key.size]);
        count += (value != NULL) - (expected[key.size] != NULL);
        expected[key.size] = value;
        cr_assert_eq(names.count, count);
    }
    wd_string_map_free(&names);
}

Test(ids, sorting_orders_them_and_drops_repeats_at_every_size) {
    uint64_t seed = 3;
    for (size_t count = 0; count < 3000; count += count / 8 + 1) {
        wd_ids ids = {0};
        bool present[1000] = {0};
        const uint64_t spread = UINT64_MAX / WD_COUNT(present);
        for (size_t i = 0; i < count; i++) {
            uint32_t rank = random_below(&seed, WD_COUNT(present));
            present[rank] = true;
            wd_ids_append(&ids, &(uint64_t){rank * spread}, 1);
        }
        wd_ids_sort(&ids);
        size_t at = 0;
        for (size_t rank = 0; rank < WD_COUNT(present); rank++) {
            if (present[rank]) {
                cr_assert(at < ids.count && ids.items[at++] == rank * spread);
            }
        }
        cr_assert_eq(ids.count, at);
        wd_vector_free(&ids);
    }
}

Test(ids, sorting_orders_those_that_are_close_or_bunched) {
    uint64_t seed = 3;
    for (size_t count = 1; count < 1500; count += count / 4 + 1) {
        for (uint64_t gap = 0; gap < UINT64_C(1) << 60; gap = gap * 64 + 1) {
            wd_ids ids = {0};
            for (size_t i = 0; i < count; i++) {
                size_t other = random_below(&seed, i + 1);
                wd_vector_push(&ids, 0);
                ids.items[i] = ids.items[other];
                ids.items[other] = i + (i > count / 2) * gap;
            }
            wd_ids_sort(&ids);
            bool is_right = ids.count == count;
            for (size_t i = 0; is_right && i < count; i++) {
                is_right = ids.items[i] == i + (i > count / 2) * gap;
            }
            cr_assert(is_right, "%zu ids", count);
            wd_vector_free(&ids);
        }
    }
}

Test(bits, filling_sets_exactly_the_first) {
    for (uint32_t count = 0; count <= 192; count++) {
        uint64_t words[3] = {1, 2, UINT64_MAX};
        wd_bits_fill(words, 3, count);
        cr_assert_eq(wd_bits_count(words, 3), count);
        cr_assert(wd_bits_are_first(words, count));
        cr_assert(count == 192 || !wd_bits_are_first(words, count + 1));
        cr_assert_eq(wd_bits_any(words, 3), count > 0);
        cr_assert_eq(wd_bits_seek(words, count, 192), 192);
    }
}

Test(bits, each_bit_crosses_empty_words_and_stops_at_the_end) {
    uint64_t words[4] = {0};
    const uint32_t set[] = {0, 63, 192, 199, 200};
    for (size_t i = 0; i < WD_COUNT(set); i++) {
        wd_bits_put(words, set[i], true);
    }
    wd_bits_put(words, 63, false);
    uint32_t seen[8], count = 0;
    WD_EACH_BIT (bit, words, 200) {
        seen[count++] = bit;
    }
    cr_assert_eq(count, 3);
    cr_assert_arr_eq(seen, ((uint32_t[]){0, 192, 199}), 3 * sizeof *seen);
}
