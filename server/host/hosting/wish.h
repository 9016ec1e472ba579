/* The arguments of a method that the host carries out, checked. */
#ifndef HOST_WISH_H
#define HOST_WISH_H

#include "engine/host_request.h"
#include "hosting/games.h"

/* What was not given is zero. */
typedef struct wd_wish {
    char name[WD_WORLD_NAME_BYTES + 1];
    char *game_name;
    const wd_game_folder *game; /* the directory looks it up */
    bool without_game, paused, temporary;
    bool dry_run, world_only, replace, force, reload;
    uint32_t tick_rate_hz;
    wd_buffer args; /* packed */
    char *label;
    uint64_t tick;
    char *node;
    bool on;
} wd_wish;

/* Free it after a failure too. */
bool wd_wish_read(wd_wish *wish, const wd_host_request *errand, const wd_limits *limits,
                  wd_error *error);
void wd_wish_free(wd_wish *wish);

/* The worlds that an errand's token opens. */
typedef struct wd_scope {
    msgpack_zone zone;
    msgpack_object claims;
    const msgpack_object *worlds; /* NULL for all */
} wd_scope;

void wd_scope_read(wd_scope *scope, const wd_host_request *errand);
bool wd_scope_has(const wd_scope *scope, const char *world);
void wd_scope_free(wd_scope *scope);

#endif
