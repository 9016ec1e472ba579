#include "state/records.h"

#include <xxhash.h>

#include "world/undo.h"

/* Of a node in a heap. With more than two, fewer entries have to be told that they moved. */
enum { CHILDREN = 4 };

static bool comes_before(const wd_queued *a, const wd_queued *b) {
    return a->due != b->due ? a->due < b->due : a->order < b->order;
}

static void put_at(wd_queued *heap, size_t at, wd_queued item) {
    heap[at] = item;
    item.entry->queue_at = at;
}

/* Puts `item` at `at` in a heap, or as far up or down from there as it belongs. */
static void sift(wd_queued *heap, size_t count, size_t at, wd_queued item) {
    for (; at && comes_before(&item, &heap[(at - 1) / CHILDREN]); at = (at - 1) / CHILDREN) {
        put_at(heap, at, heap[(at - 1) / CHILDREN]);
    }
    for (size_t child; (child = CHILDREN * at + 1) < count; at = child) {
        for (size_t other = child + 1, end = WD_MIN(child + CHILDREN, count); other < end;
             other++) {
            child = comes_before(&heap[other], &heap[child]) ? other : child;
        }
        if (!comes_before(&heap[child], &item)) {
            break;
        }
        put_at(heap, at, heap[child]);
    }
    put_at(heap, at, item);
}

static size_t bytes_of(const wd_entry *entry) {
    return sizeof *entry + entry->is.key.size + entry->is.value.size;
}

static wd_entry *entry_at(const uint64_t *address) {
    wd_entry *entry = NULL;
    if (address) {
        memcpy(&entry, address, sizeof(wd_entry *));
    }
    return entry;
}

static void count_held(wd_records *records, const wd_entry *entry, bool is_gained) {
    uint64_t payer = entry->is.payer;
    wd_namespace space = entry->is.space;
    if (!payer || (space != WD_NAMESPACE_RETRY_KEYS && space != WD_NAMESPACE_MESSAGES &&
                   space != WD_NAMESPACE_OUTBOX)) {
        return;
    }
    wd_holdings_by_payer *held =
        space == WD_NAMESPACE_RETRY_KEYS ? &records->held_keys : &records->held_messages;
    if (is_gained) {
        ++*wd_map_insert(&held->counts, payer);
        *wd_map_insert(&held->bytes, payer) += bytes_of(entry);
    } else if (--*wd_map_find(&held->counts, payer)) {
        *wd_map_find(&held->bytes, payer) -= bytes_of(entry);
    } else {
        wd_map_remove(&held->counts, payer);
        wd_map_remove(&held->bytes, payer);
    }
}

static void link_entry(wd_records *records, wd_entry *entry) {
    wd_namespace_entries *space = &records->spaces[entry->is.space];
    wd_string_map_put(&space->entries, entry->is.key, entry);
    space->bytes += bytes_of(entry);
    count_held(records, entry, true);
    entry->saved_in = 0;
    if (entry->is.queue) {
        wd_queued item = {entry->is.due, entry->is.order, entry};
        wd_vector_push(&records->queues[entry->is.queue], item);
        size_t count = records->queues[entry->is.queue].count;
        sift(records->queues[entry->is.queue].items, count, count - 1, item);
    }
    if (entry->is.group) {
        uint64_t *head = wd_map_insert(&space->group_heads, entry->is.group);
        entry->previous = NULL;
        entry->next = entry_at(head);
        if (entry->next) {
            entry->next->previous = entry;
        }
        *head = (uintptr_t)entry;
        ++*wd_map_insert(&space->group_sizes, entry->is.group);
    }
}

static void leave_group(wd_namespace_entries *space, const wd_entry *entry) {
    if (--*wd_map_find(&space->group_sizes, entry->is.group) == 0) {
        wd_map_remove(&space->group_sizes, entry->is.group);
        wd_map_remove(&space->group_heads, entry->is.group);
        return;
    }
    if (entry->next) {
        entry->next->previous = entry->previous;
    }
    if (entry->previous) {
        entry->previous->next = entry->next;
    } else {
        *wd_map_find(&space->group_heads, entry->is.group) = (uintptr_t)entry->next;
    }
}

static void unlink_entry(wd_records *records, const wd_entry *entry) {
    wd_namespace_entries *space = &records->spaces[entry->is.space];
    wd_string_map_put(&space->entries, entry->is.key, NULL);
    space->bytes -= bytes_of(entry);
    count_held(records, entry, false);
    if (entry->is.queue) {
        wd_queued *heap = records->queues[entry->is.queue].items;
        size_t count = --records->queues[entry->is.queue].count;
        if (entry->queue_at < count) {
            sift(heap, count, entry->queue_at, heap[count]);
        }
    }
    if (entry->is.group) {
        leave_group(space, entry);
    }
}

typedef struct replacement {
    wd_records *records;
    wd_entry *old, *new;
} replacement;

static void exchange(wd_records *records, const wd_entry *out, wd_entry *in) {
    records->spaces[(out ? out : in)->is.space].version++;
    if (out) {
        unlink_entry(records, out);
    }
    if (in) {
        link_entry(records, in);
    }
}

static void finish_replacement(void *saved, bool undone) {
    const replacement *was = saved;
    if (undone) {
        exchange(was->records, was->new, was->old);
    }
    free(undone ? was->new : was->old);
}

static bool replace(wd_records *records, wd_namespace space, wd_bytes key, wd_entry *new) {
    replacement change = {records, wd_string_map_find(&records->spaces[space].entries, key), new};
    if (!change.old && !new) {
        return false;
    }
    wd_write_u32(&records->touched, space);
    wd_write_sized(&records->touched, key);
    exchange(records, change.old, new);
    bool existed = change.old != NULL;
    wd_undo_push(records->world, finish_replacement, &change, sizeof change);
    return existed;
}

const wd_entry *wd_records_get(const wd_records *records, wd_namespace space, wd_bytes key) {
    return wd_string_map_find(&records->spaces[space].entries, key);
}

const wd_entry *wd_records_put(wd_records *records, const wd_entry_def *def) {
    wd_entry *entry = wd_alloc(sizeof *entry + def->key.size + def->value.size);
    *entry = (wd_entry){.is = *def, .serial = ++records->last_serial};
    entry->is.order = def->order ? def->order : records->last_order + 1;
    records->last_order = WD_MAX(records->last_order, entry->is.order);
    entry->is.payer = def->payer ? def->payer : records->payer;
    entry->is.key.data = entry->bytes;
    entry->is.value.data = entry->bytes + def->key.size;
    if (def->key.size) {
        memcpy(entry->bytes, def->key.data, def->key.size);
    }
    if (def->value.size) {
        memcpy(entry->bytes + def->key.size, def->value.data, def->value.size);
    }
    replace(records, def->space, entry->is.key, entry);
    return entry;
}

bool wd_records_remove(wd_records *records, wd_namespace space, wd_bytes key) {
    return replace(records, space, key, NULL);
}

const wd_entry *wd_records_due(const wd_records *records, wd_due_queue queue, double by) {
    const wd_queued *first = records->queues[queue].items;
    return records->queues[queue].count && first->due <= by ? first->entry : NULL;
}

const wd_entry *wd_records_group(const wd_records *records, wd_namespace space, uint64_t group) {
    return entry_at(wd_map_find(&records->spaces[space].group_heads, group));
}

size_t wd_records_group_size(const wd_records *records, wd_namespace space, uint64_t group) {
    const uint64_t *size = wd_map_find(&records->spaces[space].group_sizes, group);
    return size ? *size : 0;
}

uint64_t wd_records_group_of(wd_bytes text, uint64_t seed) {
    return XXH3_64bits_withSeed(text.data, text.size, seed) | 1;
}

static int compare_orders(const void *a, const void *b) {
    uint64_t x = (*(const wd_entry *const *)a)->is.order,
             y = (*(const wd_entry *const *)b)->is.order;
    return (x > y) - (x < y);
}

void wd_entries_sort(wd_entries *entries) {
    wd_sort(entries->items, entries->count, sizeof(wd_entry *), compare_orders);
}

wd_entries wd_records_list(const wd_records *records, wd_namespace space) {
    const wd_string_map *names = &records->spaces[space].entries;
    wd_entries entries = {0};
    for (size_t i = 0; i < names->capacity; i++) {
        if (names->entries[i].value) {
            wd_vector_push(&entries, names->entries[i].value);
        }
    }
    wd_entries_sort(&entries);
    return entries;
}

size_t wd_records_bytes(const wd_records *records) {
    size_t bytes = 0;
    for (size_t space = 0; space < WD_NAMESPACE_COUNT; space++) {
        bytes += records->spaces[space].bytes;
    }
    return bytes;
}

void wd_records_clear(wd_records *records, unsigned spaces) {
    for (wd_namespace space = 0; space < WD_NAMESPACE_COUNT; space++) {
        wd_entries entries =
            spaces >> space & 1 ? wd_records_list(records, space) : (wd_entries){0};
        for (size_t i = 0; i < entries.count; i++) {
            wd_records_remove(records, space, entries.items[i]->is.key);
        }
        wd_vector_free(&entries);
    }
}

void wd_records_free(wd_records *records) {
    for (wd_namespace_entries *space = records->spaces;
         space < records->spaces + WD_NAMESPACE_COUNT; space++) {
        for (size_t i = 0; i < space->entries.capacity; i++) {
            free(space->entries.entries[i].value);
        }
        wd_string_map_free(&space->entries);
        wd_map_free(&space->group_heads);
        wd_map_free(&space->group_sizes);
    }
    for (size_t queue = 0; queue < WD_QUEUE_COUNT; queue++) {
        wd_vector_free(&records->queues[queue]);
    }
    wd_map_free(&records->held_keys.counts);
    wd_map_free(&records->held_keys.bytes);
    wd_map_free(&records->held_messages.counts);
    wd_map_free(&records->held_messages.bytes);
    wd_buffer_free(&records->touched);
}
