/* One world's part in what a host does to several as one: a reload, or a snapshot or restore of
 * all.
 *
 * The host holds every world, has each try what is asked, and goes on only if all can. A held world
 * runs no tick or request, sends no mail, and gives back the mail that it has not opened. */
#ifndef ENGINE_GROUP_H
#define ENGINE_GROUP_H

#include "engine/engine.h"

/* Does nothing, and returns false, while the world is opening, stopping or being replaced. Go on
 * taking the commits of a held world.
 */
bool wd_engine_hold(wd_engine *engine);
bool wd_engine_is_held(const wd_engine *engine);

/* Whether the whole world is on disk. The functions below need a world that is held and settled.
 * What they do is durable once it has settled again. */
bool wd_engine_is_settled(const wd_engine *engine);
void wd_engine_release(wd_engine *engine);

/* Both call `load_game`, and pack what `reload` answers. Trying runs the migrations and each
 * system's `load`, and undoes them. */
bool wd_engine_try_reload(wd_engine *engine, wd_buffer *answer, wd_error *error);
bool wd_engine_reload(wd_engine *engine, wd_buffer *answer, wd_error *error);
void wd_engine_log_refused_reload(wd_engine *engine, const char *why);

/* Between those two, once every world has passed its trial: runs the old game's `destroy` and tries
 * again, on just the state that the install will find. Releasing the world without a reload loads
 * the old game again. */
bool wd_engine_prepare_reload(wd_engine *engine, wd_error *error);

/* Tries only the declarations. That is enough for a single world, because a reload that fails is
 * undone too, though it then has to load the old game's systems again. */
bool wd_engine_check_reload(wd_engine *engine, wd_error *error);

/* Only calls `load_game`, and so needs no start. */
bool wd_engine_read_game(wd_engine *engine, wd_error *error);

/* A cut is one point in each of several worlds, all taken while all were held. `cut` is the host's
 * own account of it, which is kept with the label. `label` may be NULL. */
bool wd_engine_check_snapshot(const wd_engine *engine, const char *label, bool replace,
                              wd_error *error);
void wd_engine_snapshot(wd_engine *engine, const char *label, wd_bytes cut);

/* False if there is no such label. `cut` is empty if the point belongs to no cut. */
bool wd_engine_find_label(const wd_engine *engine, const char *label, wd_bytes *cut);

/* Appends each label, sized. */
void wd_engine_list_labels(const wd_engine *engine, wd_buffer *out);

/* Appends the sized name of each world that it has exchanged mail with. It need not be held. */
void wd_engine_list_contacts(const wd_engine *engine, wd_buffer *out);

/* Gives a host request as `restore` does, already taken. None of the group's mail may be on its
 * way.
 *
 * Build every world's new engine, then write every `present`, then record the decision where it
 * outlasts a crash, and only then write the new engines' commits. */
const wd_host_request *wd_engine_begin_restore(wd_engine *engine, const wd_group_restore *restore,
                                               wd_error *error);

/* Between restoring and starting. If the decision was to restore, fill a successor with the point
 * and the carried-over state, and start that instead. */
bool wd_engine_pending_restore(const wd_engine *engine, wd_pending_restore *pending);
wd_engine *wd_engine_create_successor(const wd_engine *engine);

/* Format 1 did not record to whom a world had posted. True if this engine restores such a point
 * without `force`. `number` gets that of the point's last letter, and the host must ask the other
 * worlds whether they have opened a later one. */
bool wd_engine_needs_mail_check(const wd_engine *engine, uint64_t *number);
bool wd_engine_has_opened_letter_after(const wd_engine *engine, const char *sender,
                                       uint64_t number);

#endif
