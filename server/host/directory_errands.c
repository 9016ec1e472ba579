/* The errands that list, copy, make, drop and write to worlds. Each that returns true has passed
 * its trip on or ended it. */
#include "backup.h"
#include "clock.h"
#include "directory_state.h"
#include "protocol/object.h"
#include "protocol/pack.h"

/* A token's `worlds`, which is NULL if it is for all. */
static bool is_within(const msgpack_object *allowed, const char *name) {
    for (size_t i = 0; wd_object_is(allowed, MSGPACK_OBJECT_ARRAY) && i < allowed->via.array.size;
         i++) {
        if (wd_object_equals_text(&allowed->via.array.ptr[i], name)) {
            return true;
        }
    }
    return !allowed;
}

static void pack_row(const wd_listing *listing, uint64_t now_ns, wd_buffer *out) {
    const wd_game_folder *game = wd_hosted_game(listing->world);
    wd_pack_map(out, 5);
    wd_pack_text(out, "name");
    wd_pack_text(out, wd_hosted_name(listing->world));
    wd_pack_text(out, "game");
    wd_pack_text(out, game ? game->name : NULL);
    wd_pack_text(out, "temporary");
    wd_pack_bool(out, listing->temporary);
    wd_pack_text(out, "shard");
    wd_pack_uint(out, listing->shard);
    wd_pack_text(out, "trouble");
    wd_pack_text(out, wd_hosted_trouble(listing->world, now_ns));
}

static bool list(const wd_directory *directory, const msgpack_object *allowed, wd_trip *trip) {
    uint64_t now_ns = wd_clock_monotonic_ns();
    size_t head = wd_pack_open(&trip->result), count = 0;
    for (size_t i = 0; i < directory->listings.count; i++) {
        const wd_listing *listing = directory->listings.items[i];
        if ((listing->state == WD_LISTING_OPEN || listing->state == WD_LISTING_DROPPING) &&
            is_within(allowed, wd_hosted_name(listing->world))) {
            pack_row(listing, now_ns, &trip->result);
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

static bool back_up(wd_directory *directory, const msgpack_object *allowed, wd_trip *trip) {
    if (allowed) {
        return wd_fail(&trip->error, WD_FORBIDDEN,
                       "a backup holds every world, and the token is for only some");
    }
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

static bool make(wd_directory *directory, wd_wish *wish, wd_trip *trip) {
    if (wd_directory_look_up(directory, wd_bytes_of(wish->name))) {
        return wd_fail(&trip->error, WD_CONFLICT, "there is already a world '%s'", wish->name);
    }
    if (!WD_WITHIN(&directory->grounds.config->limits, worlds, count_worlds(directory) + 1,
                   WD_OVERLOADED, "the number of worlds", &trip->error)) {
        return false;
    }
    wd_hosted_def def = {.wish = *wish};
    if (trip->errand->method == WD_METHOD_fork) {
        def.wish.game = wish->without_game ? NULL : wd_hosted_game(trip->from);
        def.source = (wd_source){.image = trip->errand->image,
                                 .world = wd_hosted_name(trip->from),
                                 .label = wish->label,
                                 .tick = wish->tick};
    } else if (trip->errand->world && !wish->game) {
        /* A game asked. With no game the new world could neither take its mail nor close. */
        def.wish.game = wd_hosted_game(trip->from);
    }
    *wish = (wd_wish){0};
    wd_directory_add(directory, def)->trip = trip;
    return true;
}

static bool drop(wd_listing *listing, const char *name, wd_trip *trip) {
    if (!listing) {
        return wd_fail(&trip->error, WD_NOT_FOUND, "there is no world '%s'", name);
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

static bool grant(wd_directory *directory, const msgpack_object *allowed, wd_wish *wish,
                  wd_trip *trip) {
    if (trip->errand->method == WD_METHOD_worlds) {
        return list(directory, allowed, trip);
    }
    if (trip->errand->method == WD_METHOD_backup) {
        return back_up(directory, allowed, trip);
    }
    if (!is_within(allowed, wish->name)) {
        return wd_fail(&trip->error, WD_FORBIDDEN, "the token is not for the world '%s'",
                       wish->name);
    }
    return trip->errand->method == WD_METHOD_drop_world
               ? drop(wd_directory_look_up(directory, wd_bytes_of(wish->name)), wish->name, trip)
               : make(directory, wish, trip);
}

static bool serve_method(wd_directory *directory, wd_trip *trip) {
    msgpack_zone zone;
    msgpack_object claims;
    wd_wish wish;
    WD_CHECK(msgpack_zone_init(&zone, 1024) &&
             wd_object_unpack(trip->errand->claims, &zone, &claims));
    bool granted = wd_wish_read(&wish, trip->errand, directory->grounds.games,
                                &directory->grounds.config->limits, &trip->error) &&
                   grant(directory, wd_object_get(&claims, "worlds"), &wish, trip);
    wd_wish_free(&wish);
    msgpack_zone_destroy(&zone);
    return granted;
}

static bool serve(wd_directory *directory, wd_trip *trip) {
    const wd_errand *errand = trip->errand;
    if (directory->stopping) {
        /* With this code, a game's mail and new worlds are tried again in the next run. */
        return wd_fail(&trip->error, WD_STORAGE_ERROR, "the daemon is stopping");
    }
    if (errand->kind == WD_ERRAND_METHOD) {
        return serve_method(directory, trip);
    }
    wd_listing *listing = wd_directory_look_up(directory, wd_bytes_of(errand->world));
    if (errand->kind == WD_ERRAND_CLOSE) {
        return drop(listing && listing->world == trip->from ? listing : NULL, errand->world, trip);
    }
    if (!listing) {
        return wd_fail(&trip->error, WD_NOT_FOUND, "there is no world '%s'", errand->world);
    }
    trip->to = listing->world;
    wd_listing_post(listing, wd_hosted_deliver, trip);
    return true;
}

void wd_directory_serve(wd_directory *directory, wd_trip *trip) {
    if (!serve(directory, trip)) {
        wd_trip_end(trip);
    }
}
