#include "cluster/state.h"
#include "group/participant.h"
#include "log.h"
#include "protocol/pack.h"
#include "wire/origin.h"

enum { ADDRESSES_FOR_A_CLIENT = 8, REMEMBERED_ADDRESSES = 4096 };

void wd_cluster_release(wd_cluster *cluster, wd_departure departure) {
    wd_map_insert(&cluster->departing, departure.lease);
    wd_round *next = wd_clerk_open_round(cluster->clerk);
    wd_vector_push(&next->departures, departure);
    wd_clerk_close_round(cluster->clerk, !cluster->is_failing);
}

void wd_cluster_see_off(wd_cluster *cluster, wd_listing *listing) {
    bool is_main = strcmp(wd_hosted_name(listing->world), WD_MAIN_WORLD) == 0;
    wd_cluster_release(cluster, (wd_departure){.lease = listing->lease,
                                               .game = wd_listing_game(listing),
                                               .to_node = listing->to_node,
                                               .is_main = is_main});
    if (listing->trip) {
        wd_cluster_answer_after(cluster, listing->lease, listing->trip);
        listing->trip = NULL;
    }
}

void wd_cluster_hand_over(wd_cluster *cluster, wd_listing *listing, uint64_t to_node) {
    wd_error why;
    wd_fail(&why, WD_STORAGE_ERROR, "the world %s is leaving this node",
            wd_hosted_name(listing->world));
    wd_relay_recall(cluster, listing->world, &why);
    listing->state = WD_LISTING_LEAVING;
    listing->to_node = to_node;
    cluster->worlds_given++;
    wd_listing_post(listing, wd_hosted_leave, listing->world);
}

void wd_cluster_set_draining(wd_cluster *cluster, bool is_draining) {
    wd_round *next = wd_clerk_open_round(cluster->clerk);
    next->is_draining = cluster->is_draining = is_draining;
    next->is_stopping = cluster->directory->stopping;
    next->is_survey = true;
    wd_clerk_close_round(cluster->clerk, true);
}

bool wd_cluster_can_hand_over(const wd_nodes *nodes, const wd_listing *listing) {
    return listing->state == WD_LISTING_OPEN && !listing->temporary &&
           wd_nodes_choose(nodes, wd_listing_game(listing), listing->node);
}

static void take_world(wd_cluster *cluster, const wd_seat *seat) {
    const wd_games *games = cluster->directory->grounds.games;
    bool is_main = strcmp(seat->name, WD_MAIN_WORLD) == 0;
    const wd_game_folder *game = seat->game ? wd_games_named(games, wd_bytes_of(seat->game))
                                 : is_main  ? games->items
                                            : NULL;
    if (!seat->is_stored && !is_main) {
        /* Its claim went through after all, when nobody waited for it any more. */
        wd_cluster_release(cluster, (wd_departure){.lease = seat->lease});
        return;
    }
    wd_hosted_def def = {.is_stored = true,
                         .is_latecomer = cluster->has_surveyed,
                         .is_essential = is_main && !cluster->has_surveyed,
                         .wish.game = game,
                         .lease = seat->lease,
                         .node = seat->node};
    (void)snprintf(def.wish.name, sizeof def.wish.name, "%s", seat->name);
    if (cluster->has_surveyed) {
        wd_log(WD_LOG_INFO, seat->name, "this node takes the world over");
    }
    cluster->worlds_taken++;
    wd_directory_add(cluster->directory, def);
}

/* A world that is being made or dropped finds out by itself that its lease has gone. */
static void follow_holdings(wd_cluster *cluster, const wd_round *round) {
    wd_directory *directory = cluster->directory;
    wd_map unopened = {0};
    for (size_t i = 0; i < round->holdings.count; i++) {
        wd_map_insert(&unopened, round->holdings.items[i].lease);
    }
    for (size_t i = 0; i < directory->listings.count; i++) {
        wd_listing *listing = directory->listings.items[i];
        if (!wd_map_remove(&unopened, listing->lease) && listing->state == WD_LISTING_OPEN) {
            wd_log(WD_LOG_WARN, wd_hosted_name(listing->world), "its lease has passed on");
            wd_cluster_hand_over(cluster, listing, 0);
        } else if (cluster->is_draining && !directory->participant &&
                   wd_cluster_can_hand_over(&round->nodes, listing) &&
                   !wd_cluster_awaits_drain(cluster, listing)) {
            wd_cluster_hand_over(cluster, listing, 0);
        }
    }
    for (size_t i = 0; i < round->holdings.count; i++) {
        const wd_seat *seat = &round->holdings.items[i];
        /* One that has come back waits for its earlier self to end. */
        if (wd_map_find(&unopened, seat->lease) && !wd_map_find(&cluster->departing, seat->lease) &&
            wd_is_world_name(wd_bytes_of(seat->name)) &&
            !wd_directory_look_up(directory, wd_bytes_of(seat->name))) {
            take_world(cluster, seat);
        }
    }
    wd_map_free(&unopened);
    directory->unsettled_count -= !cluster->has_surveyed;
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
static void note_nodes(wd_cluster *cluster, wd_round *round) {
    const wd_nodes *nodes = &round->nodes;
    size_t first = 0, count = WD_MIN(nodes->count, ADDRESSES_FOR_A_CLIENT);
    for (size_t i = 0; i < nodes->count; i++) {
        first = nodes->items[i].id == round->node ? i : first;
        remember_address(&cluster->addresses, nodes->items[i].address);
    }
    cluster->node_count = nodes->count;
    cluster->packed_addresses.size = 0;
    wd_pack_array(&cluster->packed_addresses, count);
    for (size_t i = 0; i < count; i++) {
        wd_pack_text(&cluster->packed_addresses, nodes->items[(first + i) % nodes->count].address);
    }
}

static void note_outcome(wd_cluster *cluster, const wd_round *round) {
    bool has_failed = round->error.code != WD_OK;
    if (has_failed && !cluster->is_failing) {
        wd_log(WD_LOG_WARN, NULL, "cannot follow the cluster: %s", round->error.message);
    }
    cluster->is_failing = has_failed;
    for (size_t i = 0; i < round->departures.count; i++) {
        const wd_departure *departure = &round->departures.items[i];
        if (departure->is_done) {
            wd_map_remove(&cluster->departing, departure->lease);
        } else {
            wd_cluster_release(cluster, *departure);
        }
    }
}

/* Another node may yet bring the game, so this does not fail the start as it would alone. */
static void warn_of_missing_game(const wd_round *round) {
    for (size_t i = 0; i < round->strays.count; i++) {
        const wd_seat *seat = &round->strays.items[i];
        if (seat->is_stored && seat->game && !wd_nodes_choose_refuge(&round->nodes, seat->game)) {
            wd_log(WD_LOG_WARN, NULL,
                   "the world %s waits for a node with the game %s; `worlds` lists all that wait",
                   seat->name, seat->game);
            return;
        }
    }
}

static void mind_coordinator(const wd_cluster *cluster, const wd_round *round) {
    wd_participant *participant = cluster->directory->participant;
    if (participant && !wd_nodes_with_id(&round->nodes, wd_participant_coordinator(participant))) {
        wd_participant_give_up(participant, "the node that was asked has gone");
    }
}

static void take_round(void *context, wd_round *round) {
    wd_cluster *cluster = context;
    note_outcome(cluster, round);
    wd_relay_take_claims(cluster, round);
    if (round->has_holdings && !cluster->directory->stopping) {
        if (!cluster->has_surveyed) {
            warn_of_missing_game(round);
        }
        note_nodes(cluster, round);
        mind_coordinator(cluster, round);
        follow_holdings(cluster, round);
    }
    wd_relay_take_the_rest(cluster, round);
    wd_round_free(round);
}

wd_cluster *wd_cluster_create(wd_directory *directory) {
    wd_cluster *cluster = WD_NEW(wd_cluster);
    cluster->directory = directory;
    cluster->lease = directory->grounds.lease;
    cluster->clerk = wd_clerk_create(cluster->lease, directory->mailbox, take_round, cluster);
    return cluster;
}

void wd_cluster_start(wd_cluster *cluster) {
    cluster->directory->unsettled_count++;
    wd_clerk_start(cluster->clerk);
}

void wd_cluster_stop(wd_cluster *cluster) {
    wd_error why;
    wd_fail(&why, WD_STORAGE_ERROR, "the daemon is stopping");
    wd_relay_recall(cluster, NULL, &why);
    wd_cluster_set_draining(cluster, true);
}

bool wd_cluster_is_idle(const wd_cluster *cluster) {
    return cluster->visit_count == 0 && (cluster->departing.count == 0 || cluster->is_failing);
}

void wd_cluster_finish(wd_cluster *cluster) {
    wd_clerk_stop(cluster->clerk);
    wd_mailbox_empty(cluster->directory->mailbox);
}

void wd_cluster_destroy(wd_cluster *cluster) {
    wd_clerk_destroy(cluster->clerk);
    wd_relay_free(cluster);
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
