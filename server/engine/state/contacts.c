#include "state/contacts.h"

#include "state/letter.h"

enum { MOST_CONTACTS = 16384, MOST_NAMED_BYTES = 200 };

/* It stands for all that were trimmed, under a name that no world can have. */
#define FORGOTTEN "more worlds than it remembers"

static void put(wd_state *state, wd_namespace space, wd_bytes key, uint64_t tick, uint64_t order) {
    wd_records_put(
        &state->records,
        &(wd_entry_def){.space = space, .key = key, .value = {&tick, sizeof tick}, .order = order});
}

void wd_stamp_put(wd_state *state, wd_namespace space, wd_bytes key) {
    put(state, space, key, state->moment.tick + !state->in_tick, 0);
}

uint64_t wd_stamp_tick(const wd_entry *entry) {
    wd_reader in = wd_reader_of(entry->is.value);
    return wd_read_u64(&in);
}

wd_entries wd_mail_list(const wd_state *state) {
    wd_entries all = wd_records_list(&state->records, WD_NAMESPACE_OUTBOX);
    wd_entries senders = wd_records_list(&state->records, WD_NAMESPACE_INBOX);
    for (size_t i = 0; i < senders.count; i++) {
        wd_vector_push(&all, senders.items[i]);
    }
    wd_vector_free(&senders);
    wd_entries_sort(&all);
    return all;
}

wd_bytes wd_mail_peer(const wd_entry *entry) {
    return entry->is.space == WD_NAMESPACE_INBOX ? entry->is.key
                                                 : wd_letter_read(entry->is.value).world;
}

void wd_mail_forget_if_temporary(wd_state *state, wd_bytes sender) {
    const wd_entry *entry = wd_records_get(&state->records, WD_NAMESPACE_INBOX, sender);
    if (entry) {
        wd_reader known = wd_reader_of(entry->is.value);
        if (wd_read_u64(&known) % 2 == 0) {
            wd_records_remove(&state->records, WD_NAMESPACE_INBOX, sender);
        }
    }
}

void wd_contacts_note(wd_state *state, wd_bytes world) {
    wd_stamp_put(state, WD_NAMESPACE_CONTACTS, world);
}

void wd_contacts_open(wd_state *state) {
    if (wd_records_count(&state->records, WD_NAMESPACE_CONTACTS)) {
        return;
    }
    wd_entries mail = wd_mail_list(state);
    for (size_t i = 0; i < mail.count; i++) {
        put(state, WD_NAMESPACE_CONTACTS, wd_mail_peer(mail.items[i]), state->moment.tick,
            mail.items[i]->is.order);
    }
    wd_vector_free(&mail);
}

void wd_contacts_trim(wd_state *state) {
    if (wd_records_count(&state->records, WD_NAMESPACE_CONTACTS) <= MOST_CONTACTS) {
        return;
    }
    wd_entries contacts = wd_records_list(&state->records, WD_NAMESPACE_CONTACTS);
    uint64_t tick = 0, order = 0;
    for (size_t i = 0; i < contacts.count - MOST_CONTACTS / 2; i++) {
        const wd_entry *contact = contacts.items[i];
        tick = WD_MAX(tick, wd_stamp_tick(contact));
        order = contact->is.order;
        wd_mail_forget_if_temporary(state, contact->is.key);
        wd_records_remove(&state->records, WD_NAMESPACE_CONTACTS, contact->is.key);
    }
    put(state, WD_NAMESPACE_CONTACTS, wd_bytes_of(FORGOTTEN), tick, order);
    wd_vector_free(&contacts);
}

bool wd_contacts_check(const wd_state *state, wd_since since, wd_error *error) {
    wd_entries contacts = wd_records_list(&state->records, WD_NAMESPACE_CONTACTS);
    wd_buffer names = {0};
    size_t unnamed = 0;
    for (size_t i = 0; i < contacts.count; i++) {
        const wd_entry *contact = contacts.items[i];
        if (contact->is.order <= since.order ||
            (since.tick && wd_stamp_tick(contact) <= since.tick) ||
            (since.but && wd_string_map_find(since.but, contact->is.key))) {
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
                                     state->name, (const char *)names.data, since.words);
    wd_buffer_free(&names);
    wd_vector_free(&contacts);
    return ok;
}

void wd_mail_remove(wd_state *state, bool (*includes)(const void *context, wd_bytes world),
                    const void *context) {
    wd_entries mail = wd_mail_list(state);
    for (size_t i = 0; i < mail.count; i++) {
        if (includes(context, wd_mail_peer(mail.items[i]))) {
            wd_records_remove(&state->records, mail.items[i]->is.space, mail.items[i]->is.key);
        }
    }
    wd_vector_free(&mail);
}
