/* Room that players cannot take, in the pools that they share with the game and the other roles.
 *
 * The first half of a pool is for whoever comes. The third quarter is rationed: a player may hold
 * no more than an equal part of what is left of it, so the greedy stop and the modest go on. No
 * player's request reaches the last quarter. */
#ifndef ENGINE_POOLS_H
#define ENGINE_POOLS_H

#include "base/map.h"
#include "worldd/error.h"

/* How much of a pool is in use, with what is being asked for. */
typedef struct wd_pool_use {
    const char *name; /* of its limit */
    uint64_t limit, used;
    const wd_map *held; /* by payer; NULL if nobody keeps count, and then nothing is rationed */
    bool is_first;      /* the payer holds nothing else, and so needs no ration */
} wd_pool_use;

#define WD_POOL_USE(limits, limit_name, ...)                                                       \
    ((wd_pool_use){.name = #limit_name, .limit = (limits)->limit_name, __VA_ARGS__})

/* `payer` stands for the player whose request is running, and is zero for anyone else. It fails
 * with WD_OVERLOADED. */
bool wd_pool_admits(uint64_t payer, wd_pool_use use, wd_error *error);

/* Counts one more against the payer, if there is one, and returns whether that is their first. */
bool wd_pool_count(wd_map *held, uint64_t payer);

#endif
