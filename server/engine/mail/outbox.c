/* Sending letters until they are known to have arrived, and returning those that cannot. */
#include "mail/mail.h"
#include "protocol/message.h"
#include "state/contacts.h"

enum { LETTERS_IN_A_BATCH = 10000, BATCH_BYTES = 16 << 20 };

/* A host request that carries letters, creates a world, or closes this one. */
typedef struct wd_shipment {
    wd_host_request request; /* first, so that a request is its shipment */
    wd_buffer bytes, world;
    uint64_t last_order; /* of the outbox's entries that it carries; else zero */
    bool is_taken;
} wd_shipment;

static wd_shipment *add_shipment(wd_mail *mail, wd_host_request_kind kind) {
    wd_shipment *shipment = WD_NEW(wd_shipment);
    shipment->request.kind = kind;
    wd_vector_push(&mail->shipments, shipment);
    return shipment;
}

static void free_shipment(wd_shipment *shipment) {
    wd_buffer_free(&shipment->bytes);
    wd_buffer_free(&shipment->world);
    free(shipment);
}

void wd_mail_init(wd_mail *mail, wd_runtime *runtime) {
    *mail = (wd_mail){.state = runtime->state, .runtime = runtime};
}

void wd_mail_free(wd_mail *mail) {
    for (size_t i = 0; i < mail->batches.count; i++) {
        wd_buffer_free(&mail->batches.items[i].letters);
    }
    for (size_t i = 0; i < mail->shipments.count; i++) {
        free_shipment(mail->shipments.items[i]);
    }
    wd_vector_free(&mail->batches);
    wd_vector_free(&mail->shipments);
    wd_map_free(&mail->busy_until_ns);
}

void wd_mail_return(wd_mail *mail, wd_bytes world, const wd_letter *letter, const wd_error *why) {
    wd_buffer refusal = {0};
    bool has_data = why->code == WD_REJECTED && mail->runtime->rejection.size;
    wd_pack_error(&refusal, why, has_data);
    if (has_data) {
        wd_pack_packed(wd_pack_key(&refusal, "data"), wd_buffer_bytes(&mail->runtime->rejection));
    }
    wd_letter back = *letter;
    back.kind = WD_LETTER_RETURN;
    back.world = world;
    back.addressee = letter->world;
    back.refusal = wd_buffer_bytes(&refusal);
    wd_mail_put(mail->runtime->ops, &back);
    wd_buffer_free(&refusal);
}

static wd_entries letters_for(const wd_mail *mail, uint64_t group, uint64_t last_order) {
    wd_entries letters = {0};
    for (const wd_entry *entry =
             wd_records_group(&mail->state->records, WD_NAMESPACE_OUTBOX, group);
         entry; entry = entry->next) {
        if (entry->is.order <= last_order) {
            wd_vector_push(&letters, entry);
        }
    }
    wd_entries_sort(&letters);
    return letters;
}

/* A batch is the sized name of its sender, its u64 mark, and then each u64 number and sized letter.
 */
static void fill_batch(wd_mail *mail, wd_shipment *shipment, const wd_entries *letters) {
    wd_write_sized(&shipment->bytes, wd_bytes_of(mail->state->name));
    wd_write_u64(&shipment->bytes, mail->state->uid - mail->state->is_temporary);
    for (size_t i = 0;
         i < WD_MIN(letters->count, LETTERS_IN_A_BATCH) && shipment->bytes.size < BATCH_BYTES;
         i++) {
        const wd_entry_def *entry = &letters->items[i]->is;
        if (wd_letter_read(entry->value).kind == WD_LETTER_CREATE) {
            break;
        }
        wd_write_u64(&shipment->bytes, shipment->last_order = entry->order);
        wd_write_sized(&shipment->bytes, entry->value);
    }
}

static void send_some(wd_mail *mail, uint64_t group) {
    wd_entries letters = letters_for(mail, group, mail->state->versions.durable_order);
    if (letters.count) {
        wd_letter first = wd_letter_read(letters.items[0]->is.value);
        wd_shipment *shipment = add_shipment(
            mail, first.kind == WD_LETTER_CREATE ? WD_HOST_REQUEST_METHOD : WD_HOST_REQUEST_MAIL);
        if (first.kind == WD_LETTER_CREATE) {
            wd_buffer_append(&shipment->bytes, first.args.data, first.args.size);
            shipment->request.method = WD_METHOD_create_world;
            shipment->last_order = letters.items[0]->is.order;
        } else {
            fill_batch(mail, shipment, &letters);
        }
        wd_buffer_printf(&shipment->world, "%.*s", WD_SHOW(first.world));
        shipment->request.world = (const char *)shipment->world.data;
        shipment->request.bytes = wd_buffer_bytes(&shipment->bytes);
        *wd_map_insert(&mail->busy_until_ns, group) = WD_NEVER;
    }
    wd_vector_free(&letters);
}

/* Kept mail would end with a world that closes, so it goes to the world that refused it. */
static void hand_over_kept_mail(wd_mail *mail) {
    wd_entries entries = wd_records_list(&mail->state->records, WD_NAMESPACE_FAILURES);
    for (size_t i = 0; i < entries.count; i++) {
        wd_failure failure = wd_failure_of(entries.items[i]);
        if (wd_failure_is_mail(&failure)) {
            wd_letter *letter = &failure.letter;
            bool came_back = failure.kind == WD_FAILED_RETURNED && letter->addressee.size &&
                             !wd_bytes_equal(letter->addressee, wd_bytes_of(mail->state->name));
            letter->kind = WD_LETTER_KEEP;
            letter->world = came_back ? letter->addressee : wd_bytes_of(WD_MAIN_WORLD);
            wd_mail_put(mail->runtime->ops, letter);
            wd_records_remove(&mail->state->records, WD_NAMESPACE_FAILURES,
                              entries.items[i]->is.key);
        }
    }
    wd_vector_free(&entries);
    wd_state_make_version(mail->state);
}

void wd_mail_dispatch(wd_mail *mail) {
    if (!mail->state->versions.outbox_is_due && mail->due_ns > mail->state->now.monotonic_ns) {
        return;
    }
    if (mail->runtime->ops->asks_to_close && wd_failures_mail_count(mail->state)) {
        hand_over_kept_mail(mail);
    }
    mail->due_ns = WD_NEVER;
    mail->state->versions.outbox_is_due = false;
    wd_contacts_trim(mail->state);
    const wd_map *groups = &mail->state->records.spaces[WD_NAMESPACE_OUTBOX].group_heads;
    for (size_t i = 0; groups->count && i < groups->capacity; i++) {
        uint64_t group = groups->entries[i].key;
        const uint64_t *busy_until_ns = group ? wd_map_find(&mail->busy_until_ns, group) : NULL;
        if (busy_until_ns && *busy_until_ns > mail->state->now.monotonic_ns) {
            mail->due_ns = WD_MIN(mail->due_ns, *busy_until_ns);
        } else if (group) {
            send_some(mail, group);
        }
    }
    /* A world asks to close only once its last letters have gone. */
    if (mail->runtime->ops->asks_to_close && groups->count == 0 && !mail->has_asked_to_close) {
        mail->has_asked_to_close = true;
        add_shipment(mail, WD_HOST_REQUEST_CLOSE)->request.world = mail->state->name;
    }
}

void wd_mail_keep_refused(wd_mail *mail, const wd_letter *letter) {
    wd_unpacked refusal;
    wd_bytes why = {"", 0};
    wd_object_text(wd_object_get(wd_unpack(&refusal, letter->refusal), "message"), &why);
    wd_error error;
    wd_fail(&error, WD_NOT_FOUND, "it was refused, and its sender %.*s has gone: %.*s",
            WD_SHOW(letter->world), (int)why.size, (const char *)why.data);
    wd_unpacked_free(&refusal);
    wd_log_printf(mail->state, WD_LOG_WARN,
                  "a letter with the command %.*s is kept in failures: %s",
                  WD_SHOW(letter->command), error.message);
    wd_failure_note(mail->state, &(wd_failure){.kind = WD_FAILED_MAIL, .letter = *letter}, &error);
}

static void finish_letters(wd_mail *mail, const wd_shipment *shipment, const wd_error *error) {
    uint64_t group = wd_records_group_of(wd_buffer_bytes(&shipment->world), 0);
    bool is_mail = shipment->request.kind == WD_HOST_REQUEST_MAIL,
         is_unknown =
             error && (is_mail ? error->code != WD_NOT_FOUND : error->code == WD_STORAGE_ERROR);
    mail->due_ns = 0;
    if (is_unknown) {
        *wd_map_insert(&mail->busy_until_ns, group) =
            mail->state->now.monotonic_ns + WD_SECOND_NS / 4;
        return;
    }
    if (error && !is_mail) {
        wd_log_printf(mail->state, WD_LOG_WARN, "creating the world %s failed: %s",
                      shipment->request.world, error->message);
    }
    wd_map_remove(&mail->busy_until_ns, group);
    wd_entries letters = letters_for(mail, group, shipment->last_order);
    for (size_t i = 0; i < letters.count; i++) {
        wd_letter letter = wd_letter_read(letters.items[i]->is.value);
        if (error && letter.kind == WD_LETTER_POST) {
            wd_contacts_note(mail->state, letter.world);
            wd_mail_return(mail, wd_bytes_of(mail->state->name), &letter, error);
        } else if (error && letter.kind == WD_LETTER_RETURN) {
            wd_mail_keep_refused(mail, &letter);
        } else if (error && letter.kind == WD_LETTER_KEEP) {
            letter.world = wd_bytes_of(WD_MAIN_WORLD);
            wd_mail_put(mail->runtime->ops, &letter);
        }
        wd_records_remove(&mail->state->records, WD_NAMESPACE_OUTBOX, letters.items[i]->is.key);
    }
    wd_vector_free(&letters);
    /* Save the receipt at once. After a crash the letter would be sent again, and would be returned
     * if its receiver had gone since. */
    if (!mail->state->status.stands_still) {
        mail->state->versions.has_unsaved_mail = true;
        wd_state_make_version(mail->state);
    }
}

const wd_host_request *wd_mail_take_request(wd_mail *mail) {
    for (size_t i = 0; i < mail->shipments.count; i++) {
        if (!mail->shipments.items[i]->is_taken) {
            mail->shipments.items[i]->is_taken = true;
            return &mail->shipments.items[i]->request;
        }
    }
    return NULL;
}

void wd_mail_finish_request(wd_mail *mail, const wd_host_request *request, const wd_error *error) {
    wd_shipment *shipment = (wd_shipment *)request;
    size_t kept = 0;
    for (size_t i = 0; i < mail->shipments.count; i++) {
        if (mail->shipments.items[i] != shipment) {
            mail->shipments.items[kept++] = mail->shipments.items[i];
        }
    }
    mail->shipments.count = kept;
    if (shipment->last_order) {
        finish_letters(mail, shipment, error);
    }
    free_shipment(shipment);
}
