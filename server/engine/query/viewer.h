/* A player as the reads know them: their identity, their sight and their groups.
 *
 * Sights and groups are system records, each a list of sized items. A sight's items are
 * packed queries, which are prepared when they are needed and again when the schema changes. */
#ifndef ENGINE_VIEWER_H
#define ENGINE_VIEWER_H

#include "query/prepared.h"

/* The union of its parts. */
typedef struct wd_sight {
    WD_VECTOR(wd_prepared_query *) parts;
    uint64_t serial; /* of its entry; zero without one */
    uint64_t records_version, schema_version;
} wd_sight;

/* Lent by the layer that reads queries. */
typedef wd_prepared_query *wd_prepare_fn(wd_state *state, wd_bytes query, wd_error *error);

typedef struct wd_viewer {
    wd_state *state;
    wd_prepare_fn *prepare;
    wd_blob *name;
    wd_bytes identity; /* the same */
    wd_sight sight;
    uint64_t rows_whole_ns; /* when their allowance of rows will be whole again */
} wd_viewer;

void wd_viewer_init(wd_viewer *viewer, wd_state *state, wd_bytes identity, wd_prepare_fn *prepare);
void wd_viewer_free(wd_viewer *viewer);
void wd_viewer_refresh(wd_viewer *viewer);

/* NULL while they see everything. */
static inline const wd_sight *wd_viewer_sight(wd_viewer *viewer) {
    const wd_state *state = viewer->state;
    if (viewer->sight.records_version != state->records.spaces[WD_NAMESPACE_SIGHT].version ||
        viewer->sight.schema_version != state->schema->version) {
        wd_viewer_refresh(viewer);
    }
    return viewer->sight.serial ? &viewer->sight : NULL;
}

/* Their names, each sized. */
wd_reader wd_viewer_groups(const wd_viewer *viewer);
bool wd_viewer_is_in_group(const wd_viewer *viewer, wd_bytes group);

/* A player may have spent their allowance of rows. `viewer` may be NULL for both. */
bool wd_viewer_may_scan(const wd_viewer *viewer, wd_error *error);
void wd_charge_scan(wd_state *state, wd_viewer *viewer, size_t rows);

#endif
