#include "state/messages.h"

#include <math.h>

double wd_due_after(const wd_state *state, double seconds, bool later) {
    double now = state->moment.time_seconds;
    /* To the microsecond, so that two ways to one time tie, and go in the order sent. */
    double due = round((now - state->late_seconds + seconds) * 1e6) / 1e6 - 1e-6;
    return later && due <= now ? nextafter(now, INFINITY) : due;
}

double wd_seconds_until(const wd_state *state, double due) {
    double now = state->moment.time_seconds;
    return due <= now ? 0 : round((due - now) * 1e6 + 1) / 1e6;
}

double wd_seconds_since(const wd_state *state, double due) {
    return state->moment.time_seconds - (due + 1e-6);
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

void wd_message_replace(wd_state *state, const wd_entry *entry, const wd_sending *message) {
    wd_buffer value = {0};
    write_value(&value, message);
    wd_entry_def replacement = entry->is;
    replacement.value = wd_buffer_bytes(&value);
    wd_records_put(&state->records, &replacement);
    wd_buffer_free(&value);
}

/* A timer's key is its entity and name. Any other message's is zero, then a number of its own. */
static void write_key(wd_buffer *key, wd_state *state, wd_entity entity, wd_bytes timer) {
    wd_write_u64(key, timer.size ? entity : 0);
    if (timer.size) {
        wd_buffer_append(key, timer.data, timer.size);
    } else {
        wd_write_u64(key, state->records.last_order + 1);
    }
}

bool wd_pending_check(const wd_state *state, wd_error *error) {
    const wd_namespace_entries *messages = &state->records.spaces[WD_NAMESPACE_MESSAGES],
                               *letters = &state->records.spaces[WD_NAMESPACE_OUTBOX];
    const wd_limits *limits = &state->limits;
    const wd_holdings_by_payer *held = &state->records.held_messages;
    uint64_t payer = state->records.payer, count = messages->entries.count + letters->entries.count,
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

bool wd_message_put(wd_state *state, const wd_sending *sending, wd_error *error) {
    double now = state->moment.time_seconds;
    double due = sending->by_clock ? sending->seconds
                                   : fmax(wd_due_after(state, sending->seconds, false), now);
    wd_sending stored = *sending;
    stored.is_delayed = !sending->by_clock && due > now;
    wd_buffer bytes = {0};
    write_key(&bytes, state, sending->entity, sending->timer);
    size_t key_bytes = bytes.size;
    write_value(&bytes, &stored);
    wd_records_put(
        &state->records,
        &(wd_entry_def){.space = WD_NAMESPACE_MESSAGES,
                        .key = {bytes.data, key_bytes},
                        .value = {bytes.data + key_bytes, bytes.size - key_bytes},
                        .queue = sending->by_clock ? WD_MESSAGES_BY_CLOCK : WD_MESSAGES_BY_TIME,
                        .due = due,
                        .group = sending->entity});
    wd_buffer_free(&bytes);
    return wd_pending_check(state, error);
}

bool wd_timer_cancel(wd_state *state, wd_entity entity, wd_bytes timer) {
    wd_buffer key = {0};
    write_key(&key, state, entity, timer);
    bool was_pending =
        wd_records_remove(&state->records, WD_NAMESPACE_MESSAGES, wd_buffer_bytes(&key));
    wd_buffer_free(&key);
    return was_pending;
}
