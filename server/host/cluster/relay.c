#include "cluster/relay.h"

#include "base/map.h"
#include "clock.h"
#include "cluster/node_request.h"
#include "cluster/placement.h"

struct wd_relay {
    wd_directory *directory;
    const wd_lease *lease;
    wd_syncer *syncer;
    wd_cluster *cluster;

    LIST_HEAD(, wd_relayed_call) calls;
    wd_map calls_by_number;
    uint64_t last_number;
    size_t remote_count; /* other nodes' calls, in progress here */
};

/* Where the reply to another node's call goes. */
typedef struct reply_address {
    wd_relay *relay;
    uint64_t node, number;
} reply_address;

/* Long enough for a failover. */
enum { TIMEOUT_LEASES = 2 };

static void complete_with(wd_relayed_call *relayed, const wd_error *why) {
    if (relayed->call) {
        /* A call that only waits for a name to be free keeps its own error. */
        relayed->call->error = relayed->call->error.code == WD_OK ? *why : relayed->call->error;
        wd_host_call_complete(relayed->call);
        relayed->call = NULL;
    }
}

static void free_relayed(wd_relay *relay, wd_relayed_call *relayed) {
    LIST_REMOVE(relayed, in_relay);
    wd_map_remove(&relay->calls_by_number, relayed->number);
    free(relayed->lookup.name);
    free(relayed->lookup.game);
    wd_buffer_free(&relayed->lookup.message);
    wd_admin_args_free(&relayed->args);
    free(relayed);
}

static bool is_new_world(const wd_relayed_call *relayed) {
    return relayed->lookup.kind == WD_FIND_ROOM || relayed->lookup.kind == WD_CLAIM_HERE;
}

static void note_reserved_nodes(const wd_relay *relay, wd_sync_batch *next) {
    next->reserved_nodes.count = 0;
    for (const wd_relayed_call *it = LIST_FIRST(&relay->calls); it; it = LIST_NEXT(it, in_relay)) {
        if (it->stage == WD_SENT && is_new_world(it)) {
            wd_vector_push(&next->reserved_nodes, it->lookup.node);
        }
    }
}

static void look_up(wd_relay *relay, wd_relayed_call *relayed) {
    relayed->stage = WD_LOOKING_UP;
    relayed->lookup.outcome = WD_NOT_YET;
    wd_fail(&relayed->lookup.error, WD_STORAGE_ERROR, "the cluster has not settled in time");
    wd_sync_batch *next = wd_syncer_lock_batch(relay->syncer);
    wd_vector_push(&next->lookups, &relayed->lookup);
    if (relayed->lookup.kind == WD_FIND_ROOM) {
        note_reserved_nodes(relay, next);
    }
    wd_syncer_unlock_batch(relay->syncer, !wd_syncer_is_failing(relay->syncer));
}

static bool may_begin(const wd_relay *relay, const wd_host_call *call, wd_error *why) {
    const wd_directory *directory = relay->directory;
    if (wd_directory_is_stopping(directory) ||
        (call->from && wd_directory_entry_of(directory, call->from)->state == WD_ENTRY_LEAVING)) {
        return wd_fail(why, WD_STORAGE_ERROR, "the world is leaving this node");
    }
    return wd_lease_is_held(relay->lease) || wd_lease_refuse(why);
}

/* Joining and mail are tried again anyway. A method may run a game's code, or move many worlds. */
static uint64_t timeout_ns(const wd_relay *relay, const wd_host_request *request) {
    const wd_limits *limits = &wd_directory_host(relay->directory)->config->limits;
    uint64_t seconds = TIMEOUT_LEASES * limits->lease_seconds;
    if (request->kind == WD_HOST_REQUEST_STEP ||
        (request->kind == WD_HOST_REQUEST_METHOD && request->method != WD_METHOD_join)) {
        seconds = WD_MAX(seconds, limits->commit_stall_seconds);
    }
    return seconds * WD_SECOND_NS;
}

/* Each sending has a number of its own, which no answer to an earlier one can match. */
static void renumber(wd_relay *relay, wd_relayed_call *relayed, bool may_send) {
    if (relayed->number) {
        wd_map_remove(&relay->calls_by_number, relayed->number);
    }
    relayed->number = ++relay->last_number;
    *wd_map_insert(&relay->calls_by_number, relayed->number) = (uintptr_t)relayed;
    relayed->lookup.message.size = 0;
    if (may_send) {
        wd_node_request_write(&relayed->lookup.message, relayed->number, &relayed->call->request,
                              relayed->lookup.game);
    }
}

void wd_relay_begin(wd_relay *relay, wd_relayed_call def, bool may_send) {
    wd_relayed_call *relayed = WD_NEW(wd_relayed_call);
    *relayed = def;
    relayed->ends_ns = wd_clock_monotonic_ns() + timeout_ns(relay, &def.call->request);
    LIST_INSERT_HEAD(&relay->calls, relayed, in_relay);
    renumber(relay, relayed, may_send && !def.call->is_remote);
    wd_error why;
    if (!may_begin(relay, def.call, &why)) {
        complete_with(relayed, &why);
        free_relayed(relay, relayed);
        return;
    }
    look_up(relay, relayed);
}

/* They are freed later: the syncer may have them now, and the caller may be a handler of one. */
void wd_relay_cancel(wd_relay *relay, const wd_hosted *from, const wd_error *why) {
    for (wd_relayed_call *it = LIST_FIRST(&relay->calls); it; it = LIST_NEXT(it, in_relay)) {
        if (it->call && (!from || it->call->from == from)) {
            complete_with(it, why);
        }
    }
}

static void take_outcome(wd_relay *relay, wd_relayed_call *relayed, const wd_sync_batch *batch) {
    const wd_registry_lookup *lookup = &relayed->lookup;
    relayed->stage = lookup->outcome == WD_SENT_THERE ? WD_SENT : WD_PARKED;
    if (lookup->outcome == WD_REFUSED) {
        complete_with(relayed, &lookup->error);
    } else if (lookup->outcome == WD_NOT_YET && batch->error.code != WD_OK) {
        relayed->lookup.error = batch->error;
    } else if (relayed->call && (lookup->outcome == WD_HERE || lookup->outcome == WD_THERE) &&
               relayed->handler(relay->cluster, relayed, batch)) {
        relayed->call = NULL;
    }
}

void wd_relay_take_claims(wd_relay *relay, wd_sync_batch *batch) {
    for (size_t i = 0; i < batch->lookups.count; i++) {
        wd_relayed_call *relayed = (wd_relayed_call *)batch->lookups.items[i];
        if (is_new_world(relayed)) {
            take_outcome(relay, relayed, batch);
        }
    }
}

static void take_reply(wd_relay *relay, wd_bytes message) {
    wd_error error;
    wd_bytes result;
    uint64_t number = wd_node_reply_read(message, &error, &result);
    const uint64_t *found = number ? wd_map_find(&relay->calls_by_number, number) : NULL;
    wd_relayed_call *relayed = NULL;
    if (found) {
        memcpy(&relayed, found, sizeof(wd_relayed_call *));
    }
    if (relayed && relayed->call && relayed->stage == WD_SENT) {
        relayed->stage = WD_PARKED;
        if (error.code == WD_REDIRECT) {
            renumber(relay, relayed, true);
        } else {
            wd_buffer_append(&relayed->call->result, result.data, result.size);
            complete_with(relayed, &error);
        }
    }
}

static void send_reply(void *context, wd_host_call *call) {
    reply_address *to = context;
    wd_node_message reply = {.node = to->node};
    wd_node_reply_write(&reply.body, to->number, call);
    wd_sync_batch *next = wd_syncer_lock_batch(to->relay->syncer);
    wd_vector_push(&next->outgoing, reply);
    wd_syncer_unlock_batch(to->relay->syncer, true);
    to->relay->remote_count--;
    free(to);
}

static void take_message(wd_relay *relay, const wd_node_message *message) {
    reply_address *to = WD_NEW(reply_address);
    *to = (reply_address){.relay = relay, .node = message->node};
    wd_host_call *call = wd_node_request_read(
        wd_buffer_bytes(&message->body),
        (wd_completion){wd_directory_mailbox(relay->directory), send_reply, to}, &to->number);
    if (!call) {
        free(to);
        take_reply(relay, wd_buffer_bytes(&message->body));
        return;
    }
    relay->remote_count++;
    if (call->error.code == WD_OK) {
        wd_directory_route(relay->directory, call);
    } else {
        wd_host_call_complete(call);
    }
}

/* Sending a reply twice is harmless: only the first finds its call still waiting. */
static void resend_replies(wd_relay *relay, wd_sync_batch *batch) {
    wd_sync_batch *next = wd_syncer_lock_batch(relay->syncer);
    for (size_t i = batch->sent_count; i < batch->outgoing.count; i++) {
        wd_vector_push(&next->outgoing, batch->outgoing.items[i]);
    }
    batch->outgoing.count = batch->sent_count;
    wd_syncer_unlock_batch(relay->syncer, false);
}

static void check_deadline(const wd_relay *relay, wd_relayed_call *relayed,
                           const wd_sync_batch *batch) {
    wd_error why;
    bool is_sent = relayed->stage == WD_SENT;
    bool is_late = wd_clock_monotonic_ns() >= relayed->ends_ns;
    bool has_lost_node = is_sent && batch->has_assigned && batch->error.code == WD_OK &&
                         !wd_nodes_with_id(&batch->nodes, relayed->lookup.node);
    uint64_t timeline = relayed->lookup.timeline;
    bool has_failed_over =
        timeline && timeline != wd_database_timeline(wd_lease_database(relay->lease));
    if (!wd_lease_is_held(relay->lease)) {
        wd_lease_refuse(&why);
        complete_with(relayed, &why);
    } else if (is_sent && (is_late || has_lost_node || has_failed_over)) {
        wd_fail(&why, WD_STORAGE_ERROR, "the node that was asked has not answered");
        complete_with(relayed, &why);
    } else if (is_late && relayed->stage == WD_PARKED) {
        complete_with(relayed, &relayed->lookup.error);
    }
}

void wd_relay_take_the_rest(wd_relay *relay, wd_sync_batch *batch) {
    for (size_t i = 0; i < batch->lookups.count; i++) {
        wd_relayed_call *relayed = (wd_relayed_call *)batch->lookups.items[i];
        if (!is_new_world(relayed)) {
            take_outcome(relay, relayed, batch);
        }
    }
    for (size_t i = 0; i < batch->incoming.count; i++) {
        take_message(relay, &batch->incoming.items[i]);
    }
    resend_replies(relay, batch);
    for (wd_relayed_call *it = LIST_FIRST(&relay->calls), *next; it; it = next) {
        next = LIST_NEXT(it, in_relay);
        check_deadline(relay, it, batch);
        if (!it->call && it->stage != WD_LOOKING_UP) {
            free_relayed(relay, it);
        } else if (it->stage == WD_PARKED && batch->is_survey) {
            look_up(relay, it);
        }
    }
}

void wd_relay_destroy(wd_relay *relay) {
    for (wd_relayed_call *it = LIST_FIRST(&relay->calls), *next; it; it = next) {
        next = LIST_NEXT(it, in_relay);
        free_relayed(relay, it);
    }
    wd_map_free(&relay->calls_by_number);
    free(relay);
}

wd_relay *wd_relay_create(wd_directory *directory, wd_syncer *syncer, wd_cluster *cluster) {
    wd_relay *relay = WD_NEW(wd_relay);
    *relay = (wd_relay){.directory = directory,
                        .lease = wd_directory_host(directory)->lease,
                        .syncer = syncer,
                        .cluster = cluster};
    return relay;
}

bool wd_relay_has(const wd_relay *relay, const wd_hosted *from, wd_lookup_handler *handler) {
    for (const wd_relayed_call *it = LIST_FIRST(&relay->calls); it; it = LIST_NEXT(it, in_relay)) {
        if (it->handler == handler && it->call && it->call->from == from) {
            return true;
        }
    }
    return false;
}

bool wd_relay_is_idle(const wd_relay *relay) {
    return relay->remote_count == 0;
}
