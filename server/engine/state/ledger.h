/* All lasting state that is not a component: messages, machines' waits, retry keys and the like.
 *
 * It is one map of immutable entries, so that undo and saving are written once. An entry may also
 * stand in a queue, by when it is due, and in a group; both follow it through undo and restarts. */
#ifndef ENGINE_LEDGER_H
#define ENGINE_LEDGER_H

#include "base/map.h"
#include "base/names.h"
#include "world/image.h"

/* The numbers of both of these are stored. */
typedef enum wd_book {
    WD_BOOK_MESSAGES,
    WD_BOOK_MACHINES,
    WD_BOOK_RETRY_KEYS,
    WD_BOOK_PRESENCE,
    WD_BOOK_SIGHT,
    WD_BOOK_GROUPS,
    WD_BOOK_MIGRATIONS,
    WD_BOOK_DISABLED_SYSTEMS,
    WD_BOOK_LABELS,
    WD_BOOK_OUTBOX,
    WD_BOOK_INBOX,
    WD_BOOK_FAILURES,
    WD_BOOK_BACKLOG,
    WD_BOOK_CONTACTS,
    WD_BOOK_NOTES, /* see replacement.c */
    WD_BOOK_COUNT
} wd_book;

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
    wd_book book;
    wd_bytes key, value;
    wd_due_queue queue;
    double due;
    uint64_t group; /* zero for none */
    uint64_t order; /* breaks ties; zero for after every other */
    uint64_t payer; /* not stored; zero for the ledger's */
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

typedef struct wd_ledger_book {
    wd_names entries;
    wd_map group_heads, group_sizes;
    size_t bytes;
    uint64_t version; /* grows with each change, and each undoing of one */
} wd_ledger_book;

/* The entries that players' requests made, by payer. */
typedef struct wd_holdings_by_payer {
    wd_map counts, bytes;
} wd_holdings_by_payer;

typedef struct wd_ledger {
    wd_world *world;
    wd_ledger_book books[WD_BOOK_COUNT];
    WD_VECTOR(wd_queued) queues[WD_QUEUE_COUNT]; /* heaps */
    uint64_t last_order, last_serial, saves;

    /* While a player's request runs, a number that stands for them; else zero. See pools.h. */
    uint64_t payer;
    wd_holdings_by_payer held_keys, held_messages; /* the latter with letters */

    wd_buffer touched; /* the books and keys that changed since the last save */
} wd_ledger;

const wd_entry *wd_ledger_get(const wd_ledger *ledger, wd_book book, wd_bytes key);
const wd_entry *wd_ledger_put(wd_ledger *ledger, const wd_entry_def *def);
bool wd_ledger_remove(wd_ledger *ledger, wd_book book, wd_bytes key);

/* The earliest in a queue, if it is due by then. */
const wd_entry *wd_ledger_due(const wd_ledger *ledger, wd_due_queue queue, double by);

/* The rest of the group follows through `next`, in no order to rely on. */
const wd_entry *wd_ledger_group(const wd_ledger *ledger, wd_book book, uint64_t group);
size_t wd_ledger_group_size(const wd_ledger *ledger, wd_book book, uint64_t group);

/* A group for some text, the same in every version. */
uint64_t wd_ledger_group_of(wd_bytes text, uint64_t seed);

/* Every entry of a book, by `order`. Free the vector. */
wd_entries wd_ledger_list(const wd_ledger *ledger, wd_book book);
void wd_entries_sort(wd_entries *entries);

static inline size_t wd_ledger_count(const wd_ledger *ledger, wd_book book) {
    return ledger->books[book].entries.count;
}

/* Whether the payer has just one of these entries. */
static inline bool wd_holdings_are_one(const wd_holdings_by_payer *held, uint64_t payer) {
    const uint64_t *count = wd_map_find(&held->counts, payer);
    return count && *count == 1;
}

size_t wd_ledger_bytes(const wd_ledger *ledger);

/* Empties the books that have a bit in `books`. */
void wd_ledger_clear(wd_ledger *ledger, unsigned books);

/* Each writes records of this kind: whole books, or the entries that are in `touched`. */
void wd_ledger_save_books(const wd_ledger *ledger, wd_image *image, uint32_t kind, unsigned books);
void wd_ledger_save_touched(wd_ledger *ledger, wd_image *image, uint32_t kind);
bool wd_ledger_restore(wd_ledger *ledger, wd_reader *record);
void wd_ledger_free(wd_ledger *ledger);

#endif
