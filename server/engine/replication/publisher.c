#include "replication/publisher.h"

#include "replication/deaths.h"
#include "replication/notices.h"
#include "replication/sharing.h"

/* With more than this waiting for a socket, a fresh delta later is better than a stale one now. */
enum { BACKED_UP_BYTES = 64 * 1024 };

struct wd_publisher {
    wd_delta delta;
    wd_sharing sharing;
    uint64_t due_ns;
    uint64_t version; /* the last published: a snapshot or a receipt makes one that is not */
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

/* Notes the viewer's sight and groups, and returns whether they are other than last time. */
static bool sees_anew(wd_subscription *subscription, wd_player *viewer) {
    if (!viewer) {
        return false;
    }
    const wd_sight *sight = wd_player_sight(viewer);
    const wd_entry *groups =
        wd_ledger_get(&viewer->engine->ledger, WD_BOOK_GROUPS, viewer->identity);
    uint64_t sight_serial = sight ? sight->serial : 0, groups_serial = groups ? groups->serial : 0;
    bool differs =
        sight_serial != subscription->sight_serial || groups_serial != subscription->groups_serial;
    subscription->sight_serial = sight_serial;
    subscription->groups_serial = groups_serial;
    return differs;
}

/* Brings its members up to date, and gives what its client must be told. */
static wd_delta_body find_body(wd_publisher *publisher, const wd_delta_format *format,
                               wd_cursor now) {
    wd_delta *delta = &publisher->delta;
    wd_subscription *subscription = delta->subscription;
    bool anew = sees_anew(subscription, delta->viewer);
    bool may_share = !anew && wd_subscription_is_complete(subscription);
    wd_delta_body body = {0};
    if (may_share && wd_sharing_follow(&publisher->sharing, subscription, now, &body)) {
        return body;
    }
    wd_delta_find_members(delta, anew);
    wd_delta_find_edits(delta, anew);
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
    wd_delta_body body = find_body(publisher, format, now);
    if (is_owed || body.bytes.size) {
        format->pack_head(&publisher->delta, body, &session->output);
        wd_sharing_append(&publisher->sharing, session, body);
    }
}

/* One that would not fit the connection goes as a new first set, in pieces. */
static bool encode_within_limit(wd_subscription *subscription, wd_cursor now) {
    wd_session *session = subscription->session;
    size_t start = session->output.size, most_bytes = wd_session_hard_bytes(session) / 2;
    bool was_complete = wd_subscription_is_complete(subscription);
    encode(subscription, now);
    if (session->output.size - start > most_bytes && was_complete) {
        session->output.size = start;
        wd_subscription_reset(subscription);
        encode(subscription, now);
    }
    if (session->output.size - start > most_bytes) {
        session->output.size = start;
        wd_session_close_for_backlog(session);
        return false;
    }
    return session->output.size > start;
}

static void publish(wd_subscription *subscription, wd_cursor now) {
    wd_session *session = subscription->session;
    wd_engine *engine = session->engine;
    if (subscription->schema_edits != engine->schema->edits.count ||
 subscription->public_owners != engine->game->public_owners) {
        wd_subscription_reset(subscription);
    }
    size_t start = session->output.size;
    if (encode_within_limit(subscription, now)) {
        /* Ticks come a little early or late, which must not cost a delta that its rate allows. */
        uint64_t slack_ns =
            engine->clock.paused
                ? 0
                : WD_MIN(subscription->period_ns, WD_SECOND_NS / engine->clock.rate_hz) / 2;
        subscription->next_ns = WD_MAX(subscription->next_ns + slack_ns, engine->now.monotonic_ns) -
                                slack_ns + subscription->period_ns;
        subscription->is_first = subscription->is_reset = false;
        subscription->seq_count = session->seq_count;
        engine->counters.deltas++;
        engine->counters.delta_bytes += session->output.size - start;
        wd_session_enlist(session, &engine->ready, WD_IN_READY);
    }
    subscription->cursor = now;
    subscription->version = engine->saver.version;
}

static bool is_up_to_date(const wd_subscription *subscription) {
    return !subscription->is_started || !wd_session_is_listening(subscription->session) ||
           (subscription->version == subscription->session->engine->saver.version &&
            wd_subscription_is_complete(subscription));
}

/* Its rate holds it back, and so does a player's having scanned too many rows. */
static uint64_t earliest_ns(const wd_subscription *subscription) {
    const wd_player *viewer = wd_session_viewer(subscription->session);
    return WD_MAX(subscription->next_ns, viewer ? wd_player_may_scan_ns(viewer) : 0);
}

static void offer(wd_subscription *subscription, wd_cursor now) {
    wd_session *session = subscription->session;
    wd_engine *engine = session->engine;
    if (!is_up_to_date(subscription) && has_room(session) &&
        engine->now.monotonic_ns >= earliest_ns(subscription)) {
        publish(subscription, now);
    }
    /* In a running world the next tick will do, except for the pieces of a first set. */
    if (is_up_to_date(subscription) ||
        (!engine->clock.paused && wd_subscription_is_complete(subscription))) {
        return;
    }
    if (has_room(session)) {
        engine->publisher->due_ns = WD_MIN(engine->publisher->due_ns, earliest_ns(subscription));
    } else {
        session->is_behind = true;
    }
}

/* One that fills the connection goes last the next time, or it would starve the others. */
static void offer_each(wd_session *session, wd_cursor now) {
    size_t count = session->subscriptions.count, first = session->first_offered;
    for (size_t turn = first; turn < first + count; turn++) {
        size_t at = turn < count ? turn : turn % count;
        bool had_room = has_room(session);
        offer(session->subscriptions.items[at], now);
        if (had_room && !has_room(session)) {
            session->first_offered = at + 1;
        }
    }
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
        prefetch(next->staying, next->staying ? sizeof(wd_selection) : 0);
        prefetch(next->shown.items, next->shown.count * sizeof(wd_shown));
        prefetch(sessions[1]->output.data, WD_MIN(sessions[1]->output.capacity, 1024));
        prefetch(next->members.items, next->members.count * sizeof(uint64_t));
    }
}

void wd_publish(wd_engine *engine) {
    wd_cursor now = wd_changes_now(engine->world);
    wd_publisher *publisher = engine->publisher;
    publisher->due_ns = WD_NEVER;
    if (publisher->version != engine->saver.version) {
        publisher->delta.previous_version = publisher->version;
        publisher->version = engine->saver.version;
    }
    wd_sharing_begin_round(&publisher->sharing, &engine->sessions);
    for (size_t i = 0; i < engine->sessions.count; i++) {
        fetch_ahead(engine->sessions.items + i, engine->sessions.count - i);
        offer_each(engine->sessions.items[i], now);
    }
    wd_change_cache_clear(&publisher->delta.changes);
    wd_deaths_forget(engine);
    wd_notices_send(engine);
}

void wd_publish_first(wd_session *session, uint32_t id) {
    wd_subscription *subscription = wd_subscription_find(session, id);
    if (subscription) {
        subscription->is_started = true;
        subscription->cursor = wd_changes_now(session->engine->world);
        offer(subscription, subscription->cursor);
        wd_change_cache_clear(&session->engine->publisher->delta.changes);
    }
}
