#include "game/messages.h"
#include "game/migrations.h"
#include "protocol/message.h"
#include "state/contacts.h"
#include "worlds/errands.h"
#include "worlds/mail.h"

enum { LETTERS_IN_A_BAG = 10000, BAG_BYTES = 16 << 20 };

void wd_mail_return(wd_engine *engine, wd_bytes world, const wd_letter *letter,
                    const wd_error *why) {
    wd_buffer refusal = {0};
    bool has_data = why->code == WD_REJECTED && engine->rejection.size;
    wd_pack_error(&refusal, why, has_data);
    if (has_data) {
        wd_pack_packed(wd_pack_key(&refusal, "data"), wd_buffer_bytes(&engine->rejection));
    }
    wd_letter back = *letter;
    back.kind = WD_LETTER_RETURN;
    back.world = world;
    back.addressee = letter->world;
    back.refusal = wd_buffer_bytes(&refusal);
    wd_mail_put(&engine->ops, &back);
    wd_buffer_free(&refusal);
}

static wd_entries letters_for(const wd_engine *engine, uint64_t group, uint64_t last_order) {
    wd_entries letters = {0};
    for (const wd_entry *entry =
             wd_records_group(&engine->state.records, WD_NAMESPACE_OUTBOX, group);
         entry; entry = entry->next) {
        if (entry->is.order <= last_order) {
            wd_vector_push(&letters, entry);
        }
    }
    wd_entries_sort(&letters);
    return letters;
}

/* A bag is the sized name of its sender, its u64 mark, and then each u64 number and sized letter.
 */
static void fill_bag(wd_engine *engine, wd_task *task, const wd_entries *letters) {
    wd_write_sized(&task->bytes, wd_bytes_of(engine->state.name));
    wd_write_u64(&task->bytes, engine->mail.mark - engine->saver.is_temporary);
    for (size_t i = 0; i < WD_MIN(letters->count, LETTERS_IN_A_BAG) && task->bytes.size < BAG_BYTES;
         i++) {
        const wd_entry_def *entry = &letters->items[i]->is;
        if (wd_letter_read(entry->value).kind == WD_LETTER_CREATE) {
            break;
        }
        wd_write_u64(&task->bytes, task->last_order = entry->order);
        wd_write_sized(&task->bytes, entry->value);
    }
}

static void send_some(wd_engine *engine, uint64_t group) {
    wd_entries letters = letters_for(engine, group, engine->saver.durable_order);
    if (letters.count) {
        wd_letter first = wd_letter_read(letters.items[0]->is.value);
        wd_task *task = wd_task_add(engine, first.kind == WD_LETTER_CREATE ? WD_HOST_REQUEST_METHOD
                                                                           : WD_HOST_REQUEST_MAIL);
        if (first.kind == WD_LETTER_CREATE) {
            wd_buffer_append(&task->bytes, first.args.data, first.args.size);
            task->errand.method = WD_METHOD_create_world;
            task->last_order = letters.items[0]->is.order;
        } else {
            fill_bag(engine, task, &letters);
        }
        wd_buffer_printf(&task->world, "%.*s", WD_SHOW(first.world));
        task->errand.world = (const char *)task->world.data;
        task->errand.bytes = wd_buffer_bytes(&task->bytes);
        *wd_map_insert(&engine->mail.busy_until_ns, group) = WD_NEVER;
    }
    wd_vector_free(&letters);
}

/* Kept mail would end with a world that closes, so it goes to the world that refused it. */
static void hand_over_kept_mail(wd_engine *engine) {
    wd_entries entries = wd_records_list(&engine->state.records, WD_NAMESPACE_FAILURES);
    for (size_t i = 0; i < entries.count; i++) {
        wd_failure failure = wd_failure_of(entries.items[i]);
        if (wd_failure_is_mail(&failure)) {
            wd_letter *letter = &failure.letter;
            bool came_back = failure.kind == WD_FAILED_RETURNED && letter->addressee.size &&
                             !wd_bytes_equal(letter->addressee, wd_bytes_of(engine->state.name));
            letter->kind = WD_LETTER_KEEP;
            letter->world = came_back ? letter->addressee : wd_bytes_of(WD_MAIN_WORLD);
            wd_mail_put(&engine->ops, letter);
            wd_records_remove(&engine->state.records, WD_NAMESPACE_FAILURES,
                              entries.items[i]->is.key);
        }
    }
    wd_vector_free(&entries);
    wd_saver_note_version(engine);
}

void wd_mail_dispatch(wd_engine *engine) {
    wd_mail *mail = &engine->mail;
    if (mail->due_ns > engine->state.now.monotonic_ns) {
        return;
    }
    if (engine->ops.asks_to_close && wd_failures_mail_count(&engine->state)) {
        hand_over_kept_mail(engine);
    }
    mail->due_ns = WD_NEVER;
    wd_contacts_trim(&engine->state);
    const wd_map *groups = &engine->state.records.spaces[WD_NAMESPACE_OUTBOX].group_heads;
    for (size_t i = 0; groups->count && i < groups->capacity; i++) {
        uint64_t group = groups->entries[i].key;
        const uint64_t *busy_until_ns = group ? wd_map_find(&mail->busy_until_ns, group) : NULL;
        if (busy_until_ns && *busy_until_ns > engine->state.now.monotonic_ns) {
            mail->due_ns = WD_MIN(mail->due_ns, *busy_until_ns);
        } else if (group) {
            send_some(engine, group);
        }
    }
    /* Its last letters go first. */
    if (engine->ops.asks_to_close && groups->count == 0 && !mail->has_asked_to_close) {
        mail->has_asked_to_close = true;
        wd_task_add(engine, WD_HOST_REQUEST_CLOSE)->errand.world = engine->state.name;
    }
}

void wd_mail_keep_refused(wd_engine *engine, const wd_letter *letter) {
    wd_unpacked refusal;
    wd_bytes why = {"", 0};
    wd_object_text(wd_object_get(wd_unpack(&refusal, letter->refusal), "message"), &why);
    wd_error error;
    wd_fail(&error, WD_NOT_FOUND, "it was refused, and its sender %.*s has gone: %.*s",
            WD_SHOW(letter->world), (int)why.size, (const char *)why.data);
    wd_unpacked_free(&refusal);
    wd_log_printf(&engine->state, WD_LOG_WARN,
                  "a letter with the command %.*s is kept in failures: %s",
                  WD_SHOW(letter->command), error.message);
    wd_failure_note(&engine->state, &(wd_failure){.kind = WD_FAILED_MAIL, .letter = *letter},
                    &error);
}

void wd_mail_finish(wd_engine *engine, const wd_task *task, const wd_error *error) {
    wd_mail *mail = &engine->mail;
    uint64_t group = wd_records_group_of(wd_buffer_bytes(&task->world), 0);
    bool is_mail = task->errand.kind == WD_HOST_REQUEST_MAIL,
         is_unknown =
             error && (is_mail ? error->code != WD_NOT_FOUND : error->code == WD_STORAGE_ERROR);
    mail->due_ns = 0;
    if (is_unknown) {
        *wd_map_insert(&mail->busy_until_ns, group) =
            engine->state.now.monotonic_ns + WD_SECOND_NS / 4;
        return;
    }
    if (error && !is_mail) {
        wd_log_printf(&engine->state, WD_LOG_WARN, "creating the world %s failed: %s",
                      task->errand.world, error->message);
    }
    wd_map_remove(&mail->busy_until_ns, group);
    wd_entries letters = letters_for(engine, group, task->last_order);
    for (size_t i = 0; i < letters.count; i++) {
        wd_letter letter = wd_letter_read(letters.items[i]->is.value);
        if (error && letter.kind == WD_LETTER_POST) {
            wd_contacts_note(&engine->state, letter.world);
            wd_mail_return(engine, wd_bytes_of(engine->state.name), &letter, error);
        } else if (error && letter.kind == WD_LETTER_RETURN) {
            wd_mail_keep_refused(engine, &letter);
        } else if (error && letter.kind == WD_LETTER_KEEP) {
            letter.world = wd_bytes_of(WD_MAIN_WORLD);
            wd_mail_put(&engine->ops, &letter);
        }
        wd_records_remove(&engine->state.records, WD_NAMESPACE_OUTBOX, letters.items[i]->is.key);
    }
    wd_vector_free(&letters);
    /* Saved at once: were it sent again to a world that has gone since, it would come back too. */
    if (!engine->stands_still) {
        engine->ops.has_unsaved_mail = true;
        wd_saver_note_version(engine);
    }
}
