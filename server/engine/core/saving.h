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
    uint64_t committed_order, durable_order; /* of the system records */
    bool is_temporary;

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
    bool snapshot_wanted, changed_since_snapshot;
    size_t snapshot_bytes, journal_bytes;
    size_t expected_bytes; /* of the snapshot that is being prepared for; else zero */
    uint64_t prepared_by_ns;
    uint64_t commits, snapshots, last_duration_ns;

    bool is_short_of_space;

    bool restored, may_be_behind;
    char *stored_game;
} wd_saver;

/* Before the epoch moves on. */
void wd_saver_skip_lost_numbers(wd_engine *engine);

/* After the last stored part, and before the game is installed. */
void wd_saver_open(wd_engine *engine);
void wd_saver_free(wd_saver *saver);

/* Makes some more memory ready for a snapshot, and returns whether to go ahead. Fresh memory costs
 * more than the copy into it, and so is come by in slices, with ticks between them. */
bool wd_saver_prepare_snapshot(wd_engine *engine);

/* There must be none in flight. */
void wd_saver_make_commit(wd_engine *engine, bool snapshot, const char *label);

/* The world as it now is becomes a version. */
void wd_saver_note_version(wd_engine *engine);

/* Makes a snapshot with which the store takes this label off its point. */
void wd_saver_drop_label(wd_engine *engine, const char *label);

/* Fails unless it is stored, and this label is in use or there may be one more. */
bool wd_saver_has_room_for_label(const wd_engine *engine, wd_bytes label, wd_error *error);

/* When a commit is next due, if nothing else happens. */
uint64_t wd_saver_due_ns(const wd_engine *engine);
void wd_saver_note_requests(wd_engine *engine, wd_mark since);

/* Not while the store is failing or far behind. The refusal says which, and returns false. */
bool wd_saver_takes_writes(const wd_engine *engine);
bool wd_saver_refuse_write(const wd_engine *engine, wd_error *error);

/* records.c: the engine's own records. */
void wd_record_write_snapshot(wd_image *image, wd_engine *engine, wd_entity id_ceiling);

/* The changes since the last commit. False if only a snapshot will do. */
bool wd_record_write_changes(wd_image *image, wd_engine *engine, wd_entity id_ceiling);

/* What is not rewound when another state takes the world's place. */
void wd_record_write_legacy(wd_buffer *out, const wd_engine *engine, wd_bytes terms);

#define WD_LEGACY_NAMESPACES                                                                       \
    (1U << WD_NAMESPACE_RETRY_KEYS | 1U << WD_NAMESPACE_LABELS | 1U << WD_NAMESPACE_OUTBOX |       \
     1U << WD_NAMESPACE_INBOX | 1U << WD_NAMESPACE_CONTACTS | 1U << WD_NAMESPACE_NOTES)

#endif
