#include "game/messages.h"

#include <math.h>

#include "game/declarations.h"
#include "game/machines.h"
#include "methods/call.h"

double wd_due_after(const wd_engine *engine, double seconds, bool later) {
    double now = engine->moment.time_seconds;
    /* To the microsecond, so that two ways to one time tie, and go in the order sent. */
    double due = round((now + seconds) * 1e6) / 1e6 - 1e-6;
    return later && due <= now ? nextafter(now, INFINITY) : due;
}

double wd_seconds_until(const wd_engine *engine, double due) {
    double now = engine->moment.time_seconds;
    return due <= now ? 0 : round((due - now) * 1e6 + 1) / 1e6;
}

wd_sending wd_message_of(const wd_entry *entry) {
    wd_reader key = wd_reader_of(entry->is.key), value = wd_reader_of(entry->is.value);
    wd_sending message = {.entity = entry->is.group, .name = wd_read_sized(&value)};
    message.payload = wd_read_bytes(&value, value.left);
    if (wd_read_u64(&key)) {
        message.timer = wd_read_bytes(&key, key.left);
    }
    return message;
}

/* A timer's key is its entity and name. Any other message's is zero, then a number of its own. */
static void write_key(wd_buffer *key, wd_engine *engine, wd_entity entity, wd_bytes timer) {
    wd_write_u64(key, timer.size ? entity : 0);
    if (timer.size) {
        wd_buffer_append(key, timer.data, timer.size);
    } else {
        wd_write_u64(key, engine->ledger.last_order + 1);
    }
}

bool wd_pending_check(const wd_engine *engine, wd_error *error) {
    const wd_ledger_book *messages = &engine->ledger.books[WD_BOOK_MESSAGES],
                         *letters = &engine->ledger.books[WD_BOOK_OUTBOX];
    return WD_WITHIN(&engine->limits, pending_messages,
                     messages->entries.count + letters->entries.count, WD_OVERLOADED,
                     "the number of pending messages and letters", error) &&
           WD_WITHIN(&engine->limits, pending_message_bytes, messages->bytes + letters->bytes,
                     WD_OVERLOADED, "the memory that pending messages and letters take", error);
}

bool wd_messages_send(wd_engine *engine, const wd_sending *sending, wd_error *error) {
    wd_buffer bytes = {0};
    write_key(&bytes, engine, sending->entity, sending->timer);
    size_t key_bytes = bytes.size;
    wd_write_sized(&bytes, sending->name);
    wd_buffer_append(&bytes, sending->payload.data, sending->payload.size);
    wd_ledger_put(&engine->ledger,
                  &(wd_entry_def){
                      .book = WD_BOOK_MESSAGES,
                      .key = {bytes.data, key_bytes},
                      .value = {bytes.data + key_bytes, bytes.size - key_bytes},
                      .queue = sending->by_clock ? WD_MESSAGES_BY_CLOCK : WD_MESSAGES_BY_TIME,
                      .due = sending->by_clock ? sending->seconds
                                               : fmax(wd_due_after(engine, sending->seconds, false),
                                                      engine->moment.time_seconds),
                      .group = sending->entity});
    wd_buffer_free(&bytes);
    return wd_pending_check(engine, error);
}

bool wd_method_send(wd_call *call) {
    const msgpack_object *delay = wd_call_option(call, "seconds"), *at = wd_call_option(call, "at"),
                         *timer = wd_call_option(call, "timer");
    wd_sending sending = {.by_clock = at != NULL};
    wd_buffer payload = {0};
    bool ok = wd_call_entity(call, wd_call_arg(call, 0), "the entity", &sending.entity) &&
              wd_call_name(call, wd_call_arg(call, 1), "the message", &sending.name) &&
              (!delay || !at ||
               wd_fail(call->error, WD_BAD_REQUEST, "give either seconds or at, not both")) &&
              wd_call_amount(call, at ? at : delay, at ? "at" : "seconds", &sending.seconds) &&
              (!timer || wd_call_name(call, timer, "timer", &sending.timer)) &&
              wd_call_payload(call, wd_call_arg(call, 2), "the payload", &payload);
    sending.payload = wd_buffer_bytes(&payload);
    ok = ok && wd_messages_send(call->engine, &sending, call->error);
    wd_buffer_free(&payload);
    return ok && wd_call_done(call);
}

bool wd_method_cancel(wd_call *call) {
    wd_entity entity;
    wd_bytes timer;
    if (!wd_call_entity(call, wd_call_arg(call, 0), "the entity", &entity) ||
        !wd_call_name(call, wd_call_arg(call, 1), "the timer", &timer)) {
        return false;
    }
    wd_buffer key = {0};
    write_key(&key, call->engine, entity, timer);
    wd_pack_bool(call->out,
                 wd_ledger_remove(&call->engine->ledger, WD_BOOK_MESSAGES, wd_buffer_bytes(&key)));
    wd_buffer_free(&key);
    return true;
}

/* Those whose clock time has come join the others, as having been due that long ago. */
static void admit_by_clock(wd_engine *engine) {
    double now = engine->moment.unix_seconds;
    for (const wd_entry *entry;
         (entry = wd_ledger_due(&engine->ledger, WD_MESSAGES_BY_CLOCK, now));) {
        wd_entry_def moved = entry->is;
        moved.queue = WD_MESSAGES_BY_TIME;
        moved.due = engine->moment.time_seconds - (now - entry->is.due);
        wd_ledger_put(&engine->ledger, &moved);
    }
}

static void deliver(wd_engine *engine, wd_entity entity, wd_bytes message) {
    wd_reader in = wd_reader_of(message);
    wd_bytes name = wd_read_sized(&in);
    wd_hook_call call = {.entity = entity, .payload = wd_read_bytes(&in, in.left)};
    if (!wd_entity_alive(engine->world, entity)) {
        return;
    }
    for (const wd_hook *hook = wd_game_hooks(engine->game, WD_ON_MESSAGE, name);
         hook && wd_entity_alive(engine->world, entity); hook = hook->next) {
        wd_error error;
        wd_hook_run(engine, hook, &call, &error);
    }
    wd_machines_wake(engine, entity, name, call.payload);
}

void wd_messages_deliver(wd_engine *engine) {
    admit_by_clock(engine);
    wd_buffer message = {0};
    /* What a handler sends is due no sooner than now, so it lies behind all that was due before. */
    const uint64_t last_order = engine->ledger.last_order;
    const wd_entry *entry;
    uint64_t overruns = engine->counters.overruns;
    for (uint64_t left = engine->limits.tick_deliveries;
         left && wd_engine_may_overrun(engine, overruns) &&
         (entry =
              wd_ledger_due(&engine->ledger, WD_MESSAGES_BY_TIME, engine->moment.time_seconds)) &&
         entry->is.order <= last_order;
         left--) {
        /* It is taken out first, so that a handler that fails has still used it up. */
        wd_entity entity = entry->is.group;
        message.size = 0;
        wd_buffer_append(&message, entry->is.value.data, entry->is.value.size);
        wd_ledger_remove(&engine->ledger, WD_BOOK_MESSAGES, entry->is.key);
        deliver(engine, entity, wd_buffer_bytes(&message));
    }
    wd_buffer_free(&message);
}

void wd_messages_sweep(wd_engine *engine, const wd_entity *entities, size_t count) {
    for (size_t i = 0; i < count && wd_ledger_count(&engine->ledger, WD_BOOK_MESSAGES); i++) {
        const wd_entry *entry;
        while ((entry = wd_ledger_group(&engine->ledger, WD_BOOK_MESSAGES, entities[i])) &&
               !wd_entity_alive(engine->world, entities[i])) {
            wd_ledger_remove(&engine->ledger, WD_BOOK_MESSAGES, entry->is.key);
        }
    }
}

void wd_messages_sweep_all(wd_engine *engine) {
    wd_entries entries = wd_ledger_list(&engine->ledger, WD_BOOK_MESSAGES);
    for (size_t i = 0; i < entries.count; i++) {
        if (!wd_entity_alive(engine->world, entries.items[i]->is.group)) {
            wd_ledger_remove(&engine->ledger, WD_BOOK_MESSAGES, entries.items[i]->is.key);
        }
    }
    wd_vector_free(&entries);
}
