#include "hosting/directory.h"

#include "clock.h"
#include "log.h"
#include "protocol/pack.h"
#include "workers/cores.h"

typedef struct shard_load {
    wd_shard *shard;
    size_t world_count;
} shard_load;

struct wd_directory {
    wd_directory_def def;
    WD_VECTOR(shard_load) shards;
    wd_world_entries entries;

    bool has_all_added;
    size_t unloaded_count, unsettled_count;
    bool stopping, stuck;
    wd_error failure; /* the first */

    bool is_locked;
    WD_VECTOR(wd_host_call *) postponed;
};

typedef struct world_report {
    wd_world_entry *entry;
    wd_milestone milestone;
    wd_error error;
} world_report;

wd_shard *wd_world_entry_shard(const wd_world_entry *entry) {
    return entry->directory->shards.items[entry->shard].shard;
}

void wd_world_entry_post(const wd_world_entry *entry, void (*function)(void *world)) {
    wd_mailbox_post(wd_shard_mailbox(wd_world_entry_shard(entry)), function, entry->world);
}

static void post_to_all(const wd_directory *directory, void (*function)(void *world)) {
    for (size_t i = 0; i < directory->entries.count; i++) {
        wd_world_entry *entry = directory->entries.items[i];
        wd_world_entry_post(entry, function);
    }
}

static int compare_name(const wd_world_entry *entry, wd_bytes name) {
    return wd_bytes_compare(wd_bytes_of(wd_hosted_name(entry->world)), name);
}

/* Where the first entry of that name is, or would be. Those that are gone come after it. */
static size_t position_of(const wd_directory *directory, wd_bytes name) {
    size_t low = 0, high = directory->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_name(directory->entries.items[middle], name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

wd_world_entry *wd_directory_look_up(const wd_directory *directory, wd_bytes name) {
    size_t at = position_of(directory, name);
    wd_world_entry *entry = at < directory->entries.count ? directory->entries.items[at] : NULL;
    return entry && entry->state != WD_ENTRY_GONE && compare_name(entry, name) == 0 ? entry : NULL;
}

wd_world_entry *wd_directory_hosted_here(const wd_directory *directory, wd_bytes name) {
    wd_world_entry *entry = wd_directory_look_up(directory, name);
    return entry && entry->state != WD_ENTRY_LEAVING ? entry : NULL;
}

const char *wd_world_entry_game(const wd_world_entry *entry) {
    const wd_game_folder *game = wd_hosted_game(entry->world);
    return game ? game->name : NULL;
}

static size_t index_of(const wd_directory *directory, const wd_hosted *world) {
    size_t at = position_of(directory, wd_bytes_of(wd_hosted_name(world)));
    while (directory->entries.items[at]->world != world) {
        at++;
    }
    return at;
}

wd_world_entry *wd_directory_entry_of(const wd_directory *directory, const wd_hosted *world) {
    return directory->entries.items[index_of(directory, world)];
}

wd_world_entry *wd_directory_add(wd_directory *directory, wd_hosted_def def) {
    wd_world_entry *entry = WD_NEW(wd_world_entry);
    shard_load *shards = directory->shards.items;
    def.host = &directory->def.host;
    def.entry = entry;
    *entry = (wd_world_entry){.directory = directory,
                              .world = wd_hosted_create(&def),
                              .temporary = def.args.temporary,
                              .state = def.is_stored ? WD_ENTRY_OPEN : WD_ENTRY_NEW,
                              .lease = def.lease,
                              .node = def.node};
    entry->is_unloaded = entry->is_unsettled = def.is_stored && !def.opens_late;
    directory->unloaded_count += entry->is_unloaded;
    directory->unsettled_count += entry->is_unsettled;
    for (size_t i = 1; i < directory->shards.count; i++) {
        entry->shard = shards[i].world_count < shards[entry->shard].world_count ? i : entry->shard;
    }
    shards[entry->shard].world_count++;

    size_t at = position_of(directory, wd_bytes_of(def.args.name));
    wd_vector_push(&directory->entries, entry);
    wd_world_entry **all = directory->entries.items;
    memmove(all + at + 1, all + at, (directory->entries.count - 1 - at) * sizeof(wd_world_entry *));
    all[at] = entry;
    entry->is_postponed = directory->is_locked;
    if (!entry->is_postponed) {
        wd_shard_open_world(wd_world_entry_shard(entry), entry->world);
    }
    return entry;
}

void wd_directory_pack_row(const wd_directory *directory, wd_world_row row, size_t extra_keys,
                           wd_buffer *out) {
    const wd_world_entry *entry = wd_directory_hosted_here(directory, wd_bytes_of(row.name));
    wd_pack_map(out, 5 + extra_keys);
    wd_pack_text(out, "name");
    wd_pack_text(out, row.name);
    wd_pack_text(out, "game");
    wd_pack_text(out, row.game);
    wd_pack_text(out, "temporary");
    wd_pack_bool(out, row.temporary);
    wd_pack_text(out, "shard");
    entry ? wd_pack_uint(out, entry->shard) : wd_pack_nil(out);
    wd_pack_text(out, "trouble");
    wd_pack_text(out,
                 entry ? wd_hosted_trouble(entry->world, wd_clock_monotonic_ns()) : row.trouble);
}

static size_t count_worlds(const wd_directory *directory) {
    size_t count = 0;
    for (size_t i = 0; i < directory->shards.count; i++) {
        count += directory->shards.items[i].world_count;
    }
    return count;
}

static bool find_game(const wd_games *games, wd_admin_args *args, wd_error *error) {
    args->game = args->game_name ? wd_games_named(games, wd_bytes_of(args->game_name)) : NULL;
    if (args->game || !args->game_name) {
        return true;
    }
    wd_buffer known = {0};
    for (size_t i = 0; i < games->count; i++) {
        wd_buffer_printf(&known, "%s%s", i ? ", " : "", games->items[i].name);
    }
    wd_fail_named(error, WD_NOT_FOUND, "game", wd_bytes_of(args->game_name),
                  "there is no game '%.255s': the daemon's --game folders are %s", args->game_name,
                  known.size ? (const char *)known.data : "none");
    wd_buffer_free(&known);
    return false;
}

bool wd_directory_make(wd_directory *directory, wd_hosted_def def, wd_admin_args *args,
                       wd_host_call *call) {
    if (!find_game(directory->def.host.games, args, &call->error)) {
        return false;
    }
    if (wd_directory_hosted_here(directory, wd_bytes_of(args->name))) {
        return wd_fail(&call->error, WD_CONFLICT, "there is already a world '%s'", args->name);
    }
    if (!WD_WITHIN(&directory->def.host.config->limits, worlds, count_worlds(directory) + 1,
                   WD_OVERLOADED, "the number of worlds", &call->error)) {
        return false;
    }
    def.args = *args;
    if (call->request.method == WD_METHOD_fork || call->request.image) {
        def.source = (wd_engine_source){.image = call->request.image,
                                        .world = call->from ? wd_hosted_name(call->from) : NULL,
                                        .label = args->label,
                                        .tick = args->tick};
    }
    *args = (wd_admin_args){0};
    wd_directory_add(directory, def)->call = call;
    return true;
}

void wd_world_entry_deliver(wd_world_entry *entry, wd_host_call *call) {
    if (entry->is_postponed) {
        wd_fail(&call->error, WD_STORAGE_ERROR, "the world is not open yet");
        wd_host_call_complete(call);
        return;
    }
    wd_host_call_post(call, wd_shard_mailbox(wd_world_entry_shard(entry)), wd_hosted_deliver,
                      entry->world);
}

bool wd_world_entry_drop(wd_world_entry *entry, const char *name, wd_host_call *call) {
    if (!entry) {
        return wd_fail_named(&call->error, WD_NOT_FOUND, "world", wd_bytes_of(name),
                             "there is no world '%s'", name);
    }
    if (strcmp(name, WD_MAIN_WORLD) == 0) {
        return wd_fail(&call->error, WD_CONFLICT, "the world main always exists");
    }
    if (entry->state != WD_ENTRY_OPEN) {
        return wd_fail(&call->error, WD_CONFLICT, "the world %s is still being %s", name,
                       entry->state == WD_ENTRY_NEW ? "made" : "dropped");
    }
    entry->state = WD_ENTRY_DROPPING;
    entry->call = call;
    wd_world_entry_post(entry, wd_hosted_erase);
    return true;
}

void wd_directory_route(wd_directory *directory, wd_host_call *call) {
    directory->def.route(directory->def.context, call);
}

void wd_directory_lock(wd_directory *directory) {
    directory->is_locked = true;
}

bool wd_directory_is_locked(const wd_directory *directory) {
    return directory->is_locked;
}

void wd_directory_postpone(wd_directory *directory, wd_host_call *call) {
    wd_vector_push(&directory->postponed, call);
}

void wd_directory_unlock(wd_directory *directory) {
    directory->is_locked = false;
    for (size_t i = 0; i < directory->entries.count; i++) {
        wd_world_entry *entry = directory->entries.items[i];
        if (entry->is_postponed) {
            entry->is_postponed = false;
            wd_shard_open_world(wd_world_entry_shard(entry), entry->world);
        }
    }
    for (size_t i = 0; i < directory->postponed.count; i++) {
        wd_directory_route(directory, directory->postponed.items[i]);
    }
    directory->postponed.count = 0;
}

/* ---- What worlds report ---- */

static void answer(wd_world_entry *entry, const wd_error *error) {
    if (entry->call) {
        entry->call->error = *error;
        wd_host_call_complete(entry->call);
        entry->call = NULL;
    }
}

static void on_loaded(wd_world_entry *entry) {
    wd_directory *directory = entry->directory;
    if (entry->is_unloaded && --directory->unloaded_count == 0 && !directory->stopping) {
        post_to_all(directory, wd_hosted_proceed);
    }
    entry->is_unloaded = false;
}

static void stop_awaiting(wd_world_entry *entry) {
    on_loaded(entry);
    entry->directory->unsettled_count -= entry->is_unsettled;
    entry->is_unsettled = false;
}

static void on_settled(wd_world_entry *entry) {
    stop_awaiting(entry);
    if (entry->state == WD_ENTRY_NEW) {
        entry->state = WD_ENTRY_OPEN;
        answer(entry, &(wd_error){0});
    }
}

/* Answer before dismissing the world, since the asker may be connected to it. */
static void on_erased(wd_world_entry *entry, const wd_error *error) {
    answer(entry, error);
    entry->state = error->code == WD_OK ? WD_ENTRY_GONE : WD_ENTRY_OPEN;
    if (entry->state == WD_ENTRY_GONE) {
        entry->directory->shards.items[entry->shard].world_count--;
        wd_world_entry_post(entry, wd_hosted_dismiss);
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

static void on_ended(wd_world_entry *entry, bool stuck, const wd_error *error) {
    wd_directory *directory = entry->directory;
    wd_error cut_short;
    wd_fail(&cut_short, WD_STORAGE_ERROR, "the daemon is stopping");
    if (error->code != WD_OK && entry->state == WD_ENTRY_LEAVING && !stuck) {
        wd_log(WD_LOG_WARN, NULL, "%s", error->message);
    } else if (error->code != WD_OK && (entry->state != WD_ENTRY_NEW || stuck)) {
        note_failure(directory, error);
    }
    error = error->code == WD_OK ? &cut_short : error;
    if (entry->call) {
        entry->call->error = *error;
    }
    directory->def.on_ended(directory->def.context, entry);
    answer(entry, error);
    stop_awaiting(entry);
    size_t at = index_of(directory, entry->world);
    wd_world_entry **all = directory->entries.items;
    memmove(all + at, all + at + 1, (--directory->entries.count - at) * sizeof(wd_world_entry *));
    directory->shards.items[entry->shard].world_count -= entry->state != WD_ENTRY_GONE;
    directory->stuck |= stuck;
    if (!stuck) {
        wd_shard_destroy_world(wd_world_entry_shard(entry), entry->world);
    }
    free(entry);
}

static void on_report(void *context) {
    world_report *sent = context;
    switch (sent->milestone) {
    case WD_LOADED: on_loaded(sent->entry); break;
    case WD_SETTLED: on_settled(sent->entry); break;
    case WD_ERASED: on_erased(sent->entry, &sent->error); break;
    default: on_ended(sent->entry, sent->milestone == WD_STUCK, &sent->error);
    }
    free(sent);
}

static void report(void *entry, wd_milestone milestone, const wd_error *error) {
    world_report *sent = WD_NEW(world_report);
    *sent = (world_report){entry, milestone, error ? *error : (wd_error){0}};
    wd_mailbox_post(sent->entry->directory->def.mailbox, on_report, sent);
}

typedef struct lost_store {
    wd_directory *directory;
    char world[WD_WORLD_NAME_BYTES + 1];
} lost_store;

static void on_lost_store(void *context) {
    lost_store *lost = context;
    const wd_world_entry *entry = wd_directory_look_up(lost->directory, wd_bytes_of(lost->world));
    if (entry) {
        wd_world_entry_post(entry, wd_hosted_commit_now);
    }
    free(lost);
}

void wd_directory_on_store_event(void *directory, const char *world, const char *text,
                                 bool is_lost) {
    wd_log(WD_LOG_WARN, world, "%s", text);
    if (is_lost) {
        lost_store *lost = WD_NEW(lost_store);
        lost->directory = directory;
        (void)snprintf(lost->world, sizeof lost->world, "%s", world);
        wd_mailbox_post(lost->directory->def.mailbox, on_lost_store, lost);
    }
}

static void send_call(void *entry, wd_host_call *call) {
    const wd_directory_def *def = &((wd_world_entry *)entry)->directory->def;
    wd_host_call_post(call, def->mailbox, def->route, def->context);
}

/* ---- Starting and stopping ---- */

wd_directory *wd_directory_create(const wd_directory_def *def) {
    const wd_config *config = def->host.config;
    wd_directory *directory = WD_NEW(wd_directory);
    wd_workers *workers =
        wd_workers_create(config->workers.given ? config->workers.value
                                                : WD_MIN(wd_usable_cores() - 1, WD_MOST_WORKERS));
    directory->def = *def;
    directory->def.host.report = report;
    directory->def.host.send = send_call;
    directory->def.host.workers = workers;
    for (size_t i = 0; i < config->shards.value; i++) {
        wd_vector_push(
            &directory->shards,
            (shard_load){.shard = wd_shard_create(&config->limits, def->totals, workers)});
    }
    return directory;
}

const wd_host_context *wd_directory_host(const wd_directory *directory) {
    return &directory->def.host;
}

wd_mailbox *wd_directory_mailbox(const wd_directory *directory) {
    return directory->def.mailbox;
}

const wd_world_entries *wd_directory_entries(const wd_directory *directory) {
    return &directory->entries;
}

static void for_each_shard(const wd_directory *directory, void (*function)(wd_shard *shard)) {
    for (size_t i = 0; i < directory->shards.count; i++) {
        function(directory->shards.items[i].shard);
    }
}

void wd_directory_start(wd_directory *directory) {
    for_each_shard(directory, wd_shard_start);
}

static void open_stored(wd_directory *directory, const char *name) {
    const wd_games *games = directory->def.host.games;
    wd_hosted_def def = {.is_stored = true, .is_essential = strcmp(name, WD_MAIN_WORLD) == 0};
    def.args.game = def.is_essential && games->count ? &games->items[0] : NULL;
    (void)snprintf(def.args.name, sizeof def.args.name, "%s", name);

    wd_directory_add(directory, def);
}

bool wd_directory_open_stored(wd_directory *directory, wd_error *error) {
    wd_store_names names = {0};
    bool listed = wd_backend_list(directory->def.host.backend, &names, error);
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
    wd_directory_note_all_added(directory);
    return listed;
}

void wd_directory_note_all_added(wd_directory *directory) {
    directory->has_all_added = true;
}

bool wd_directory_is_ready(const wd_directory *directory) {
    return directory->has_all_added && directory->unsettled_count == 0;
}

void wd_directory_stop(wd_directory *directory) {
    if (!directory->stopping) {
        directory->stopping = true;
        directory->def.on_stopping(directory->def.context);
        post_to_all(directory, wd_hosted_stop);
    }
}

bool wd_directory_is_stopping(const wd_directory *directory) {
    return directory->stopping;
}

void wd_directory_end_shards(wd_directory *directory) {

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
    wd_vector_free(&directory->postponed);
    for_each_shard(directory, wd_shard_destroy);
    wd_workers_destroy(directory->def.host.workers);
    wd_vector_free(&directory->shards);
    wd_vector_free(&directory->entries);
    free(directory);
}

wd_hosted *wd_directory_find(const wd_directory *directory, wd_bytes name, wd_error *error) {
    const wd_world_entry *entry = wd_directory_hosted_here(directory, name);
    if (!entry && directory->stopping) {
        wd_fail(error, WD_OVERLOADED, "the daemon is stopping");
    } else if (!entry && directory->def.host.lease && wd_is_world_name(name)) {
        wd_fail(error, WD_REDIRECT, "the world %.*s is not on this node", WD_SHOW(name));
    } else if (!entry) {
        wd_fail_named(error, WD_NOT_FOUND, "world", name, "there is no world '%.*s'",
                      WD_SHOW(name));
    }
    return entry ? entry->world : NULL;
}

const char *wd_directory_trouble(const wd_directory *directory) {
    uint64_t now_ns = wd_clock_monotonic_ns();
    uint64_t patience_ns = directory->def.host.config->limits.commit_lag_seconds * WD_SECOND_NS;
    const char *trouble = directory->stopping ? "the daemon is stopping" : NULL;
    if (directory->def.host.lease && !wd_lease_is_held(directory->def.host.lease)) {
        return "the database is out of reach";
    }
    for (size_t i = 0; !trouble && i < directory->entries.count; i++) {
        const wd_world_entry *entry = directory->entries.items[i];
        trouble = entry->state == WD_ENTRY_OPEN ? wd_hosted_trouble(entry->world, now_ns) : NULL;
    }
    for (size_t i = 0; !trouble && i < directory->shards.count; i++) {
        uint64_t since_ns = wd_shard_busy_since_ns(directory->shards.items[i].shard);
        trouble = since_ns && since_ns + patience_ns < now_ns ? "a tick is overdue" : NULL;
    }
    return trouble;
}
