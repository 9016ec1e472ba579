#include "engine/errand.h"
#include "game/commands.h"
#include "worlds/mail.h"

void wd_engine_accept_mail(wd_engine *engine, wd_bytes mail, void *ticket) {
    wd_bag bag = {.ticket = ticket};
    wd_buffer_append(&bag.letters, mail.data, mail.size);
    wd_vector_push(&engine->mail.bags, bag);
}

bool wd_mail_is_waiting(const wd_engine *engine) {
    return engine->mail.bags.count &&
           engine->mail.bags.items[engine->mail.bags.count - 1].version == 0;
}

void *wd_engine_take_receipt(wd_engine *engine, bool *delivered) {
    wd_mail *mail = &engine->mail;
    if (mail->bags.count == 0) {
        return NULL;
    }
    wd_bag bag = mail->bags.items[0];
    *delivered = bag.version && bag.version <= engine->saver.durable_version;
    if (!*delivered && !engine->stopping) {
        return NULL;
    }
    wd_buffer_free(&bag.letters);
    memmove(mail->bags.items, mail->bags.items + 1, --mail->bags.count * sizeof bag);
    return bag.ticket;
}

static void open_letter(wd_engine *engine, wd_bytes sender, const wd_letter *letter) {
    wd_error error;
    engine->rejection.size = 0;
    if (letter->kind == WD_LETTER_RETURN) {
        if (engine->game->hooks[WD_ON_RETURNED].count == 0) {
            wd_log_printf(
                engine, WD_LOG_WARN,
                "a letter with the command %.*s came back, and the game has no on_returned",
                WD_SHOW(letter->command));
        }
        wd_hooks_run(engine, WD_ON_RETURNED, &(wd_hook_call){.payload = letter->body}, &error);
    } else if (!wd_command_run_letter(engine, sender, letter->command, letter->body, &error)) {
        wd_mail_return(engine, sender, letter, &error);
    }
}

static void open_bag(wd_engine *engine, wd_bytes bag) {
    wd_reader in = wd_reader_of(bag);
    wd_bytes sender = wd_read_sized(&in);
    /* The mark tells a world from an earlier one of its name. A temporary world has none. */
    struct {
        uint64_t mark, number;
    } last = {wd_read_u64(&in), 0}, known = {0, 0};
    const wd_entry *entry = wd_ledger_get(&engine->ledger, WD_BOOK_INBOX, sender);
    if (entry && entry->is.value.size == sizeof known) {
        memcpy(&known, entry->is.value.data, sizeof known);
    }
    last.number = known.mark == last.mark ? known.number : 0;
    while (in.left && !in.failed) {
        uint64_t number = wd_read_u64(&in);
        wd_letter letter = wd_letter_read(wd_read_sized(&in));
        if (number > last.number) {
            open_letter(engine, sender, &letter);
            last.number = number;
        }
    }
    if (last.mark) {
        wd_ledger_put(
            &engine->ledger,
            &(wd_entry_def){.book = WD_BOOK_INBOX, .key = sender, .value = {&last, sizeof last}});
    }
}

void wd_mail_open(wd_engine *engine) {
    if (!wd_mail_is_waiting(engine)) {
        return;
    }
    wd_mark before = wd_world_mark(engine->world);
    for (wd_bag *bag = engine->mail.bags.items;
         bag < engine->mail.bags.items + engine->mail.bags.count; bag++) {
        if (bag->version == 0) {
            open_bag(engine, wd_buffer_bytes(&bag->letters));
            wd_buffer_free(&bag->letters);
            bag->version = engine->saver.awaited_version = engine->saver.version + 1;
        }
    }
    wd_saver_note_requests(engine, before);
}

void wd_mail_free(wd_engine *engine) {
    for (size_t i = 0; i < engine->mail.bags.count; i++) {
        wd_buffer_free(&engine->mail.bags.items[i].letters);
    }
    wd_vector_free(&engine->mail.bags);
    wd_map_free(&engine->mail.busy_until_ns);
}
