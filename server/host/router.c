#include "router.h"

#include "base/reader.h"
#include "hosting/store_requests.h"
#include "protocol/pack.h"

struct wd_router {
    wd_directory *directory;
    wd_participant *participant;
    wd_cluster *cluster;
    wd_coordinator *coordinator;
    size_t backup_count; /* pages that are being read */
};

static void read_backup(void *context, wd_host_call *call) {
    const wd_router *router = context;
    wd_backup_serve(wd_directory_host(router->directory)->backend, call->request.bytes,
                    &call->result, &call->error);
}

static void after_backup(void *router, wd_host_call *call) {
    ((wd_router *)router)->backup_count--;
    wd_host_call_complete(call);
}

/* Each function below that returns true has passed its call on or completed it. */

static bool back_up(wd_router *router, wd_host_call *call) {
    router->backup_count++;
    wd_host_call_run_blocking(call, wd_directory_mailbox(router->directory)->bell.loop, read_backup,
                              after_backup, router);
    return true;
}

static bool list(const wd_directory *directory, const wd_scope *scope, wd_host_call *call) {
    const wd_world_entries *entries = wd_directory_entries(directory);
    size_t head = wd_pack_open(&call->result), count = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const wd_world_entry *entry = entries->items[i];
        wd_world_row row = {wd_hosted_name(entry->world), wd_world_entry_game(entry),
                            entry->temporary, NULL};
        if ((entry->state == WD_ENTRY_OPEN || entry->state == WD_ENTRY_DROPPING) &&
            wd_scope_has(scope, row.name)) {
            wd_directory_pack_row(directory, row, 0, &call->result);
            count++;
        }
    }
    wd_pack_close_array(&call->result, head, count);
    wd_host_call_complete(call);
    return true;
}

/* A fork, or a world that a game makes, runs the asker's game unless another is named. Without one
 * it could neither open its mail nor close. */
static void inherit_game(wd_admin_args *args, const wd_host_call *call) {
    bool inherits =
        call->request.method == WD_METHOD_fork ? !args->without_game : call->request.world != NULL;
    const wd_game_folder *game = inherits && call->from ? wd_hosted_game(call->from) : NULL;
    const char *name = game ? game->name : call->game;
    if (name && !args->game_name) {
        args->game_name = wd_strdup(name);
    }
}

/* Words for a method that reaches every world, else NULL. */
static const char *reach_of(wd_method_id method) {
    switch (method) {
    case WD_METHOD_backup: return "a backup holds";
    case WD_METHOD_drain: return "a drain may move";
    case WD_METHOD_snapshot:
    case WD_METHOD_restore: return "the option all takes";
    default: return NULL;
    }
}

static bool check_scope(const wd_scope *scope, const wd_admin_args *args, wd_host_call *call) {
    const char *reach = reach_of(call->request.method);
    if (scope->worlds && reach) {
        return wd_fail(&call->error, WD_FORBIDDEN, "%s every world, and the token is for only some",
                       reach);
    }
    return !args->name[0] || wd_scope_has(scope, args->name) ||
           wd_fail(&call->error, WD_FORBIDDEN, "the token is not for the world '%s'", args->name);
}

static bool dispatch_method(wd_router *router, const wd_scope *scope, wd_admin_args *args,
                            wd_host_call *call) {
    wd_directory *directory = router->directory;
    wd_method_id method = call->request.method;
    if (method == WD_METHOD_backup) {
        return back_up(router, call);
    }
    if (method == WD_METHOD_reload || method == WD_METHOD_snapshot || method == WD_METHOD_restore) {
        wd_coordinator_serve(router->coordinator, args, call);
        return true;
    }
    inherit_game(args, call);
    if (router->cluster) {
        wd_cluster_serve_method(router->cluster, args, call);
        return true;
    }
    switch (method) {
    case WD_METHOD_worlds: return list(directory, scope, call);
    case WD_METHOD_create_world:
    case WD_METHOD_fork: return wd_directory_make(directory, (wd_hosted_def){0}, args, call);
    case WD_METHOD_drop_world:
        return wd_world_entry_drop(wd_directory_look_up(directory, wd_bytes_of(args->name)),
                                   args->name, call);
    case WD_METHOD_nodes:
        wd_pack_array(&call->result, 0);
        wd_host_call_complete(call);
        return true;
    default:
        return wd_fail(&call->error, WD_CONFLICT,
                       "%s is for a cluster, and this daemon has no --store",
                       wd_methods[method].name);
    }
}

static bool serve_method(wd_router *router, wd_host_call *call) {
    wd_directory *directory = router->directory;
    wd_scope scope;
    wd_admin_args args;
    wd_scope_read(&scope, &call->request);
    bool served = wd_admin_args_read(&args, &call->request,
                                     &wd_directory_host(directory)->config->limits, &call->error) &&
                  check_scope(&scope, &args, call) && dispatch_method(router, &scope, &args, call);
    wd_admin_args_free(&args);
    wd_scope_free(&scope);
    return served;
}

/* Whether it would take a world from a group, or copy a group that is half changed. */
static bool disturbs_group(const wd_host_request *request) {
    return request->kind == WD_HOST_REQUEST_CLOSE ||
           (request->kind == WD_HOST_REQUEST_METHOD &&
            (request->method == WD_METHOD_drop_world || request->method == WD_METHOD_backup));
}

static bool serve(wd_router *router, wd_host_call *call) {
    wd_directory *directory = router->directory;
    const wd_host_request *request = &call->request;
    if (request->kind == WD_HOST_REQUEST_STEP && call->from) {
        wd_reader in = wd_reader_of(request->bytes);
        wd_coordinator_check_mail(router->coordinator, call, wd_read_u64(&in));
        return true;
    }
    if (request->kind == WD_HOST_REQUEST_STEP) {
        wd_participant_serve(router->participant, call);
        return true;
    }
    if (wd_directory_is_locked(directory) && disturbs_group(request)) {
        wd_directory_postpone(directory, call);
        return true;
    }
    if (wd_directory_is_stopping(directory)) {
        /* With either code, a game's mail and new worlds are tried again. */
        return wd_fail(&call->error, call->is_remote ? WD_REDIRECT : WD_STORAGE_ERROR,
                       "the daemon is stopping");
    }
    if (request->kind == WD_HOST_REQUEST_METHOD && request->method == WD_METHOD_join) {
        wd_cluster_locate(router->cluster, call);
        return true;
    }
    if (request->kind == WD_HOST_REQUEST_METHOD) {
        return serve_method(router, call);
    }
    wd_world_entry *entry = wd_directory_hosted_here(directory, wd_bytes_of(request->world));
    if (request->kind == WD_HOST_REQUEST_CLOSE) {
        return wd_world_entry_drop(entry && entry->world == call->from ? entry : NULL,
                                   request->world, call);
    }
    if (entry) {
        wd_world_entry_deliver(entry, call);
    } else if (router->cluster) {
        wd_cluster_send_mail(router->cluster, call);
    } else {
        return wd_fail_named(&call->error, WD_NOT_FOUND, "world", wd_bytes_of(request->world),
                             "there is no world '%s'", request->world);
    }
    return true;
}

void wd_router_serve(wd_router *router, wd_host_call *call) {
    if (!serve(router, call)) {
        wd_host_call_complete(call);
    }
}

static void route(void *router, wd_host_call *call) {
    wd_router_serve(router, call);
}

static void on_world_ended(void *context, wd_world_entry *entry) {
    const wd_router *router = context;
    if (router->cluster) {
        wd_cluster_on_world_ended(router->cluster, entry);
    }
}

static void on_stopping(void *context) {
    const wd_router *router = context;
    wd_participant_give_up(router->participant, "the daemon is stopping");
    if (router->cluster) {
        wd_cluster_stop(router->cluster);
    }
}

wd_router *wd_router_create(wd_host_context host, wd_mailbox *mailbox,
                            wd_connection_totals *totals) {
    wd_router *router = WD_NEW(wd_router);
    router->directory = wd_directory_create(
        &(wd_directory_def){host, mailbox, totals, route, on_world_ended, on_stopping, router});
    router->participant = wd_participant_create(router->directory);
    router->cluster = host.lease ? wd_cluster_create(router->directory, router->participant) : NULL;
    router->coordinator =
        wd_coordinator_create(router->directory, router->participant, router->cluster);
    return router;
}

void wd_router_destroy(wd_router *router) {
    wd_coordinator_destroy(router->coordinator);
    if (router->cluster) {
        wd_cluster_destroy(router->cluster);
    }
    wd_participant_destroy(router->participant);
    wd_directory_destroy(router->directory);
    free(router);
}

wd_directory *wd_router_directory(const wd_router *router) {
    return router->directory;
}

wd_cluster *wd_router_cluster(const wd_router *router) {
    return router->cluster;
}

wd_coordinator *wd_router_coordinator(const wd_router *router) {
    return router->coordinator;
}

/* A node that gets its first world of a game after a refused reload needs the files from before. */
static void read_games(const wd_host_context *host) {
    for (size_t i = 0; i < host->games->count; i++) {
        wd_game_files *files = wd_game_take_files(&host->games->items[i]);
        wd_game_read_files(host->config, files, &(wd_error){0});
        wd_game_return_files(&host->games->items[i], files);
    }
}

bool wd_router_open_worlds(wd_router *router, wd_error *error) {
    if (!router->cluster) {
        return wd_directory_open_stored(router->directory, error);
    }
    read_games(wd_directory_host(router->directory));
    wd_cluster_start(router->cluster);
    return true;
}

bool wd_router_is_idle(const wd_router *router) {
    return wd_directory_entries(router->directory)->count == 0 && router->backup_count == 0 &&
           wd_coordinator_is_idle(router->coordinator) &&
           !wd_directory_is_locked(router->directory) &&
           (!router->cluster || wd_cluster_is_idle(router->cluster));
}

void wd_router_finish(wd_router *router) {
    if (router->cluster) {
        wd_cluster_finish(router->cluster);
    }
    wd_directory_end_shards(router->directory);
}
