#include "clock.h"
#include "cluster/cluster.h"
#include "group/participant.h"
#include "hosting/directory_state.h"
#include "log.h"
#include "workers/cores.h"

typedef struct news {
    wd_listing *listing;
    wd_milestone milestone;
    wd_error error;
} news;

static wd_shard *shard_of(const wd_listing *listing) {
    return listing->directory->places.items[listing->shard].shard;
}

void wd_listing_post(const wd_listing *listing, void (*function)(void *context), void *context) {
    wd_mailbox_post(wd_shard_mailbox(shard_of(listing)), function, context);
}

static void post_to_all(const wd_directory *directory, void (*function)(void *world)) {
    for (size_t i = 0; i < directory->listings.count; i++) {
        wd_listing *listing = directory->listings.items[i];
        wd_listing_post(listing, function, listing->world);
    }
}

static int compare_name(const wd_listing *listing, wd_bytes name) {
    return wd_bytes_compare(wd_bytes_of(wd_hosted_name(listing->world)), name);
}

/* Where the first listing of that name is, or would be. Those that are gone come after it. */
static size_t position_of(const wd_directory *directory, wd_bytes name) {
    size_t low = 0, high = directory->listings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_name(directory->listings.items[middle], name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

wd_listing *wd_directory_look_up(const wd_directory *directory, wd_bytes name) {
    size_t at = position_of(directory, name);
    wd_listing *listing = at < directory->listings.count ? directory->listings.items[at] : NULL;
    return listing && listing->state != WD_LISTING_GONE && compare_name(listing, name) == 0
               ? listing
               : NULL;
}

wd_listing *wd_directory_hosted_here(const wd_directory *directory, wd_bytes name) {
    wd_listing *listing = wd_directory_look_up(directory, name);
    return listing && listing->state != WD_LISTING_LEAVING ? listing : NULL;
}

const char *wd_listing_game(const wd_listing *listing) {
    const wd_game_folder *game = wd_hosted_game(listing->world);
    return game ? game->name : NULL;
}

static size_t index_of(const wd_directory *directory, const wd_hosted *world) {
    size_t at = position_of(directory, wd_bytes_of(wd_hosted_name(world)));
    while (directory->listings.items[at]->world != world) {
        at++;
    }
    return at;
}

wd_listing *wd_directory_listing_of(const wd_directory *directory, const wd_hosted *world) {
    return directory->listings.items[index_of(directory, world)];
}

wd_listing *wd_directory_add(wd_directory *directory, wd_hosted_def def) {
    wd_listing *listing = WD_NEW(wd_listing);
    wd_shard_place *places = directory->places.items;
    def.grounds = &directory->grounds;
    def.listing = listing;
    *listing = (wd_listing){.directory = directory,
                            .world = wd_hosted_create(&def),
                            .temporary = def.wish.temporary,
                            .state = def.is_stored ? WD_LISTING_OPEN : WD_LISTING_NEW,
                            .lease = def.lease,
                            .node = def.node};
    listing->is_unloaded = listing->is_unsettled = def.is_stored && !def.is_latecomer;
    directory->unloaded_count += listing->is_unloaded;
    directory->unsettled_count += listing->is_unsettled;
    for (size_t i = 1; i < directory->places.count; i++) {
        listing->shard =
            places[i].world_count < places[listing->shard].world_count ? i : listing->shard;
    }
    places[listing->shard].world_count++;

    size_t at = position_of(directory, wd_bytes_of(def.wish.name));
    wd_vector_push(&directory->listings, listing);
    wd_listing **all = directory->listings.items;
    memmove(all + at + 1, all + at, (directory->listings.count - 1 - at) * sizeof(wd_listing *));
    all[at] = listing;
    listing->is_postponed = directory->participant != NULL;
    if (!listing->is_postponed) {
        wd_shard_open_world(shard_of(listing), listing->world);
    }
    return listing;
}

void wd_directory_unlock(wd_directory *directory) {
    for (size_t i = 0; i < directory->listings.count; i++) {
        wd_listing *listing = directory->listings.items[i];
        if (listing->is_postponed) {
            listing->is_postponed = false;
            wd_shard_open_world(shard_of(listing), listing->world);
        }
    }
}

static void answer(wd_listing *listing, const wd_error *error) {
    if (listing->trip) {
        listing->trip->error = *error;
        wd_trip_end(listing->trip);
        listing->trip = NULL;
    }
}

static void on_loaded(wd_listing *listing) {
    wd_directory *directory = listing->directory;
    if (listing->is_unloaded && --directory->unloaded_count == 0 && !directory->stopping) {
        post_to_all(directory, wd_hosted_proceed);
    }
    listing->is_unloaded = false;
}

static void stop_awaiting(wd_listing *listing) {
    on_loaded(listing);
    listing->directory->unsettled_count -= listing->is_unsettled;
    listing->is_unsettled = false;
}

static void on_settled(wd_listing *listing) {
    stop_awaiting(listing);
    if (listing->state == WD_LISTING_NEW) {
        listing->state = WD_LISTING_OPEN;
        answer(listing, &(wd_error){0});
    }
}

/* The answer goes first, for a connection that drops its own world. */
static void on_erased(wd_listing *listing, const wd_error *error) {
    answer(listing, error);
    listing->state = error->code == WD_OK ? WD_LISTING_GONE : WD_LISTING_OPEN;
    if (listing->state == WD_LISTING_GONE) {
        listing->directory->places.items[listing->shard].world_count--;
        wd_listing_post(listing, wd_hosted_dismiss, listing->world);
    }
}

static void note_failure(wd_directory *directory, const wd_error *error) {
    if (directory->failure.code == WD_OK) {
        directory->failure = *error;
    } else {
        wd_log(WD_LOG_ERROR, NULL, "%s", error->message);
    }
    wd_directory_stop(directory);
}

static void on_ended(wd_listing *listing, bool stuck, const wd_error *error) {
    wd_directory *directory = listing->directory;
    wd_error cut_short;
    wd_fail(&cut_short, WD_STORAGE_ERROR, "the daemon is stopping");
    if (error->code != WD_OK && listing->state == WD_LISTING_LEAVING && !stuck) {
        wd_log(WD_LOG_WARN, NULL, "%s", error->message);
    } else if (error->code != WD_OK && (listing->state != WD_LISTING_NEW || stuck)) {
        note_failure(directory, error);
    }
    error = error->code == WD_OK ? &cut_short : error;
    if (listing->trip) {
        listing->trip->error = *error;
    }
    if (directory->cluster) {
        wd_cluster_see_off(directory->cluster, listing);
    }
    answer(listing, error);
    stop_awaiting(listing);
    size_t at = index_of(directory, listing->world);
    wd_listing **all = directory->listings.items;
    memmove(all + at, all + at + 1, (--directory->listings.count - at) * sizeof(wd_listing *));
    directory->places.items[listing->shard].world_count -= listing->state != WD_LISTING_GONE;
    directory->stuck |= stuck;
    if (!stuck) {
        wd_shard_destroy_world(shard_of(listing), listing->world);
    }
    free(listing);
}

static void on_news(void *context) {
    news *told = context;
    switch (told->milestone) {
    case WD_LOADED: on_loaded(told->listing); break;
    case WD_SETTLED: on_settled(told->listing); break;
    case WD_ERASED: on_erased(told->listing, &told->error); break;
    default: on_ended(told->listing, told->milestone == WD_STUCK, &told->error);
    }
    free(told);
}

static void tell(void *listing, wd_milestone milestone, const wd_error *error) {
    news *told = WD_NEW(news);
    *told = (news){listing, milestone, error ? *error : (wd_error){0}};
    wd_mailbox_post(told->listing->directory->mailbox, on_news, told);
}

typedef struct lost_store {
    wd_directory *directory;
    char world[WD_WORLD_NAME_BYTES + 1];
} lost_store;

static void on_lost_store(void *context) {
    lost_store *lost = context;
    const wd_listing *listing = wd_directory_look_up(lost->directory, wd_bytes_of(lost->world));
    if (listing) {
        wd_listing_post(listing, wd_hosted_commit_now, listing->world);
    }
    free(lost);
}

void wd_directory_hear_of_store(void *directory, const char *world, const char *text,
                                bool is_lost) {
    wd_log(WD_LOG_WARN, world, "%s", text);
    if (is_lost) {
        lost_store *lost = WD_NEW(lost_store);
        lost->directory = directory;
        (void)snprintf(lost->world, sizeof lost->world, "%s", world);
        wd_mailbox_post(lost->directory->mailbox, on_lost_store, lost);
    }
}

static void on_trip(void *trip) {
    wd_directory_serve(((wd_trip *)trip)->guide, trip);
}

static void send_trip(void *listing, wd_trip *trip) {
    wd_directory *directory = ((wd_listing *)listing)->directory;
    trip->guide = directory;
    wd_mailbox_post(directory->mailbox, on_trip, trip);
}

wd_directory *wd_directory_create(const wd_config *config, const wd_games *games, wd_depot *depot,
                                  const wd_lease *lease, wd_metrics *metrics, wd_mailbox *mailbox,
                                  wd_crowds *crowds) {
    wd_directory *directory = WD_NEW(wd_directory);
    directory->grounds =
        (wd_grounds){config, games, depot, lease, metrics, .tell = tell, .send = send_trip};
    directory->grounds.workers =
        wd_workers_create(config->workers.given ? config->workers.value
                                                : WD_MIN(wd_usable_cores() - 1, WD_MOST_WORKERS));
    directory->mailbox = mailbox;
    directory->cluster = lease ? wd_cluster_create(directory) : NULL;
    for (size_t i = 0; i < config->shards.value; i++) {
        wd_vector_push(&directory->places,
                       (wd_shard_place){.shard = wd_shard_create(&config->limits, crowds,
                                                                 directory->grounds.workers)});
    }
    return directory;
}

wd_cluster *wd_directory_cluster(const wd_directory *directory) {
    return directory->cluster;
}

static void for_each_shard(const wd_directory *directory, void (*function)(wd_shard *shard)) {
    for (size_t i = 0; i < directory->places.count; i++) {
        function(directory->places.items[i].shard);
    }
}

void wd_directory_start(wd_directory *directory) {
    for_each_shard(directory, wd_shard_start);
}

static void open_stored(wd_directory *directory, const char *name) {
    const wd_games *games = directory->grounds.games;
    wd_hosted_def def = {.is_stored = true, .is_essential = strcmp(name, WD_MAIN_WORLD) == 0};
    def.wish.game = def.is_essential && games->count ? &games->items[0] : NULL;
    (void)snprintf(def.wish.name, sizeof def.wish.name, "%s", name);

    wd_directory_add(directory, def);
}

/* A node that gets its first world of a game after a refused reload needs the files from before. */
static void read_games(const wd_grounds *grounds) {
    for (size_t i = 0; i < grounds->games->count; i++) {
        wd_game_files *files = wd_game_take_files(&grounds->games->items[i]);
        wd_game_read_files(grounds->config, files, &(wd_error){0});
        wd_game_return_files(&grounds->games->items[i], files);
    }
}

bool wd_directory_open_stored(wd_directory *directory, wd_error *error) {
    if (directory->cluster) {
        read_games(&directory->grounds);
        wd_cluster_start(directory->cluster);
        return true;
    }
    wd_store_names names = {0};
    bool listed = wd_depot_list(directory->grounds.depot, &names, error);
    if (listed) {
        open_stored(directory, WD_MAIN_WORLD);
    }
    for (size_t i = 0; listed && i < names.count; i++) {
        if (!wd_is_world_name(wd_bytes_of(names.items[i]))) {
            wd_log(WD_LOG_WARN, NULL, "%s.sqlite is left alone: no world can have that name",
                   names.items[i]);
        } else if (strcmp(names.items[i], WD_MAIN_WORLD) != 0) {
            open_stored(directory, names.items[i]);
        }
    }
    wd_store_names_free(&names);
    return listed;
}

bool wd_directory_is_ready(const wd_directory *directory) {
    return directory->unsettled_count == 0;
}

void wd_directory_stop(wd_directory *directory) {
    if (!directory->stopping) {
        directory->stopping = true;
        if (directory->participant) {
            wd_participant_give_up(directory->participant, "the daemon is stopping");
        }
        if (directory->cluster) {
            wd_cluster_stop(directory->cluster);
        }
        post_to_all(directory, wd_hosted_stop);
    }
}

bool wd_directory_is_stopping(const wd_directory *directory) {
    return directory->stopping;
}

bool wd_directory_is_empty(const wd_directory *directory) {
    return directory->listings.count == 0 && directory->backup_count == 0 &&
           !directory->coordinator && !directory->participant &&
           (!directory->cluster || wd_cluster_is_idle(directory->cluster));
}

void wd_directory_end_shards(wd_directory *directory) {
    if (directory->cluster) {
        wd_cluster_finish(directory->cluster);
    }
    for_each_shard(directory, wd_shard_stop);
    for_each_shard(directory, wd_shard_wait);
}

bool wd_directory_outcome(const wd_directory *directory, wd_error *error) {
    const wd_error *failure = &directory->failure;
    return failure->code == WD_OK ||
           wd_fail_from(error, failure->code, failure, "%s", failure->message);
}

bool wd_directory_is_stuck(const wd_directory *directory) {
    return directory->stuck;
}

void wd_directory_destroy(wd_directory *directory) {
    if (directory->cluster) {
        wd_cluster_destroy(directory->cluster);
    }
    for_each_shard(directory, wd_shard_destroy);
    wd_workers_destroy(directory->grounds.workers);
    wd_vector_free(&directory->places);
    wd_vector_free(&directory->listings);
    free(directory);
}

wd_hosted *wd_directory_find(const wd_directory *directory, wd_bytes name, wd_error *error) {
    const wd_listing *listing = wd_directory_hosted_here(directory, name);
    if (!listing && directory->stopping) {
        wd_fail(error, WD_OVERLOADED, "the daemon is stopping");
    } else if (!listing && directory->cluster && wd_is_world_name(name)) {
        wd_fail(error, WD_REDIRECT, "the world %.*s is not on this node", WD_SHOW(name));
    } else if (!listing) {
        wd_fail_named(error, WD_NOT_FOUND, "world", name, "there is no world '%.*s'",
                      WD_SHOW(name));
    }
    return listing ? listing->world : NULL;
}

wd_shard *wd_directory_shard_of(const wd_directory *directory, const wd_hosted *world) {
    return shard_of(wd_directory_listing_of(directory, world));
}

const char *wd_directory_trouble(const wd_directory *directory) {
    uint64_t now_ns = wd_clock_monotonic_ns();
    uint64_t patience_ns = directory->grounds.config->limits.commit_lag_seconds * WD_SECOND_NS;
    const char *trouble = directory->stopping ? "the daemon is stopping" : NULL;
    if (directory->cluster && !wd_lease_is_held(directory->grounds.lease)) {
        return "the database is out of reach";
    }
    for (size_t i = 0; !trouble && i < directory->listings.count; i++) {
        const wd_listing *listing = directory->listings.items[i];
        trouble =
            listing->state == WD_LISTING_OPEN ? wd_hosted_trouble(listing->world, now_ns) : NULL;
    }
    for (size_t i = 0; !trouble && i < directory->places.count; i++) {
        uint64_t since_ns = wd_shard_busy_since_ns(directory->places.items[i].shard);
        trouble = since_ns && since_ns + patience_ns < now_ns ? "a tick is overdue" : NULL;
    }
    return trouble;
}
