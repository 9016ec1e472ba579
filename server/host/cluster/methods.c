/* What is done with an errand once the roster has said where it belongs. */
#include "base/reader.h"
#include "cluster/state.h"
#include "group/participant.h"
#include "group/step.h"
#include "protocol/pack.h"

static bool end_trip(wd_passage *passage) {
    wd_trip *trip = passage->trip;
    passage->trip = NULL; /* so that it is not recalled too */
    wd_trip_end(trip);
    return true;
}

static const char *address_found(const wd_passage *passage, const wd_round *round) {
    return wd_nodes_with_id(&round->nodes, passage->inquiry.node)->address;
}

/* A client hears this as `redirect`, and another node tries again. */
static bool point_elsewhere(wd_passage *passage, const wd_round *round) {
    const char *address = address_found(passage, round);
    wd_fail(&passage->trip->error, WD_REDIRECT, "the world %s is on the node %s",
            passage->inquiry.name, address);
    wd_buffer_append(&passage->trip->result, address, strlen(address));
    return end_trip(passage);
}

/* NULL while a world that the roster puts here has not come yet, or is leaving. */
static wd_listing *listing_found(const wd_cluster *cluster, const wd_passage *passage) {
    return wd_directory_hosted_here(cluster->directory, wd_bytes_of(passage->inquiry.name));
}

static bool arrive_to_join(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    if (passage->inquiry.verdict == WD_THERE) {
        cluster->redirects++;
        return point_elsewhere(passage, round);
    }
    return listing_found(cluster, passage) && end_trip(passage);
}

static bool arrive_at_world(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    wd_trip *trip = passage->trip;
    wd_listing *listing = listing_found(cluster, passage);
    if (passage->inquiry.verdict == WD_THERE) {
        return point_elsewhere(passage, round);
    }
    if (listing && trip->errand->kind == WD_HOST_REQUEST_MAIL) {
        wd_listing_deliver(listing, trip);
    } else if (cluster->directory->participant) {
        return false;
    } else if (listing && !wd_listing_drop(listing, passage->inquiry.name, trip)) {
        end_trip(passage);
    }
    return listing != NULL;
}

static bool arrive_once_released(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    (void)round;
    return !wd_map_find(&cluster->departing, passage->lease) && end_trip(passage);
}

void wd_cluster_answer_after(wd_cluster *cluster, uint64_t lease, wd_trip *trip) {
    wd_relay_begin(cluster,
                   (wd_passage){.inquiry.kind = WD_LOOK_AROUND,
                                .trip = trip,
                                .arrive = arrive_once_released,
                                .lease = lease},
                   false);
}

static bool arrive_to_make(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    wd_hosted_def def = {.lease = passage->inquiry.lease, .node = round->node};
    if (!wd_directory_make(cluster->directory, def, &passage->wish, passage->trip)) {
        wd_cluster_release(cluster, (wd_departure){.lease = def.lease});
        wd_cluster_answer_after(cluster, def.lease, passage->trip);
    }
    return true;
}

static bool arrive_with_worlds(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    wd_buffer *out = &passage->trip->result;
    wd_scope scope;
    wd_scope_read(&scope, passage->trip->errand);
    size_t head = wd_pack_open(out), count = 0;
    for (size_t i = 0; i < round->all_seats.count; i++) {
        const wd_seat *seat = &round->all_seats.items[i];
        const wd_node *node = wd_nodes_with_id(&round->nodes, seat->node);
        bool exists = seat->is_stored || (seat->is_temporary && node) ||
                      strcmp(seat->name, WD_MAIN_WORLD) == 0;
        if (exists && wd_scope_has(&scope, seat->name)) {
            wd_world_row row = {seat->name, seat->game, seat->is_temporary,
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
    return end_trip(passage);
}

static void pack_games(const char *games, wd_buffer *out) {
    size_t head = wd_pack_open(out), count = 0;
    for (const char *end; (end = strchr(games + 1, '/')); games = end, count++) {
        wd_pack_str(out, (wd_bytes){games + 1, (size_t)(end - games - 1)});
    }
    wd_pack_close_array(out, head, count);
}

static bool arrive_with_nodes(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    (void)cluster;
    wd_buffer *out = &passage->trip->result;
    wd_pack_array(out, round->nodes.count);
    for (size_t i = 0; i < round->nodes.count; i++) {
        const wd_node *node = &round->nodes.items[i];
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
    return end_trip(passage);
}

static bool check_destination(const wd_node *node, const wd_listing *listing, wd_error *error) {
    const char *game = wd_listing_game(listing);
    if (node->id == listing->node) {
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

static const wd_node *destination_of(const wd_listing *listing, const char *address,
                                     const wd_nodes *nodes, wd_error *error) {
    const wd_node *node = address ? wd_nodes_at(nodes, address)
                                  : wd_nodes_choose(nodes, wd_listing_game(listing), listing->node);
    const char *name = wd_hosted_name(listing->world);
    if (listing->temporary) {
        wd_fail(error, WD_CONFLICT, "%s is a temporary world, which cannot move", name);
    } else if (!node && address) {
        wd_fail_named(error, WD_NOT_FOUND, "node", wd_bytes_of(address), "there is no node '%s'",
                      address);
    } else if (!node) {
        wd_fail(error, WD_CONFLICT, "no other node is up and has the game of %s", name);
    } else if (check_destination(node, listing, error)) {
        return node;
    }
    return NULL;
}

static bool arrive_once_moved(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    (void)cluster;
    if (passage->inquiry.lease == passage->lease) {
        return false;
    }
    wd_pack_text(&passage->trip->result, address_found(passage, round));
    return end_trip(passage);
}

static bool arrive_to_move(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    wd_trip *trip = passage->trip;
    wd_listing *listing = listing_found(cluster, passage);
    if (passage->inquiry.verdict == WD_THERE) {
        return point_elsewhere(passage, round);
    }
    if (!listing || listing->state != WD_LISTING_OPEN || cluster->directory->participant) {
        return false;
    }
    const wd_node *node = destination_of(listing, passage->wish.node, &round->nodes, &trip->error);
    if (!node) {
        return end_trip(passage);
    }
    /* The connection that asks closes with its own world, so that answer goes first. */
    if (node->id == listing->node || trip->from == listing->world) {
        wd_pack_text(&trip->result, node->address);
        end_trip(passage);
    }
    if (node->id != listing->node) {
        wd_cluster_hand_over(cluster, listing, node->id);
    }
    passage->arrive = arrive_once_moved;
    passage->lease = listing->lease;
    passage->inquiry.parcel.size = 0;
    return !passage->trip;
}

/* The asker's own world goes last, after the answer, for the same reason. */
static bool arrive_once_drained(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    const wd_directory *directory = cluster->directory;
    wd_listing *own = NULL;
    size_t staying = 0;
    bool is_done = cluster->departing.count == 0 && !directory->participant;
    for (size_t i = 0; i < directory->listings.count; i++) {
        wd_listing *listing = directory->listings.items[i];
        bool goes = cluster->is_draining && wd_cluster_can_hand_over(&round->nodes, listing);
        if (goes && wd_cluster_awaits_drain(cluster, listing)) {
            own = listing->world == passage->trip->from ? listing : own;
        } else {
            is_done &= !goes && listing->state != WD_LISTING_LEAVING;
            staying += listing->state != WD_LISTING_GONE;
        }
    }
    const wd_node *self = wd_nodes_with_id(&round->nodes, round->node);
    if (!is_done || !self || self->is_draining != cluster->is_draining) {
        return false;
    }
    wd_pack_uint(&passage->trip->result, staying);
    end_trip(passage);
    if (own && !wd_cluster_awaits_drain(cluster, own)) {
        wd_cluster_hand_over(cluster, own, 0);
    }
    return true;
}

bool wd_cluster_awaits_drain(const wd_cluster *cluster, const wd_listing *listing) {
    for (const wd_passage *it = LIST_FIRST(&cluster->passages); it;
         it = LIST_NEXT(it, in_cluster)) {
        if (it->arrive == arrive_once_drained && it->trip && it->trip->from == listing->world) {
            return true;
        }
    }
    return false;
}

static bool arrive_to_drain(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    if (passage->inquiry.verdict == WD_THERE) {
        return point_elsewhere(passage, round);
    }
    wd_cluster_set_draining(cluster, passage->wish.on);
    passage->arrive = arrive_once_drained;
    return false;
}

static wd_passage passage_to(wd_inquiry_kind kind, const char *name, wd_arrival *arrive) {
    return (wd_passage){.inquiry = {.kind = kind, .name = name ? wd_strdup(name) : NULL},
                        .arrive = arrive};
}

/* A fork or an import is made here, since its contents are in this node's memory. */
static wd_passage passage_to_make(const wd_wish *wish, const wd_trip *trip) {
    bool is_for_here =
        trip->is_visit || trip->errand->method == WD_METHOD_fork || trip->errand->image;
    wd_passage passage =
        passage_to(is_for_here ? WD_CLAIM_HERE : WD_FIND_ROOM, wish->name, arrive_to_make);
    passage.inquiry.game = wish->game_name ? wd_strdup(wish->game_name) : NULL;
    passage.inquiry.is_temporary = wish->temporary;
    passage.inquiry.needs_counts = !is_for_here;
    return passage;
}

void wd_cluster_serve_method(wd_cluster *cluster, wd_wish *wish, wd_trip *trip) {
    wd_method_id method = trip->errand->method;
    wd_passage passage;
    switch (method) {
    case WD_METHOD_worlds: passage = passage_to(WD_LIST_WORLDS, NULL, arrive_with_worlds); break;
    case WD_METHOD_nodes: passage = passage_to(WD_LOOK_AROUND, NULL, arrive_with_nodes); break;
    case WD_METHOD_move: passage = passage_to(WD_FIND_WORLD, wish->name, arrive_to_move); break;
    case WD_METHOD_drain: passage = passage_to(WD_FIND_NODE, wish->node, arrive_to_drain); break;
    case WD_METHOD_drop_world:
        passage = passage_to(WD_FIND_WORLD, wish->name, arrive_at_world);
        break;
    default: passage = passage_to_make(wish, trip);
    }
    passage.inquiry.needs_counts |= method == WD_METHOD_nodes || method == WD_METHOD_move;
    passage.trip = trip;
    passage.wish = *wish;
    *wish = (wd_wish){0};
    wd_relay_begin(cluster, passage, true);
}

void wd_cluster_send_mail(wd_cluster *cluster, wd_trip *trip) {
    wd_passage passage = passage_to(WD_FIND_WORLD, trip->errand->world, arrive_at_world);
    passage.trip = trip;
    /* A promoted standby may lack the commit that posted these letters. */
    passage.inquiry.timeline = wd_database_timeline(wd_lease_database(cluster->lease));
    wd_relay_begin(cluster, passage, true);
}

static bool arrive_with_step(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    (void)round;
    wd_participant_serve(cluster->directory, passage->trip);
    return true;
}

void wd_cluster_send_step(wd_cluster *cluster, wd_trip *trip) {
    wd_passage passage = passage_to(WD_FIND_NODE, trip->errand->world, arrive_with_step);
    passage.trip = trip;
    wd_relay_begin(cluster, passage, true);
}

/* Nothing is locked while a node or a world is known to be out of reach. */
static bool arrive_with_group(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    (void)cluster;
    const char *game = passage->inquiry.game;
    wd_trip *trip = passage->trip;
    wd_buffer addresses = {0};
    for (const wd_node *node = round->nodes.items; node < round->nodes.items + round->nodes.count;
         node++) {
        if (wd_node_has_game(node, game)) {
            wd_write_sized(&addresses, wd_bytes_of(node->address));
            if (node->is_late) {
                wd_fail(&trip->error, WD_TRY_AGAIN, "the node %s does not renew its lease",
                        node->address);
            }
        }
    }
    wd_write_sized(&trip->result, wd_buffer_bytes(&addresses));
    wd_buffer_free(&addresses);
    for (size_t i = 0; i < round->all_seats.count; i++) {
        const wd_seat *seat = &round->all_seats.items[i];
        if (seat->is_stored && (!game || (seat->game && strcmp(seat->game, game) == 0))) {
            wd_write_sized(&trip->result, wd_bytes_of(seat->name));
            if (!wd_nodes_with_id(&round->nodes, seat->node)) {
                wd_fail(&trip->error, WD_TRY_AGAIN, "no node hosts the world %s", seat->name);
            }
        }
    }
    return end_trip(passage);
}

void wd_cluster_survey_group(wd_cluster *cluster, const char *game, wd_trip *trip) {
    wd_passage passage = passage_to(WD_LIST_WORLDS, NULL, arrive_with_group);
    passage.inquiry.game = game ? wd_strdup(game) : NULL;
    passage.trip = trip;
    wd_relay_begin(cluster, passage, false);
}

void wd_cluster_locate(wd_cluster *cluster, wd_trip *trip) {
    wd_passage passage = passage_to(WD_FIND_WORLD, trip->errand->world, arrive_to_join);
    passage.trip = trip;
    wd_relay_begin(cluster, passage, false);
}
