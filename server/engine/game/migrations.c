#include "game/migrations.h"

#include "game/messages.h"
#include "state/failures.h"

static wd_bytes name_of(const wd_hook *hook) {
    return wd_bytes_of(hook->def.name);
}

/* NULL while the migration is pending. */
static const wd_entry *record_of(const wd_runtime *runtime, const wd_hook *hook) {
    return wd_records_get(&runtime->state->records, WD_NAMESPACE_MIGRATIONS, name_of(hook));
}

static wd_bytes own_game(const wd_runtime *runtime) {
    return wd_bytes_of(runtime->state->game_name ? runtime->state->game_name : "");
}

static wd_bytes in_scratch(wd_runtime *runtime, wd_buffer *bytes) {
    wd_bytes copy = wd_arena_copy_bytes(&runtime->state->scratch, wd_buffer_bytes(bytes));
    wd_buffer_free(bytes);
    return copy;
}

/* Puts what the hook returns in the payload's place. */
static bool rewrite(wd_runtime *runtime, const wd_hook *hook, wd_bytes name, wd_bytes *payload,
                    wd_error *error) {
    wd_buffer returned = {0}, checked = {0};
    wd_hook_call call = {.name = name, .payload = *payload, .result = &returned};
    wd_state_begin(runtime->state);
    bool ok = wd_state_end(runtime->state, hook->def.run(hook->def.context, &call, error));
    if (ok) {
        wd_call checking = wd_call_of_game(runtime->ops, NULL, error);
        wd_unpacked unpacked;
        ok = wd_call_payload(&checking, wd_unpack(&unpacked, wd_buffer_bytes(&returned)),
                             "the new payload", &checked);
        wd_unpacked_free(&unpacked);
    }
    wd_buffer_free(&returned);
    *payload = in_scratch(runtime, &checked);
    return ok || wd_fail_from(error, WD_SCRIPT_ERROR, error,
                              "the migration %s failed to rewrite %.*s: %s", hook->def.name,
                              WD_SHOW(name), error->message);
}

/* Mail */

static bool has_been_through(const wd_postmark *postmark, uint32_t code) {
    for (wd_reader in = wd_reader_of(postmark->migrations); in.left && !in.failed;) {
        if ((wd_read_u32(&in) & ~(uint32_t)WD_REWRITES_MAIL) == code) {
            return true;
        }
    }
    return false;
}

/* Another game's postmark cannot list this game's migrations, so its age has to decide. Only a
 * letter that outlived its writer is taken for old, since the code that is running now may have
 * been upgraded a moment before this world was. */
static bool predates(const wd_runtime *runtime, const wd_postmark *postmark, const wd_hook *hook) {
    const wd_entry *record = record_of(runtime, hook);
    if (!record || !postmark->is_known ||
        has_been_through(postmark, wd_migration_code(name_of(hook)))) {
        return false;
    }
    double ran_at_seconds = 0;
    wd_reader value = wd_reader_of(record->is.value);
    wd_read_into(&value, &ran_at_seconds, sizeof ran_at_seconds);
    return wd_bytes_equal(postmark->game, own_game(runtime)) ||
           (postmark->outlived_writer && postmark->unix_seconds < ran_at_seconds);
}

bool wd_letter_migrate(wd_runtime *runtime, wd_letter *letter, wd_error *error) {
    wd_letter migrated = *letter;
    for (size_t i = 0; i < runtime->game->hooks[WD_ON_MIGRATE_MAIL].count; i++) {
        const wd_hook *hook = runtime->game->hooks[WD_ON_MIGRATE_MAIL].items[i];
        if (letter->kind == WD_LETTER_CREATE || !predates(runtime, &migrated.postmark, hook)) {
            continue;
        }
        if (!rewrite(runtime, hook, letter->command, &migrated.args, error)) {
            wd_runtime_report(runtime, "migrating", "a letter", error);
            return false;
        }
        wd_buffer codes = {0};
        wd_buffer_append(&codes, migrated.postmark.migrations.data,
                         migrated.postmark.migrations.size);
        wd_write_u32(&codes, wd_migration_code(name_of(hook)) | WD_REWRITES_MAIL);
        migrated.postmark.migrations = in_scratch(runtime, &codes);
    }
    *letter = migrated;
    return true;
}

static bool has_run(const wd_runtime *runtime, uint32_t code) {
    const wd_string_map *records = &runtime->state->records.spaces[WD_NAMESPACE_MIGRATIONS].entries;
    for (size_t i = 0; i < records->capacity; i++) {
        const wd_entry *record = records->entries[i].value;
        if (record && wd_migration_code(record->is.key) == code) {
            return true;
        }
    }
    return false;
}

bool wd_letter_is_from_future(wd_runtime *runtime, const wd_letter *letter) {
    if (!wd_bytes_equal(letter->postmark.game, own_game(runtime))) {
        return false;
    }
    for (wd_reader in = wd_reader_of(letter->postmark.migrations); in.left && !in.failed;) {
        uint32_t code = wd_read_u32(&in);
        if ((code & WD_REWRITES_MAIL) && !has_run(runtime, code & ~(uint32_t)WD_REWRITES_MAIL)) {
            return true;
        }
    }
    return false;
}

/* Letters of format 1 count as written under the migrations that had run by then. */
static void mark_outlived(wd_runtime *runtime, wd_letter *letter) {
    if (!letter->postmark.is_known) {
        letter->postmark = wd_postmark_now(runtime->ops);
        letter->postmark.unix_seconds = 0;
    }
    letter->postmark.outlived_writer = true;
}

/* A letter that cannot be rewritten stays as it is. It fails again when opened, and is then kept.
 */
static void migrate_own(wd_runtime *runtime, wd_letter *letter) {
    wd_error error;
    if (wd_bytes_equal(letter->postmark.game, own_game(runtime))) {
        wd_letter_migrate(runtime, letter, &error);
    }
}

static void edit_outbox(wd_runtime *runtime, void (*edit)(wd_runtime *runtime, wd_letter *letter)) {
    wd_entries entries = wd_records_list(&runtime->state->records, WD_NAMESPACE_OUTBOX);
    wd_arena_mark start = wd_arena_now(&runtime->state->scratch);
    wd_buffer stored = {0};
    for (size_t i = 0; i < entries.count; i++, stored.size = 0) {
        wd_entry_def entry = entries.items[i]->is;
        wd_letter letter = wd_letter_read(entry.value);
        edit(runtime, &letter);
        wd_letter_write(&stored, &letter);
        if (!wd_bytes_equal(entry.value, wd_buffer_bytes(&stored))) {
            entry.value = wd_buffer_bytes(&stored);
            wd_records_put(&runtime->state->records, &entry);
        }
        wd_arena_rewind(&runtime->state->scratch, start);
    }
    wd_buffer_free(&stored);
    wd_vector_free(&entries);
}

/* Messages */

static bool rewrite_messages(wd_runtime *runtime, const wd_hook *hook, wd_error *error) {
    wd_entries entries = wd_records_list(&runtime->state->records, WD_NAMESPACE_MESSAGES);
    wd_arena_mark start = wd_arena_now(&runtime->state->scratch);
    bool ok = true;
    for (size_t i = 0; ok && i < entries.count; i++) {
        wd_sending message = wd_message_of(entries.items[i]);
        ok = rewrite(runtime, hook, message.name, &message.payload, error);
        if (ok) {
            wd_message_replace(runtime->state, entries.items[i], &message);
        }
        wd_arena_rewind(&runtime->state->scratch, start);
    }
    wd_vector_free(&entries);
    return ok;
}

/* `of_messages` may be NULL. */
static bool rewrite_failures(wd_runtime *runtime, const wd_hook *of_messages, wd_error *error) {
    wd_entries entries = wd_records_list(&runtime->state->records, WD_NAMESPACE_FAILURES);
    wd_arena_mark start = wd_arena_now(&runtime->state->scratch);
    bool ok = true;
    for (size_t i = 0; ok && i < entries.count; i++) {
        wd_failure failure = wd_failure_of(entries.items[i]);
        if (wd_failure_is_mail(&failure)) {
            migrate_own(runtime, &failure.letter);
            wd_failure_keep(runtime->state, &failure);
        } else if (of_messages && failure.kind <= WD_FAILED_TIMER &&
                   (ok = rewrite(runtime, of_messages, failure.name, &failure.payload, error))) {
            wd_failure_keep(runtime->state, &failure);
        }
        wd_arena_rewind(&runtime->state->scratch, start);
    }
    wd_vector_free(&entries);
    return ok;
}

/* Running them */

bool wd_migrations_are_pending(const wd_runtime *runtime) {
    bool any = false;
    for (size_t i = 0; i < runtime->game->hooks[WD_ON_MIGRATION].count; i++) {
        any |= !record_of(runtime, runtime->game->hooks[WD_ON_MIGRATION].items[i]);
    }
    return any;
}

/* What waits is rewritten first, since what the migration itself sends has the new shape. */
static bool run_one(wd_runtime *runtime, const wd_hook *migration, wd_error *error) {
    const wd_hook *of_messages =
        wd_game_hooks(runtime->game, WD_ON_MIGRATE_MESSAGE, name_of(migration));
    edit_outbox(runtime, migrate_own);
    return (!of_messages || rewrite_messages(runtime, of_messages, error)) &&
           rewrite_failures(runtime, of_messages, error) &&
           (migration->def.run(migration->def.context, &(wd_hook_call){0}, error) ||
            wd_fail_from(error, WD_SCRIPT_ERROR, error, "the migration %s failed: %s",
                         migration->def.name, error->message));
}

bool wd_migrations_run(wd_runtime *runtime, bool runs, wd_report *report, wd_error *error) {
    edit_outbox(runtime, mark_outlived);
    double ran_at_seconds = runs ? runtime->state->now.unix_seconds : 0;
    for (size_t i = 0; i < runtime->game->hooks[WD_ON_MIGRATION].count; i++) {
        const wd_hook *migration = runtime->game->hooks[WD_ON_MIGRATION].items[i];
        if (record_of(runtime, migration)) {
            continue;
        }
        wd_records_put(&runtime->state->records,
                       &(wd_entry_def){.space = WD_NAMESPACE_MIGRATIONS,
                                       .key = name_of(migration),
                                       .value = {&ran_at_seconds, sizeof ran_at_seconds}});
        if (runs && !run_one(runtime, migration, error)) {
            return false;
        }
        wd_report_add(report, "ran the migration %s", migration->def.name);
    }
    return true;
}
