/* Setting what a player sees, and which groups they are in. */
#ifndef ENGINE_OPS_PLAYERS_H
#define ENGINE_OPS_PLAYERS_H

#include "ops/ops.h"

/* Each query is packed, and has been prepared once to check it. */
bool wd_op_set_sight(wd_ops *ops, wd_bytes identity, const wd_bytes *queries, size_t count,
                     wd_error *error);
bool wd_op_set_groups(wd_ops *ops, wd_bytes identity, const wd_bytes *names, size_t count,
                      wd_error *error);

/* Drops both. */
bool wd_op_forget_player(wd_ops *ops, wd_bytes identity, wd_error *error);

#endif
