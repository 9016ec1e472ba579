#include "ops/mail.h"

#include "protocol/methods.h"
#include "state/contacts.h"
#include "state/failures.h"
#include "state/messages.h"
#include "state/pools.h"
#include "world/undo.h"

wd_postmark wd_postmark_now(const wd_ops *ops) {
    wd_state *state = ops->state;
    uint32_t *codes = WD_ARENA_NEW(&state->scratch, uint32_t, ops->catalog->migrations.count);
    size_t count = 0;
    for (size_t i = 0; i < ops->catalog->migrations.count; i++) {
        wd_migration_name migration = ops->catalog->migrations.items[i];
        if (wd_records_get(&state->records, WD_NAMESPACE_MIGRATIONS, migration.name)) {
            codes[count++] = wd_migration_code(migration.name) |
                             (migration.rewrites_mail ? WD_REWRITES_MAIL : 0);
        }
    }
    return (wd_postmark){.is_known = true,
                         .unix_seconds = state->now.unix_seconds,
                         .game = wd_bytes_of(state->game_name ? state->game_name : ""),
                         .migrations = {codes, count * sizeof *codes}};
}

void wd_mail_put(wd_ops *ops, const wd_letter *letter) {
    uint64_t number = ops->state->records.last_order + 1;
    wd_buffer value = {0};
    wd_letter_write(&value, letter);
    wd_records_put(&ops->state->records,
                   &(wd_entry_def){.space = WD_NAMESPACE_OUTBOX,
                                   .key = {&number, sizeof number},
                                   .value = wd_buffer_bytes(&value),
                                   .group = wd_records_group_of(letter->world, 0)});
    wd_buffer_free(&value);
    wd_contacts_note(ops->state, letter->world);
    ops->state->versions.has_unsaved_mail = true;
}

static bool post(wd_ops *ops, wd_letter letter, wd_error *error) {
    wd_state *state = ops->state;
    if (!wd_is_world_name(letter.world)) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "'%.*s' cannot name a world: use up to %d of a-z, 0-9, _ and -, and begin "
                       "with a letter or digit",
                       WD_SHOW(letter.world), WD_WORLD_NAME_BYTES);
    }
    wd_arena_mark start = wd_arena_now(&state->scratch);
    letter.postmark = wd_postmark_now(ops);
    wd_state_begin(state);
    wd_mail_put(ops, &letter);
    wd_arena_rewind(&state->scratch, start);
    return wd_state_end(state, wd_pending_check(state, error));
}

/* Kept mail is never dropped, so its limit has to stop new mail. A player's stops sooner, and
 * counts what is on its way, since that may yet be kept too. */
static bool check_kept_mail(const wd_state *state, wd_error *error) {
    const wd_limits *limits = &state->limits;
    const wd_records *records = &state->records;
    size_t kept = wd_failures_mail_count(state),
           bytes = records->spaces[WD_NAMESPACE_FAILURES].bytes;
    size_t sent = wd_records_count(records, WD_NAMESPACE_OUTBOX),
           sent_bytes = records->spaces[WD_NAMESPACE_OUTBOX].bytes;
    return kept == 0 ||
           (WD_WITHIN(limits, pending_messages, kept + 1, WD_OVERLOADED,
                      "the number of letters in failures", error) &&
            WD_WITHIN(limits, pending_message_bytes, bytes, WD_OVERLOADED,
                      "the memory that failures take", error) &&
            wd_pool_admits(records->payer,
                           WD_POOL_USE(limits, pending_messages, .used = kept + sent + 1), error) &&
            wd_pool_admits(records->payer,
                           WD_POOL_USE(limits, pending_message_bytes, .used = bytes + sent_bytes),
                           error));
}

bool wd_op_post(wd_ops *ops, wd_bytes world, wd_bytes command, wd_bytes args, wd_error *error) {
    return wd_state_check_writable(ops->state, "post", error) &&
           check_kept_mail(ops->state, error) &&
           post(ops, (wd_letter){WD_LETTER_POST, world, command, .args = args}, error);
}

bool wd_op_create_world(wd_ops *ops, wd_bytes world, wd_bytes args, wd_error *error) {
    return wd_state_check_writable(ops->state, "create_world", error) &&
           post(ops, (wd_letter){WD_LETTER_CREATE, world, .args = args}, error);
}

bool wd_op_close(wd_ops *ops, wd_error *error) {
    if (!ops->state->is_temporary) {
        return wd_fail(error, WD_CONFLICT, "only a temporary world can close itself");
    }
    if (!wd_state_check_writable(ops->state, "close", error)) {
        return false;
    }
    wd_undo_keep(ops->state->world, &ops->asks_to_close, sizeof ops->asks_to_close);
    ops->asks_to_close = ops->state->versions.has_unsaved_mail = true;
    return true;
}
