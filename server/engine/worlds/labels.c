/* The labels of kept points: snapshot and drop_label. */
#include "worlds/labels.h"

#include "engine/group.h"
#include "worlds/errands.h"

static const wd_entry *find(const wd_engine *engine, const char *label) {
    return wd_records_get(&engine->state.records, WD_NAMESPACE_LABELS, wd_bytes_of(label));
}

bool wd_engine_find_label(const wd_engine *engine, const char *label, wd_bytes *cut) {
    const wd_entry *entry = find(engine, label);
    *cut = entry ? entry->is.value : (wd_bytes){0};
    return entry != NULL;
}

void wd_engine_list_labels(const wd_engine *engine, wd_buffer *out) {
    wd_entries labels = wd_records_list(&engine->state.records, WD_NAMESPACE_LABELS);
    for (size_t i = 0; i < labels.count; i++) {
        wd_write_sized(out, labels.items[i]->is.key);
    }
    wd_vector_free(&labels);
}

void wd_undo_label(wd_buffer *out, wd_method_id method, uint64_t tick, unsigned attempt) {
    out->size = 0;
    wd_buffer_printf(out, "before-%s-%" PRIu64, wd_methods[method].name, tick);
    if (attempt > 1) {
        wd_buffer_printf(out, "-%u", attempt);
    }
}

void wd_labels_choose_for_undo(const wd_engine *engine, wd_method_id method, wd_buffer *out) {
    unsigned attempt = 0;
    do {
        wd_undo_label(out, method, engine->state.moment.tick, ++attempt);
    } while (find(engine, (const char *)out->data));
}

void wd_labels_put(wd_engine *engine, const char *label, wd_bytes cut) {
    wd_records_put(
        &engine->state.records,
        &(wd_entry_def){.space = WD_NAMESPACE_LABELS, .key = wd_bytes_of(label), .value = cut});
}

bool wd_engine_check_snapshot(const wd_engine *engine, const char *label, bool replace,
                              wd_error *error) {
    if (label && !replace && find(engine, label)) {
        return wd_fail(error, WD_CONFLICT,
                       "a kept point already has the label '%s': choose another, or use the option "
                       "replace",
                       label);
    }
    return wd_saver_has_room_for_label(engine, label ? wd_bytes_of(label) : (wd_bytes){0}, error);
}

void wd_engine_snapshot(wd_engine *engine, const char *label, wd_bytes cut) {
    if (label) {
        wd_labels_put(engine, label, cut);
    }
    wd_saver_note_version(engine);
    wd_saver_make_commit(engine, true, label);
}

bool wd_method_snapshot(wd_call *call) {
    wd_engine *engine = call->engine;
    wd_bytes given = {0};
    bool all = false, replace = false;
    if ((wd_call_arg(call, 0) && !wd_call_name(call, wd_call_arg(call, 0), "the label", &given)) ||
        !wd_call_bool(call, wd_call_option(call, "all"), "all", &all) ||
        !wd_call_bool(call, wd_call_option(call, "replace"), "replace", &replace)) {
        return false;
    }
    if (given.size && memchr(given.data, 0, given.size)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "a label cannot hold a zero byte");
    }
    const char *label =
        given.size ? wd_arena_copy(&engine->state.scratch, given.data, given.size) : NULL;
    if (!wd_engine_check_snapshot(engine, label, replace, call->error)) {
        return false;
    }
    if (all) {
        return wd_errand_hand_on(call);
    }
    wd_engine_snapshot(engine, label, (wd_bytes){0});
    wd_pack_uint(call->out, engine->state.moment.tick);
    return true;
}

bool wd_method_drop_label(wd_call *call) {
    wd_engine *engine = call->engine;
    wd_bytes label;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the label", &label)) {
        return false;
    }
    if (!wd_records_get(&engine->state.records, WD_NAMESPACE_LABELS, label)) {
        return wd_fail_named(call->error, WD_NOT_FOUND, "label", label,
                             "no kept point has the label '%.*s': see history", WD_SHOW(label));
    }
    if (engine->read_only || engine->saver.is_short_of_space) {
        return wd_errand_delete_point(call, label);
    }
    wd_records_remove(&engine->state.records, WD_NAMESPACE_LABELS, label);
    wd_saver_drop_label(engine, wd_arena_copy(&engine->state.scratch, label.data, label.size));
    return wd_call_done(call);
}
