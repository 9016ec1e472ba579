#include "base/ids.h"

enum { FEW = 16, MOST_SPREAD = 1024, MOST_IN_A_BUCKET = 32 };

void wd_ids_append(wd_ids *ids, const uint64_t *items, size_t count) {
    if (count) {
        wd_vector_reserve(ids, count);
        memcpy(ids->items + ids->count, items, count * sizeof *items);
        ids->count += count;
    }
}

static void insertion_sort(uint64_t *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1] > item; at--) {
            items[at] = items[at - 1];
        }
        items[at] = item;
    }
}

/* Puts them nearly in order, by their place between the lowest and the highest, so that an
 * insertion sort has little left to do. False, with nothing moved, if they are too bunched. */
static bool spread(uint64_t *items, size_t count) {
    uint64_t low = UINT64_MAX, high = 0, unsorted[MOST_SPREAD];
    for (size_t i = 0; i < count; i++) {
        unsorted[i] = items[i];
        low = WD_MIN(low, items[i]);
        high = WD_MAX(high, items[i]);
    }
    /* From one to four buckets for each. */
    int spare_bits = __builtin_clzll(count) - __builtin_clzll((high - low) | 1) - 1;
    int shift = WD_MAX(spare_bits, 0);
    size_t buckets = ((high - low) >> shift) + 1;
    uint16_t starts[4 * MOST_SPREAD], fullest = 0;
    memset(starts, 0, buckets * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        uint16_t filled = ++starts[(items[i] - low) >> shift];
        fullest = WD_MAX(fullest, filled);
    }
    if (fullest > MOST_IN_A_BUCKET) {
        return false;
    }
    for (size_t i = 0, sum = 0; i < buckets; i++) {
        sum += starts[i];
        starts[i] = (uint16_t)sum;
    }
    for (size_t i = count; i--;) {
        items[--starts[(unsorted[i] - low) >> shift]] = unsorted[i];
    }
    return true;
}

static void sort_by_byte(uint64_t *to, const uint64_t *from, size_t count, unsigned shift) {
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[(from[i] >> shift & 0xff) + 1]++;
    }
    for (size_t i = 1; i < 256; i++) {
        starts[i] += starts[i - 1];
    }
    for (size_t i = 0; i < count; i++) {
        to[starts[from[i] >> shift & 0xff]++] = from[i];
    }
}

static void radix_sort(uint64_t *items, size_t count) {
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i] ^ items[0];
        sorted &= items[i - 1] <= items[i];
    }
    if (sorted) {
        return;
    }
    uint64_t *spare = wd_alloc(count * sizeof *items);
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (varying >> shift & 0xff) {
            sort_by_byte(spare, items, count, shift);
            memcpy(items, spare, count * sizeof *items);
        }
    }
    free(spare);
}

void wd_ids_sort(wd_ids *ids) {
    uint64_t *items = ids->items;
    size_t count = ids->count, kept = count > 0;
    bool is_nearly_sorted = count <= FEW || (count <= MOST_SPREAD && spread(items, count));
    (is_nearly_sorted ? insertion_sort : radix_sort)(items, count);
    for (size_t i = 1; i < count; i++) {
        if (items[i] != items[i - 1]) {
            items[kept++] = items[i];
        }
    }
    ids->count = kept;
}
