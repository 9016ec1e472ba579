#include "commit/carried_over.h"

#include "state/contacts.h"

/* A u32 `pause`, a u32 that is 1 if it is forced, and the sized names of the worlds whose mail with
 * this one goes back. */
void wd_carried_write_terms(wd_buffer *out, const wd_state *state, const wd_carried_terms *terms) {
    const wd_group_restore *group = terms->group;
    wd_write_u32(out, terms->pause);
    wd_write_u32(out, terms->force);
    wd_entries contacts = wd_records_list(&state->records, WD_NAMESPACE_CONTACTS);
    for (size_t i = 0; group && i < contacts.count; i++) {
        if (group->includes(group->context, contacts.items[i]->is.key)) {
            wd_write_sized(out, contacts.items[i]->is.key);
        }
    }
    wd_vector_free(&contacts);
}

static wd_string_map rewound_worlds(const wd_carried_over *carried) {
    wd_string_map worlds = {0};
    for (wd_reader in = wd_reader_of(wd_buffer_bytes(&carried->rewound)); in.left && !in.failed;) {
        wd_string_map_put(&worlds, wd_read_sized(&in), (void *)carried);
    }
    return worlds;
}

static bool stays(const void *rewound, wd_bytes world) {
    return !wd_string_map_find(rewound, world);
}

void wd_carried_read_terms(wd_carried_over *carried, wd_state *state, wd_reader *in) {
    wd_pausing pause = wd_read_u32(in);
    state->clock.paused =
        pause == WD_AS_ITS_HOST_SAYS ? state->clock.paused : pause == WD_IS_PAUSED;
    carried->must_fit = !wd_read_u32(in);
    wd_bytes names = wd_read_bytes(in, in->left);
    wd_buffer_append(&carried->rewound, names.data, names.size);
    wd_string_map rewound = rewound_worlds(carried);
    wd_mail_remove(state, stays, &rewound);
    wd_string_map_free(&rewound);
    wd_records_clear(&state->records, WD_CARRIED_NAMESPACES &
                                          ~(1U << WD_NAMESPACE_OUTBOX | 1U << WD_NAMESPACE_INBOX));
}

uint64_t wd_carried_reused_ids_at(const wd_state *state) {
    const wd_entry *note = wd_records_get(&state->records, WD_NAMESPACE_NOTES, WD_NOTE_REUSED_IDS);
    return note ? wd_stamp_tick(note) : 0;
}

/* Going back past such an import reuses the ids once more, so the note is stamped anew. */
static bool check_ids(const wd_carried_over *carried, wd_state *state, wd_error *error) {
    const wd_entry *note = wd_records_get(&state->records, WD_NAMESPACE_NOTES, WD_NOTE_REUSED_IDS);
    if (!note || (note->is.value.size && note->is.order <= carried->point_order)) {
        return true;
    }
    wd_stamp_put(state, WD_NAMESPACE_NOTES, WD_NOTE_REUSED_IDS);
    return !carried->must_fit ||
           wd_fail(error, WD_CONFLICT,
                   "since that point an import has given ids of %s to other entities, and clients "
                   "may have kept them: the option force accepts that",
                   state->name);
}

/* Mail that goes back changes what the two worlds know of each other, as an exchange does. */
static bool check_mail(const wd_carried_over *carried, wd_state *state, wd_error *error) {
    wd_string_map rewound = rewound_worlds(carried);
    wd_since since = {.order = carried->point_order, .words = " since that point", .but = &rewound};
    bool ok = !carried->must_fit || wd_contacts_check(state, since, error);
    wd_entries contacts = wd_records_list(&state->records, WD_NAMESPACE_CONTACTS);
    for (size_t i = 0; i < contacts.count; i++) {
        const wd_entry_def *contact = &contacts.items[i]->is;
        if (contact->order > since.order && wd_string_map_find(&rewound, contact->key)) {
            wd_contacts_note(state, contact->key);
        }
    }
    wd_vector_free(&contacts);
    wd_string_map_free(&rewound);
    return ok;
}

bool wd_carried_open(const wd_carried_over *carried, wd_state *state, wd_origin origin,
                     wd_error *error) {
    wd_records_remove(&state->records, WD_NAMESPACE_NOTES, WD_NOTE_PENDING_RESTORE);
    wd_contacts_open(state);
    return origin != WD_REPLACES ||
           (check_mail(carried, state, error) && check_ids(carried, state, error));
}
