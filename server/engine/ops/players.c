#include "ops/players.h"

static bool keep_list(wd_state *state, wd_namespace space, wd_bytes identity, const wd_bytes *items,
                      size_t count, wd_error *error) {
    wd_buffer value = {0};
    for (size_t i = 0; i < count; i++) {
        wd_write_sized(&value, items[i]);
    }
    const wd_entry *old = wd_records_get(&state->records, space, identity);
    size_t world_bytes = old ? 0
                             : wd_world_bytes(state->world) + wd_records_bytes(&state->records) +
                                   sizeof(wd_entry) + identity.size + value.size;
    bool ok = WD_WITHIN(&state->limits, payload_bytes, value.size, WD_TOO_LARGE,
                        "the size of a sight or a list of groups", error) &&
              WD_WITHIN(&state->limits, world_bytes, world_bytes, WD_OVERLOADED,
                        "the world's memory", error);
    /* An equal one is left alone, since a new entry makes the player's deltas start over. */
    if (ok && (!old || !wd_bytes_equal(old->is.value, wd_buffer_bytes(&value)))) {
        wd_records_put(
            &state->records,
            &(wd_entry_def){.space = space, .key = identity, .value = wd_buffer_bytes(&value)});
    }
    wd_buffer_free(&value);
    return ok;
}

bool wd_op_set_sight(wd_ops *ops, wd_bytes identity, const wd_bytes *queries, size_t count,
                     wd_error *error) {
    return wd_state_check_writable(ops->state, "set_sight", error) &&
           keep_list(ops->state, WD_NAMESPACE_SIGHT, identity, queries, count, error);
}

bool wd_op_set_groups(wd_ops *ops, wd_bytes identity, const wd_bytes *names, size_t count,
                      wd_error *error) {
    return wd_state_check_writable(ops->state, "set_groups", error) &&
           keep_list(ops->state, WD_NAMESPACE_GROUPS, identity, names, count, error);
}

bool wd_op_forget_player(wd_ops *ops, wd_bytes identity, wd_error *error) {
    if (!wd_state_check_writable(ops->state, "forget_player", error)) {
        return false;
    }
    wd_records_remove(&ops->state->records, WD_NAMESPACE_SIGHT, identity);
    wd_records_remove(&ops->state->records, WD_NAMESPACE_GROUPS, identity);
    return true;
}
