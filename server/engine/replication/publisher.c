#include "replication/publisher.h"

#include "replication/deaths.h"

/* With more than this waiting for a socket, a fresh delta later is better than a stale one now. */
enum { BACKED_UP_BYTES = 64 * 1024 };

/* How long the players who are queued may have at a time. Straight after a tick it may be more. */
enum { SLICE_NS = 2000000, FIRST_SLICES_IN_A_TICK = 10 };

/* A player whose deltas take more than this part of a tick is queued. So is one whose deltas would
 * take half the tick, if every connection's did. */
enum { CHEAP_TURNS_IN_A_TICK = 400 };

void wd_publisher_init(wd_publisher *publisher, wd_runtime *runtime) {
    *publisher = (wd_publisher){.state = runtime->state,
                                .runtime = runtime,
                                .delta.state = runtime->state,
                                .due_ns = WD_NEVER};
    wd_world_on_dying(runtime->state->world, wd_deaths_note, publisher);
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
    wd_vector_free(&publisher->subscribers);
    wd_vector_free(&publisher->ready);
}

uint64_t wd_publisher_due_ns(const wd_publisher *publisher) {
    return publisher->state->status.stopping ? WD_NEVER : publisher->due_ns;
}

static bool has_room(const wd_subscriber *subscriber) {
    uint64_t soft_bytes = subscriber->soft_bytes;
    return subscriber->unsent_bytes < WD_MIN(soft_bytes, BACKED_UP_BYTES) &&
           subscriber->output.size < soft_bytes;
}

void wd_subscriptions_note_room(wd_subscriber *subscriber) {
    if (subscriber->is_behind && has_room(subscriber)) {
        subscriber->is_behind = false;
        subscriber->publisher->due_ns = 0;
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
    wd_subscriber *subscriber = subscription->subscriber;
    wd_publisher *publisher = subscriber->publisher;
    const wd_delta_format *format = subscription->is_packed ? &wd_packed_format : &wd_plain_format;
    publisher->delta.subscription = subscription;
    publisher->delta.viewer = wd_subscriber_viewer(subscriber);
    bool is_owed = !wd_subscription_is_complete(subscription) ||
                   subscription->seq_count != subscriber->seq_count;
    bool is_first_piece = subscription->horizon == 0;
    wd_delta_body body = find_body(publisher, format, now);
    if (is_first_piece || wd_subscription_is_complete(subscription)) {
        subscription->cursor = now;
        subscription->version = subscriber->publisher->state->versions.made;
        subscription->sees_anew = false;
    }
    if (is_owed || body.bytes.size) {
        format->pack_head(&publisher->delta, body, &subscriber->output);
        wd_sharing_append(&publisher->sharing, subscriber, body);
    }
}

/* A delta that would not fit the connection goes as a new first set, in pieces. If that does not
 * help, because so much changes all the time, it goes whole. No other follows until it has been
 * read. */
static bool encode_within_limit(wd_subscription *subscription, wd_cursor now) {
    wd_subscriber *subscriber = subscription->subscriber;
    size_t start = subscriber->output.size, most_bytes = subscriber->hard_bytes / 2;
    bool was_complete = wd_subscription_is_complete(subscription);
    encode(subscription, now);
    if (subscriber->output.size - start > most_bytes && was_complete &&
        !subscription->is_oversized) {
        subscriber->output.size = start;
        wd_subscription_reset(subscription);
        encode(subscription, now);
    }
    size_t size_bytes = subscriber->output.size - start;
    subscriber->oversized_bytes = size_bytes > most_bytes ? size_bytes : 0;
    subscription->is_oversized |= size_bytes > most_bytes;
    return size_bytes > 0;
}

static void publish(wd_subscription *subscription, wd_cursor now) {
    wd_subscriber *subscriber = subscription->subscriber;
    wd_publisher *publisher = subscriber->publisher;
    if (subscription->schema_edits != publisher->state->schema->edits.count ||
        subscription->public_owners != publisher->state->public_owners) {
        wd_subscription_reset(subscription);
    }
    size_t start = subscriber->output.size;
    if (encode_within_limit(subscription, now)) {
        /* Ticks come a little early or late, which must not cost a delta that its rate allows. */
        uint64_t slack_ns =
            publisher->state->clock.paused
                ? 0
                : WD_MIN(subscription->period_ns, WD_SECOND_NS / publisher->state->clock.rate_hz) /
                      2;
        subscription->next_ns =
            WD_MAX(subscription->next_ns + slack_ns, publisher->state->now.monotonic_ns) -
            slack_ns + subscription->period_ns;
        subscription->is_first = subscription->is_reset = false;
        subscription->seq_count = subscriber->seq_count;
        publisher->state->counters.deltas++;
        publisher->state->counters.delta_bytes += subscriber->output.size - start;
        wd_subscriber_mark_ready(subscriber);
    }
}

static bool is_up_to_date(const wd_subscription *subscription) {
    return !subscription->is_started || subscription->subscriber->is_closed ||
           (subscription->version == subscription->subscriber->publisher->state->versions.made &&
            wd_subscription_is_complete(subscription));
}

/* A subscription waits for its rate, and for its player's share of the time. A paused world has no
 * next tick to leave a change for, so there the share holds back only first sets. */
static uint64_t earliest_ns(const wd_subscription *subscription) {
    const wd_player *viewer = subscription->subscriber->player;
    if (!viewer || (subscription->subscriber->publisher->state->clock.paused &&
                    wd_subscription_is_complete(subscription))) {
        return subscription->next_ns;
    }
    return WD_MAX(subscription->next_ns, wd_account_ready_ns(&viewer->account, WD_WORK_DELTAS));
}

static bool is_due(const wd_subscription *subscription) {
    return !is_up_to_date(subscription) && has_room(subscription->subscriber) &&
           subscription->subscriber->publisher->state->now.monotonic_ns >=
               earliest_ns(subscription);
}

/* In a running world the next tick will do, except for the pieces of a first set. */
static void note_next_time(const wd_subscription *subscription) {
    wd_subscriber *subscriber = subscription->subscriber;
    wd_publisher *publisher = subscriber->publisher;
    if ((!publisher->state->clock.paused && wd_subscription_is_complete(subscription)) ||
        is_up_to_date(subscription)) {
        return;
    }
    if (has_room(subscriber)) {
        publisher->due_ns = WD_MIN(publisher->due_ns, earliest_ns(subscription));
    } else {
        subscriber->is_behind = true;
    }
}

/* Adds the cost of a player's delta to `spent_ns`. False, with nothing done, if the tick cannot
 * spare the time. The stopwatch is read once for each delta, since each begins as the last ends. */
static bool publish_and_charge(wd_subscription *subscription, wd_cursor now, uint64_t *spent_ns) {
    wd_subscriber *subscriber = subscription->subscriber;
    wd_publisher *publisher = subscriber->publisher;
    wd_player *viewer = subscriber->player;
    /* Players are not charged for the ticks of an admin's `step`, which outrun the clock. */
    if (!viewer || publisher->state->is_stepping) {
        publish(subscription, now);
        publisher->stopwatch_ns = 0;
        return true;
    }
    uint64_t began_ns =
        publisher->stopwatch_ns ? publisher->stopwatch_ns : wd_state_stopwatch_ns(publisher->state);
    if (!wd_account_has_time(publisher->runtime, &viewer->account, WD_WORK_DELTAS, began_ns)) {
        return false;
    }
    size_t start = subscriber->output.size;
    publish(subscription, now);
    publisher->stopwatch_ns = wd_state_stopwatch_ns(publisher->state);
    uint64_t cost_ns =
        publisher->stopwatch_ns - began_ns + wd_sending_cost_ns(subscriber->output.size - start);
    wd_account_charge(publisher->runtime, &viewer->account, WD_WORK_DELTAS, began_ns, cost_ns);
    *spent_ns += cost_ns;
    return true;
}

/* Publishes what is due until it has cost `most_ns`, and returns whether that was all. The last one
 * published goes last the next time, if others had to wait, so that it cannot starve them. */
static bool take_turn(wd_subscriber *subscriber, uint64_t most_ns, uint64_t *spent_ns) {
    size_t count = subscriber->subscriptions.count, first = subscriber->first_offered, next = first;
    bool is_done = true;
    *spent_ns = 0;
    for (size_t turn = first; turn < first + count; turn++) {
        size_t at = turn < count ? turn : turn % count;
        wd_subscription *subscription = subscriber->subscriptions.items[at];
        if (is_done && is_due(subscription)) {
            is_done = *spent_ns < most_ns &&
                      publish_and_charge(subscription, subscriber->publisher->now, spent_ns);
            next = is_done ? at + 1 : next;
        }
        note_next_time(subscription);
    }
    subscriber->first_offered = next < count ? next : 0;
    subscriber->turn_ns = *spent_ns ? *spent_ns : subscriber->turn_ns;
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
static void fetch_ahead(wd_subscriber *const *subscribers, size_t count) {
    if (count <= 4) {
        return;
    }
    prefetch(subscribers[4], sizeof(wd_subscriber));
    prefetch(subscribers[3]->subscriptions.items, subscribers[3]->subscriptions.count);
    prefetch(subscribers[3]->player, subscribers[3]->player ? sizeof(wd_player) : 0);
    if (subscribers[2]->subscriptions.count) {
        prefetch(subscribers[2]->subscriptions.items[0], sizeof(wd_subscription));
    }
    if (subscribers[1]->subscriptions.count) {
        const wd_subscription *next = subscribers[1]->subscriptions.items[0];
        prefetch(next->staying, next->staying ? sizeof(wd_prepared_query) : 0);
        prefetch(next->shown.items, next->shown.count * sizeof(wd_shown));
        prefetch(subscribers[1]->output.data, WD_MIN(subscribers[1]->output.capacity, 1024));
        prefetch(next->members.items, next->members.count * sizeof(uint64_t));
    }
}

static void begin_round(wd_publisher *publisher) {
    publisher->delta.previous_version = publisher->version;
    publisher->version = publisher->state->versions.made;
    publisher->now = wd_changes_now(publisher->state->world);
    wd_change_cache_clear(&publisher->delta.changes);
    wd_sharing_begin_round(&publisher->sharing, &publisher->subscribers);
}

/* Serves the other roles, and the players whose deltas are cheap. The rest are queued. */
static void serve_cheap(wd_publisher *publisher, wd_subscriber *const *subscribers, size_t count) {
    uint64_t turns = WD_MAX(CHEAP_TURNS_IN_A_TICK, 2 * publisher->subscribers.count);
    uint64_t cheap_ns = publisher->state->clock.paused
                            ? WD_NEVER
                            : WD_SECOND_NS / publisher->state->clock.rate_hz / turns + 1;
    for (size_t i = 0; i < count; i++) {
        fetch_ahead(subscribers + i, count - i);
        wd_subscriber *subscriber = subscribers[i];
        uint64_t spent_ns;
        subscriber->is_queued =
            !take_turn(subscriber, subscriber->turn_ns < cheap_ns ? cheap_ns : 0, &spent_ns);
        if (subscriber->is_queued) {
            wd_vector_push(&publisher->queue, subscriber);
        }
    }
}

static wd_account *account_of(void *waiting) {
    wd_player *player = ((wd_subscriber *)waiting)->player;
    return player ? &player->account : NULL;
}

/* Players who have used the least time lately go first. The rest wait for the time between ticks.
 */
static void serve_queue(wd_publisher *publisher, uint64_t left_ns) {
    wd_subscribers *queue = &publisher->queue;
    /* A player's connections rank the same, and are shuffled so that each is sometimes first. */
    for (size_t i = 1; i < queue->count; i++) {
        size_t other = wd_hash_mix(publisher->version * queue->count + i) % (i + 1);
        wd_subscriber *subscriber = queue->items[i];
        queue->items[i] = queue->items[other];
        queue->items[other] = subscriber;
    }
    wd_accounts_rank(publisher->runtime, queue->items, queue->count, account_of, WD_WORK_DELTAS);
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

void wd_publish(wd_publisher *publisher) {
    uint64_t slice_ns = SLICE_NS;
    if (publisher->version != publisher->state->versions.made) {
        begin_round(publisher);
        slice_ns = WD_MAX(slice_ns,
                          WD_SECOND_NS / publisher->state->clock.rate_hz / FIRST_SLICES_IN_A_TICK);
    }
    publisher->due_ns = WD_NEVER;
    publisher->stopwatch_ns = 0;
    /* Whoever is first pays for the work that all share, such as bringing a grid up to date. */
    size_t count = publisher->subscribers.count, first = count ? publisher->version % count : 0;
    if (count) {
        serve_cheap(publisher, publisher->subscribers.items + first, count - first);
        serve_cheap(publisher, publisher->subscribers.items, first);
    }
    serve_queue(publisher, slice_ns);
}

void wd_publish_first(wd_subscriber *subscriber, uint32_t id) {
    wd_subscription *subscription = wd_subscription_find(subscriber, id);
    if (!subscription) {
        return;
    }
    subscription->is_started = true;
    subscriber->publisher->stopwatch_ns = 0;
    /* A subscriber whose deltas have been costly waits for its turn. */
    if (is_due(subscription) &&
        (subscriber->turn_ns < SLICE_NS || subscriber->publisher->state->clock.paused)) {
        publish_and_charge(subscription, wd_changes_now(subscriber->publisher->state->world),
                           &subscriber->turn_ns);
    }
    note_next_time(subscription);
}
