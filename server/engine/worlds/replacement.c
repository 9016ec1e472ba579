#include "worlds/replacement.h"

#include "engine/group.h"
#include "state/contacts.h"
#include "worlds/errands.h"
#include "worlds/labels.h"
#include "worlds/mail.h"

/* The keys of WD_NAMESPACE_NOTES. The first holds a u64 id, a sized label with its zero, and a
 * legacy.
 */
#define PENDING_RESTORE wd_bytes_of("pending restore")
#define REUSED_IDS wd_bytes_of("reused ids")

typedef enum pausing { RUNS, IS_PAUSED, AS_ITS_HOST_SAYS } pausing;

/* The terms: a u32 `pausing`, a u32 that is 1 if it is forced, and the sized names of the worlds
 * whose mail with this one goes back. */
static void write_legacy(wd_buffer *out, const wd_engine *engine, pausing pause, bool force,
                         const wd_group_restore *group) {
    wd_buffer terms = {0};
    wd_write_u32(&terms, pause);
    wd_write_u32(&terms, force);
    wd_entries contacts = wd_records_list(&engine->state.records, WD_NAMESPACE_CONTACTS);
    for (size_t i = 0; group && i < contacts.count; i++) {
        if (group->includes(group->context, contacts.items[i]->is.key)) {
            wd_write_sized(&terms, contacts.items[i]->is.key);
        }
    }
    wd_record_write_legacy(out, engine, wd_buffer_bytes(&terms));
    wd_vector_free(&contacts);
    wd_buffer_free(&terms);
}

/* Removes the letters for the worlds that `includes` has, and what is known of theirs. */
static void remove_mail(wd_engine *engine, bool (*includes)(const void *context, wd_bytes world),
                        const void *context) {
    wd_entries mail = wd_mail_list(&engine->state);
    for (size_t i = 0; i < mail.count; i++) {
        if (includes(context, wd_mail_peer(mail.items[i]))) {
            wd_records_remove(&engine->state.records, mail.items[i]->is.space,
                              mail.items[i]->is.key);
        }
    }
    wd_vector_free(&mail);
}

static void note_pending(wd_engine *engine, const wd_group_restore *group, wd_buffer *note) {
    wd_write_u64(note, group->id);
    wd_write_sized(note, (wd_bytes){group->label, strlen(group->label) + 1});
    write_legacy(note, engine, AS_ITS_HOST_SAYS, group->force, group);
}

/* The label counts in both worlds that may go on from here, but not in this one yet. */
static void begin(wd_engine *engine, wd_task *task, bool force, bool reuses_ids,
                  const wd_group_restore *group) {
    const char *label = (const char *)task->label.data;
    wd_buffer note = {0};
    wd_state_begin(&engine->state);
    wd_labels_put(engine, label, group ? group->undo_cut : (wd_bytes){0});

    wd_state_begin(&engine->state);
    if (group) {
        remove_mail(engine, group->includes, group->context);
        note_pending(engine, group, &note);
    }
    if (reuses_ids) {
        /* The new engine stamps it, so that it comes after the present's point. */
        wd_records_put(&engine->state.records,
                       &(wd_entry_def){.space = WD_NAMESPACE_NOTES, .key = REUSED_IDS});
    }
    write_legacy(&task->legacy, engine, engine->state.clock.paused ? IS_PAUSED : RUNS, force,
                 group);
    wd_state_end(&engine->state, false);

    /* It takes no new order, so that all which the new engine does comes after this point. */
    if (group) {
        wd_records_put(&engine->state.records, &(wd_entry_def){.space = WD_NAMESPACE_NOTES,
                                                               .key = PENDING_RESTORE,
                                                               .value = wd_buffer_bytes(&note),
                                                               .order = 1});
    }
    wd_side_image_make(&task->present, engine);
    wd_state_end(&engine->state, false);
    wd_buffer_free(&note);
    task->present.commit.label = label;
    task->errand.present = &task->present.commit;
    task->errand.legacy = wd_buffer_bytes(&task->legacy);
    task->after_version = engine->saver.awaited_version = engine->saver.version;
    engine->stands_still = true;
}

static bool replace(wd_call *call, wd_engine *source, bool force, bool reuses_ids) {
    wd_engine *engine = call->engine;
    if (!wd_saver_has_room_for_label(engine, wd_bytes_of(""), call->error)) {
        return false;
    }
    wd_task *task = wd_task_add_for_call(call, !source);
    wd_labels_choose_for_undo(engine, call->method->id, &task->label);
    if (source) {
        wd_side_image_make(&task->image, source);
        task->errand.image = &task->image.commit;
    }
    begin(engine, task, force, reuses_ids, NULL);
    return true;
}

/* It has made its own checks. */
bool wd_replacement_import(wd_call *call, wd_engine *source, bool reuses_ids) {
    return replace(call, source, true, reuses_ids);
}

bool wd_method_restore(wd_call *call) {
    bool all = false, force = false;
    if (!wd_call_bool(call, wd_call_option(call, "all"), "all", &all) ||
        !wd_call_bool(call, wd_call_option(call, "force"), "force", &force)) {
        return false;
    }
    if (!wd_call_option(call, "label") == !wd_call_option(call, "tick")) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "restore needs either the option label or the option tick");
    }
    if (all && wd_call_option(call, "tick")) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "the option all needs a label, since each world counts its own ticks");
    }
    return all ? wd_saver_has_room_for_label(call->engine, (wd_bytes){0}, call->error) &&
                     wd_errand_hand_on(call)
               : replace(call, NULL, force, false);
}

const wd_host_request *wd_engine_begin_restore(wd_engine *engine, const wd_group_restore *restore,
                                               wd_error *error) {
    if (!wd_engine_check_snapshot(engine, restore->undo_label, false, error)) {
        return NULL;
    }
    wd_task *task = wd_task_add(engine, WD_HOST_REQUEST_METHOD);
    wd_pack_array(&task->bytes, 1);
    wd_pack_map(&task->bytes, 1);
    wd_pack_text(wd_pack_key(&task->bytes, "label"), restore->label);
    task->errand.method = WD_METHOD_restore;
    task->errand.bytes = wd_buffer_bytes(&task->bytes);
    task->is_taken = true;
    wd_buffer_printf(&task->label, "%s", restore->undo_label);
    begin(engine, task, restore->force, false, restore);
    return &task->errand;
}

bool wd_engine_pending_restore(const wd_engine *engine, wd_pending_restore *pending) {
    const wd_entry *note =
        wd_records_get(&engine->state.records, WD_NAMESPACE_NOTES, PENDING_RESTORE);
    wd_reader in = wd_reader_of(note ? note->is.value : (wd_bytes){"", 0});
    pending->id = wd_read_u64(&in);
    wd_bytes label = wd_read_sized(&in);
    pending->label = label.data;
    pending->legacy = wd_read_bytes(&in, in.left);
    return !in.failed && memchr(label.data, 0, label.size);
}

wd_engine *wd_engine_create_successor(const wd_engine *engine) {
    wd_engine *successor =
        wd_engine_create(&(wd_engine_def){.name = engine->state.name,
                                          .game_name = engine->state.game_name,
                                          .host = engine->state.host,
                                          .limits = engine->state.limits,
                                          .tick_rate_hz = engine->state.clock.forced_rate_hz,
                                          .paused = engine->state.clock.paused,
                                          .read_only = engine->read_only,
                                          .origin = WD_REPLACES});
    successor->replaced.is_reopening = true;
    successor->saver.may_be_behind = engine->saver.may_be_behind;
    return successor;
}

static wd_names rewound_worlds(const wd_engine *engine) {
    wd_names worlds = {0};
    for (wd_reader in = wd_reader_of(wd_buffer_bytes(&engine->replaced.rewound));
         in.left && !in.failed;) {
        wd_names_put(&worlds, wd_read_sized(&in), (void *)engine);
    }
    return worlds;
}

static bool stays(const void *rewound, wd_bytes world) {
    return !wd_names_find(rewound, world);
}

bool wd_replacement_read_terms(wd_engine *engine, wd_reader *in) {
    pausing pause = wd_read_u32(in);
    engine->state.clock.paused =
        pause == AS_ITS_HOST_SAYS ? engine->state.clock.paused : pause == IS_PAUSED;
    engine->replaced.must_fit = !wd_read_u32(in);
    wd_bytes names = wd_read_bytes(in, in->left);
    wd_buffer_append(&engine->replaced.rewound, names.data, names.size);
    wd_names rewound = rewound_worlds(engine);
    remove_mail(engine, stays, &rewound);
    wd_names_free(&rewound);
    wd_records_clear(&engine->state.records, WD_LEGACY_NAMESPACES & ~(1U << WD_NAMESPACE_OUTBOX |
                                                                      1U << WD_NAMESPACE_INBOX));
    return true;
}

uint64_t wd_replacement_reused_ids_at(const wd_engine *engine) {
    const wd_entry *note = wd_records_get(&engine->state.records, WD_NAMESPACE_NOTES, REUSED_IDS);
    return note ? wd_stamp_tick(note) : 0;
}

/* Going back past such an import reuses the ids once more, so the note is stamped anew. */
static bool check_ids(wd_engine *engine, wd_error *error) {
    const wd_entry *note = wd_records_get(&engine->state.records, WD_NAMESPACE_NOTES, REUSED_IDS);
    if (!note || (note->is.value.size && note->is.order <= engine->replaced.point_order)) {
        return true;
    }
    wd_stamp_put(&engine->state, WD_NAMESPACE_NOTES, REUSED_IDS);
    return !engine->replaced.must_fit ||
           wd_fail(error, WD_CONFLICT,
                   "since that point an import has given ids of %s to other entities, and clients "
                   "may have kept them: the option force accepts that",
                   engine->state.name);
}

/* Mail that goes back changes what the two worlds know of each other, as an exchange does. */
static bool check_mail(wd_engine *engine, wd_error *error) {
    wd_names rewound = rewound_worlds(engine);
    wd_since since = {
        .order = engine->replaced.point_order, .words = " since that point", .but = &rewound};
    bool ok = !engine->replaced.must_fit || wd_contacts_check(&engine->state, since, error);
    wd_entries contacts = wd_records_list(&engine->state.records, WD_NAMESPACE_CONTACTS);
    for (size_t i = 0; i < contacts.count; i++) {
        const wd_entry_def *contact = &contacts.items[i]->is;
        if (contact->order > since.order && wd_names_find(&rewound, contact->key)) {
            wd_contacts_note(&engine->state, contact->key);
        }
    }
    wd_vector_free(&contacts);
    wd_names_free(&rewound);
    return ok;
}

bool wd_replacement_open(wd_engine *engine, wd_error *error) {
    wd_records_remove(&engine->state.records, WD_NAMESPACE_NOTES, PENDING_RESTORE);
    wd_contacts_open(&engine->state);
    return engine->origin != WD_REPLACES || (check_mail(engine, error) && check_ids(engine, error));
}

bool wd_engine_needs_mail_check(const wd_engine *engine, uint64_t *number) {
    *number = engine->replaced.point_order;
    return engine->replaced.must_fit && engine->replaced.is_of_format_1;
}
