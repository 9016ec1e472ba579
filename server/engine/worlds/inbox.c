#include "engine/group.h"
#include "game/commands.h"
#include "game/hooks.h"
#include "game/migrations.h"
#include "state/contacts.h"
#include "worlds/mail.h"

void wd_engine_accept_mail(wd_engine *engine, wd_bytes mail, void *ticket) {
    wd_bag bag = {.ticket = ticket};
    wd_buffer_append(&bag.letters, mail.data, mail.size);
    wd_vector_push(&engine->mail.bags, bag);
}

bool wd_mail_is_waiting(const wd_engine *engine) {
    /* What reaches a world that is being dropped goes back unopened. */
    return engine->mail.bags.count && !engine->mail.has_asked_to_close &&
           engine->mail.bags.items[engine->mail.bags.count - 1].version == 0;
}

void *wd_engine_take_receipt(wd_engine *engine, bool *delivered) {
    wd_mail *mail = &engine->mail;
    if (mail->bags.count == 0) {
        return NULL;
    }
    wd_bag bag = mail->bags.items[0];
    bool is_saved = bag.version && bag.version <= engine->saver.durable_version;
    *delivered = is_saved && !bag.is_too_new;
    if (!is_saved && !engine->stopping && !(engine->is_held && !bag.version)) {
        return NULL;
    }
    wd_buffer_free(&bag.letters);
    memmove(mail->bags.items, mail->bags.items + 1, --mail->bags.count * sizeof bag);
    return bag.ticket;
}

static bool run_command(wd_engine *engine, wd_bytes sender, wd_letter letter, wd_error *error) {
    engine->rejection.size = 0;
    return wd_letter_migrate(engine, &letter, error) &&
           wd_command_run_letter(engine, sender, letter.command, letter.args, error);
}

static bool run_on_returned(wd_engine *engine, wd_failure returned) {
    const wd_hook *hooks = wd_game_hooks(engine->game, WD_ON_RETURNED, wd_bytes_of(""));
    wd_letter *letter = &returned.letter;
    wd_error error;
    returned.name = letter->command;
    if (!hooks) {
        wd_fail(&error, WD_NOT_FOUND,
                "a letter with the command %.*s came back, and the game has no on_returned",
                WD_SHOW(letter->command));
        wd_log_printf(&engine->state, WD_LOG_WARN, "%s, so it is kept: see failures",
                      error.message);
    }
    if (!hooks || !wd_letter_migrate(engine, letter, &error)) {
        wd_failure_note(&engine->state, &returned, &error);
        return false;
    }
    wd_buffer payload = {0};
    wd_pack_array(&payload, 3);
    wd_pack_str(&payload, letter->command);
    wd_pack_packed(&payload, letter->args);
    wd_pack_packed(&payload, letter->refusal);
    bool ok = wd_handlers_run(engine, hooks, &(wd_hook_call){.payload = wd_buffer_bytes(&payload)},
                              &returned);
    wd_buffer_free(&payload);
    return ok;
}

bool wd_mail_retry(wd_engine *engine, const wd_failure *failure) {
    const wd_letter *letter = &failure->letter;
    if (failure->kind == WD_FAILED_MAIL) {
        wd_error error;
        bool ok = run_command(engine, letter->world, *letter, &error);
        if (!ok) {
            wd_failure_note(&engine->state, failure, &error);
        }
        return ok;
    }
    /* A game with no `on_returned` has only one use for a letter: to post it again. */
    if (engine->game->hooks[WD_ON_RETURNED].count == 0 && letter->addressee.size &&
        failure->handled.size == 0) {
        wd_mail_put(&engine->ops, &(wd_letter){WD_LETTER_POST, letter->addressee, letter->command,
                                               letter->args, .postmark = letter->postmark});
        return true;
    }
    return run_on_returned(engine, *failure);
}

static void open_letter(wd_engine *engine, wd_bytes sender, const wd_letter *letter) {
    wd_error error;
    wd_arena_mark start = wd_arena_now(&engine->state.scratch);
    if (letter->kind == WD_LETTER_RETURN) {
        run_on_returned(engine, (wd_failure){.kind = WD_FAILED_RETURNED, .letter = *letter});
    } else if (letter->kind == WD_LETTER_KEEP) {
        wd_letter refused = *letter;
        refused.kind = WD_LETTER_RETURN;
        refused.world = sender;
        wd_mail_keep_refused(engine, &refused);
    } else if (!run_command(engine, sender, *letter, &error)) {
        wd_mail_return(engine, sender, letter, &error);
    }
    wd_arena_rewind(&engine->state.scratch, start);
}

static void note_too_new(wd_engine *engine, wd_bytes sender) {
    if (!engine->mail.has_told_of_too_new) {
        engine->mail.has_told_of_too_new = true;
        wd_log_printf(&engine->state, WD_LOG_WARN,
                      "mail from %.*s waits until this world is reloaded, since it has been "
                      "through a migration that has not run here",
                      WD_SHOW(sender));
    }
}

/* Returns false if it stopped at a letter that this world is not yet ready for. */
static bool open_bag(wd_engine *engine, wd_bytes bag) {
    wd_reader in = wd_reader_of(bag);
    wd_bytes sender = wd_read_sized(&in);
    /* The mark tells a world from an earlier one of its name. A temporary world's is even. */
    struct {
        uint64_t mark, number;
    } last = {wd_read_u64(&in), 0}, known = {0, 0};
    const wd_entry *entry = wd_records_get(&engine->state.records, WD_NAMESPACE_INBOX, sender);
    if (entry && entry->is.value.size == sizeof known) {
        memcpy(&known, entry->is.value.data, sizeof known);
    }
    last.number = known.mark == last.mark ? known.number : 0;
    bool is_ready = true;
    while (is_ready && in.left && !in.failed) {
        uint64_t number = wd_read_u64(&in);
        wd_letter letter = wd_letter_read(wd_read_sized(&in));
        if (number > last.number && (is_ready = !wd_letter_is_from_future(engine, &letter))) {
            open_letter(engine, sender, &letter);
            last.number = number;
            wd_contacts_note(&engine->state, sender);
        }
    }
    if (last.mark) {
        wd_records_put(&engine->state.records, &(wd_entry_def){.space = WD_NAMESPACE_INBOX,
                                                               .key = sender,
                                                               .value = {&last, sizeof last}});
    }
    if (!is_ready) {
        note_too_new(engine, sender);
    }
    return is_ready;
}

void wd_mail_open(wd_engine *engine) {
    if (!wd_mail_is_waiting(engine)) {
        return;
    }
    wd_mark before = wd_world_mark(engine->state.world);
    for (wd_bag *bag = engine->mail.bags.items;
         bag < engine->mail.bags.items + engine->mail.bags.count; bag++) {
        if (bag->version == 0) {
            bag->is_too_new = !open_bag(engine, wd_buffer_bytes(&bag->letters));
            wd_buffer_free(&bag->letters);
            bag->version = engine->saver.awaited_version = engine->saver.version + 1;
        }
    }
    engine->mail.due_ns = 0;
    wd_saver_note_requests(engine, before);
}

bool wd_engine_has_opened_letter_after(const wd_engine *engine, const char *sender,
                                       uint64_t number) {
    const wd_entry *entry =
        wd_records_get(&engine->state.records, WD_NAMESPACE_INBOX, wd_bytes_of(sender));
    wd_reader known = wd_reader_of(entry ? entry->is.value : wd_bytes_of(""));
    wd_read_u64(&known); /* the mark */
    return wd_read_u64(&known) > number;
}

void wd_mail_free(wd_engine *engine) {
    for (size_t i = 0; i < engine->mail.bags.count; i++) {
        wd_buffer_free(&engine->mail.bags.items[i].letters);
    }
    wd_vector_free(&engine->mail.bags);
    wd_map_free(&engine->mail.busy_until_ns);
}
