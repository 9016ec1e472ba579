#include "cluster/round.h"

#include "cluster/placement.h"
#include "gate/lobby.h"
#include "log.h"

static bool bury_the_dead(wd_round *round, wd_roster *roster) {
    bool any = false;
    if (!wd_roster_nodes(roster, false, &round->nodes, &round->error)) {
        return false;
    }
    for (size_t i = 0; i < round->nodes.count; i++) {
        const wd_node *node = &round->nodes.items[i];
        if (node->has_expired) {
            wd_log(WD_LOG_WARN, NULL, "the lease of the node %s has ended", node->address);
            any = true;
        }
    }
    return !any || wd_roster_bury(roster, &round->error);
}

static bool read_nodes(wd_round *round, wd_roster *roster, bool counts_worlds) {
    for (size_t i = 0; i < round->inquiries.count; i++) {
        counts_worlds |= round->inquiries.items[i]->needs_counts;
    }
    if (!counts_worlds && round->nodes.count) {
        return true;
    }
    if (!wd_roster_nodes(roster, counts_worlds, &round->nodes, &round->error)) {
        return false;
    }
    for (size_t i = 0; i < round->expectant_nodes.count; i++) {
        wd_node *node = wd_nodes_with_id(&round->nodes, round->expectant_nodes.items[i]);
        if (node) {
            node->world_count++;
        }
    }
    return true;
}

static bool pass_to(wd_round *round, wd_roster *roster, uint64_t lease, wd_node *node,
                    bool *was_passed) {
    bool asked = wd_roster_pass(roster, lease, node ? node->id : 0, was_passed, &round->error);
    if (node && *was_passed) {
        node->world_count++;
    }
    return asked;
}

static bool depart(wd_round *round, wd_roster *roster, wd_departure *departure) {
    wd_node *node = wd_nodes_with_id(&round->nodes, departure->to_node);
    node = node ? node : wd_nodes_choose(&round->nodes, departure->game, round->node);
    bool was_passed;
    departure->is_done =
        (departure->is_main || wd_roster_forget(roster, departure->lease, &round->error)) &&
        pass_to(round, roster, departure->lease, node, &was_passed);
    return departure->is_done;
}

/* Every node may do this at once, since each change holds only for the lease that was read. One
 * that is overtaken leaves the rest to the other, as its own counts of worlds are then out of date.
 */
static bool place_strays(wd_round *round, wd_roster *roster) {
    bool asked = true, is_ahead = true;
    for (size_t i = 0; asked && is_ahead && i < round->strays.count; i++) {
        const wd_seat *seat = &round->strays.items[i];
        wd_node *node = wd_nodes_choose_refuge(&round->nodes, seat->game);
        if (!seat->is_stored && strcmp(seat->name, WD_MAIN_WORLD) != 0) {
            asked = wd_roster_forget(roster, seat->lease, &round->error);
        } else if (node) {
            asked = pass_to(round, roster, seat->lease, node, &is_ahead);
        }
    }
    return asked;
}

static bool survey(wd_round *round, wd_roster *roster, const wd_lease *lease) {
    wd_seats *strays = &round->strays;
    bool done = wd_roster_set_draining(roster, round->node, round->is_draining, &round->error) &&
                (!wd_lease_may_bury(lease) || bury_the_dead(round, roster)) &&
                wd_roster_seats_of(roster, 0, strays, &round->error) &&
                read_nodes(round, roster, strays->count || round->departures.count);
    for (size_t i = 0; done && i < round->departures.count; i++) {
        done = depart(round, roster, &round->departures.items[i]);
    }
    return done && (round->is_stopping || place_strays(round, roster));
}

/* For a write that failed: it may yet take effect, so it is not tried again. */
static bool leave_unknown(const wd_round *round, wd_inquiry *inquiry) {
    inquiry->verdict = WD_REFUSED;
    inquiry->error = round->error;
    return false;
}

static bool go_to(wd_round *round, wd_roster *roster, wd_inquiry *inquiry, const wd_node *node) {
    inquiry->node = node->id;
    if (node->id == round->node) {
        inquiry->verdict = WD_HERE;
    } else if (node->is_late) {
        wd_fail(&inquiry->error, WD_STORAGE_ERROR, "the node %s does not renew its lease",
                node->address);
    } else if (inquiry->parcel.size) {
        bool was_sent;
        if (!wd_roster_send(roster, round->node, inquiry->lease,
                            &(wd_parcel){node->id, inquiry->parcel}, &was_sent, &round->error)) {
            return leave_unknown(round, inquiry);
        }
        inquiry->verdict = was_sent ? WD_SENT_THERE : WD_NOT_YET;
    } else {
        inquiry->verdict = WD_THERE;
    }
    return true;
}

static size_t count_with_game(const wd_nodes *nodes, const char *game, bool counts_draining) {
    size_t count = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        count += wd_node_has_game(&nodes->items[i], game) &&
                 (counts_draining || !nodes->items[i].is_draining);
    }
    return count;
}

/* `seen` saves asking again for each of a crowd that comes for one world. */
static bool read_seat(wd_round *round, wd_roster *roster, const char *name, wd_seats *seen,
                      const wd_seat **seat) {
    size_t at = 0;
    while (at < seen->count && strcmp(seen->items[at].name, name) != 0) {
        at++;
    }
    bool read = at < seen->count || wd_roster_seat_named(roster, name, seen, &round->error);
    *seat = at < seen->count ? &seen->items[at] : NULL;
    return read;
}

static bool find_world(wd_round *round, wd_roster *roster, wd_inquiry *inquiry,
                       const wd_seat *seat) {
    const wd_node *node = seat ? wd_nodes_with_id(&round->nodes, seat->node) : NULL;
    if (inquiry->timeline && inquiry->timeline != wd_roster_timeline(roster)) {
        inquiry->verdict = WD_REFUSED;
        wd_fail(&inquiry->error, WD_STORAGE_ERROR, "the database has failed over");
        return true;
    }
    if (node) {
        inquiry->lease = seat->lease;
        return go_to(round, roster, inquiry, node);
    }
    if (!seat) {
        inquiry->verdict = WD_REFUSED;
        wd_fail_named(&inquiry->error, WD_NOT_FOUND, "world", wd_bytes_of(inquiry->name),
                      "there is no world '%s'", inquiry->name);
    } else if (!seat->node && !count_with_game(&round->nodes, seat->game, true)) {
        inquiry->verdict = WD_REFUSED;
        wd_fail(&inquiry->error, WD_STORAGE_ERROR,
                "no node can host the world %s: it needs one that has the game %s", seat->name,
                seat->game ? seat->game : "");
    } else {
        wd_fail(&inquiry->error, WD_STORAGE_ERROR, "no node hosts the world %s yet", seat->name);
    }
    return true;
}

static bool find_node(wd_round *round, wd_roster *roster, wd_inquiry *inquiry) {
    const wd_node *node = wd_nodes_at(&round->nodes, inquiry->name);
    if (!node) {
        inquiry->verdict = WD_REFUSED;
        wd_fail_named(&inquiry->error, WD_NOT_FOUND, "node", wd_bytes_of(inquiry->name),
                      "there is no node '%s'", inquiry->name);
    }
    return !node || go_to(round, roster, inquiry, node);
}

static bool claim(wd_round *round, wd_roster *roster, wd_inquiry *inquiry) {
    wd_seat seat = {.name = inquiry->name,
                    .game = inquiry->game,
                    .node = round->node,
                    .is_temporary = inquiry->is_temporary};
    if (!wd_roster_claim(roster, &seat, &round->error)) {
        return leave_unknown(round, inquiry);
    }
    inquiry->lease = seat.lease;
    inquiry->verdict = seat.lease ? WD_HERE : WD_NOT_YET;
    return true;
}

static bool find_room(wd_round *round, wd_roster *roster, wd_inquiry *inquiry,
                      const wd_seat *namesake) {
    wd_node *node = wd_nodes_choose(&round->nodes, inquiry->game, 0);
    wd_fail(&inquiry->error, WD_STORAGE_ERROR, "no node has made the world %s yet", inquiry->name);
    if (namesake && !namesake->is_stored && !namesake->is_temporary) {
        return true; /* it may still fail, and leave its name free */
    }
    if (namesake) {
        wd_fail(&inquiry->error, WD_CONFLICT, "there is already a world '%s'", inquiry->name);
    } else if (inquiry->kind == WD_CLAIM_HERE) {
        return claim(round, roster, inquiry);
    } else if (node) {
        node->world_count++;
        return node->id == round->node ? claim(round, roster, inquiry)
                                       : go_to(round, roster, inquiry, node);
    } else if (count_with_game(&round->nodes, inquiry->game, false)) {
        return true; /* they are late */
    } else if (inquiry->game && !count_with_game(&round->nodes, inquiry->game, true)) {
        wd_fail_named(&inquiry->error, WD_NOT_FOUND, "game", wd_bytes_of(inquiry->game),
                      "there is no game '%s': no node has it among its --game folders",
                      inquiry->game);
    } else {
        wd_fail(&inquiry->error, WD_OVERLOADED, "every node that could host %s is draining",
                inquiry->name);
    }
    inquiry->verdict = WD_REFUSED;
    return true;
}

static bool inquire(wd_round *round, wd_roster *roster, wd_inquiry *inquiry, wd_seats *seen) {
    const wd_seat *seat;
    switch (inquiry->kind) {
    case WD_FIND_WORLD:
        return read_seat(round, roster, inquiry->name, seen, &seat) &&
               find_world(round, roster, inquiry, seat);
    case WD_FIND_ROOM:
    case WD_CLAIM_HERE:
        return read_seat(round, roster, inquiry->name, seen, &seat) &&
               find_room(round, roster, inquiry, seat);
    case WD_FIND_NODE: return find_node(round, roster, inquiry);
    case WD_LIST_WORLDS:
        if (!round->all_seats.count &&
            !wd_roster_all_seats(roster, &round->all_seats, &round->error)) {
            return false;
        }
        break;
    case WD_LOOK_AROUND: break;
    }
    inquiry->verdict = WD_HERE;
    return true;
}

static bool answer_inquiries(wd_round *round, wd_roster *roster) {
    wd_seats seen = {0};
    bool done = round->is_survey || !round->inquiries.count || read_nodes(round, roster, false);
    for (size_t i = 0; done && i < round->inquiries.count; i++) {
        done = inquire(round, roster, round->inquiries.items[i], &seen);
    }
    wd_seats_free(&seen);
    return done;
}

/* Holdings are read after the claims, and the post after the nodes, so that a world just made is
 * not taken for lost, nor a node's last answer. */
void wd_round_make(wd_round *round, wd_roster *roster, const wd_lease *lease) {
    round->node = wd_lease_node(lease);
    round->is_survey |= round->departures.count > 0;
    bool going = (wd_lease_is_held(lease) || wd_lease_refuse(&round->error)) &&
                 (!round->is_survey || survey(round, roster, lease));
    while (going && round->sent_count < round->outgoing.count) {
        going = wd_roster_send(roster, round->node, 0, &round->outgoing.items[round->sent_count],
                               &(bool){false}, &round->error);
        round->sent_count += going;
    }
    going = going && answer_inquiries(round, roster);
    if (going && round->is_survey) {
        going = round->has_holdings =
            wd_roster_seats_of(roster, round->node, &round->holdings, &round->error);
    }
    if (going) {
        wd_roster_receive(roster, round->node, &round->incoming, &round->error);
    }
}

void wd_round_free(wd_round *round) {
    wd_vector_free(&round->departures);
    wd_vector_free(&round->inquiries);
    wd_vector_free(&round->expectant_nodes);
    wd_parcels_free(&round->outgoing);
    wd_nodes_free(&round->nodes);
    wd_seats_free(&round->holdings);
    wd_seats_free(&round->strays);
    wd_seats_free(&round->all_seats);
    wd_parcels_free(&round->incoming);
    free(round);
}
