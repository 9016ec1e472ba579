/* Messages and named timers. Each is an entry in the ledger, grouped by its entity. */
#ifndef ENGINE_MESSAGES_H
#define ENGINE_MESSAGES_H

#include "game/failures.h"

typedef struct wd_sending {
    wd_entity entity;
    wd_bytes name, payload;
    wd_bytes timer; /* or none */
    double seconds;
    bool by_clock;       /* `seconds` is a Unix time, not a delay */
    bool had_no_handler; /* when it was sent, so it is no failure if nothing takes it */
    bool is_delayed;     /* of a stored one: it was due after the tick that sent it */
} wd_sending;

bool wd_message_lacks_handler(const wd_engine *engine, wd_bytes name);
bool wd_messages_send(wd_engine *engine, const wd_sending *sending, wd_error *error);

/* Fails if messages, timers and mail are together past their limits. */
bool wd_pending_check(const wd_engine *engine, wd_error *error);

/* All but when it is due. It points into the entry. */
wd_sending wd_message_of(const wd_entry *entry);

/* Changes its name or payload, and keeps its place. */
void wd_message_replace(wd_engine *engine, const wd_entry *entry, const wd_sending *message);
void wd_messages_deliver(wd_engine *engine);

/* Runs its handlers, and notes it as a failure unless all succeed. */
bool wd_message_handle(wd_engine *engine, const wd_failure *message);

/* Drops those for any of these entities that are dead, or for every dead one. */
void wd_messages_sweep(wd_engine *engine, const wd_entity *entities, size_t count);
void wd_messages_sweep_all(wd_engine *engine);

/* When a wait of this many seconds is due. It counts from when the timer or wait that is being
 * handled was due, so that a chain of them keeps time; else from now. With `later`, the result is
 * not in this tick. */
double wd_due_after(const wd_engine *engine, double seconds, bool later);
double wd_seconds_until(const wd_engine *engine, double due);
double wd_seconds_since(const wd_engine *engine, double due);

#endif
