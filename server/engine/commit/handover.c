#include "commit/handover.h"

#include "commit/labels.h"
#include "state/contacts.h"

static void note_pending(wd_state *state, const wd_group_restore *group, wd_buffer *note) {
    wd_write_u64(note, group->id);
    wd_write_sized(note, (wd_bytes){group->label, strlen(group->label) + 1});
    wd_parts_write_carried_over(note, state,
                                &(wd_carried_terms){WD_AS_ITS_HOST_SAYS, group->force, group});
}

/* Both worlds that may go on from here have the label, but this one does not have it yet. */
void wd_handover_begin(wd_handover *handover, wd_state *state, bool force, bool reuses_ids,
                       const wd_group_restore *group) {
    const char *label = (const char *)handover->label.data;
    wd_buffer note = {0};
    wd_state_begin(state);
    wd_labels_put(state, label, group ? group->undo_cut : (wd_bytes){0});

    wd_state_begin(state);
    if (group) {
        wd_mail_remove(state, group->includes, group->context);
        note_pending(state, group, &note);
    }
    if (reuses_ids) {
        /* The new engine stamps it, so that it comes after the present's point. */
        wd_records_put(&state->records,
                       &(wd_entry_def){.space = WD_NAMESPACE_NOTES, .key = WD_NOTE_REUSED_IDS});
    }
    wd_pausing pause = state->clock.paused ? WD_IS_PAUSED : WD_RUNS;
    wd_parts_write_carried_over(&handover->carried_over, state,
                                &(wd_carried_terms){pause, force, group});
    wd_state_end(state, false);

    /* The note takes no new order, so that all that the new engine does comes after this point. */
    if (group) {
        wd_records_put(&state->records, &(wd_entry_def){.space = WD_NAMESPACE_NOTES,
                                                        .key = WD_NOTE_PENDING_RESTORE,
                                                        .value = wd_buffer_bytes(&note),
                                                        .order = 1});
    }
    wd_side_image_make(&handover->present, state);
    wd_state_end(state, false);
    wd_buffer_free(&note);
    handover->present.commit.label = label;
    state->versions.awaited = state->versions.made;
    state->status.stands_still = true;
}

bool wd_handover_is_pending(const wd_state *state, wd_pending_restore *pending) {
    const wd_entry *note =
        wd_records_get(&state->records, WD_NAMESPACE_NOTES, WD_NOTE_PENDING_RESTORE);
    wd_reader in = wd_reader_of(note ? note->is.value : (wd_bytes){"", 0});
    pending->id = wd_read_u64(&in);
    wd_bytes label = wd_read_sized(&in);
    pending->label = label.data;
    pending->carried_over = wd_read_bytes(&in, in.left);
    return !in.failed && memchr(label.data, 0, label.size);
}

void wd_handover_free(wd_handover *handover) {
    wd_buffer_free(&handover->label);
    wd_buffer_free(&handover->carried_over);
    wd_side_image_free(&handover->present);
}
