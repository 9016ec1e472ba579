#include "connections/connection_set.h"

#include <sys/socket.h>
#include <unistd.h>

#include "clock.h"
#include "log.h"
#include "protocol/message.h"

enum { KEPT_SCRATCH_BYTES = 1 << 20 };

/* How long the closing notice may take to reach a slow peer, and how often to look. */
#define SHUTDOWN_NS (2 * WD_SECOND_NS)
enum { SHUTDOWN_POLL_MS = 2 };

/* The body may drop `it`, but no other. */
#define FOR_EACH(it, set)                                                                          \
    for (wd_connection *it = LIST_FIRST(&(set)->all), *next;                                       \
         it && (next = wd_connection_next(it), true); it = next)

void wd_connection_set_open(wd_connection_set *set, wd_connection_totals *totals) {
    set->totals = totals;
    TAILQ_INIT(&set->idle);
    wd_vector_push(&totals->each, set);
    uv_timer_init(set->loop, &set->shutdown);
    set->shutdown.data = set;
}

static void turn_away_at_once(wd_connection_set *set, int descriptor, const wd_error *refusal) {
    if (!set->reception->identity) {
        set->replies.size = 0;
        wd_pack_closing(&set->replies, wd_code_name(refusal->code), refusal->message);
        (void)send(descriptor, set->replies.data, set->replies.size, MSG_NOSIGNAL);
    }
    close(descriptor);
}

static bool has_room(const wd_connection_set *set, wd_error *refusal) {
    size_t unauthenticated = set->greeting_count - WD_MIN(set->greeting_count, set->refused_count);
    return WD_WITHIN(set->limits, connections, set->totals->count - set->refused_count + 1,
                     WD_OVERLOADED, "the number of connections", refusal) &&
           (!set->reception->rules.auth ||
            WD_WITHIN(set->limits, unauthenticated_connections, unauthenticated + 1, WD_OVERLOADED,
                      "the number of connections that have not joined", refusal));
}

bool wd_connection_set_admit(wd_connection_set *set, int descriptor, wd_error *refusal) {
    /* An idle HTTP connection is only a convenience, and its peer expects to lose it. */
    bool fits = has_room(set, refusal);
    if (!fits && !TAILQ_EMPTY(&set->idle)) {
        wd_connection_drop(TAILQ_FIRST(&set->idle));
        fits = has_room(set, refusal);
    }
    if (fits || set->refused_count < WD_MOST_REFUSED) {
        wd_connection_open(set, descriptor, fits ? NULL : refusal);
    } else {
        turn_away_at_once(set, descriptor, refusal);
    }
    return fits;
}

/* The largest or, while players hold over half, the largest of theirs. NULL if that may be another
 * loop's, which is then woken to look. */
static wd_connection *find_largest(wd_connection_set *set) {
    wd_connection *largest = NULL;
    size_t most_bytes = 0;
    bool only_players = set->totals->players_buffer_bytes > set->limits->all_buffers_bytes / 2;
    FOR_EACH(it, set) {
        if (wd_connection_buffer_bytes(it) > most_bytes &&
            (!only_players || wd_connection_is_a_players(it))) {
            largest = it;
            most_bytes = wd_connection_buffer_bytes(it);
        }
    }
    set->largest_bytes = most_bytes;
    for (size_t i = 0; i < set->totals->each.count; i++) {
        wd_connection_set *other = set->totals->each.items[i];
        if (other->largest_bytes > most_bytes) {
            wd_mailbox_ring(other->mailbox);
            return NULL;
        }
    }
    return largest;
}

static void evict(wd_connection_set *set, wd_connection *largest) {
    wd_error why;
    wd_fail(&why, WD_OVERLOADED,
            "connections hold over %" PRIu64
            " bytes (limit all_buffers_bytes), and this one held the most",
            set->limits->all_buffers_bytes);
    wd_log(WD_LOG_WARN, NULL, "closed a connection: %s", why.message);
    wd_connection_close(largest, wd_code_name(why.code), why.message);
    if (wd_connection_buffer_bytes(largest) > 0) {
        wd_connection_drop(largest); /* it is not reading, so it cannot be told */
    }
}

void wd_connection_set_retry_worlds(wd_connection_set *set) {
    for (wd_connection *it = LIST_FIRST(&set->waiting), *next; it; it = next) {
        next = wd_connection_next_waiting(it);
        wd_connection_retry_world(it);
    }
}

void wd_connection_set_trim(wd_connection_set *set) {
    for (wd_connection *largest; set->totals->buffer_bytes > set->limits->all_buffers_bytes &&
                                 (largest = find_largest(set));) {
        evict(set, largest);
    }
    wd_channel_scratch_reset(&set->scratch, KEPT_SCRATCH_BYTES);
}

static void on_shutdown_timer(uv_timer_t *timer) {
    wd_connection_set *set = timer->data;
    bool is_late = wd_clock_monotonic_ns() >= set->shutdown_ends_ns;
    FOR_EACH(it, set) {
        if (is_late || wd_connection_is_spent(it)) {
            wd_connection_drop(it);
        }
    }
}

void wd_connection_set_shut_down(wd_connection_set *set) {
    FOR_EACH(it, set) {
        wd_connection_close(it, "shutdown", "the daemon is stopping");
    }
    set->shutdown_ends_ns = wd_clock_monotonic_ns() + SHUTDOWN_NS;
    uv_timer_start(&set->shutdown, on_shutdown_timer, SHUTDOWN_POLL_MS, SHUTDOWN_POLL_MS);
    while (set->count) {
        uv_run(set->loop, UV_RUN_ONCE);
    }
    uv_timer_stop(&set->shutdown);
}

void wd_connection_set_close(wd_connection_set *set) {
    WD_CHECK(set->count == 0);
    uv_close((uv_handle_t *)&set->shutdown, NULL);
    wd_channel_scratch_reset(&set->scratch, 0);
    wd_buffer_free(&set->received);
    wd_buffer_free(&set->replies);
}
