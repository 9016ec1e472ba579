#include "state/ledger.h"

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

static void count_held(wd_ledger *ledger, const wd_entry *entry, bool is_gained) {
    uint64_t payer = entry->is.payer;
    wd_book book = entry->is.book;
    if (!payer ||
        (book != WD_BOOK_RETRY_KEYS && book != WD_BOOK_MESSAGES && book != WD_BOOK_OUTBOX)) {
        return;
    }
    wd_holdings_by_payer *held =
        book == WD_BOOK_RETRY_KEYS ? &ledger->held_keys : &ledger->held_messages;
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

static void link_entry(wd_ledger *ledger, wd_entry *entry) {
    wd_ledger_book *book = &ledger->books[entry->is.book];
    wd_names_put(&book->entries, entry->is.key, entry);
    book->bytes += bytes_of(entry);
    count_held(ledger, entry, true);
    entry->saved_in = 0;
    if (entry->is.queue) {
        wd_queued item = {entry->is.due, entry->is.order, entry};
        wd_vector_push(&ledger->queues[entry->is.queue], item);
        size_t count = ledger->queues[entry->is.queue].count;
        sift(ledger->queues[entry->is.queue].items, count, count - 1, item);
    }
    if (entry->is.group) {
        uint64_t *head = wd_map_insert(&book->group_heads, entry->is.group);
        entry->previous = NULL;
        entry->next = entry_at(head);
        if (entry->next) {
            entry->next->previous = entry;
        }
        *head = (uintptr_t)entry;
        ++*wd_map_insert(&book->group_sizes, entry->is.group);
    }
}

static void leave_group(wd_ledger_book *book, const wd_entry *entry) {
    if (--*wd_map_find(&book->group_sizes, entry->is.group) == 0) {
        wd_map_remove(&book->group_sizes, entry->is.group);
        wd_map_remove(&book->group_heads, entry->is.group);
        return;
    }
    if (entry->next) {
        entry->next->previous = entry->previous;
    }
    if (entry->previous) {
        entry->previous->next = entry->next;
    } else {
        *wd_map_find(&book->group_heads, entry->is.group) = (uintptr_t)entry->next;
    }
}

static void unlink_entry(wd_ledger *ledger, const wd_entry *entry) {
    wd_ledger_book *book = &ledger->books[entry->is.book];
    wd_names_put(&book->entries, entry->is.key, NULL);
    book->bytes -= bytes_of(entry);
    count_held(ledger, entry, false);
    if (entry->is.queue) {
        wd_queued *heap = ledger->queues[entry->is.queue].items;
        size_t count = --ledger->queues[entry->is.queue].count;
        if (entry->queue_at < count) {
            sift(heap, count, entry->queue_at, heap[count]);
        }
    }
    if (entry->is.group) {
        leave_group(book, entry);
    }
}

typedef struct replacement {
    wd_ledger *ledger;
    wd_entry *old, *new;
} replacement;

static void exchange(wd_ledger *ledger, const wd_entry *out, wd_entry *in) {
    ledger->books[(out ? out : in)->is.book].version++;
    if (out) {
        unlink_entry(ledger, out);
    }
    if (in) {
        link_entry(ledger, in);
    }
}

static void finish_replacement(void *saved, bool undone) {
    const replacement *was = saved;
    if (undone) {
        exchange(was->ledger, was->new, was->old);
    }
    free(undone ? was->new : was->old);
}

static bool replace(wd_ledger *ledger, wd_book book, wd_bytes key, wd_entry *new) {
    replacement change = {ledger, wd_names_find(&ledger->books[book].entries, key), new};
    if (!change.old && !new) {
        return false;
    }
    wd_write_u32(&ledger->touched, book);
    wd_write_sized(&ledger->touched, key);
    exchange(ledger, change.old, new);
    bool existed = change.old != NULL;
    wd_undo_push(ledger->world, finish_replacement, &change, sizeof change);
    return existed;
}

const wd_entry *wd_ledger_get(const wd_ledger *ledger, wd_book book, wd_bytes key) {
    return wd_names_find(&ledger->books[book].entries, key);
}

const wd_entry *wd_ledger_put(wd_ledger *ledger, const wd_entry_def *def) {
    wd_entry *entry = wd_alloc(sizeof *entry + def->key.size + def->value.size);
    *entry = (wd_entry){.is = *def, .serial = ++ledger->last_serial};
    entry->is.order = def->order ? def->order : ledger->last_order + 1;
    ledger->last_order = WD_MAX(ledger->last_order, entry->is.order);
    entry->is.payer = def->payer ? def->payer : ledger->payer;
    entry->is.key.data = entry->bytes;
    entry->is.value.data = entry->bytes + def->key.size;
    if (def->key.size) {
        memcpy(entry->bytes, def->key.data, def->key.size);
    }
    if (def->value.size) {
        memcpy(entry->bytes + def->key.size, def->value.data, def->value.size);
    }
    replace(ledger, def->book, entry->is.key, entry);
    return entry;
}

bool wd_ledger_remove(wd_ledger *ledger, wd_book book, wd_bytes key) {
    return replace(ledger, book, key, NULL);
}

const wd_entry *wd_ledger_due(const wd_ledger *ledger, wd_due_queue queue, double by) {
    const wd_queued *first = ledger->queues[queue].items;
    return ledger->queues[queue].count && first->due <= by ? first->entry : NULL;
}

const wd_entry *wd_ledger_group(const wd_ledger *ledger, wd_book book, uint64_t group) {
    return entry_at(wd_map_find(&ledger->books[book].group_heads, group));
}

size_t wd_ledger_group_size(const wd_ledger *ledger, wd_book book, uint64_t group) {
    const uint64_t *size = wd_map_find(&ledger->books[book].group_sizes, group);
    return size ? *size : 0;
}

uint64_t wd_ledger_group_of(wd_bytes text, uint64_t seed) {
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

wd_entries wd_ledger_list(const wd_ledger *ledger, wd_book book) {
    const wd_names *names = &ledger->books[book].entries;
    wd_entries entries = {0};
    for (size_t i = 0; i < names->capacity; i++) {
        if (names->entries[i].value) {
            wd_vector_push(&entries, names->entries[i].value);
        }
    }
    wd_entries_sort(&entries);
    return entries;
}

size_t wd_ledger_bytes(const wd_ledger *ledger) {
    size_t bytes = 0;
    for (size_t book = 0; book < WD_BOOK_COUNT; book++) {
        bytes += ledger->books[book].bytes;
    }
    return bytes;
}

void wd_ledger_clear(wd_ledger *ledger, unsigned books) {
    for (wd_book book = 0; book < WD_BOOK_COUNT; book++) {
        wd_entries entries = books >> book & 1 ? wd_ledger_list(ledger, book) : (wd_entries){0};
        for (size_t i = 0; i < entries.count; i++) {
            wd_ledger_remove(ledger, book, entries.items[i]->is.key);
        }
        wd_vector_free(&entries);
    }
}

void wd_ledger_free(wd_ledger *ledger) {
    for (wd_ledger_book *book = ledger->books; book < ledger->books + WD_BOOK_COUNT; book++) {
        for (size_t i = 0; i < book->entries.capacity; i++) {
            free(book->entries.entries[i].value);
        }
        wd_names_free(&book->entries);
        wd_map_free(&book->group_heads);
        wd_map_free(&book->group_sizes);
    }
    for (size_t queue = 0; queue < WD_QUEUE_COUNT; queue++) {
        wd_vector_free(&ledger->queues[queue]);
    }
    wd_map_free(&ledger->held_keys.counts);
    wd_map_free(&ledger->held_keys.bytes);
    wd_map_free(&ledger->held_messages.counts);
    wd_map_free(&ledger->held_messages.bytes);
    wd_buffer_free(&ledger->touched);
}
