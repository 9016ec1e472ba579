/* Reloading, snapshotting or restoring a group of worlds as one, by two-phase commit.
 *
 * A coordinator, on the node that was asked, sends each step to every node and waits for all the
 * answers. A node passes it to each of its worlds in the group. A lone daemon is the one node.
 *
 *               reload                  snapshot          restore
 *     LOCK      the node names its worlds, and lets none open, go or move until END
 *     HOLD      tries the new game      checks the label  waits for its mail to come to rest
 *     PREPARE   unloads, and tries again                  builds the new engine
 *     MARK                                                saves the present, marked as in doubt
 *               - - - - - - - - -  the decision is recorded  - - - - - - - - - -
 *     COMMIT    installs the game       saves             saves the new engine's state
 *     END       goes on                 goes on           gives way to the new engine
 *
 * Whoever is left in doubt by a crash proposes to abort, and then follows the decision that was
 * recorded first. */
#ifndef GROUP_STEP_H
#define GROUP_STEP_H

#include "engine/host_request.h"
#include "persistence/backend.h"

/* Nothing has changed, and the coordinator may begin again. */
#define WD_TRY_AGAIN WD_PRECONDITION_FAILED

/* The numbers of both of these pass between nodes. */
typedef enum wd_group_work {
    WD_GROUP_RELOAD,
    WD_GROUP_SNAPSHOT,
    WD_GROUP_RESTORE,
    WD_GROUP_MAIL_CHECK /* HOLD only asks: see wd_engine_needs_mail_check */
} wd_group_work;
typedef enum wd_step_kind {
    WD_STEP_LOCK,
    WD_STEP_HOLD,
    WD_STEP_PREPARE,
    WD_STEP_MARK,
    WD_STEP_COMMIT,
    WD_STEP_END,
} wd_step_kind;

/* A text that does not apply is NULL. */
typedef struct wd_step {
    uint64_t id;
    uint64_t coordinator; /* its node, or zero without a cluster */
    wd_group_work work;
    wd_step_kind kind;
    bool dry_run, replace, force;
    bool is_alone;     /* a reload of one world, whose COMMIT is its own trial */
    bool has_decision; /* one may be recorded, by this step or a later one */
    const char *game;  /* that is read anew, by a reload or with a restore */
    const char *only_world;
    const char *label, *undo_label;
    const char *sender; /* for a mail check, with the number of its last letter */
    uint64_t number;
    const char *refusal; /* for END */
    wd_bytes bystanders; /* for a restore, as a wd_name_list: see wd_answers_plan_restore */
    wd_bytes members;    /* the group's worlds as a wd_name_list, once they are held */
} wd_step;

void wd_step_write(wd_buffer *out, const wd_step *step);

/* The step points into `bytes`. */
bool wd_step_read(wd_bytes bytes, wd_step *step);

/* Names of worlds in order, each padded to one size so that any thread can search the bytes. */
typedef struct wd_listed_name {
    char text[WD_WORLD_NAME_BYTES + 1];
} wd_listed_name;

void wd_name_list_add(wd_buffer *list, wd_bytes name);
void wd_name_list_sort(wd_buffer *list);
bool wd_name_list_has(wd_bytes list, wd_bytes name);

/* What a world keeps with a label of a cut: the step's u64 id, the u64 number of its members and,
 * in `main` alone, their sized names. */
void wd_cut_write(wd_buffer *out, const wd_step *step, const char *world);

/* Both block. The first proposal for an id stands, and `commits` becomes that. */
bool wd_decision_propose(wd_backend *backend, uint64_t id, bool *commits, wd_error *error);

/* Once nobody can be in doubt. */
void wd_decision_forget(wd_backend *backend, uint64_t id);

#endif
