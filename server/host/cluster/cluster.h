/* This node's dealings with the other nodes. It belongs to the main thread.
 *
 * The database says which worlds are this node's. After each survey the directory is made to match:
 * it opens what it has been given, and ends what it has lost or is to give away. A world's lease is
 * released only once that world has ended here. */
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include "group/participant.h"

typedef struct wd_cluster wd_cluster;

wd_cluster *wd_cluster_create(wd_directory *directory, wd_participant *participant);

/* The directory is not ready until the worlds of the first survey are. */
void wd_cluster_start(wd_cluster *cluster);

/* Takes no more worlds or requests. Once it is idle and the directory is empty, finish it. */
void wd_cluster_stop(wd_cluster *cluster);
bool wd_cluster_is_idle(const wd_cluster *cluster);
void wd_cluster_finish(wd_cluster *cluster);
void wd_cluster_destroy(wd_cluster *cluster);

/* For each world that has ended. Its call, if it has one, is answered once its name is free. */
void wd_cluster_on_world_ended(wd_cluster *cluster, wd_world_entry *entry);

/* Each takes the call over. */
void wd_cluster_serve_method(wd_cluster *cluster, wd_admin_args *args, wd_host_call *call);
void wd_cluster_send_mail(wd_cluster *cluster, wd_host_call *call);
void wd_cluster_send_step(wd_cluster *cluster, wd_host_call *call);

/* Finds who has that game or, with NULL, any world. The result is a sized run of the nodes' sized
 * addresses, and then the stored worlds' sized names. */
void wd_cluster_survey_group(wd_cluster *cluster, const char *game, wd_host_call *call);

/* For `join`: ends well once the world is here, or with WD_REDIRECT and an address as the result.
 */
void wd_cluster_locate(wd_cluster *cluster, wd_host_call *call);

/* A packed list of some nodes' addresses, for a client to fall back on. */
wd_bytes wd_cluster_packed_addresses(const wd_cluster *cluster);

/* Whether a node served that page, even one that has gone since. */
bool wd_cluster_served(const wd_cluster *cluster, const char *origin);

void wd_cluster_write_metrics(const wd_cluster *cluster, wd_buffer *out);

#endif
