#include "game/messages.h"

#include <math.h>

#include "game/hooks.h"
#include "game/machines.h"
#include "methods/call.h"

double wd_due_after(const wd_engine *engine, double seconds, bool later) {
    double now = engine->moment.time_seconds;
    /* To the microsecond, so that two ways to one time tie, and go in the order sent. */
    double due = round((now - engine->late_seconds + seconds) * 1e6) / 1e6 - 1e-6;
    return later && due <= now ? nextafter(now, INFINITY) : due;
}

double wd_seconds_until(const wd_engine *engine, double due) {
    double now = engine->moment.time_seconds;
    return due <= now ? 0 : round((due - now) * 1e6 + 1) / 1e6;
}

double wd_seconds_since(const wd_engine *engine, double due) {
    return engine->moment.time_seconds - (due + 1e-6);
}

enum { HAD_NO_HANDLER = 1, IS_DELAYED = 2 };

/* The value is the sized name and the payload. If it has flags, they come first, after an empty
 * name: format 1 had none. */
static void write_value(wd_buffer *value, const wd_sending *message) {
    uint32_t flags =
        (message->had_no_handler ? HAD_NO_HANDLER : 0) | (message->is_delayed ? IS_DELAYED : 0);
    if (flags) {
        wd_write_sized(value, (wd_bytes){0});
        wd_write_u32(value, flags);
    }
    wd_write_sized(value, message->name);
    wd_buffer_append(value, message->payload.data, message->payload.size);
}

wd_sending wd_message_of(const wd_entry *entry) {
    wd_reader key = wd_reader_of(entry->is.key), value = wd_reader_of(entry->is.value);
    wd_sending message = {.entity = entry->is.group, .name = wd_read_sized(&value)};
    if (message.name.size == 0) {
        uint32_t flags = wd_read_u32(&value);
        message.had_no_handler = flags & HAD_NO_HANDLER;
        message.is_delayed = flags & IS_DELAYED;
        message.name = wd_read_sized(&value);
    }
    message.payload = wd_read_bytes(&value, value.left);
    if (wd_read_u64(&key)) {
        message.timer = wd_read_bytes(&key, key.left);
    }
    return message;
}

void wd_message_replace(wd_engine *engine, const wd_entry *entry, const wd_sending *message) {
    wd_buffer value = {0};
    write_value(&value, message);
    wd_entry_def replacement = entry->is;
    replacement.value = wd_buffer_bytes(&value);
    wd_ledger_put(&engine->ledger, &replacement);
    wd_buffer_free(&value);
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
    const wd_limits *limits = &engine->limits;
    const wd_holdings_by_payer *held = &engine->ledger.held_messages;
    uint64_t payer = engine->ledger.payer, count = messages->entries.count + letters->entries.count,
             bytes = messages->bytes + letters->bytes;
    bool is_first = payer && wd_holdings_are_one(held, payer);
    return WD_WITHIN(limits, pending_messages, count, WD_OVERLOADED,
                     "the number of pending messages and letters", error) &&
           WD_WITHIN(limits, pending_message_bytes, bytes, WD_OVERLOADED,
                     "the memory that pending messages and letters take", error) &&
           wd_pool_admits(payer,
                          WD_POOL_USE(limits, pending_messages, .used = count,
                                      .held = &held->counts, .is_first = is_first),
                          error) &&
           wd_pool_admits(payer,
                          WD_POOL_USE(limits, pending_message_bytes, .used = bytes,
                                      .held = &held->bytes, .is_first = is_first),
                          error);
}

bool wd_messages_send(wd_engine *engine, const wd_sending *sending, wd_error *error) {
    double now = engine->moment.time_seconds;
    double due = sending->by_clock ? sending->seconds
                                   : fmax(wd_due_after(engine, sending->seconds, false), now);
    wd_sending stored = *sending;
    stored.is_delayed = !sending->by_clock && due > now;
    wd_buffer bytes = {0};
    write_key(&bytes, engine, sending->entity, sending->timer);
    size_t key_bytes = bytes.size;
    write_value(&bytes, &stored);
    wd_ledger_put(
        &engine->ledger,
        &(wd_entry_def){.book = WD_BOOK_MESSAGES,
                        .key = {bytes.data, key_bytes},
                        .value = {bytes.data + key_bytes, bytes.size - key_bytes},
                        .queue = sending->by_clock ? WD_MESSAGES_BY_CLOCK : WD_MESSAGES_BY_TIME,
                        .due = due,
                        .group = sending->entity});
    wd_buffer_free(&bytes);
    return wd_pending_check(engine, error);
}

bool wd_message_lacks_handler(const wd_engine *engine, wd_bytes name) {
    return !wd_game_hooks(engine->game, WD_ON_MESSAGE, name);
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
    /* An import has no game to ask, so its record says. */
    if (call->is_import) {
        ok = ok && wd_call_bool(call, wd_call_option(call, "had_no_handler"), "had_no_handler",
                                &sending.had_no_handler);
    } else {
        sending.had_no_handler = ok && wd_message_lacks_handler(call->engine, sending.name);
    }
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

bool wd_message_handle(wd_engine *engine, const wd_failure *message) {
    return !wd_entity_alive(engine->world, message->entity) ||
           wd_handlers_run(engine, wd_game_hooks(engine->game, WD_ON_MESSAGE, message->name),
                           &(wd_hook_call){.entity = message->entity, .payload = message->payload},
                           message);
}

static void deliver(wd_engine *engine, const wd_sending *message) {
    if (!wd_entity_alive(engine->world, message->entity)) {
        return;
    }
    wd_failure failure = {.kind = message->timer.size ? WD_FAILED_TIMER : WD_FAILED_MESSAGE,
                          .name = message->name,
                          .entity = message->entity,
                          .payload = message->payload};
    bool has_handler = !wd_message_lacks_handler(engine, message->name);
    if (has_handler) {
        wd_message_handle(engine, &failure);
    }
    bool woke = wd_machines_wake(engine, message->entity, message->name, message->payload);
    if (!has_handler && !woke && !message->had_no_handler) {
        wd_error error;
        wd_fail(&error, WD_NOT_FOUND, "the game no longer has a handler for %.*s",
                WD_SHOW(message->name));
        wd_log_printf(engine, WD_LOG_WARN, "%s, so the message is kept: see failures",
                      error.message);
        wd_failure_note(engine, &failure, &error);
    }
}

void wd_messages_deliver(wd_engine *engine) {
    admit_by_clock(engine);
    wd_arena_mark start = wd_arena_now(&engine->scratch);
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
        /* It is taken out first, so that its handler can set the same timer again. */
        wd_sending message = wd_message_of(entry);
        message.name = wd_arena_copy_bytes(&engine->scratch, message.name);
        message.payload = wd_arena_copy_bytes(&engine->scratch, message.payload);
        message.timer = wd_arena_copy_bytes(&engine->scratch, message.timer);
        engine->late_seconds = message.is_delayed ? wd_seconds_since(engine, entry->is.due) : 0;
        wd_ledger_remove(&engine->ledger, WD_BOOK_MESSAGES, entry->is.key);
        deliver(engine, &message);
        engine->late_seconds = 0;
        wd_arena_rewind(&engine->scratch, start);
    }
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
