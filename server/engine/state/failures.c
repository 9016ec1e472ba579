#include "state/failures.h"

#include "protocol/pack.h"

enum { FEW_FAILURES = 16 };

wd_failure wd_failure_of(const wd_entry *entry) {
    wd_reader in = wd_reader_of(entry->is.value);
    wd_failure failure = {.id = entry->is.order, .kind = wd_read_u32(&in)};
    failure.entity = wd_read_u64(&in);
    failure.tick = wd_read_u64(&in);
    failure.error = wd_read_sized(&in);
    failure.handled = wd_read_sized(&in);
    if (wd_failure_is_mail(&failure)) {
        failure.letter = wd_letter_read(wd_read_bytes(&in, in.left));
        failure.name = failure.letter.command;
        failure.payload = failure.letter.args;
    } else {
        failure.name = wd_read_sized(&in);
        failure.payload = wd_read_bytes(&in, in.left);
    }
    return failure;
}

static void write_failure(wd_buffer *out, const wd_failure *failure) {
    wd_write_u32(out, failure->kind);
    wd_write_u64(out, failure->entity);
    wd_write_u64(out, failure->tick);
    wd_write_sized(out, failure->error);
    wd_write_sized(out, failure->handled);
    if (wd_failure_is_mail(failure)) {
        wd_letter_write(out, &failure->letter);
    } else {
        wd_write_sized(out, failure->name);
        wd_buffer_append(out, failure->payload.data, failure->payload.size);
    }
}

static bool is_change(const wd_failure *failure) {
    return failure->kind == WD_FAILED_WATCH || failure->kind == WD_FAILED_PARENT;
}

/* A leave, a machine or a change that fails again is the same failure. Any other has no subject. */
static uint64_t subject_of(const wd_failure *failure) {
    return failure->kind == WD_FAILED_LEAVE || failure->kind == WD_FAILED_MACHINE ||
                   is_change(failure)
               ? wd_records_group_of(failure->name, failure->entity)
               : 0;
}

static const wd_entry *find_subject(const wd_state *state, const wd_failure *subject) {
    uint64_t group = subject_of(subject);
    for (const wd_entry *entry =
             group ? wd_records_group(&state->records, WD_NAMESPACE_FAILURES, group) : NULL;
         entry; entry = entry->next) {
        wd_failure kept = wd_failure_of(entry);
        if (kept.kind == subject->kind && kept.entity == subject->entity &&
            wd_bytes_equal(kept.name, subject->name) &&
            wd_bytes_equal(kept.payload, subject->payload)) {
            return entry;
        }
    }
    return NULL;
}

/* The least makes room first. Changes are worth nothing, since the world still has the values that
 * they were about. Past a few, each of a player's is worth less than the one before, so that
 * repeating a message that fails pushes out nobody else's. */
static double worth_of(const wd_failure *failure, size_t players_earlier) {
    return is_change(failure) ? 0 : WD_MIN(1, FEW_FAILURES / (double)(players_earlier + 1));
}

void wd_failure_keep(wd_state *state, const wd_failure *failure) {
    const wd_entry *same = failure->id ? NULL : find_subject(state, failure);
    uint64_t id = failure->id ? failure->id : same ? same->is.order : state->records.last_order + 1;
    wd_buffer value = {0};
    write_failure(&value, failure);
    uint64_t players_group =
        failure->payer ? wd_records_group_of(failure->name, failure->payer) : 0;
    size_t players_earlier =
        players_group ? wd_records_group_size(&state->records, WD_NAMESPACE_FAILURES, players_group)
                      : 0;
    wd_records_put(
        &state->records,
        &(wd_entry_def){.space = WD_NAMESPACE_FAILURES,
                        .key = {&id, sizeof id},
                        .value = wd_buffer_bytes(&value),
                        .queue = wd_failure_is_mail(failure) ? WD_NOT_DUE : WD_FAILURES_BY_WORTH,
                        .due = worth_of(failure, players_earlier),
                        .group = players_group ? players_group : subject_of(failure),
                        .order = id});
    wd_buffer_free(&value);
}

static void make_room(wd_state *state) {
    wd_records *records = &state->records;
    for (const wd_entry *least;
         (records->queues[WD_FAILURES_BY_WORTH].count > state->limits.kept_failures ||
          records->spaces[WD_NAMESPACE_FAILURES].bytes > state->limits.pending_message_bytes) &&
         (least = wd_records_due(records, WD_FAILURES_BY_WORTH, 1));) {
        wd_records_remove(records, WD_NAMESPACE_FAILURES, least->is.key);
        uint64_t dropped = ++state->counters.failures_dropped;
        if ((dropped & (dropped - 1)) == 0) {
            wd_log_printf(state, WD_LOG_WARN,
                          "the list of failures is full (limits kept_failures and "
                          "pending_message_bytes), and has dropped %" PRIu64 " so far",
                          dropped);
        }
    }
}

void wd_failure_note(wd_state *state, const wd_failure *failure, const wd_error *error) {
    wd_failure noted = *failure;
    noted.error = wd_bytes_of(error->message);
    noted.tick = state->moment.tick;
    wd_failure_keep(state, &noted);
    if (!failure->id) {
        make_room(state);
    }
}

bool wd_failure_forget(wd_state *state, const wd_failure *subject) {
    const wd_entry *entry = find_subject(state, subject);
    return entry && wd_records_remove(&state->records, WD_NAMESPACE_FAILURES, entry->is.key);
}

size_t wd_failures_mail_count(const wd_state *state) {
    return wd_records_count(&state->records, WD_NAMESPACE_FAILURES) -
           state->records.queues[WD_FAILURES_BY_WORTH].count;
}

void wd_failure_pack_keys(wd_buffer *out, const wd_failure *failure) {
    wd_pack_str(wd_pack_key(out, "name"), failure->name);
    wd_pack_entity(wd_pack_key(out, "entity"), failure->entity);
    wd_pack_packed(wd_pack_key(out, "payload"), failure->payload);
    wd_pack_str(wd_pack_key(out, "error"), failure->error);
    wd_pack_uint(wd_pack_key(out, "tick"), failure->tick);
}
