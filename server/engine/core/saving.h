/* Turning the world into commits, and commits back into the world.
 *
 * A commit holds effects, not commands, so reopening runs no game code. One is in flight at a time,
 * started when a reply waits and else about once a second. */
#ifndef ENGINE_SAVING_H
#define ENGINE_SAVING_H

#include "engine/engine.h"
#include "schema/schema.h"
#include "world/image.h"

typedef enum wd_commit_stage { WD_NO_COMMIT, WD_COMMIT_MADE, WD_COMMIT_TAKEN } wd_commit_stage;

typedef struct wd_saver {
    /* Each tick, and each change between ticks, is a version of the world. */
    uint64_t version, awaited_version, committed_version, durable_version;
    uint64_t durable_tick;

    wd_commit_stage stage;
    wd_commit commit;
    wd_image image;
    WD_VECTOR(wd_bytes) parts;
    char *label;
    uint64_t started_ns, taken_ns, snapshot_ns;
    wd_entity id_ceiling; /* that the commit reserves up to */
    bool is_last;

    wd_cursor cursor;
    wd_mark snapshot_mark;
    size_t saved_edits; /* of the schema */
    wd_ids written;     /* by requests, in components that otherwise only snapshots save */
    bool snapshot_wanted;
    size_t snapshot_bytes, journal_bytes;
    uint64_t commits, snapshots, last_duration_ns;

    bool restored;
    char *stored_game;
} wd_saver;

/* After the last stored part, and before the game is installed. */
void wd_saver_open(wd_engine *engine);
void wd_saver_free(wd_saver *saver);

/* There must be none in flight. */
void wd_saver_make_commit(wd_engine *engine, bool snapshot, const char *label);

/* When a commit is next due, if nothing else happens. */
uint64_t wd_saver_due_ns(const wd_engine *engine);
void wd_saver_note_requests(wd_engine *engine, wd_mark since);

/* Fails while the store is failing or far behind. */
bool wd_saver_takes_writes(const wd_engine *engine, wd_error *error);

/* records.c: the engine's own records. */
enum { WD_RECORD_HEAD = WD_FIRST_OWNER_RECORD, WD_RECORD_SCHEMA, WD_RECORD_LEDGER };

void wd_record_write_head(wd_buffer *out, const wd_engine *engine);
void wd_record_write_schema(wd_buffer *out, const wd_schema *schema);

#endif
