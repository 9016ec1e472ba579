#include "replication/publisher.h"

#include "replication/notices.h"
#include "replication/sharing.h"

/* With more than this waiting for a socket, a fresh delta later is better than a stale one now. */
enum { BACKED_UP_BYTES = 64 * 1024 };

/* How long the players who are queued may have at a time. Straight after a tick it may be more. */
enum { SLICE_NS = 2000000, FIRST_SLICES_IN_A_TICK = 10 };

/* A player whose deltas take more than this part of a tick is queued. So is one whose deltas would
 * take half the tick, if every connection's did. */
enum { CHEAP_TURNS_IN_A_TICK = 400 };

/* A round publishes one version of the world, in one call of `wd_publish` or in many. */
struct wd_publisher {
    wd_delta delta;
    wd_sharing sharing;
    uint64_t due_ns;
    uint64_t version; /* the last published: a snapshot or a receipt makes one that is not */
    wd_cursor now;    /* of that version */
    wd_sessions queue;
    uint64_t stopwatch_ns; /* as the last player's delta ended; zero after other work */
};

wd_publisher *wd_publisher_create(void) {
    wd_publisher *publisher = WD_NEW(wd_publisher);
    publisher->due_ns = WD_NEVER;
    return publisher;
}

void wd_publisher_free(wd_publisher *publisher) {
    wd_delta *delta = &publisher->delta;
    wd_ids *lists[] = {&delta->gone,          &delta->left,       &delta->entered,
                       &delta->candidates,    &delta->departures, &delta->reshaped,
                       &delta->earlier_masks, &delta->indexes};
    for (size_t i = 0; i < WD_COUNT(lists); i++) {
        wd_vector_free(lists[i]);
    }
    wd_vector_free(&publisher->queue);
    wd_vector_free(&delta->edits);
    wd_vector_free(&delta->values);
    wd_vector_free(&delta->held);
    wd_buffer_free(&delta->body);
    wd_buffer_free(&delta->whole_rows);
    wd_buffer_free(&delta->moved_rows);
    wd_change_cache_free(&delta->changes);
    wd_sharing_free(&publisher->sharing);
    free(publisher);
}

wd_sharing *wd_publisher_sharing(const wd_engine *engine) {
    return &engine->publisher->sharing;
}

uint64_t wd_publisher_due_ns(const wd_engine *engine) {
    return engine->stopping ? WD_NEVER : engine->publisher->due_ns;
}

static bool has_room(const wd_session *session) {
    uint64_t soft_bytes = wd_session_soft_bytes(session);
    return session->unsent_bytes < WD_MIN(soft_bytes, BACKED_UP_BYTES) &&
           session->output.size < soft_bytes;
}

void wd_subscriptions_note_room(wd_session *session) {
    if (session->is_behind && has_room(session)) {
        session->is_behind = false;
        session->engine->publisher->due_ns = 0;
    }
}

static void note_sight_and_groups(wd_subscription *subscription, wd_viewer *viewer) {
    const wd_sight *sight = wd_viewer_sight(viewer);
    const wd_entry *groups =
        wd_records_get(&viewer->state->records, WD_NAMESPACE_GROUPS, viewer->identity);
    uint64_t sight_serial = sight ? sight->serial : 0, groups_serial = groups ? groups->serial : 0;
    subscription->sees_anew |=
        sight_serial != subscription->sight_serial || groups_serial != subscription->groups_serial;
    subscription->sight_serial = sight_serial;
    subscription->groups_serial = groups_serial;
}

/* Brings its members up to date, and gives what its client must be told. */
static wd_delta_body find_body(wd_publisher *publisher, const wd_delta_format *format,
                               wd_cursor now) {
    wd_delta *delta = &publisher->delta;
    wd_subscription *subscription = delta->subscription;
    if (delta->viewer) {
        note_sight_and_groups(subscription, delta->viewer);
    }
    bool may_share = !subscription->sees_anew && wd_subscription_is_complete(subscription);
    wd_delta_body body = {0};
    if (may_share && wd_sharing_follow(&publisher->sharing, subscription, now, &body)) {
        return body;
    }
    wd_delta_find_members(delta, now);
    wd_delta_find_edits(delta);
    if (delta->gone.count + delta->left.count + delta->entered.count + delta->edits.count) {
        body = format->write_body(delta);
    }
    if (may_share) {
        wd_sharing_lead(&publisher->sharing, delta, now, body);
    }
    return body;
}

/* Appends its delta, unless there is nothing to tell. */
static void encode(wd_subscription *subscription, wd_cursor now) {
    wd_session *session = subscription->session;
    wd_publisher *publisher = session->engine->publisher;
    const wd_delta_format *format = subscription->is_packed ? &wd_packed_format : &wd_plain_format;
    publisher->delta.engine = session->engine;
    publisher->delta.subscription = subscription;
    publisher->delta.viewer = wd_session_viewer(session);
    bool is_owed =
        !wd_subscription_is_complete(subscription) || subscription->seq_count != session->seq_count;
    bool is_first_piece = subscription->horizon == 0;
    wd_delta_body body = find_body(publisher, format, now);
    if (is_first_piece || wd_subscription_is_complete(subscription)) {
        subscription->cursor = now;
        subscription->version = session->engine->saver.version;
        subscription->sees_anew = false;
    }
    if (is_owed || body.bytes.size) {
        format->pack_head(&publisher->delta, body, &session->output);
        wd_sharing_append(&publisher->sharing, session, body);
    }
}

/* One that would not fit the connection goes as a new first set, in pieces. If that does not help,
 * because so much changes all the time, it goes whole. No other follows until it has been read. */
static bool encode_within_limit(wd_subscription *subscription, wd_cursor now) {
    wd_session *session = subscription->session;
    size_t start = session->output.size, most_bytes = wd_session_hard_bytes(session) / 2;
    bool was_complete = wd_subscription_is_complete(subscription);
    encode(subscription, now);
    if (session->output.size - start > most_bytes && was_complete && !subscription->is_oversized) {
        session->output.size = start;
        wd_subscription_reset(subscription);
        encode(subscription, now);
    }
    size_t size_bytes = session->output.size - start;
    session->oversized_bytes = size_bytes > most_bytes ? size_bytes : 0;
    subscription->is_oversized |= size_bytes > most_bytes;
    return size_bytes > 0;
}

static void publish(wd_subscription *subscription, wd_cursor now) {
    wd_session *session = subscription->session;
    wd_engine *engine = session->engine;
    if (subscription->schema_edits != engine->state.schema->edits.count ||
        subscription->public_owners != engine->game->public_owners) {
        wd_subscription_reset(subscription);
    }
    size_t start = session->output.size;
    if (encode_within_limit(subscription, now)) {
        /* Ticks come a little early or late, which must not cost a delta that its rate allows. */
        uint64_t slack_ns =
            engine->state.clock.paused
                ? 0
                : WD_MIN(subscription->period_ns, WD_SECOND_NS / engine->state.clock.rate_hz) / 2;
        subscription->next_ns =
            WD_MAX(subscription->next_ns + slack_ns, engine->state.now.monotonic_ns) - slack_ns +
            subscription->period_ns;
        subscription->is_first = subscription->is_reset = false;
        subscription->seq_count = session->seq_count;
        engine->state.counters.deltas++;
        engine->state.counters.delta_bytes += session->output.size - start;
        wd_session_enlist(session, &engine->ready, WD_IN_READY);
    }
}

static bool is_up_to_date(const wd_subscription *subscription) {
    return !subscription->is_started || !wd_session_is_listening(subscription->session) ||
           (subscription->version == subscription->session->engine->saver.version &&
            wd_subscription_is_complete(subscription));
}

/* Its rate holds it back, and so does its player's share. A paused world has no next tick to leave
 * a change for, so there the share holds back only first sets. */
static uint64_t earliest_ns(const wd_subscription *subscription) {
    const wd_player *viewer = wd_session_player(subscription->session);
    if (!viewer ||
        (viewer->engine->state.clock.paused && wd_subscription_is_complete(subscription))) {
        return subscription->next_ns;
    }
    return WD_MAX(subscription->next_ns, wd_account_ready_ns(&viewer->account, WD_WORK_DELTAS));
}

static bool is_due(const wd_subscription *subscription) {
    return !is_up_to_date(subscription) && has_room(subscription->session) &&
           subscription->session->engine->state.now.monotonic_ns >= earliest_ns(subscription);
}

/* In a running world the next tick will do, except for the pieces of a first set. */
static void note_next_time(const wd_subscription *subscription) {
    wd_session *session = subscription->session;
    wd_engine *engine = session->engine;
    if ((!engine->state.clock.paused && wd_subscription_is_complete(subscription)) ||
        is_up_to_date(subscription)) {
        return;
    }
    if (has_room(session)) {
        engine->publisher->due_ns = WD_MIN(engine->publisher->due_ns, earliest_ns(subscription));
    } else {
        session->is_behind = true;
    }
}

/* Adds what a player's cost to `spent_ns`. False, with nothing done, if the tick cannot spare the
 * time. The stopwatch is read once for each, since one begins as the last ends. */
static bool publish_and_charge(wd_subscription *subscription, wd_cursor now, uint64_t *spent_ns) {
    wd_session *session = subscription->session;
    wd_engine *engine = session->engine;
    wd_publisher *publisher = engine->publisher;
    wd_player *viewer = wd_session_player(session);
    /* Stepping outruns the clock, and is an admin's doing. */
    if (!viewer || engine->is_stepping) {
        publish(subscription, now);
        publisher->stopwatch_ns = 0;
        return true;
    }
    uint64_t began_ns =
        publisher->stopwatch_ns ? publisher->stopwatch_ns : wd_state_stopwatch_ns(&engine->state);
    if (!wd_account_has_time(engine, &viewer->account, WD_WORK_DELTAS, began_ns)) {
        return false;
    }
    size_t start = session->output.size;
    publish(subscription, now);
    publisher->stopwatch_ns = wd_state_stopwatch_ns(&engine->state);
    uint64_t cost_ns =
        publisher->stopwatch_ns - began_ns + wd_sending_cost_ns(session->output.size - start);
    wd_account_charge(engine, &viewer->account, WD_WORK_DELTAS, began_ns, cost_ns);
    *spent_ns += cost_ns;
    return true;
}

/* Publishes what is due until it has cost `most_ns`, and returns whether that was all. The last one
 * published goes last the next time, if others had to wait, so that it cannot starve them. */
static bool take_turn(wd_session *session, uint64_t most_ns, uint64_t *spent_ns) {
    size_t count = session->subscriptions.count, first = session->first_offered, next = first;
    bool is_done = true;
    *spent_ns = 0;
    for (size_t turn = first; turn < first + count; turn++) {
        size_t at = turn < count ? turn : turn % count;
        wd_subscription *subscription = session->subscriptions.items[at];
        if (is_done && is_due(subscription)) {
            is_done = *spent_ns < most_ns &&
                      publish_and_charge(subscription, session->engine->publisher->now, spent_ns);
            next = is_done ? at + 1 : next;
        }
        note_next_time(subscription);
    }
    session->first_offered = next < count ? next : 0;
    session->turn_ns = *spent_ns ? *spent_ns : session->turn_ns;
    return is_done;
}

static void prefetch(const void *memory, size_t size_bytes) {
    enum { LINE_BYTES = 64, MOST_BYTES = 2048 };
    for (size_t at = 0; at < WD_MIN(size_bytes, MOST_BYTES); at += LINE_BYTES) {
        __builtin_prefetch((const char *)memory + at);
    }
}

/* A connection's state has left the processor's cache by the next tick. Each step here needs what
 * the one above it fetched a turn ago. */
static void fetch_ahead(wd_session *const *sessions, size_t count) {
    if (count <= 4) {
        return;
    }
    prefetch(sessions[4], sizeof(wd_session));
    prefetch(sessions[3]->subscriptions.items, sessions[3]->subscriptions.count);
    prefetch(sessions[3]->person, sessions[3]->person ? sizeof(wd_player) : 0);
    if (sessions[2]->subscriptions.count) {
        prefetch(sessions[2]->subscriptions.items[0], sizeof(wd_subscription));
    }
    if (sessions[1]->subscriptions.count) {
        const wd_subscription *next = sessions[1]->subscriptions.items[0];
        prefetch(next->staying, next->staying ? sizeof(wd_prepared_query) : 0);
        prefetch(next->shown.items, next->shown.count * sizeof(wd_shown));
        prefetch(sessions[1]->output.data, WD_MIN(sessions[1]->output.capacity, 1024));
        prefetch(next->members.items, next->members.count * sizeof(uint64_t));
    }
}

static void begin_round(wd_engine *engine) {
    wd_publisher *publisher = engine->publisher;
    publisher->delta.previous_version = publisher->version;
    publisher->version = engine->saver.version;
    publisher->now = wd_changes_now(engine->state.world);
    wd_change_cache_clear(&publisher->delta.changes);
    wd_sharing_begin_round(&publisher->sharing, &engine->sessions);
}

/* Serves the other roles, and the players whose deltas are cheap. The rest are queued. */
static void serve_cheap(wd_engine *engine, wd_session *const *sessions, size_t count) {
    uint64_t turns = WD_MAX(CHEAP_TURNS_IN_A_TICK, 2 * engine->sessions.count);
    uint64_t cheap_ns = engine->state.clock.paused
                            ? WD_NEVER
                            : WD_SECOND_NS / engine->state.clock.rate_hz / turns + 1;
    for (size_t i = 0; i < count; i++) {
        fetch_ahead(sessions + i, count - i);
        wd_session *session = sessions[i];
        uint64_t spent_ns;
        session->is_queued =
            !take_turn(session, session->turn_ns < cheap_ns ? cheap_ns : 0, &spent_ns);
        if (session->is_queued) {
            wd_vector_push(&engine->publisher->queue, session);
        }
    }
}

/* Those who have lately used least go first. The rest wait for the time between ticks. */
static void serve_queue(wd_engine *engine, uint64_t left_ns) {
    wd_publisher *publisher = engine->publisher;
    wd_sessions *queue = &publisher->queue;
    /* A player's connections rank the same, and are shuffled so that each is sometimes first. */
    for (size_t i = 1; i < queue->count; i++) {
        size_t other = wd_hash_mix(publisher->version * queue->count + i) % (i + 1);
        wd_session *session = queue->items[i];
        queue->items[i] = queue->items[other];
        queue->items[other] = session;
    }
    wd_sessions_rank(engine, queue, WD_WORK_DELTAS);
    publisher->stopwatch_ns = 0;
    for (size_t i = 0; i < queue->count; i++) {
        uint64_t spent_ns = 0;
        if (left_ns && take_turn(queue->items[i], left_ns, &spent_ns)) {
            queue->items[i]->is_queued = false;
        } else {
            publisher->due_ns = 0;
        }
        left_ns -= WD_MIN(spent_ns, left_ns);
    }
    queue->count = 0;
}

void wd_publish(wd_engine *engine) {
    wd_publisher *publisher = engine->publisher;
    uint64_t slice_ns = SLICE_NS;
    if (publisher->version != engine->saver.version) {
        begin_round(engine);
        slice_ns =
            WD_MAX(slice_ns, WD_SECOND_NS / engine->state.clock.rate_hz / FIRST_SLICES_IN_A_TICK);
    }
    publisher->due_ns = WD_NEVER;
    publisher->stopwatch_ns = 0;
    /* Whoever is first pays for the work that all share, such as bringing a grid up to date. */
    size_t count = engine->sessions.count, first = count ? publisher->version % count : 0;
    if (count) {
        serve_cheap(engine, engine->sessions.items + first, count - first);
        serve_cheap(engine, engine->sessions.items, first);
    }
    serve_queue(engine, slice_ns);
    wd_notices_send(engine);
}

void wd_publish_first(wd_session *session, uint32_t id) {
    wd_subscription *subscription = wd_subscription_find(session, id);
    if (!subscription) {
        return;
    }
    subscription->is_started = true;
    session->engine->publisher->stopwatch_ns = 0;
    /* One whose deltas have been dear waits for its turn. */
    if (is_due(subscription) &&
        (session->turn_ns < SLICE_NS || session->engine->state.clock.paused)) {
        publish_and_charge(subscription, wd_changes_now(session->engine->state.world),
                           &session->turn_ns);
    }
    note_next_time(subscription);
}
