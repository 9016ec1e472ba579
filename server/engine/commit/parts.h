/* A world as the parts of a commit: writing them, and reading them back.
 *
 * The ECS writes the entities. Round them go the engine's own records: a head, the schema and the
 * system records. */
#ifndef ENGINE_COMMIT_PARTS_H
#define ENGINE_COMMIT_PARTS_H

#include "commit/carried_over.h"
#include "engine/commit.h"

/* `id_ceiling` is the highest entity id that the commit reserves. */
void wd_parts_write_snapshot(wd_image *image, wd_state *state, wd_entity id_ceiling);

/* Where the last commit left off. */
typedef struct wd_saved {
    wd_cursor cursor;
    size_t edits;   /* of the schema */
    wd_ids written; /* since then, by requests, in components that otherwise only snapshots save */
} wd_saved;

/* False if only a snapshot will do. */
bool wd_parts_write_changes(wd_image *image, wd_state *state, wd_entity id_ceiling,
                            wd_saved *since);
void wd_parts_write_carried_over(wd_buffer *out, const wd_state *state,
                                 const wd_carried_terms *terms);

/* A whole world, apart from the commits that go to its store. */
typedef struct wd_side_image {
    wd_image image;
    WD_VECTOR(wd_bytes) parts;
    wd_commit commit;
} wd_side_image;

void wd_side_image_make(wd_side_image *side, wd_state *state);
void wd_side_image_free(wd_side_image *side);

/* Reads parts into `state`, and keeps what else they say. All zero, but for that, is a new one. */
typedef struct wd_loader {
    wd_state *state;
    bool has_parts, in_snapshot;
    size_t snapshot_bytes, journal_bytes;
    wd_entity id_ceiling;
    char *game_name; /* that the stored world ran; empty or NULL for none */
    wd_carried_over carried;
} wd_loader;

/* The newest snapshot's parts, and then each later commit's, in order. */
bool wd_loader_read(wd_loader *loader, wd_bytes part, wd_error *error);
void wd_loader_free(wd_loader *loader);

#endif
