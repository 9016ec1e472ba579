#include "commit/labels.h"

static const wd_entry *find(const wd_state *state, const char *label) {
    return wd_records_get(&state->records, WD_NAMESPACE_LABELS, wd_bytes_of(label));
}

bool wd_labels_find(const wd_state *state, const char *label, wd_bytes *cut) {
    const wd_entry *entry = find(state, label);
    *cut = entry ? entry->is.value : (wd_bytes){0};
    return entry != NULL;
}

void wd_undo_label(wd_buffer *out, wd_method_id method, uint64_t tick, unsigned attempt) {
    out->size = 0;
    wd_buffer_printf(out, "before-%s-%" PRIu64, wd_methods[method].name, tick);
    if (attempt > 1) {
        wd_buffer_printf(out, "-%u", attempt);
    }
}

void wd_labels_choose_for_undo(const wd_state *state, wd_method_id method, wd_buffer *out) {
    unsigned attempt = 0;
    do {
        wd_undo_label(out, method, state->moment.tick, ++attempt);
    } while (find(state, (const char *)out->data));
}

void wd_labels_put(wd_state *state, const char *label, wd_bytes cut) {
    wd_records_put(
        &state->records,
        &(wd_entry_def){.space = WD_NAMESPACE_LABELS, .key = wd_bytes_of(label), .value = cut});
}

bool wd_labels_have_room(const wd_state *state, wd_bytes label, wd_error *error) {
    if (state->is_temporary) {
        return wd_fail(error, WD_CONFLICT, "%s is a temporary world, which is never stored",
                       state->name);
    }
    size_t labels = wd_records_count(&state->records, WD_NAMESPACE_LABELS) +
                    !wd_records_get(&state->records, WD_NAMESPACE_LABELS, label);
    return !label.data ||
           WD_WITHIN(&state->limits, labelled_points, labels, WD_OVERLOADED,
                     "the number of labelled snapshots, which drop_label lowers,", error);
}

bool wd_labels_check_new(const wd_state *state, const char *label, bool replace, wd_error *error) {
    if (label && !replace && find(state, label)) {
        return wd_fail(error, WD_CONFLICT,
                       "a kept point already has the label '%s': choose another, or use the option "
                       "replace",
                       label);
    }
    return wd_labels_have_room(state, label ? wd_bytes_of(label) : (wd_bytes){0}, error);
}
