/* Seeing a trip to the node that it is for: inquiring -> parked -> inquiring ... -> away.
 *
 * An errand goes to another node as post, and so does its answer. It is sent again only after an
 * answer that says that nothing was done. Silence ends in WD_STORAGE_ERROR, an unknown outcome. */
#include "clock.h"
#include "cluster/state.h"

/* Long enough for a failover. */
enum { LEASES_OF_PATIENCE = 2 };

static void fail_trip(wd_passage *passage, const wd_error *why) {
    if (passage->trip) {
        /* One that only waits for a name to be free has its own error. */
        passage->trip->error = passage->trip->error.code == WD_OK ? *why : passage->trip->error;
        wd_trip_end(passage->trip);
        passage->trip = NULL;
    }
}

static void free_passage(wd_cluster *cluster, wd_passage *passage) {
    LIST_REMOVE(passage, in_cluster);
    wd_map_remove(&cluster->passages_by_number, passage->number);
    free(passage->inquiry.name);
    free(passage->inquiry.game);
    wd_buffer_free(&passage->inquiry.parcel);
    wd_wish_free(&passage->wish);
    free(passage);
}

static bool is_new_world(const wd_passage *passage) {
    return passage->inquiry.kind == WD_FIND_ROOM || passage->inquiry.kind == WD_CLAIM_HERE;
}

static void note_expectant_nodes(const wd_cluster *cluster, wd_round *next) {
    next->expectant_nodes.count = 0;
    for (const wd_passage *it = LIST_FIRST(&cluster->passages); it;
         it = LIST_NEXT(it, in_cluster)) {
        if (it->stage == WD_AWAY && is_new_world(it)) {
            wd_vector_push(&next->expectant_nodes, it->inquiry.node);
        }
    }
}

static void inquire(wd_cluster *cluster, wd_passage *passage) {
    passage->stage = WD_INQUIRING;
    passage->inquiry.verdict = WD_NOT_YET;
    wd_fail(&passage->inquiry.error, WD_STORAGE_ERROR, "the cluster has not settled in time");
    wd_round *next = wd_clerk_open_round(cluster->clerk);
    wd_vector_push(&next->inquiries, &passage->inquiry);
    if (passage->inquiry.kind == WD_FIND_ROOM) {
        note_expectant_nodes(cluster, next);
    }
    wd_clerk_close_round(cluster->clerk, !cluster->is_failing);
}

static bool may_begin(const wd_cluster *cluster, const wd_trip *trip, wd_error *why) {
    const wd_directory *directory = cluster->directory;
    if (directory->stopping ||
        (trip->from &&
         wd_directory_listing_of(directory, trip->from)->state == WD_LISTING_LEAVING)) {
        return wd_fail(why, WD_STORAGE_ERROR, "the world is leaving this node");
    }
    return wd_lease_is_held(cluster->lease) || wd_lease_refuse(why);
}

/* Joining and mail are tried again anyway. A method may run a game's code, or move many worlds. */
static uint64_t patience_ns(const wd_cluster *cluster, const wd_host_request *errand) {
    const wd_limits *limits = &cluster->directory->grounds.config->limits;
    uint64_t seconds = LEASES_OF_PATIENCE * limits->lease_seconds;
    if (errand->kind == WD_HOST_REQUEST_STEP ||
        (errand->kind == WD_HOST_REQUEST_METHOD && errand->method != WD_METHOD_join)) {
        seconds = WD_MAX(seconds, limits->commit_stall_seconds);
    }
    return seconds * WD_SECOND_NS;
}

/* Each sending has a number of its own, which no answer to an earlier one can match. */
static void renumber(wd_cluster *cluster, wd_passage *passage, bool may_travel) {
    if (passage->number) {
        wd_map_remove(&cluster->passages_by_number, passage->number);
    }
    passage->number = ++cluster->last_number;
    *wd_map_insert(&cluster->passages_by_number, passage->number) = (uintptr_t)passage;
    passage->inquiry.parcel.size = 0;
    if (may_travel) {
        wd_parcel_write_errand(&passage->inquiry.parcel, passage->number, passage->trip->errand,
                               passage->inquiry.game);
    }
}

void wd_relay_begin(wd_cluster *cluster, wd_passage def, bool may_travel) {
    wd_passage *passage = WD_NEW(wd_passage);
    *passage = def;
    passage->ends_ns = wd_clock_monotonic_ns() + patience_ns(cluster, def.trip->errand);
    LIST_INSERT_HEAD(&cluster->passages, passage, in_cluster);
    renumber(cluster, passage, may_travel && !def.trip->is_visit);
    wd_error why;
    if (!may_begin(cluster, def.trip, &why)) {
        fail_trip(passage, &why);
        free_passage(cluster, passage);
        return;
    }
    inquire(cluster, passage);
}

/* The passages go later: the clerk may have them now, and the caller may be one. */
void wd_relay_recall(wd_cluster *cluster, const wd_hosted *from, const wd_error *why) {
    for (wd_passage *it = LIST_FIRST(&cluster->passages); it; it = LIST_NEXT(it, in_cluster)) {
        if (it->trip && (!from || it->trip->from == from)) {
            fail_trip(it, why);
        }
    }
}

static void take_verdict(wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    const wd_inquiry *inquiry = &passage->inquiry;
    passage->stage = inquiry->verdict == WD_SENT_THERE ? WD_AWAY : WD_PARKED;
    if (inquiry->verdict == WD_REFUSED) {
        fail_trip(passage, &inquiry->error);
    } else if (inquiry->verdict == WD_NOT_YET && round->error.code != WD_OK) {
        passage->inquiry.error = round->error;
    } else if (passage->trip && (inquiry->verdict == WD_HERE || inquiry->verdict == WD_THERE) &&
               passage->arrive(cluster, passage, round)) {
        passage->trip = NULL;
    }
}

void wd_relay_take_claims(wd_cluster *cluster, wd_round *round) {
    for (size_t i = 0; i < round->inquiries.count; i++) {
        wd_passage *passage = (wd_passage *)round->inquiries.items[i];
        if (is_new_world(passage)) {
            take_verdict(cluster, passage, round);
        }
    }
}

static void take_parcel(wd_cluster *cluster, wd_parcel *parcel) {
    wd_trip answer = {0};
    uint64_t number = wd_parcel_open(cluster, parcel, &answer);
    const uint64_t *found = number ? wd_map_find(&cluster->passages_by_number, number) : NULL;
    wd_passage *passage = NULL;
    if (found) {
        memcpy(&passage, found, sizeof(wd_passage *));
    }
    if (passage && passage->trip && passage->stage == WD_AWAY) {
        passage->stage = WD_PARKED;
        if (answer.error.code == WD_REDIRECT) {
            renumber(cluster, passage, true);
        } else {
            wd_buffer_append(&passage->trip->result, answer.result.data, answer.result.size);
            fail_trip(passage, &answer.error);
        }
    }
    wd_buffer_free(&answer.result);
}

/* An answer may be sent twice, since only the first finds its passage away. */
static void resend_answers(wd_cluster *cluster, wd_round *round) {
    wd_round *next = wd_clerk_open_round(cluster->clerk);
    for (size_t i = round->sent_count; i < round->outgoing.count; i++) {
        wd_vector_push(&next->outgoing, round->outgoing.items[i]);
    }
    round->outgoing.count = round->sent_count;
    wd_clerk_close_round(cluster->clerk, false);
}

static void check_hope(const wd_cluster *cluster, wd_passage *passage, const wd_round *round) {
    wd_error why;
    bool is_away = passage->stage == WD_AWAY;
    bool is_late = wd_clock_monotonic_ns() >= passage->ends_ns;
    bool has_lost_node = is_away && round->has_holdings && round->error.code == WD_OK &&
                         !wd_nodes_with_id(&round->nodes, passage->inquiry.node);
    uint64_t timeline = passage->inquiry.timeline;
    bool has_lost_post =
        timeline && timeline != wd_database_timeline(wd_lease_database(cluster->lease));
    if (!wd_lease_is_held(cluster->lease)) {
        wd_lease_refuse(&why);
        fail_trip(passage, &why);
    } else if (is_away && (is_late || has_lost_node || has_lost_post)) {
        wd_fail(&why, WD_STORAGE_ERROR, "the node that was asked has not answered");
        fail_trip(passage, &why);
    } else if (is_late && passage->stage == WD_PARKED) {
        fail_trip(passage, &passage->inquiry.error);
    }
}

void wd_relay_take_the_rest(wd_cluster *cluster, wd_round *round) {
    for (size_t i = 0; i < round->inquiries.count; i++) {
        wd_passage *passage = (wd_passage *)round->inquiries.items[i];
        if (!is_new_world(passage)) {
            take_verdict(cluster, passage, round);
        }
    }
    for (size_t i = 0; i < round->incoming.count; i++) {
        take_parcel(cluster, &round->incoming.items[i]);
    }
    resend_answers(cluster, round);
    for (wd_passage *it = LIST_FIRST(&cluster->passages), *next; it; it = next) {
        next = LIST_NEXT(it, in_cluster);
        check_hope(cluster, it, round);
        if (!it->trip && it->stage != WD_INQUIRING) {
            free_passage(cluster, it);
        } else if (it->stage == WD_PARKED && round->is_survey) {
            inquire(cluster, it);
        }
    }
}

void wd_relay_free(wd_cluster *cluster) {
    for (wd_passage *it = LIST_FIRST(&cluster->passages), *next; it; it = next) {
        next = LIST_NEXT(it, in_cluster);
        free_passage(cluster, it);
    }
    wd_map_free(&cluster->passages_by_number);
}
