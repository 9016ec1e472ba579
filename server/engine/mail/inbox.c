/* Opening the letters that come, each once. */
#include "game/hooks.h"
#include "game/migrations.h"
#include "mail/mail.h"
#include "state/contacts.h"

void wd_mail_accept(wd_mail *mail, wd_bytes letters, void *ticket) {
    wd_mail_batch batch = {.ticket = ticket};
    wd_buffer_append(&batch.letters, letters.data, letters.size);
    wd_vector_push(&mail->batches, batch);
}

bool wd_mail_is_waiting(const wd_mail *mail) {
    /* What reaches a world that is being dropped goes back unopened. */
    return mail->batches.count && !mail->has_asked_to_close &&
           mail->batches.items[mail->batches.count - 1].version == 0;
}

void *wd_mail_take_receipt(wd_mail *mail, bool *delivered) {
    if (mail->batches.count == 0) {
        return NULL;
    }
    wd_mail_batch batch = mail->batches.items[0];
    bool is_saved = batch.version && batch.version <= mail->state->versions.durable;
    *delivered = is_saved && !batch.is_too_new;
    if (!is_saved && !mail->state->status.stopping &&
        !(mail->state->status.is_held && !batch.version)) {
        return NULL;
    }
    wd_buffer_free(&batch.letters);
    memmove(mail->batches.items, mail->batches.items + 1, --mail->batches.count * sizeof batch);
    return batch.ticket;
}

/* All or nothing. `args` are packed. */
static bool call_command(wd_mail *mail, wd_bytes sender, wd_bytes name, wd_bytes args,
                         wd_error *error) {
    wd_buffer packed = {0}, caller = {0}, unused = {0};
    wd_pack_array(&packed, 2);
    wd_pack_str(&packed, name);
    wd_pack_packed(&packed, args);
    wd_buffer_printf(&caller, "@%.*s", WD_SHOW(sender));
    wd_unpacked unpacked;
    mail->state->moment.caller = wd_buffer_bytes(&caller);
    bool ok = wd_runtime_invoke(mail->runtime, &wd_methods[WD_METHOD_call],
                                wd_unpack(&unpacked, wd_buffer_bytes(&packed)), &unused, error);
    mail->state->moment.caller = (wd_bytes){0};
    wd_unpacked_free(&unpacked);
    wd_buffer_free(&packed);
    wd_buffer_free(&caller);
    wd_buffer_free(&unused);
    return ok;
}

static bool run_command(wd_mail *mail, wd_bytes sender, wd_letter letter, wd_error *error) {
    mail->runtime->rejection.size = 0;
    return wd_letter_migrate(mail->runtime, &letter, error) &&
           call_command(mail, sender, letter.command, letter.args, error);
}

static bool run_on_returned(wd_mail *mail, wd_failure returned) {
    const wd_hook *hooks = wd_game_hooks(mail->runtime->game, WD_ON_RETURNED, wd_bytes_of(""));
    wd_letter *letter = &returned.letter;
    wd_error error;
    returned.name = letter->command;
    if (!hooks) {
        wd_fail(&error, WD_NOT_FOUND,
                "a letter with the command %.*s came back, and the game has no on_returned",
                WD_SHOW(letter->command));
        wd_log_printf(mail->state, WD_LOG_WARN, "%s, so it is kept: see failures", error.message);
    }
    if (!hooks || !wd_letter_migrate(mail->runtime, letter, &error)) {
        wd_failure_note(mail->state, &returned, &error);
        return false;
    }
    wd_buffer payload = {0};
    wd_pack_array(&payload, 3);
    wd_pack_str(&payload, letter->command);
    wd_pack_packed(&payload, letter->args);
    wd_pack_packed(&payload, letter->refusal);
    bool ok = wd_handlers_run(mail->runtime, hooks,
                              &(wd_hook_call){.payload = wd_buffer_bytes(&payload)}, &returned);
    wd_buffer_free(&payload);
    return ok;
}

bool wd_mail_retry(wd_mail *mail, const wd_failure *failure) {
    const wd_letter *letter = &failure->letter;
    if (failure->kind == WD_FAILED_MAIL) {
        wd_error error;
        bool ok = run_command(mail, letter->world, *letter, &error);
        if (!ok) {
            wd_failure_note(mail->state, failure, &error);
        }
        return ok;
    }
    /* A game with no `on_returned` has only one use for a letter: to post it again. */
    if (mail->runtime->game->hooks[WD_ON_RETURNED].count == 0 && letter->addressee.size &&
        failure->handled.size == 0) {
        wd_mail_put(mail->runtime->ops,
                    &(wd_letter){WD_LETTER_POST, letter->addressee, letter->command, letter->args,
                                 .postmark = letter->postmark});
        return true;
    }
    return run_on_returned(mail, *failure);
}

static void open_letter(wd_mail *mail, wd_bytes sender, const wd_letter *letter) {
    wd_error error;
    wd_arena_mark start = wd_arena_now(&mail->state->scratch);
    if (letter->kind == WD_LETTER_RETURN) {
        run_on_returned(mail, (wd_failure){.kind = WD_FAILED_RETURNED, .letter = *letter});
    } else if (letter->kind == WD_LETTER_KEEP) {
        wd_letter refused = *letter;
        refused.kind = WD_LETTER_RETURN;
        refused.world = sender;
        wd_mail_keep_refused(mail, &refused);
    } else if (!run_command(mail, sender, *letter, &error)) {
        wd_mail_return(mail, sender, letter, &error);
    }
    wd_arena_rewind(&mail->state->scratch, start);
}

static void note_too_new(wd_mail *mail, wd_bytes sender) {
    if (!mail->has_told_of_too_new) {
        mail->has_told_of_too_new = true;
        wd_log_printf(mail->state, WD_LOG_WARN,
                      "mail from %.*s waits until this world is reloaded, since it has been "
                      "through a migration that has not run here",
                      WD_SHOW(sender));
    }
}

/* Returns false if it stopped at a letter that this world is not yet ready for. */
static bool open_batch(wd_mail *mail, wd_bytes batch) {
    wd_reader in = wd_reader_of(batch);
    wd_bytes sender = wd_read_sized(&in);
    /* The mark tells a world from an earlier one of its name. A temporary world's is even. */
    struct {
        uint64_t mark, number;
    } last = {wd_read_u64(&in), 0}, known = {0, 0};
    const wd_entry *entry = wd_records_get(&mail->state->records, WD_NAMESPACE_INBOX, sender);
    if (entry && entry->is.value.size == sizeof known) {
        memcpy(&known, entry->is.value.data, sizeof known);
    }
    last.number = known.mark == last.mark ? known.number : 0;
    bool is_ready = true;
    while (is_ready && in.left && !in.failed) {
        uint64_t number = wd_read_u64(&in);
        wd_letter letter = wd_letter_read(wd_read_sized(&in));
        if (number > last.number &&
            (is_ready = !wd_letter_is_from_future(mail->runtime, &letter))) {
            open_letter(mail, sender, &letter);
            last.number = number;
            wd_contacts_note(mail->state, sender);
        }
    }
    if (last.mark) {
        wd_records_put(&mail->state->records, &(wd_entry_def){.space = WD_NAMESPACE_INBOX,
                                                              .key = sender,
                                                              .value = {&last, sizeof last}});
    }
    if (!is_ready) {
        note_too_new(mail, sender);
    }
    return is_ready;
}

void wd_mail_open(wd_mail *mail) {
    for (wd_mail_batch *batch = mail->batches.items;
         batch < mail->batches.items + mail->batches.count; batch++) {
        if (batch->version == 0) {
            batch->is_too_new = !open_batch(mail, wd_buffer_bytes(&batch->letters));
            wd_buffer_free(&batch->letters);
            batch->version = mail->state->versions.awaited = mail->state->versions.made + 1;
        }
    }
    mail->due_ns = 0;
}

bool wd_mail_has_opened_after(const wd_mail *mail, const char *sender, uint64_t number) {
    const wd_entry *entry =
        wd_records_get(&mail->state->records, WD_NAMESPACE_INBOX, wd_bytes_of(sender));
    wd_reader known = wd_reader_of(entry ? entry->is.value : wd_bytes_of(""));
    wd_read_u64(&known); /* the mark */
    return wd_read_u64(&known) > number;
}
