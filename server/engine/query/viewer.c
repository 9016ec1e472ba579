#include "query/viewer.h"

#include "base/error_fields.h"

void wd_viewer_init(wd_viewer *viewer, wd_state *state, wd_bytes identity, wd_prepare_fn *prepare) {
    wd_blob *name = wd_blob_copy(&state->schema->heap, identity);
    *viewer = (wd_viewer){state, prepare, name, .identity = wd_blob_bytes(name)};
}

static void clear_sight(wd_sight *sight) {
    for (size_t i = 0; i < sight->parts.count; i++) {
        wd_prepared_query_free(sight->parts.items[i]);
    }
    wd_vector_free(&sight->parts);
}

void wd_viewer_refresh(wd_viewer *viewer) {
    wd_state *state = viewer->state;
    wd_sight *sight = &viewer->sight;
    const wd_entry *entry = wd_records_get(&state->records, WD_NAMESPACE_SIGHT, viewer->identity);
    sight->records_version = state->records.spaces[WD_NAMESPACE_SIGHT].version;
    if (sight->serial == (entry ? entry->serial : 0) &&
        sight->schema_version == state->schema->version) {
        return;
    }
    clear_sight(sight);
    sight->serial = entry ? entry->serial : 0;
    sight->schema_version = state->schema->version;
    for (wd_reader in = wd_reader_of(entry ? entry->is.value : (wd_bytes){0});
         in.left && !in.failed;) {
        wd_error error;
        wd_prepared_query *part = viewer->prepare(state, wd_read_sized(&in), &error);
        if (part) {
            wd_vector_push(&sight->parts, part);
        } else {
            wd_log_printf(state, WD_LOG_WARN,
                          "a part of the sight of %.*s shows nothing until it is set again: %s",
                          WD_SHOW(viewer->identity), error.message);
        }
    }
}

wd_reader wd_viewer_groups(const wd_viewer *viewer) {
    const wd_entry *entry =
        wd_records_get(&viewer->state->records, WD_NAMESPACE_GROUPS, viewer->identity);
    return wd_reader_of(entry ? entry->is.value : (wd_bytes){0});
}

bool wd_viewer_is_in_group(const wd_viewer *viewer, wd_bytes group) {
    if (group.size == 0) {
        return false;
    }
    for (wd_reader in = wd_viewer_groups(viewer); in.left && !in.failed;) {
        if (wd_bytes_equal(wd_read_sized(&in), group)) {
            return true;
        }
    }
    return false;
}

void wd_viewer_free(wd_viewer *viewer) {
    clear_sight(&viewer->sight);
    wd_blob_release(viewer->name);
}

/* How many rows a scan takes is known only afterwards, so it may leave a debt. */
bool wd_viewer_may_scan(const wd_viewer *viewer, wd_error *error) {
    return !viewer || viewer->rows_whole_ns <= viewer->state->now.monotonic_ns + WD_SECOND_NS ||
           wd_fail_limit(error, WD_OVERLOADED, "player_rows_per_second",
                         "a player may scan %" PRIu64 " rows a second",
                         viewer->state->limits.player_rows_per_second);
}

void wd_charge_scan(wd_state *state, wd_viewer *viewer, size_t rows) {
    state->work_ns += rows * WD_EXAMINED_ROW_NS;
    if (viewer) {
        viewer->rows_whole_ns = WD_MAX(viewer->rows_whole_ns, state->now.monotonic_ns) +
                                rows * WD_SECOND_NS / state->limits.player_rows_per_second;
    }
}
