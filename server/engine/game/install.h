/* Putting a game into a world, when it opens and on each reload: all of it, or nothing. */
#ifndef ENGINE_INSTALL_H
#define ENGINE_INSTALL_H

#include "game/declarations.h"

/* It begins with an empty game. */
void wd_runtime_init(wd_runtime *runtime, wd_ops *ops);
void wd_runtime_free(wd_runtime *runtime);

/* `is_new`: no game has run in this world, so it skips the migrations and runs `on_create` with the
 * packed `args`. */
bool wd_game_start(wd_runtime *runtime, bool is_new, wd_bytes args, wd_error *error);

/* Destroys the systems of a world that will not be saved again. */
void wd_game_tear_down(wd_runtime *runtime);

/* These do what engine/group.h says of reloading. If one sets `changed`, whether it fails or not,
 * the caller must make a version of the world. */
bool wd_game_check_loads(wd_runtime *runtime, wd_error *error);
bool wd_game_check_reload(wd_runtime *runtime, wd_error *error);
bool wd_game_try_reload(wd_runtime *runtime, wd_buffer *answer, bool *changed, wd_error *error);
bool wd_game_prepare_reload(wd_runtime *runtime, bool *changed, wd_error *error);
bool wd_game_reload(wd_runtime *runtime, wd_buffer *answer, bool *changed, wd_error *error);

/* Loads the old game again if a reload was prepared and not made. Returns `changed`. */
bool wd_game_cancel_reload(wd_runtime *runtime);

#endif
