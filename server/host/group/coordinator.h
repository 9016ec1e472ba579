/* Leads the nodes through step.h, for one request at a time. It belongs to the main thread. */
#ifndef GROUP_COORDINATOR_H
#define GROUP_COORDINATOR_H

#include "cluster/cluster.h"
#include "group/participant.h"

typedef struct wd_coordinator wd_coordinator;

/* `cluster` is NULL for a lone daemon. */
wd_coordinator *wd_coordinator_create(wd_directory *directory, wd_participant *participant,
                                      wd_cluster *cluster);
bool wd_coordinator_is_idle(const wd_coordinator *coordinator);
void wd_coordinator_destroy(wd_coordinator *coordinator);

/* `reload`, or `snapshot` or `restore` of all. Takes over both the arguments and the call. */
void wd_coordinator_serve(wd_coordinator *coordinator, wd_admin_args *args, wd_host_call *call);

/* Takes the call over. `number` is that of its world's last letter at a point of format 1. */
void wd_coordinator_check_mail(wd_coordinator *coordinator, wd_host_call *call, uint64_t number);

/* For --watch. The outcome goes to the log. */
void wd_coordinator_reload(wd_coordinator *coordinator, const wd_game_folder *game);

#endif
