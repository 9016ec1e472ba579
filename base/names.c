#include "base/names.h"

#include "base/map.h"
#include "base/text.h"

static wd_name_entry *probe(const wd_names *names, wd_bytes key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        wd_name_entry *entry = &names->entries[at & (names->capacity - 1)];
        if (!entry->value || (entry->hash == hash && wd_bytes_equal(entry->key, key))) {
            return entry;
        }
    }
}

static void grow(wd_names *names) {
    wd_names old = *names;
    names->capacity = WD_MAX(old.capacity * 2, 16);
    names->entries = wd_alloc_zeroed(names->capacity, sizeof *names->entries);
    if (old.capacity == 0) {
        /* Addresses are randomised, so a client cannot prepare keys that collide. */
        names->seed = wd_hash_mix((uintptr_t)names->entries);
    }
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value) {
            *probe(names, old.entries[i].key, old.entries[i].hash) = old.entries[i];
        }
    }
    free(old.entries);
}

static void remove_entry(wd_names *names, wd_name_entry *entry) {
    size_t mask = names->capacity - 1;
    size_t hole = (size_t)(entry - names->entries);
    for (size_t at = (hole + 1) & mask; names->entries[at].value; at = (at + 1) & mask) {
        if (((at - names->entries[at].hash) & mask) >= ((at - hole) & mask)) {
            names->entries[hole] = names->entries[at];
            hole = at;
        }
    }
    names->entries[hole].value = NULL;
    names->count--;
}

void *wd_names_find(const wd_names *names, wd_bytes key) {
    return names->count ? probe(names, key, wd_hash_bytes(key, names->seed))->value : NULL;
}

void *wd_names_put(wd_names *names, wd_bytes key, void *value) {
    if (names->count >= names->capacity / 2) {
        grow(names);
    }
    uint64_t hash = wd_hash_bytes(key, names->seed);
    wd_name_entry *entry = probe(names, key, hash);
    void *old = entry->value;
    if (value) {
        *entry = (wd_name_entry){key, value, hash};
        names->count += !old;
    } else if (old) {
        remove_entry(names, entry);
    }
    return old;
}

void wd_names_free(wd_names *names) {
    free(names->entries);
    *names = (wd_names){0};
}

void wd_names_hint(const wd_names *names, wd_hint *hint) {
    for (size_t i = 0; i < names->capacity; i++) {
        if (names->entries[i].value) {
            wd_hint_offer_bytes(hint, names->entries[i].key);
        }
    }
}
