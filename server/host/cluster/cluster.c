#include "cluster/cluster.h"

#include "base/map.h"
#include "base/reader.h"
#include "cluster/placement.h"
#include "cluster/relay.h"
#include "group/step.h"
#include "log.h"
#include "protocol/pack.h"
#include "wire/origin.h"

enum { ADDRESSES_FOR_A_CLIENT = 8, REMEMBERED_ADDRESSES = 4096 };

struct wd_cluster {
    wd_directory *directory;
    wd_participant *participant;
    const wd_lease *lease;
    wd_syncer *syncer;
    wd_relay *relay;
    bool has_surveyed, is_draining;

    size_t node_count;        /* as of the last survey */
    wd_store_names addresses; /* of all that there have been, oldest first */
    wd_buffer packed_addresses;
    wd_map departing; /* the leases whose release is not yet confirmed */

    uint64_t worlds_taken, worlds_given, redirects;
};

/* ---- Giving worlds up ---- */

static void release(wd_cluster *cluster, wd_departure departure) {
    wd_map_insert(&cluster->departing, departure.lease);
    wd_sync_batch *next = wd_syncer_lock_batch(cluster->syncer);
    wd_vector_push(&next->departures, departure);
    wd_syncer_unlock_batch(cluster->syncer, !wd_syncer_is_failing(cluster->syncer));
}

/* `to_node` is zero for the least loaded. */
static void hand_over(wd_cluster *cluster, wd_world_entry *entry, uint64_t to_node) {
    wd_error why;
    wd_fail(&why, WD_STORAGE_ERROR, "the world %s is leaving this node",
            wd_hosted_name(entry->world));
    wd_relay_cancel(cluster->relay, entry->world, &why);
    entry->state = WD_ENTRY_LEAVING;
    entry->to_node = to_node;
    cluster->worlds_given++;
    wd_world_entry_post(entry, wd_hosted_leave);
}

static void set_draining(wd_cluster *cluster, bool is_draining) {
    wd_sync_batch *next = wd_syncer_lock_batch(cluster->syncer);
    next->is_draining = cluster->is_draining = is_draining;
    next->is_stopping = wd_directory_is_stopping(cluster->directory);
    next->is_survey = true;
    wd_syncer_unlock_batch(cluster->syncer, true);
}

static bool can_hand_over(const wd_nodes *nodes, const wd_world_entry *entry) {
    return entry->state == WD_ENTRY_OPEN && !entry->temporary &&
           wd_nodes_choose(nodes, wd_world_entry_game(entry), entry->node);
}

/* ---- Serving a call once the registry has said where it belongs ---- */

static bool complete(wd_relayed_call *relayed) {
    wd_host_call *call = relayed->call;
    relayed->call = NULL; /* so that it is not cancelled too */
    wd_host_call_complete(call);
    return true;
}

static const char *address_found(const wd_relayed_call *relayed, const wd_sync_batch *batch) {
    return wd_nodes_with_id(&batch->nodes, relayed->lookup.node)->address;
}

/* A client hears this as `redirect`, and another node tries again. */
static bool redirect(wd_relayed_call *relayed, const wd_sync_batch *batch) {
    const char *address = address_found(relayed, batch);
    wd_fail(&relayed->call->error, WD_REDIRECT, "the world %s is on the node %s",
            relayed->lookup.name, address);
    wd_buffer_append(&relayed->call->result, address, strlen(address));
    return complete(relayed);
}

/* NULL while a world that the registry puts here has not come yet, or is leaving. */
static wd_world_entry *entry_found(const wd_cluster *cluster, const wd_relayed_call *relayed) {
    return wd_directory_hosted_here(cluster->directory, wd_bytes_of(relayed->lookup.name));
}

static bool serve_join(wd_cluster *cluster, wd_relayed_call *relayed, const wd_sync_batch *batch) {
    if (relayed->lookup.outcome == WD_THERE) {
        cluster->redirects++;
        return redirect(relayed, batch);
    }
    return entry_found(cluster, relayed) && complete(relayed);
}

static bool serve_mail_or_drop(wd_cluster *cluster, wd_relayed_call *relayed,
                               const wd_sync_batch *batch) {
    wd_host_call *call = relayed->call;
    wd_world_entry *entry = entry_found(cluster, relayed);
    if (relayed->lookup.outcome == WD_THERE) {
        return redirect(relayed, batch);
    }
    if (entry && call->request.kind == WD_HOST_REQUEST_MAIL) {
        wd_world_entry_deliver(entry, call);
    } else if (wd_directory_is_locked(cluster->directory)) {
        return false;
    } else if (entry && !wd_world_entry_drop(entry, relayed->lookup.name, call)) {
        complete(relayed);
    }
    return entry != NULL;
}

static bool wait_until_released(wd_cluster *cluster, wd_relayed_call *relayed,
                                const wd_sync_batch *batch) {
    (void)batch;
    return !wd_map_find(&cluster->departing, relayed->lease) && complete(relayed);
}

static void answer_after(wd_cluster *cluster, uint64_t lease, wd_host_call *call) {
    wd_relay_begin(cluster->relay,
                   (wd_relayed_call){.lookup.kind = WD_READ_NODES,
                                     .call = call,
                                     .handler = wait_until_released,
                                     .lease = lease},
                   false);
}

static bool serve_make(wd_cluster *cluster, wd_relayed_call *relayed, const wd_sync_batch *batch) {
    wd_hosted_def def = {.lease = relayed->lookup.lease, .node = batch->node};
    if (!wd_directory_make(cluster->directory, def, &relayed->args, relayed->call)) {
        release(cluster, (wd_departure){.lease = def.lease});
        answer_after(cluster, def.lease, relayed->call);
    }
    return true;
}

static bool serve_worlds(wd_cluster *cluster, wd_relayed_call *relayed,
                         const wd_sync_batch *batch) {
    wd_buffer *out = &relayed->call->result;
    wd_scope scope;
    wd_scope_read(&scope, &relayed->call->request);
    size_t head = wd_pack_open(out), count = 0;
    for (size_t i = 0; i < batch->all_worlds.count; i++) {
        const wd_world_record *record = &batch->all_worlds.items[i];
        const wd_node *node = wd_nodes_with_id(&batch->nodes, record->node);
        bool exists = record->is_stored || (record->is_temporary && node) ||
                      strcmp(record->name, WD_MAIN_WORLD) == 0;
        if (exists && wd_scope_has(&scope, record->name)) {
            wd_world_row row = {record->name, record->game, record->is_temporary,
                                !node           ? "no node hosts it"
                                : node->is_late ? "its node does not renew its lease"
                                                : NULL};
            wd_directory_pack_row(cluster->directory, row, 1, out);
            wd_pack_text(out, "node");
            wd_pack_text(out, node ? node->address : NULL);
            count++;
        }
    }
    wd_pack_close_array(out, head, count);
    wd_scope_free(&scope);
    return complete(relayed);
}

static void pack_games(const char *games, wd_buffer *out) {
    size_t head = wd_pack_open(out), count = 0;
    for (const char *end; (end = strchr(games + 1, '/')); games = end, count++) {
        wd_pack_str(out, (wd_bytes){games + 1, (size_t)(end - games - 1)});
    }
    wd_pack_close_array(out, head, count);
}

static bool serve_nodes(wd_cluster *cluster, wd_relayed_call *relayed, const wd_sync_batch *batch) {
    (void)cluster;
    wd_buffer *out = &relayed->call->result;
    wd_pack_array(out, batch->nodes.count);
    for (size_t i = 0; i < batch->nodes.count; i++) {
        const wd_node *node = &batch->nodes.items[i];
        wd_pack_map(out, 4);
        wd_pack_text(out, "address");
        wd_pack_text(out, node->address);
        wd_pack_text(out, "state");
        wd_pack_text(out, node->is_late ? "late" : node->is_draining ? "draining" : "up");
        wd_pack_text(out, "worlds");
        wd_pack_uint(out, node->world_count);
        wd_pack_text(out, "games");
        pack_games(node->games, out);
    }
    return complete(relayed);
}

static bool check_destination(const wd_node *node, const wd_world_entry *entry, wd_error *error) {
    const char *game = wd_world_entry_game(entry);
    if (node->id == entry->node) {
        return true;
    }
    if (!wd_node_has_game(node, game)) {
        return wd_fail(error, WD_CONFLICT, "the node %s lacks the game %s", node->address, game);
    }
    if (node->is_draining || node->is_late) {
        return wd_fail(error, WD_CONFLICT, "the node %s is %s", node->address,
                       node->is_late ? "late" : "draining");
    }
    return node->world_count < node->capacity ||
           wd_fail_limit(error, WD_OVERLOADED, "worlds", "the node %s has %" PRIu64 " worlds",
                         node->address, node->world_count);
}

static const wd_node *destination_of(const wd_world_entry *entry, const char *address,
                                     const wd_nodes *nodes, wd_error *error) {
    const wd_node *node = address ? wd_nodes_at(nodes, address)
                                  : wd_nodes_choose(nodes, wd_world_entry_game(entry), entry->node);
    const char *name = wd_hosted_name(entry->world);
    if (entry->temporary) {
        wd_fail(error, WD_CONFLICT, "%s is a temporary world, which cannot move", name);
    } else if (!node && address) {
        wd_fail_named(error, WD_NOT_FOUND, "node", wd_bytes_of(address), "there is no node '%s'",
                      address);
    } else if (!node) {
        wd_fail(error, WD_CONFLICT, "no other node is up and has the game of %s", name);
    } else if (check_destination(node, entry, error)) {
        return node;
    }
    return NULL;
}

static bool wait_until_moved(wd_cluster *cluster, wd_relayed_call *relayed,
                             const wd_sync_batch *batch) {
    (void)cluster;
    if (relayed->lookup.lease == relayed->lease) {
        return false;
    }
    wd_pack_text(&relayed->call->result, address_found(relayed, batch));
    return complete(relayed);
}

static bool serve_move(wd_cluster *cluster, wd_relayed_call *relayed, const wd_sync_batch *batch) {
    wd_host_call *call = relayed->call;
    wd_world_entry *entry = entry_found(cluster, relayed);
    if (relayed->lookup.outcome == WD_THERE) {
        return redirect(relayed, batch);
    }
    if (!entry || entry->state != WD_ENTRY_OPEN || wd_directory_is_locked(cluster->directory)) {
        return false;
    }
    const wd_node *node = destination_of(entry, relayed->args.node, &batch->nodes, &call->error);
    if (!node) {
        return complete(relayed);
    }
    /* The connection that asks closes with its own world, so that answer goes first. */
    if (node->id == entry->node || call->from == entry->world) {
        wd_pack_text(&call->result, node->address);
        complete(relayed);
    }
    if (node->id != entry->node) {
        hand_over(cluster, entry, node->id);
    }
    relayed->handler = wait_until_moved;
    relayed->lease = entry->lease;
    relayed->lookup.message.size = 0;
    return !relayed->call;
}

static wd_lookup_handler wait_until_drained;

/* Whether one of the world's connections waits for the answer to `drain`. */
static bool awaits_drain(const wd_cluster *cluster, const wd_world_entry *entry) {
    return wd_relay_has(cluster->relay, entry->world, wait_until_drained);
}

/* The asker's own world goes last, after the answer, since its connections close when it goes. */
static bool wait_until_drained(wd_cluster *cluster, wd_relayed_call *relayed,
                               const wd_sync_batch *batch) {
    const wd_directory *directory = cluster->directory;
    const wd_world_entries *entries = wd_directory_entries(directory);
    wd_world_entry *own = NULL;
    size_t staying = 0;
    bool is_done = cluster->departing.count == 0 && !wd_directory_is_locked(directory);
    for (size_t i = 0; i < entries->count; i++) {
        wd_world_entry *entry = entries->items[i];
        bool goes = cluster->is_draining && can_hand_over(&batch->nodes, entry);
        if (goes && awaits_drain(cluster, entry)) {
            own = entry->world == relayed->call->from ? entry : own;
        } else {
            is_done &= !goes && entry->state != WD_ENTRY_LEAVING;
            staying += entry->state != WD_ENTRY_GONE;
        }
    }
    const wd_node *self = wd_nodes_with_id(&batch->nodes, batch->node);
    if (!is_done || !self || self->is_draining != cluster->is_draining) {
        return false;
    }
    wd_pack_uint(&relayed->call->result, staying);
    complete(relayed);
    if (own && !awaits_drain(cluster, own)) {
        hand_over(cluster, own, 0);
    }
    return true;
}

static bool serve_drain(wd_cluster *cluster, wd_relayed_call *relayed, const wd_sync_batch *batch) {
    if (relayed->lookup.outcome == WD_THERE) {
        return redirect(relayed, batch);
    }
    set_draining(cluster, relayed->args.on);
    relayed->handler = wait_until_drained;
    return false;
}

static wd_relayed_call relayed_to(wd_registry_lookup_kind kind, const char *name,
                                  wd_lookup_handler *handler) {
    return (wd_relayed_call){.lookup = {.kind = kind, .name = name ? wd_strdup(name) : NULL},
                             .handler = handler};
}

/* A fork is made here, since its contents are in this node's memory. So is an import, unless this
 * node lacks its game, in which case the image goes to a node that has it. */
static wd_relayed_call relayed_to_make(const wd_cluster *cluster, const wd_admin_args *args,
                                       const wd_host_call *call) {
    const wd_games *games = wd_directory_host(cluster->directory)->games;
    bool has_game = !args->game_name || wd_games_named(games, wd_bytes_of(args->game_name));
    bool is_for_here = call->is_remote || call->request.method == WD_METHOD_fork ||
                       (call->request.image && has_game);
    wd_relayed_call relayed =
        relayed_to(is_for_here ? WD_CLAIM_HERE : WD_FIND_ROOM, args->name, serve_make);
    relayed.lookup.game = args->game_name ? wd_strdup(args->game_name) : NULL;
    relayed.lookup.is_temporary = args->temporary;
    relayed.lookup.needs_counts = !is_for_here;
    return relayed;
}

void wd_cluster_serve_method(wd_cluster *cluster, wd_admin_args *args, wd_host_call *call) {
    wd_method_id method = call->request.method;
    wd_relayed_call relayed;
    switch (method) {
    case WD_METHOD_worlds: relayed = relayed_to(WD_LIST_WORLDS, NULL, serve_worlds); break;
    case WD_METHOD_nodes: relayed = relayed_to(WD_READ_NODES, NULL, serve_nodes); break;
    case WD_METHOD_move: relayed = relayed_to(WD_FIND_WORLD, args->name, serve_move); break;
    case WD_METHOD_drain: relayed = relayed_to(WD_FIND_NODE, args->node, serve_drain); break;
    case WD_METHOD_drop_world:
        relayed = relayed_to(WD_FIND_WORLD, args->name, serve_mail_or_drop);
        break;
    default: relayed = relayed_to_make(cluster, args, call);
    }
    relayed.lookup.needs_counts |= method == WD_METHOD_nodes || method == WD_METHOD_move;
    relayed.call = call;
    relayed.args = *args;
    *args = (wd_admin_args){0};
    wd_relay_begin(cluster->relay, relayed, relayed.lookup.kind != WD_CLAIM_HERE);
}

void wd_cluster_send_mail(wd_cluster *cluster, wd_host_call *call) {
    wd_relayed_call relayed = relayed_to(WD_FIND_WORLD, call->request.world, serve_mail_or_drop);
    relayed.call = call;
    /* A promoted standby may lack the commit that posted these letters. */
    relayed.lookup.timeline = wd_database_timeline(wd_lease_database(cluster->lease));
    wd_relay_begin(cluster->relay, relayed, true);
}

static bool serve_step(wd_cluster *cluster, wd_relayed_call *relayed, const wd_sync_batch *batch) {
    (void)batch;
    wd_participant_serve(cluster->participant, relayed->call);
    return true;
}

void wd_cluster_send_step(wd_cluster *cluster, wd_host_call *call) {
    wd_relayed_call relayed = relayed_to(WD_FIND_NODE, call->request.world, serve_step);
    relayed.call = call;
    wd_relay_begin(cluster->relay, relayed, true);
}

/* Nothing is locked while a node or a world is known to be out of reach. */
static bool serve_group(wd_cluster *cluster, wd_relayed_call *relayed, const wd_sync_batch *batch) {
    (void)cluster;
    const char *game = relayed->lookup.game;
    wd_host_call *call = relayed->call;
    wd_buffer addresses = {0};
    for (const wd_node *node = batch->nodes.items; node < batch->nodes.items + batch->nodes.count;
         node++) {
        if (wd_node_has_game(node, game)) {
            wd_write_sized(&addresses, wd_bytes_of(node->address));
            if (node->is_late) {
                wd_fail(&call->error, WD_TRY_AGAIN, "the node %s does not renew its lease",
                        node->address);
            }
        }
    }
    wd_write_sized(&call->result, wd_buffer_bytes(&addresses));
    wd_buffer_free(&addresses);
    for (size_t i = 0; i < batch->all_worlds.count; i++) {
        const wd_world_record *record = &batch->all_worlds.items[i];
        if (record->is_stored && (!game || (record->game && strcmp(record->game, game) == 0))) {
            wd_write_sized(&call->result, wd_bytes_of(record->name));
            if (!wd_nodes_with_id(&batch->nodes, record->node)) {
                wd_fail(&call->error, WD_TRY_AGAIN, "no node hosts the world %s", record->name);
            }
        }
    }
    return complete(relayed);
}

void wd_cluster_survey_group(wd_cluster *cluster, const char *game, wd_host_call *call) {
    wd_relayed_call relayed = relayed_to(WD_LIST_WORLDS, NULL, serve_group);
    relayed.lookup.game = game ? wd_strdup(game) : NULL;
    relayed.call = call;
    wd_relay_begin(cluster->relay, relayed, false);
}

void wd_cluster_locate(wd_cluster *cluster, wd_host_call *call) {
    wd_relayed_call relayed = relayed_to(WD_FIND_WORLD, call->request.world, serve_join);
    relayed.call = call;
    wd_relay_begin(cluster->relay, relayed, false);
}

void wd_cluster_on_world_ended(wd_cluster *cluster, wd_world_entry *entry) {
    bool is_main = strcmp(wd_hosted_name(entry->world), WD_MAIN_WORLD) == 0;
    release(cluster, (wd_departure){.lease = entry->lease,
                                    .game = wd_world_entry_game(entry),
                                    .to_node = entry->to_node,
                                    .is_main = is_main});
    if (entry->call) {
        answer_after(cluster, entry->lease, entry->call);
        entry->call = NULL;
    }
}

/* ---- Following the registry ---- */

static void take_world(wd_cluster *cluster, const wd_world_record *record) {
    const wd_games *games = wd_directory_host(cluster->directory)->games;
    bool is_main = strcmp(record->name, WD_MAIN_WORLD) == 0;
    const wd_game_folder *game = record->game ? wd_games_named(games, wd_bytes_of(record->game))
                                 : is_main    ? games->items
                                              : NULL;
    if (!record->is_stored && !is_main) {
        /* A new world's claim took effect after its call had been given up. */
        release(cluster, (wd_departure){.lease = record->lease});
        return;
    }
    wd_hosted_def def = {.is_stored = true,
                         .opens_late = cluster->has_surveyed,
                         .is_essential = is_main && !cluster->has_surveyed,
                         .args.game = game,
                         .lease = record->lease,
                         .node = record->node};
    (void)snprintf(def.args.name, sizeof def.args.name, "%s", record->name);
    if (cluster->has_surveyed) {
        wd_log(WD_LOG_INFO, record->name, "this node takes the world over");
    }
    cluster->worlds_taken++;
    wd_directory_add(cluster->directory, def);
}

/* A world that is being made or dropped finds out by itself that its lease has gone. */
static void follow_assigned(wd_cluster *cluster, const wd_sync_batch *batch) {
    wd_directory *directory = cluster->directory;
    const wd_world_entries *entries = wd_directory_entries(directory);
    wd_map unopened = {0};
    for (size_t i = 0; i < batch->assigned.count; i++) {
        wd_map_insert(&unopened, batch->assigned.items[i].lease);
    }
    for (size_t i = 0; i < entries->count; i++) {
        wd_world_entry *entry = entries->items[i];
        if (!wd_map_remove(&unopened, entry->lease) && entry->state == WD_ENTRY_OPEN) {
            wd_log(WD_LOG_WARN, wd_hosted_name(entry->world), "its lease has passed on");
            hand_over(cluster, entry, 0);
        } else if (cluster->is_draining && !wd_directory_is_locked(directory) &&
                   can_hand_over(&batch->nodes, entry) && !awaits_drain(cluster, entry)) {
            hand_over(cluster, entry, 0);
        }
    }
    for (size_t i = 0; i < batch->assigned.count; i++) {
        const wd_world_record *record = &batch->assigned.items[i];
        /* A world that has come back here waits until its earlier instance has ended. */
        if (wd_map_find(&unopened, record->lease) &&
            !wd_map_find(&cluster->departing, record->lease) &&
            wd_is_world_name(wd_bytes_of(record->name)) &&
            !wd_directory_look_up(directory, wd_bytes_of(record->name))) {
            take_world(cluster, record);
        }
    }
    wd_map_free(&unopened);
    wd_directory_note_all_added(directory);
    cluster->has_surveyed = true;
}

static void remember_address(wd_store_names *known, const char *address) {
    for (size_t i = 0; i < known->count; i++) {
        if (strcmp(known->items[i], address) == 0) {
            return;
        }
    }
    if (known->count == REMEMBERED_ADDRESSES) {
        free(known->items[0]);
        memmove(known->items, known->items + 1, --known->count * sizeof(char *));
    }
    wd_vector_push(known, wd_strdup(address));
}

/* Each node names those that follow it, which spreads the clients of one that dies. */
static void note_nodes(wd_cluster *cluster, wd_sync_batch *batch) {
    const wd_nodes *nodes = &batch->nodes;
    size_t first = 0, count = WD_MIN(nodes->count, ADDRESSES_FOR_A_CLIENT);
    for (size_t i = 0; i < nodes->count; i++) {
        first = nodes->items[i].id == batch->node ? i : first;
        remember_address(&cluster->addresses, nodes->items[i].address);
    }
    cluster->node_count = nodes->count;
    cluster->packed_addresses.size = 0;
    wd_pack_array(&cluster->packed_addresses, count);
    for (size_t i = 0; i < count; i++) {
        wd_pack_text(&cluster->packed_addresses, nodes->items[(first + i) % nodes->count].address);
    }
}

static void note_departures(wd_cluster *cluster, const wd_sync_batch *batch) {
    for (size_t i = 0; i < batch->departures.count; i++) {
        const wd_departure *departure = &batch->departures.items[i];
        if (departure->is_done) {
            wd_map_remove(&cluster->departing, departure->lease);
        } else {
            release(cluster, *departure);
        }
    }
}

/* Another node may yet bring the game, so this does not fail the start as it would alone. */
static void warn_of_missing_game(const wd_sync_batch *batch) {
    for (size_t i = 0; i < batch->unhosted.count; i++) {
        const wd_world_record *record = &batch->unhosted.items[i];
        if (record->is_stored && record->game &&
            !wd_nodes_choose_or_draining(&batch->nodes, record->game)) {
            wd_log(WD_LOG_WARN, NULL,
                   "the world %s waits for a node with the game %s; `worlds` lists all that wait",
                   record->name, record->game);
            return;
        }
    }
}

static void check_coordinator(const wd_cluster *cluster, const wd_sync_batch *batch) {
    uint64_t node = wd_participant_coordinator(cluster->participant);
    if (node && !wd_nodes_with_id(&batch->nodes, node)) {
        wd_participant_give_up(cluster->participant, "the node that was asked has gone");
    }
}

static void take_batch(void *context, wd_sync_batch *batch) {
    wd_cluster *cluster = context;
    note_departures(cluster, batch);
    wd_relay_take_claims(cluster->relay, batch);
    if (batch->has_assigned && !wd_directory_is_stopping(cluster->directory)) {
        if (!cluster->has_surveyed) {
            warn_of_missing_game(batch);
        }
        note_nodes(cluster, batch);
        check_coordinator(cluster, batch);
        follow_assigned(cluster, batch);
    }
    wd_relay_take_the_rest(cluster->relay, batch);
    wd_sync_batch_free(batch);
}

wd_cluster *wd_cluster_create(wd_directory *directory, wd_participant *participant) {
    wd_cluster *cluster = WD_NEW(wd_cluster);
    cluster->directory = directory;
    cluster->participant = participant;
    cluster->lease = wd_directory_host(directory)->lease;
    cluster->syncer =
        wd_syncer_create(cluster->lease, wd_directory_mailbox(directory), take_batch, cluster);
    cluster->relay = wd_relay_create(directory, cluster->syncer, cluster);
    return cluster;
}

void wd_cluster_start(wd_cluster *cluster) {
    wd_syncer_start(cluster->syncer);
}

void wd_cluster_stop(wd_cluster *cluster) {
    wd_error why;
    wd_fail(&why, WD_STORAGE_ERROR, "the daemon is stopping");
    wd_relay_cancel(cluster->relay, NULL, &why);
    set_draining(cluster, true);
}

bool wd_cluster_is_idle(const wd_cluster *cluster) {
    return wd_relay_is_idle(cluster->relay) &&
           (cluster->departing.count == 0 || wd_syncer_is_failing(cluster->syncer));
}

void wd_cluster_finish(wd_cluster *cluster) {
    wd_syncer_stop(cluster->syncer);
    wd_mailbox_empty(wd_directory_mailbox(cluster->directory));
}

void wd_cluster_destroy(wd_cluster *cluster) {
    wd_syncer_destroy(cluster->syncer);
    wd_relay_destroy(cluster->relay);
    wd_store_names_free(&cluster->addresses);
    wd_buffer_free(&cluster->packed_addresses);
    wd_map_free(&cluster->departing);
    free(cluster);
}

wd_bytes wd_cluster_packed_addresses(const wd_cluster *cluster) {
    return wd_buffer_bytes(&cluster->packed_addresses);
}

bool wd_cluster_served(const wd_cluster *cluster, const char *origin) {
    for (size_t i = 0; i < cluster->addresses.count; i++) {
        if (wd_origin_is_at(origin, cluster->addresses.items[i])) {
            return true;
        }
    }
    return false;
}

void wd_cluster_write_metrics(const wd_cluster *cluster, wd_buffer *out) {
    wd_metrics_write_one(out, "lease_held", "1 while this node may serve its worlds",
                         wd_lease_is_held(cluster->lease));
    wd_metrics_write_one(out, "lease_lapses_total", "Renewals that came after the lease had ended",
                         wd_lease_lapse_count(cluster->lease));
    wd_metrics_write_one(out, "nodes", "Nodes in the cluster", cluster->node_count);
    wd_metrics_write_one(out, "draining", "1 while this node takes no worlds",
                         cluster->is_draining);
    wd_metrics_write_one(out, "worlds_taken_total", "Stored worlds that this node was given",
                         cluster->worlds_taken);
    wd_metrics_write_one(out, "worlds_given_total", "Worlds that it handed over or lost",
                         cluster->worlds_given);
    wd_metrics_write_one(out, "redirects_total", "Clients that it sent to another node",
                         cluster->redirects);
}
