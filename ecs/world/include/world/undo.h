/* Putting state of one's own under a world's undo. */
#ifndef WORLD_UNDO_H
#define WORLD_UNDO_H

#include "worldd/world.h"

/* Runs exactly once: with `undone` if the change is to be put back, else when the outermost `begin`
 * is committed. It must not change the world. */
typedef void wd_undo_fn(void *saved, bool undone);

/* Copies `saved`. Outside any `begin` the change is final, and `fn` runs at once. */
void wd_undo_push(wd_world *world, wd_undo_fn *fn, void *saved, size_t size_bytes);

/* Remembers a variable that is about to change; it must stay where it is. */
void wd_undo_keep(wd_world *world, void *variable, size_t size_bytes);

/* Inside a `begin`, it grows with every change that is made or queued. */
size_t wd_undo_position(const wd_world *world);

#endif
