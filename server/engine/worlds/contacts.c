#include "worlds/contacts.h"

#include "worlds/mail.h"

enum { MOST_CONTACTS = 16384, MOST_NAMED_BYTES = 200 };

/* It stands for all that were trimmed, under a name that no world can have. */
#define FORGOTTEN "more worlds than it remembers"

static void put(wd_engine *engine, wd_book book, wd_bytes key, uint64_t tick, uint64_t order) {
    wd_ledger_put(
        &engine->ledger,
        &(wd_entry_def){.book = book, .key = key, .value = {&tick, sizeof tick}, .order = order});
}

void wd_stamp_put(wd_engine *engine, wd_book book, wd_bytes key) {
    put(engine, book, key, engine->moment.tick + !engine->in_tick, 0);
}

uint64_t wd_stamp_tick(const wd_entry *entry) {
    wd_reader in = wd_reader_of(entry->is.value);
    return wd_read_u64(&in);
}

void wd_contacts_note(wd_engine *engine, wd_bytes world) {
    wd_stamp_put(engine, WD_BOOK_CONTACTS, world);
}

void wd_contacts_open(wd_engine *engine) {
    if (wd_ledger_count(&engine->ledger, WD_BOOK_CONTACTS)) {
        return;
    }
    wd_entries mail = wd_mail_list(engine);
    for (size_t i = 0; i < mail.count; i++) {
        put(engine, WD_BOOK_CONTACTS, wd_mail_peer(mail.items[i]), engine->moment.tick,
            mail.items[i]->is.order);
    }
    wd_vector_free(&mail);
}

void wd_contacts_trim(wd_engine *engine) {
    if (wd_ledger_count(&engine->ledger, WD_BOOK_CONTACTS) <= MOST_CONTACTS) {
        return;
    }
    wd_entries contacts = wd_ledger_list(&engine->ledger, WD_BOOK_CONTACTS);
    uint64_t tick = 0, order = 0;
    for (size_t i = 0; i < contacts.count - MOST_CONTACTS / 2; i++) {
        const wd_entry *contact = contacts.items[i];
        tick = WD_MAX(tick, wd_stamp_tick(contact));
        order = contact->is.order;
        wd_mail_forget_if_temporary(engine, contact->is.key);
        wd_ledger_remove(&engine->ledger, WD_BOOK_CONTACTS, contact->is.key);
    }
    put(engine, WD_BOOK_CONTACTS, wd_bytes_of(FORGOTTEN), tick, order);
    wd_vector_free(&contacts);
}

bool wd_contacts_check(const wd_engine *engine, wd_since since, wd_error *error) {
    wd_entries contacts = wd_ledger_list(&engine->ledger, WD_BOOK_CONTACTS);
    wd_buffer names = {0};
    size_t unnamed = 0;
    for (size_t i = 0; i < contacts.count; i++) {
        const wd_entry *contact = contacts.items[i];
        if (contact->is.order <= since.order ||
            (since.tick && wd_stamp_tick(contact) <= since.tick) ||
            (since.but && wd_names_find(since.but, contact->is.key))) {
            continue;
        }
        if (names.size < MOST_NAMED_BYTES) {
            wd_buffer_printf(&names, "%s%.*s", names.size ? ", " : "", WD_SHOW(contact->is.key));
        } else {
            unnamed++;
        }
    }
    if (unnamed) {
        wd_buffer_printf(&names, " and %zu more", unnamed);
    }
    bool ok = !names.size || wd_fail(error, WD_CONFLICT,
                                     "%s has exchanged mail with %s%s, so what that mail carried "
                                     "could be lost or doubled: the option force accepts that",
                                     engine->name, (const char *)names.data, since.words);
    wd_buffer_free(&names);
    wd_vector_free(&contacts);
    return ok;
}
