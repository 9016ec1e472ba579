/* --watch: reloading the worlds of a game when its files have changed and then stayed still.
 *
 * It compares the folder's listing a few times a second, off the loop. Unlike inotify, that also
 * works across a container's mount, through links, and when the folder itself is replaced. */
#ifndef HOST_WATCH_H
#define HOST_WATCH_H

#include "group/coordinator.h"

typedef struct wd_watch wd_watch;

/* Call it before the game is first read. The paths must outlive it; `data_folder` is left out. */
wd_watch *wd_watch_start(uv_loop_t *loop, const wd_game_folder *game, const char *data_folder,
                         wd_coordinator *coordinator);

/* Its memory goes before the loop ends. */
void wd_watch_stop(wd_watch *watch);

#endif
