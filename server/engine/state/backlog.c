#include "state/backlog.h"

/* So that an entry fits a record of an export. */
enum { CHANGES_IN_AN_ENTRY = 8192 };

/* The key is a number of the entry's own, and then the listener. */
wd_bytes wd_backlog_listener_of(const wd_entry *entry) {
    wd_reader key = wd_reader_of(entry->is.key);
    wd_read_u64(&key);
    return wd_read_bytes(&key, key.left);
}

void wd_backlog_changes_of(const wd_entry *entry, wd_ids *changes) {
    for (wd_reader in = wd_reader_of(entry->is.value); in.left >= sizeof(uint64_t);) {
        uint64_t change = wd_read_u64(&in);
        if (wd_change_entity(change) && wd_change_news(change) < WD_NEWS_KINDS) {
            wd_vector_push(changes, change);
        }
    }
}

void wd_backlog_append(wd_state *state, wd_bytes listener, const wd_ids *changes) {
    wd_buffer key = {0};
    for (size_t first = 0; first < changes->count; first += CHANGES_IN_AN_ENTRY, key.size = 0) {
        size_t count = WD_MIN(changes->count - first, CHANGES_IN_AN_ENTRY);
        wd_write_u64(&key, state->records.last_order + 1);
        wd_buffer_append(&key, listener.data, listener.size);
        wd_records_put(&state->records,
                       &(wd_entry_def){.space = WD_NAMESPACE_BACKLOG,
                                       .key = wd_buffer_bytes(&key),
                                       .value = {changes->items + first, count * sizeof(uint64_t)},
                                       .group = wd_records_group_of(listener, 0)});
    }
    wd_buffer_free(&key);
}

static wd_entries entries_of(const wd_state *state, wd_bytes listener) {
    wd_entries entries = {0};
    for (const wd_entry *entry = wd_records_group(&state->records, WD_NAMESPACE_BACKLOG,
                                                  wd_records_group_of(listener, 0));
         entry; entry = entry->next) {
        if (wd_bytes_equal(wd_backlog_listener_of(entry), listener)) {
            wd_vector_push(&entries, entry);
        }
    }
    wd_entries_sort(&entries);
    return entries;
}

void wd_backlog_read(const wd_state *state, wd_bytes listener, wd_ids *changes) {
    wd_entries entries = entries_of(state, listener);
    for (size_t i = 0; i < entries.count; i++) {
        wd_backlog_changes_of(entries.items[i], changes);
    }
    wd_vector_free(&entries);
}

void wd_backlog_clear(wd_state *state, wd_bytes listener) {
    wd_entries entries = entries_of(state, listener);
    for (size_t i = 0; i < entries.count; i++) {
        wd_records_remove(&state->records, WD_NAMESPACE_BACKLOG, entries.items[i]->is.key);
    }
    wd_vector_free(&entries);
}
