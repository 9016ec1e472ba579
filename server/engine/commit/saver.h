/* The commit layer: turning versions of the world into commits, and when.
 *
 * A commit holds effects, not commands, so reopening runs no game code. One is in flight at a time,
 * started when a version is awaited and else about once a second. Beside this are the other ways in
 * which a world is stored: kept points (labels.h), exports (transfer.h) and handover.h. */
#ifndef ENGINE_COMMIT_SAVER_H
#define ENGINE_COMMIT_SAVER_H

#include "commit/parts.h"

typedef enum wd_commit_stage { WD_NO_COMMIT, WD_COMMIT_MADE, WD_COMMIT_TAKEN } wd_commit_stage;

typedef struct wd_saver {
    wd_state *state;
    bool restored; /* the world came from the store */
    bool is_short_of_space;

    /* The commit in flight. */
    wd_commit_stage stage;
    wd_commit commit;
    wd_image image;
    WD_VECTOR(wd_bytes) parts;
    char *label;
    uint64_t started_ns, taken_ns;
    wd_entity id_ceiling; /* that it reserves up to */
    bool is_last;
    wd_saved saved;

    /* When to take a snapshot. */
    wd_mark snapshot_mark;
    uint64_t snapshot_ns;
    bool snapshot_wanted, changed_since_snapshot;
    size_t snapshot_bytes, journal_bytes;
    size_t expected_bytes; /* of the snapshot that is being prepared for; else zero */
    uint64_t prepared_by_ns;

    uint64_t commits, snapshots, last_duration_ns;
} wd_saver;

void wd_saver_init(wd_saver *saver, wd_state *state);
void wd_saver_free(wd_saver *saver);

/* Passes over the ids and letter numbers that lost commits may have used. Call it before the epoch
 * moves on. */
void wd_saver_skip_lost_numbers(wd_saver *saver, wd_loader *loader);

/* After the last stored part, and before the game is installed. */
void wd_saver_open(wd_saver *saver, const wd_loader *loader, wd_origin origin);

/* Has the next commit save all that was written since that mark, even in components that otherwise
 * only snapshots save. */
void wd_saver_note_requests(wd_saver *saver, wd_mark since);

/* When a commit is next due, if nothing else happens. */
uint64_t wd_saver_due_ns(const wd_saver *saver, bool has_clients);

/* Makes some more memory ready for a snapshot, and returns whether to go ahead. Fresh memory costs
 * more than the copy into it, so it is touched in slices, with ticks between them. */
bool wd_saver_prepare_snapshot(wd_saver *saver);

/* Each makes a commit, so there must be none in flight. `label` may be NULL but for the last, whose
 * snapshot has the store take that label off its point. */
void wd_saver_make_commit(wd_saver *saver, bool snapshot, const char *label);
void wd_saver_snapshot(wd_saver *saver, const char *label, wd_bytes cut);
void wd_saver_drop_label(wd_saver *saver, const char *label);

/* The commit that has been made, or NULL. engine/engine.h describes the other three. */
const wd_commit *wd_saver_take_commit(wd_saver *saver);
void wd_saver_commit_done(wd_saver *saver);
void wd_saver_commit_now(wd_saver *saver);
void wd_saver_redo_commit_as_snapshot(wd_saver *saver);

/* Makes no more commits, and drops one that has not been taken. */
void wd_saver_give_up(wd_saver *saver);

/* Not while the store is failing or far behind. The refusal says which, and returns false. */
bool wd_saver_takes_writes(const wd_saver *saver);
bool wd_saver_refuse_write(const wd_saver *saver, wd_error *error);

#endif
