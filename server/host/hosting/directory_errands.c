/* The errands that list, copy, make, drop and write to worlds. Each that returns true has passed
 * its trip on or ended it. */
#include "base/reader.h"
#include "clock.h"
#include "cluster/cluster.h"
#include "group/coordinator.h"
#include "group/participant.h"
#include "hosting/backup.h"
#include "hosting/directory_state.h"

#include "protocol/pack.h"

void wd_directory_pack_row(const wd_directory *directory, wd_world_row row, size_t extra_keys,
                           wd_buffer *out) {
    const wd_listing *listing = wd_directory_hosted_here(directory, wd_bytes_of(row.name));
    wd_pack_map(out, 5 + extra_keys);
    wd_pack_text(out, "name");
    wd_pack_text(out, row.name);
    wd_pack_text(out, "game");
    wd_pack_text(out, row.game);
    wd_pack_text(out, "temporary");
    wd_pack_bool(out, row.temporary);
    wd_pack_text(out, "shard");
    listing ? wd_pack_uint(out, listing->shard) : wd_pack_nil(out);
    wd_pack_text(out, "trouble");
    wd_pack_text(out, listing ? wd_hosted_trouble(listing->world, wd_clock_monotonic_ns())
                              : row.trouble);
}

static bool list(const wd_directory *directory, const wd_scope *scope, wd_trip *trip) {
    size_t head = wd_pack_open(&trip->result), count = 0;
    for (size_t i = 0; i < directory->listings.count; i++) {
        const wd_listing *listing = directory->listings.items[i];
        wd_world_row row = {wd_hosted_name(listing->world), wd_listing_game(listing),
                            listing->temporary, NULL};
        if ((listing->state == WD_LISTING_OPEN || listing->state == WD_LISTING_DROPPING) &&
            wd_scope_has(scope, row.name)) {
            wd_directory_pack_row(directory, row, 0, &trip->result);
            count++;
        }
    }
    wd_pack_close_array(&trip->result, head, count);
    wd_trip_end(trip);
    return true;
}

static void read_backup(uv_work_t *work) {
    wd_trip *trip = work->data;
    const wd_directory *directory = trip->guide;
    wd_backup_serve(directory->grounds.depot, trip->errand->bytes, &trip->result, &trip->error);
}

static void on_backup_read(uv_work_t *work, int status) {
    (void)status;
    wd_trip *trip = work->data;
    ((wd_directory *)trip->guide)->backup_count--;
    wd_trip_end(trip);
    free(work);
}

static bool back_up(wd_directory *directory, wd_trip *trip) {
    uv_work_t *work = WD_NEW(uv_work_t);
    work->data = trip;
    trip->guide = directory;
    directory->backup_count++;
    WD_CHECK(uv_queue_work(directory->mailbox->bell.loop, work, read_backup, on_backup_read) == 0);
    return true;
}

static size_t count_worlds(const wd_directory *directory) {
    size_t count = 0;
    for (size_t i = 0; i < directory->places.count; i++) {
        count += directory->places.items[i].world_count;
    }
    return count;
}

static bool find_game(const wd_games *games, wd_wish *wish, wd_error *error) {
    wish->game = wish->game_name ? wd_games_named(games, wd_bytes_of(wish->game_name)) : NULL;
    if (wish->game || !wish->game_name) {
        return true;
    }
    wd_buffer known = {0};
    for (size_t i = 0; i < games->count; i++) {
        wd_buffer_printf(&known, "%s%s", i ? ", " : "", games->items[i].name);
    }
    wd_fail_named(error, WD_NOT_FOUND, "game", wd_bytes_of(wish->game_name),
                  "there is no game '%.255s': the daemon's --game folders are %s", wish->game_name,
                  known.size ? (const char *)known.data : "none");
    wd_buffer_free(&known);
    return false;
}

bool wd_directory_make(wd_directory *directory, wd_hosted_def def, wd_wish *wish, wd_trip *trip) {
    if (!find_game(directory->grounds.games, wish, &trip->error)) {
        return false;
    }
    if (wd_directory_hosted_here(directory, wd_bytes_of(wish->name))) {
        return wd_fail(&trip->error, WD_CONFLICT, "there is already a world '%s'", wish->name);
    }
    if (!WD_WITHIN(&directory->grounds.config->limits, worlds, count_worlds(directory) + 1,
                   WD_OVERLOADED, "the number of worlds", &trip->error)) {
        return false;
    }
    def.wish = *wish;
    if (trip->errand->method == WD_METHOD_fork || trip->errand->image) {
        def.source = (wd_source){.image = trip->errand->image,
                                 .world = wd_hosted_name(trip->from),
                                 .label = wish->label,
                                 .tick = wish->tick};
    }
    *wish = (wd_wish){0};
    wd_directory_add(directory, def)->trip = trip;
    return true;
}

/* If a game asks: with no game the new world could neither take its mail nor close. */
static void inherit_game(wd_wish *wish, const wd_trip *trip) {
    bool inherits =
        trip->errand->method == WD_METHOD_fork ? !wish->without_game : trip->errand->world != NULL;
    const wd_game_folder *game = inherits && trip->from ? wd_hosted_game(trip->from) : NULL;
    const char *name = game ? game->name : trip->game;
    if (name && !wish->game_name) {
        wish->game_name = wd_strdup(name);
    }
}

void wd_listing_deliver(wd_listing *listing, wd_trip *trip) {
    if (listing->is_postponed) {
        wd_fail(&trip->error, WD_STORAGE_ERROR, "the world is not open yet");
        wd_trip_end(trip);
        return;
    }
    trip->to = listing->world;
    wd_listing_post(listing, wd_hosted_deliver, trip);
}

bool wd_listing_drop(wd_listing *listing, const char *name, wd_trip *trip) {
    if (!listing) {
        return wd_fail_named(&trip->error, WD_NOT_FOUND, "world", wd_bytes_of(name),
                             "there is no world '%s'", name);
    }
    if (strcmp(name, WD_MAIN_WORLD) == 0) {
        return wd_fail(&trip->error, WD_CONFLICT, "the world main always exists");
    }
    if (listing->state != WD_LISTING_OPEN) {
        return wd_fail(&trip->error, WD_CONFLICT, "the world %s is still being %s", name,
                       listing->state == WD_LISTING_NEW ? "made" : "dropped");
    }
    listing->state = WD_LISTING_DROPPING;
    listing->trip = trip;
    wd_listing_post(listing, wd_hosted_erase, listing->world);
    return true;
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

static bool check_scope(const wd_scope *scope, const wd_wish *wish, wd_trip *trip) {
    const char *reach = reach_of(trip->errand->method);
    if (scope->worlds && reach) {
        return wd_fail(&trip->error, WD_FORBIDDEN, "%s every world, and the token is for only some",
                       reach);
    }
    return !wish->name[0] || wd_scope_has(scope, wish->name) ||
           wd_fail(&trip->error, WD_FORBIDDEN, "the token is not for the world '%s'", wish->name);
}

static bool grant(wd_directory *directory, const wd_scope *scope, wd_wish *wish, wd_trip *trip) {
    wd_method_id method = trip->errand->method;
    if (method == WD_METHOD_backup) {
        return back_up(directory, trip);
    }
    if (method == WD_METHOD_reload || method == WD_METHOD_snapshot || method == WD_METHOD_restore) {
        wd_coordinator_serve(directory, wish, trip);
        return true;
    }
    inherit_game(wish, trip);
    if (directory->cluster) {
        wd_cluster_serve_method(directory->cluster, wish, trip);
        return true;
    }
    switch (method) {
    case WD_METHOD_worlds: return list(directory, scope, trip);
    case WD_METHOD_create_world:
    case WD_METHOD_fork: return wd_directory_make(directory, (wd_hosted_def){0}, wish, trip);
    case WD_METHOD_drop_world:
        return wd_listing_drop(wd_directory_look_up(directory, wd_bytes_of(wish->name)), wish->name,
                               trip);
    case WD_METHOD_nodes:
        wd_pack_array(&trip->result, 0);
        wd_trip_end(trip);
        return true;
    default:
        return wd_fail(&trip->error, WD_CONFLICT,
                       "%s is for a cluster, and this daemon has no --store",
                       wd_methods[method].name);
    }
}

static bool serve_method(wd_directory *directory, wd_trip *trip) {
    wd_scope scope;
    wd_wish wish;
    wd_scope_read(&scope, trip->errand);
    bool granted =
        wd_wish_read(&wish, trip->errand, &directory->grounds.config->limits, &trip->error) &&
        check_scope(&scope, &wish, trip) && grant(directory, &scope, &wish, trip);
    wd_wish_free(&wish);
    wd_scope_free(&scope);
    return granted;
}

/* Whether it would take a world from a group, or copy a group that is half changed. */
static bool disturbs_group(const wd_host_request *errand) {
    return errand->kind == WD_HOST_REQUEST_CLOSE ||
           (errand->kind == WD_HOST_REQUEST_METHOD &&
            (errand->method == WD_METHOD_drop_world || errand->method == WD_METHOD_backup));
}

static bool serve(wd_directory *directory, wd_trip *trip) {
    const wd_host_request *errand = trip->errand;
    if (errand->kind == WD_HOST_REQUEST_STEP && trip->from) {
        wd_reader in = wd_reader_of(errand->bytes);
        wd_coordinator_check_mail(directory, trip, wd_read_u64(&in));
        return true;
    }
    if (errand->kind == WD_HOST_REQUEST_STEP) {
        wd_participant_serve(directory, trip);
        return true;
    }
    if (directory->participant && disturbs_group(errand)) {
        wd_participant_postpone(directory->participant, trip);
        return true;
    }
    if (directory->stopping) {
        /* With either code, a game's mail and new worlds are tried again. */
        return wd_fail(&trip->error, trip->is_visit ? WD_REDIRECT : WD_STORAGE_ERROR,
                       "the daemon is stopping");
    }
    if (errand->kind == WD_HOST_REQUEST_METHOD && errand->method == WD_METHOD_join) {
        wd_cluster_locate(directory->cluster, trip);
        return true;
    }
    if (errand->kind == WD_HOST_REQUEST_METHOD) {
        return serve_method(directory, trip);
    }
    wd_listing *listing = wd_directory_hosted_here(directory, wd_bytes_of(errand->world));
    if (errand->kind == WD_HOST_REQUEST_CLOSE) {
        return wd_listing_drop(listing && listing->world == trip->from ? listing : NULL,
                               errand->world, trip);
    }
    if (listing) {
        wd_listing_deliver(listing, trip);
    } else if (directory->cluster) {
        wd_cluster_send_mail(directory->cluster, trip);
    } else {
        return wd_fail_named(&trip->error, WD_NOT_FOUND, "world", wd_bytes_of(errand->world),
                             "there is no world '%s'", errand->world);
    }
    return true;
}

void wd_directory_serve(wd_directory *directory, wd_trip *trip) {
    if (!serve(directory, trip)) {
        wd_trip_end(trip);
    }
}
