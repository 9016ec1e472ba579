/* Choosing among a cluster's nodes. A `game` is NULL for a world that has none. */
#ifndef CLUSTER_PLACEMENT_H
#define CLUSTER_PLACEMENT_H

#include "persistence/registry.h"

/* NULL if there is none. */
wd_node *wd_nodes_with_id(const wd_nodes *nodes, uint64_t id);
wd_node *wd_nodes_at(const wd_nodes *nodes, const char *address);

bool wd_node_has_game(const wd_node *node, const char *game);

/* Of those that have the game and are neither draining nor late, the one with fewest worlds, or
 * NULL. One that is full is chosen only if all are. `shunned` is an id, or zero. */
wd_node *wd_nodes_choose(const wd_nodes *nodes, const char *game, uint64_t shunned);

/* For a world that nobody hosts: the same, or else one that is draining. */
wd_node *wd_nodes_choose_or_draining(const wd_nodes *nodes, const char *game);

#endif
