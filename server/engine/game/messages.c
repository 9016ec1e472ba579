#include "game/messages.h"

#include "game/hooks.h"
#include "game/machines.h"

/* Those whose clock time has come join the others, as having been due that long ago. */
static void admit_by_clock(wd_runtime *runtime) {
    double now = runtime->state->moment.unix_seconds;
    for (const wd_entry *entry;
         (entry = wd_records_due(&runtime->state->records, WD_MESSAGES_BY_CLOCK, now));) {
        wd_entry_def moved = entry->is;
        moved.queue = WD_MESSAGES_BY_TIME;
        moved.due = runtime->state->moment.time_seconds - (now - entry->is.due);
        wd_records_put(&runtime->state->records, &moved);
    }
}

bool wd_message_handle(wd_runtime *runtime, const wd_failure *message) {
    return !wd_entity_alive(runtime->state->world, message->entity) ||
           wd_handlers_run(runtime, wd_game_hooks(runtime->game, WD_ON_MESSAGE, message->name),
                           &(wd_hook_call){.entity = message->entity, .payload = message->payload},
                           message);
}

static void deliver(wd_runtime *runtime, const wd_sending *message, uint64_t payer) {
    if (!wd_entity_alive(runtime->state->world, message->entity)) {
        return;
    }
    wd_failure failure = {.kind = message->timer.size ? WD_FAILED_TIMER : WD_FAILED_MESSAGE,
                          .name = message->name,
                          .entity = message->entity,
                          .payload = message->payload,
                          .payer = payer};
    bool has_handler = wd_game_hooks(runtime->game, WD_ON_MESSAGE, message->name);
    if (has_handler) {
        wd_message_handle(runtime, &failure);
    }
    bool woke = wd_machines_wake(runtime, message->entity, message->name, message->payload);
    if (!has_handler && !woke && !message->had_no_handler) {
        wd_error error;
        wd_fail(&error, WD_NOT_FOUND, "the game no longer has a handler for %.*s",
                WD_SHOW(message->name));
        wd_log_printf(runtime->state, WD_LOG_WARN, "%s, so the message is kept: see failures",
                      error.message);
        wd_failure_note(runtime->state, &failure, &error);
    }
}

void wd_messages_deliver(wd_runtime *runtime) {
    admit_by_clock(runtime);
    wd_arena_mark start = wd_arena_now(&runtime->state->scratch);
    /* What a handler sends is due no sooner than now, so it lies behind all that was due before. */
    const uint64_t last_order = runtime->state->records.last_order;
    const wd_entry *entry;
    uint64_t overruns = runtime->state->counters.overruns;
    for (uint64_t left = runtime->state->limits.tick_deliveries;
         left && wd_state_may_overrun(runtime->state, overruns) &&
         (entry = wd_records_due(&runtime->state->records, WD_MESSAGES_BY_TIME,
                                 runtime->state->moment.time_seconds)) &&
         entry->is.order <= last_order;
         left--) {
        /* It is taken out first, so that its handler can set the same timer again. */
        wd_sending message = wd_message_of(entry);
        uint64_t payer = entry->is.payer;
        message.name = wd_arena_copy_bytes(&runtime->state->scratch, message.name);
        message.payload = wd_arena_copy_bytes(&runtime->state->scratch, message.payload);
        message.timer = wd_arena_copy_bytes(&runtime->state->scratch, message.timer);
        runtime->state->late_seconds =
            message.is_delayed ? wd_seconds_since(runtime->state, entry->is.due) : 0;
        wd_records_remove(&runtime->state->records, WD_NAMESPACE_MESSAGES, entry->is.key);
        deliver(runtime, &message, payer);
        runtime->state->late_seconds = 0;
        wd_arena_rewind(&runtime->state->scratch, start);
    }
}

void wd_messages_sweep(wd_runtime *runtime, const wd_entity *entities, size_t count) {
    for (size_t i = 0;
         i < count && wd_records_count(&runtime->state->records, WD_NAMESPACE_MESSAGES); i++) {
        const wd_entry *entry;
        while ((entry = wd_records_group(&runtime->state->records, WD_NAMESPACE_MESSAGES,
                                         entities[i])) &&
               !wd_entity_alive(runtime->state->world, entities[i])) {
            wd_records_remove(&runtime->state->records, WD_NAMESPACE_MESSAGES, entry->is.key);
        }
    }
}

void wd_messages_sweep_all(wd_runtime *runtime) {
    wd_entries entries = wd_records_list(&runtime->state->records, WD_NAMESPACE_MESSAGES);
    for (size_t i = 0; i < entries.count; i++) {
        if (!wd_entity_alive(runtime->state->world, entries.items[i]->is.group)) {
            wd_records_remove(&runtime->state->records, WD_NAMESPACE_MESSAGES,
                              entries.items[i]->is.key);
        }
    }
    wd_vector_free(&entries);
}
