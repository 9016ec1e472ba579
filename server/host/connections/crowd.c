#include "connections/crowd.h"

#include <sys/socket.h>
#include <unistd.h>

#include "clock.h"
#include "log.h"
#include "protocol/message.h"

enum { KEPT_SCRATCH_BYTES = 1 << 20 };

/* How long the last words may take to reach a slow peer, and how often to look. */
#define FAREWELL_NS (2 * WD_SECOND_NS)
enum { FAREWELL_POLL_MS = 2 };

/* The body may drop `it`, but no other. */
#define FOR_EACH(it, crowd)                                                                        \
    for (wd_connection *it = LIST_FIRST(&(crowd)->all), *next;                                     \
         it && (next = wd_connection_next(it), true); it = next)

void wd_crowd_open(wd_crowd *crowd, wd_crowds *together) {
    crowd->together = together;
    TAILQ_INIT(&crowd->idle);
    wd_vector_push(&together->each, crowd);
    uv_timer_init(crowd->loop, &crowd->farewell);
    crowd->farewell.data = crowd;
}

static void turn_away_at_once(wd_crowd *crowd, int descriptor, const wd_error *refusal) {
    if (!crowd->reception->identity) {
        crowd->replies.size = 0;
        wd_pack_closing(&crowd->replies, wd_code_name(refusal->code), refusal->message);
        (void)send(descriptor, crowd->replies.data, crowd->replies.size, MSG_NOSIGNAL);
    }
    close(descriptor);
}

static bool has_room(const wd_crowd *crowd, wd_error *refusal) {
    size_t strangers = crowd->greeting_count - WD_MIN(crowd->greeting_count, crowd->refused_count);
    return WD_WITHIN(crowd->limits, connections, crowd->together->count - crowd->refused_count + 1,
                     WD_OVERLOADED, "the number of connections", refusal) &&
           (!crowd->reception->rules.auth ||
            WD_WITHIN(crowd->limits, unauthenticated_connections, strangers + 1, WD_OVERLOADED,
                      "the number of connections that have not joined", refusal));
}

bool wd_crowd_admit(wd_crowd *crowd, int descriptor, wd_error *refusal) {
    /* An idle HTTP connection is only a convenience, and its peer expects to lose it. */
    bool fits = has_room(crowd, refusal);
    if (!fits && !TAILQ_EMPTY(&crowd->idle)) {
        wd_connection_drop(TAILQ_FIRST(&crowd->idle));
        fits = has_room(crowd, refusal);
    }
    if (fits || crowd->refused_count < WD_MOST_REFUSED) {
        wd_connection_open(crowd, descriptor, fits ? NULL : refusal);
    } else {
        turn_away_at_once(crowd, descriptor, refusal);
    }
    return fits;
}

/* The largest or, while players hold over half, the largest of theirs. NULL if that may be another
 * loop's, which is then woken to look. */
static wd_connection *find_largest(wd_crowd *crowd) {
    wd_connection *largest = NULL;
    size_t most_bytes = 0;
    bool only_players =
        crowd->together->players_buffer_bytes > crowd->limits->all_buffers_bytes / 2;
    FOR_EACH(it, crowd) {
        if (wd_connection_buffer_bytes(it) > most_bytes &&
            (!only_players || wd_connection_is_a_players(it))) {
            largest = it;
            most_bytes = wd_connection_buffer_bytes(it);
        }
    }
    crowd->largest_bytes = most_bytes;
    for (size_t i = 0; i < crowd->together->each.count; i++) {
        wd_crowd *other = crowd->together->each.items[i];
        if (other->largest_bytes > most_bytes) {
            wd_mailbox_ring(other->mailbox);
            return NULL;
        }
    }
    return largest;
}

static void evict(wd_crowd *crowd, wd_connection *largest) {
    wd_error why;
    wd_fail(&why, WD_OVERLOADED,
            "connections hold over %" PRIu64
            " bytes (limit all_buffers_bytes), and this one held the most",
            crowd->limits->all_buffers_bytes);
    wd_log(WD_LOG_WARN, NULL, "closed a connection: %s", why.message);
    wd_connection_close(largest, wd_code_name(why.code), why.message);
    if (wd_connection_buffer_bytes(largest) > 0) {
        wd_connection_drop(largest); /* it is not reading, so it cannot be told */
    }
}

void wd_crowd_retry_worlds(wd_crowd *crowd) {
    for (wd_connection *it = LIST_FIRST(&crowd->waiting), *next; it; it = next) {
        next = wd_connection_next_waiting(it);
        wd_connection_retry_world(it);
    }
}

void wd_crowd_trim(wd_crowd *crowd) {
    for (wd_connection *largest; crowd->together->buffer_bytes > crowd->limits->all_buffers_bytes &&
                                 (largest = find_largest(crowd));) {
        evict(crowd, largest);
    }
    wd_channel_scratch_reset(&crowd->scratch, KEPT_SCRATCH_BYTES);
}

static void on_farewell(uv_timer_t *timer) {
    wd_crowd *crowd = timer->data;
    bool is_late = wd_clock_monotonic_ns() >= crowd->farewell_ends_ns;
    FOR_EACH(it, crowd) {
        if (is_late || wd_connection_is_spent(it)) {
            wd_connection_drop(it);
        }
    }
}

void wd_crowd_see_off(wd_crowd *crowd) {
    FOR_EACH(it, crowd) {
        wd_connection_close(it, "shutdown", "the daemon is stopping");
    }
    crowd->farewell_ends_ns = wd_clock_monotonic_ns() + FAREWELL_NS;
    uv_timer_start(&crowd->farewell, on_farewell, FAREWELL_POLL_MS, FAREWELL_POLL_MS);
    while (crowd->count) {
        uv_run(crowd->loop, UV_RUN_ONCE);
    }
    uv_timer_stop(&crowd->farewell);
}

void wd_crowd_close(wd_crowd *crowd) {
    WD_CHECK(crowd->count == 0);
    uv_close((uv_handle_t *)&crowd->farewell, NULL);
    wd_channel_scratch_reset(&crowd->scratch, 0);
    wd_buffer_free(&crowd->received);
    wd_buffer_free(&crowd->replies);
}
