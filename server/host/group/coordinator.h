/* Leads the nodes through step.h, for one request at a time. It belongs to the main thread. */
#ifndef GROUP_COORDINATOR_H
#define GROUP_COORDINATOR_H

#include "hosting/directory.h"

typedef struct wd_coordinator wd_coordinator;

/* `reload`, or `snapshot` or `restore` of all. Takes over both the wish and the trip. */
void wd_coordinator_serve(wd_directory *directory, wd_wish *wish, wd_trip *trip);

/* Takes the trip over. `number` is that of its world's last letter at a point of format 1. */
void wd_coordinator_check_mail(wd_directory *directory, wd_trip *trip, uint64_t number);

/* For --watch. The outcome goes to the log. */
void wd_coordinator_reload(wd_directory *directory, const wd_game_folder *game);

#endif
