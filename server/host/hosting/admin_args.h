/* The arguments of a method that the host carries out, checked. */
#ifndef HOST_ADMIN_ARGS_H
#define HOST_ADMIN_ARGS_H

#include "engine/host_request.h"
#include "hosting/games.h"

/* What was not given is zero. */
typedef struct wd_admin_args {
    char name[WD_WORLD_NAME_BYTES + 1];
    char *game_name;
    const wd_game_folder *game; /* the directory looks it up */
    bool without_game, paused, temporary, while_used;
    bool dry_run, world_only, replace, force, reload;
    uint32_t tick_rate_hz;
    wd_buffer game_args; /* the option `args`, packed */
    char *label;
    uint64_t tick;
    char *node;
    bool on;
} wd_admin_args;

/* Free it after a failure too. */
bool wd_admin_args_read(wd_admin_args *args, const wd_host_request *request,
                        const wd_limits *limits, wd_error *error);
void wd_admin_args_free(wd_admin_args *args);

/* The worlds that a request's token opens. */
typedef struct wd_scope {
    msgpack_zone zone;
    msgpack_object claims;
    const msgpack_object *worlds; /* NULL for all */
} wd_scope;

void wd_scope_read(wd_scope *scope, const wd_host_request *request);
bool wd_scope_has(const wd_scope *scope, const char *world);
void wd_scope_free(wd_scope *scope);

#endif
