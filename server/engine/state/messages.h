/* Pending messages and named timers. Each is a system record, grouped by its entity. */
#ifndef ENGINE_STATE_MESSAGES_H
#define ENGINE_STATE_MESSAGES_H

#include "state/state.h"

typedef struct wd_sending {
    wd_entity entity;
    wd_bytes name, payload;
    wd_bytes timer; /* or none */
    double seconds;
    bool by_clock;       /* `seconds` is a Unix time, not a delay */
    bool had_no_handler; /* when it was sent, so it is no failure if nothing takes it */
    bool is_delayed;     /* of a stored one: it was due after the tick that sent it */
} wd_sending;

/* It may fail after it has put the message there, so run it in a transaction. */
bool wd_message_put(wd_state *state, const wd_sending *sending, wd_error *error);
bool wd_timer_cancel(wd_state *state, wd_entity entity, wd_bytes timer);

/* Fails if messages, timers and mail are together past their limits. */
bool wd_pending_check(const wd_state *state, wd_error *error);

/* All but when it is due. It points into the entry. */
wd_sending wd_message_of(const wd_entry *entry);

/* Changes its name or payload, and keeps its place. */
void wd_message_replace(wd_state *state, const wd_entry *entry, const wd_sending *message);

/* When a wait of this many seconds is due. It counts from when the timer or wait that is being
 * handled was due, so that a chain of them keeps time; else from now. With `later`, the result is
 * not in this tick. */
double wd_due_after(const wd_state *state, double seconds, bool later);
double wd_seconds_until(const wd_state *state, double due);
double wd_seconds_since(const wd_state *state, double due);

#endif
