/* One world's part in what a host does to several as one: a reload, or a snapshot or restore of
 * all.
 *
 * The host holds every world, has each try what is asked, and goes on only if all can. A held world
 * runs no tick or request, sends no mail, and gives back the mail that it has not opened. */
#ifndef ENGINE_GROUP_H
#define ENGINE_GROUP_H

#include "engine/host_request.h"

/* False, doing nothing, while it is opening, stopping or being replaced. Go on taking its commits.
 */
bool wd_engine_hold(wd_engine *engine);
bool wd_engine_is_held(const wd_engine *engine);

/* Whether all of it is on disk. What follows is for a world that is held and settled, and it takes
 * effect once the world has settled again. */
bool wd_engine_is_settled(const wd_engine *engine);
void wd_engine_release(wd_engine *engine);

/* Both call `load_game`, and pack what `reload` answers. Trying runs the migrations and each
 * system's `load`, and undoes them. */
bool wd_engine_try_reload(wd_engine *engine, wd_buffer *answer, wd_error *error);
bool wd_engine_reload(wd_engine *engine, wd_buffer *answer, wd_error *error);
void wd_engine_log_refused_reload(wd_engine *engine, const char *why);

/* Tries only the declarations. A reload that fails changes nothing either, so one world alone needs
 * no more, but by then the old game has been destroyed and is loaded again. */
bool wd_engine_check_reload(wd_engine *engine, wd_error *error);

/* Only calls `load_game`, and so needs no start. */
bool wd_engine_read_game(wd_engine *engine, wd_error *error);

/* A cut is one point in each of several worlds, all taken while all were held. `cut` is the host's
 * own account of it, which is kept with the label. `label` may be NULL. */
bool wd_engine_check_snapshot(const wd_engine *engine, const char *label, bool replace,
                              wd_error *error);
void wd_engine_snapshot(wd_engine *engine, const char *label, wd_bytes cut);

/* False if there is no such label. No bytes if its point is of no cut. */
bool wd_engine_find_label(const wd_engine *engine, const char *label, wd_bytes *cut);

/* Appends each label, sized. */
void wd_engine_list_labels(const wd_engine *engine, wd_buffer *out);

/* Writes the label that keeps the present, such as "before-restore-7". Count `attempt` up from 1
 * while that label is taken. */
void wd_undo_label(wd_buffer *out, wd_method_id method, uint64_t tick, unsigned attempt);

typedef struct wd_group_restore {
    uint64_t id; /* of the host's decision */
    const char *label;
    bool force;
    const char *undo_label;
    wd_bytes undo_cut;

    /* Whether that world goes back too, so that the mail between the two does. */
    bool (*includes)(const void *context, wd_bytes world);
    const void *context;
} wd_group_restore;

/* Gives a host request as `restore` does, already taken. None of the group's mail may be on its
 * way.
 *
 * Build every world's new engine, then write every `present`, then record the decision where it
 * outlasts a crash, and only then write the new engines' commits. */
const wd_host_request *wd_engine_begin_restore(wd_engine *engine, const wd_group_restore *restore,
                                               wd_error *error);

/* A world whose last commit is such a `present`. The fields last as long as its engine. */
typedef struct wd_pending_restore {
    uint64_t id;
    const char *label;
    wd_bytes legacy;
} wd_pending_restore;

/* Between restoring and starting. If the decision was to restore, fill a successor with the point
 * and the legacy, and start that instead. */
bool wd_engine_pending_restore(const wd_engine *engine, wd_pending_restore *pending);
wd_engine *wd_engine_create_successor(const wd_engine *engine);

/* Format 1 did not record to whom a world had posted. If a new engine is of such a point and is not
 * forced, this gives the number of its last letter then, and the other worlds have to be asked. */
bool wd_engine_needs_mail_check(const wd_engine *engine, uint64_t *number);
bool wd_engine_has_opened_letter_after(const wd_engine *engine, const char *sender,
                                       uint64_t number);

#endif
