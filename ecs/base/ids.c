#include "base/ids.h"

enum { FEW = 48 };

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
    (ids->count <= FEW ? insertion_sort : radix_sort)(ids->items, ids->count);
    size_t kept = 0;
    for (size_t i = 0; i < ids->count; i++) {
        if (kept == 0 || ids->items[kept - 1] != ids->items[i]) {
            ids->items[kept++] = ids->items[i];
        }
    }
    ids->count = kept;
}
