/* System records: all lasting state that is not a component, such as messages and retry keys.
 *
 * They are one map of immutable entries, by namespace and key, so that undo and saving are written
 * once. An entry may also stand in a queue, by when it is due, and in a group. Both follow it
 * through undo and restarts. */
#ifndef ENGINE_RECORDS_H
#define ENGINE_RECORDS_H

#include "base/map.h"
#include "base/string_map.h"
#include "world/image.h"

/* The numbers of both of these are stored. */
typedef enum wd_namespace {
    WD_NAMESPACE_MESSAGES,
    WD_NAMESPACE_MACHINES,
    WD_NAMESPACE_RETRY_KEYS,
    WD_NAMESPACE_PRESENCE,
    WD_NAMESPACE_SIGHT,
    WD_NAMESPACE_GROUPS,
    WD_NAMESPACE_MIGRATIONS,
    WD_NAMESPACE_DISABLED_SYSTEMS,
    WD_NAMESPACE_LABELS,
    WD_NAMESPACE_OUTBOX,
    WD_NAMESPACE_INBOX,
    WD_NAMESPACE_FAILURES,
    WD_NAMESPACE_BACKLOG,
    WD_NAMESPACE_CONTACTS,
    WD_NAMESPACE_NOTES, /* see commit/carried_over.h */
    WD_NAMESPACE_COUNT
} wd_namespace;

typedef enum wd_due_queue {
    WD_NOT_DUE,
    WD_MESSAGES_BY_TIME,
    WD_MESSAGES_BY_CLOCK,
    WD_MACHINES_READY,
    WD_MACHINES_BY_TICK,
    WD_MACHINES_BY_TIME,
    WD_RETRY_KEYS_BY_CLOCK,
    WD_LEAVERS_BY_TIME,
    WD_FAILURES_BY_WORTH,
    WD_QUEUE_COUNT
} wd_due_queue;

typedef struct wd_entry_def {
    wd_namespace space;
    wd_bytes key, value;
    wd_due_queue queue;
    double due;
    uint64_t group; /* zero for none */
    uint64_t order; /* breaks ties; zero for after every other */
    uint64_t payer; /* not stored; zero for the current payer */
} wd_entry_def;

/* It lasts until it is replaced or removed and the outermost `begin` has ended. */
typedef struct wd_entry {
    wd_entry_def is;
    uint64_t serial; /* no other entry has had it in this run */
    uint64_t saved_in;
    size_t queue_at;
    struct wd_entry *next, *previous; /* in its group */
    uint8_t bytes[];
} wd_entry;

typedef WD_VECTOR(const wd_entry *) wd_entries;

/* It repeats what orders the entry, so that sorting a long queue waits for no entry's memory. */
typedef struct wd_queued {
    double due;
    uint64_t order;
    wd_entry *entry;
} wd_queued;

typedef struct wd_namespace_entries {
    wd_string_map entries;
    wd_map group_heads, group_sizes;
    size_t bytes;
    uint64_t version; /* grows with each change, and each undoing of one */
} wd_namespace_entries;

/* The entries that players' requests made, by payer. */
typedef struct wd_holdings_by_payer {
    wd_map counts, bytes;
} wd_holdings_by_payer;

typedef struct wd_records {
    wd_world *world;
    wd_namespace_entries spaces[WD_NAMESPACE_COUNT];
    WD_VECTOR(wd_queued) queues[WD_QUEUE_COUNT]; /* heaps */
    uint64_t last_order, last_serial, saves;

    /* While a player's request runs, a number that stands for them; else zero. See pools.h. */
    uint64_t payer;
    wd_holdings_by_payer held_keys, held_messages; /* the latter with letters */

    wd_buffer touched; /* the namespaces and keys that changed since the last save */
} wd_records;

const wd_entry *wd_records_get(const wd_records *records, wd_namespace space, wd_bytes key);
const wd_entry *wd_records_put(wd_records *records, const wd_entry_def *def);
bool wd_records_remove(wd_records *records, wd_namespace space, wd_bytes key);

/* The earliest in a queue, if it is due by then. */
const wd_entry *wd_records_due(const wd_records *records, wd_due_queue queue, double by);

/* The rest of the group follows through `next`, in no order to rely on. */
const wd_entry *wd_records_group(const wd_records *records, wd_namespace space, uint64_t group);
size_t wd_records_group_size(const wd_records *records, wd_namespace space, uint64_t group);

/* A group for some text, the same in every version. */
uint64_t wd_records_group_of(wd_bytes text, uint64_t seed);

/* Every entry of a namespace, by `order`. Free the vector. */
wd_entries wd_records_list(const wd_records *records, wd_namespace space);
void wd_entries_sort(wd_entries *entries);

static inline size_t wd_records_count(const wd_records *records, wd_namespace space) {
    return records->spaces[space].entries.count;
}

/* Whether the payer has just one of these entries. */
static inline bool wd_holdings_are_one(const wd_holdings_by_payer *held, uint64_t payer) {
    const uint64_t *count = wd_map_find(&held->counts, payer);
    return count && *count == 1;
}

size_t wd_records_bytes(const wd_records *records);

/* Empties the namespaces that have a bit in `spaces`. */
void wd_records_clear(wd_records *records, unsigned spaces);

/* Each writes records of this kind: whole namespaces, or the entries that are in `touched`. */
void wd_records_save_namespaces(const wd_records *records, wd_image *image, uint32_t kind,
                                unsigned spaces);
void wd_records_save_touched(wd_records *records, wd_image *image, uint32_t kind);
bool wd_records_restore(wd_records *records, wd_reader *record);
void wd_records_free(wd_records *records);

#endif
