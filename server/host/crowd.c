#include "crowd.h"

#include <sys/socket.h>
#include <unistd.h>

#include "log.h"
#include "protocol/message.h"

enum { KEPT_SCRATCH_BYTES = 1 << 20 };

/* The body may drop `it`, but no other. */
#define FOR_EACH(it, crowd)                                                                        \
    for (wd_connection *it = LIST_FIRST(&(crowd)->all), *next;                                     \
         it && (next = wd_connection_next(it), true); it = next)

static void turn_away_at_once(wd_crowd *crowd, int descriptor, const wd_error *refusal) {
    if (!crowd->identity) {
        crowd->replies.size = 0;
        wd_pack_closing(&crowd->replies, wd_code_name(refusal->code), refusal->message);
        (void)send(descriptor, crowd->replies.data, crowd->replies.size, MSG_NOSIGNAL);
    }
    close(descriptor);
}

bool wd_crowd_admit(wd_crowd *crowd, int descriptor, wd_error *refusal) {
    size_t strangers = crowd->greeting_count - WD_MIN(crowd->greeting_count, crowd->refused_count);
    bool fits = WD_WITHIN(crowd->limits, connections, crowd->count - crowd->refused_count + 1,
                          WD_OVERLOADED, "the number of connections", refusal) &&
                (!crowd->rules.auth ||
                 WD_WITHIN(crowd->limits, unauthenticated_connections, strangers + 1, WD_OVERLOADED,
                           "the number of connections that have not joined", refusal));
    if (fits || crowd->refused_count < WD_MOST_REFUSED) {
        wd_connection_open(crowd, descriptor, fits ? NULL : refusal);
    } else {
        turn_away_at_once(crowd, descriptor, refusal);
    }
    return fits;
}

static void evict_largest(wd_crowd *crowd) {
    wd_connection *largest = LIST_FIRST(&crowd->all);
    FOR_EACH(it, crowd) {
        largest =
            wd_connection_buffer_bytes(it) > wd_connection_buffer_bytes(largest) ? it : largest;
    }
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
    FOR_EACH(it, crowd) {
        wd_connection_retry_world(it);
    }
}

void wd_crowd_trim(wd_crowd *crowd) {
    while (crowd->buffer_bytes > crowd->limits->all_buffers_bytes) {
        evict_largest(crowd);
    }
    wd_channel_scratch_reset(&crowd->scratch, KEPT_SCRATCH_BYTES);
}

void wd_crowd_close_all(wd_crowd *crowd, const char *code, const char *message) {
    FOR_EACH(it, crowd) {
        wd_connection_close(it, code, message);
    }
}

void wd_crowd_drop(wd_crowd *crowd, bool all) {
    FOR_EACH(it, crowd) {
        if (all || wd_connection_is_spent(it)) {
            wd_connection_drop(it);
        }
    }
}

void wd_crowd_free(wd_crowd *crowd) {
    WD_CHECK(crowd->count == 0 && crowd->buffer_bytes == 0);
    wd_channel_scratch_reset(&crowd->scratch, 0);
    wd_buffer_free(&crowd->received);
    wd_buffer_free(&crowd->replies);
}
