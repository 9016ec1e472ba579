#include "commit/checks.h"

#include <math.h>

#include "protocol/frame.h"
#include "protocol/methods.h"
#include "state/failures.h"
#include "state/messages.h"
#include "state/retry_keys.h"
#include "state/waits.h"
#include "world/filter.h"

/* No bytes stand for nil. */
static bool is_packed(wd_bytes bytes) {
    wd_frame_limits limits = {bytes.size, WD_DEEPEST_MESSAGE, bytes.size};
    size_t size_bytes = 0;
    return !bytes.size ||
           (wd_frame_scan(&(wd_scanner){0}, bytes, &limits, &size_bytes, NULL) == WD_SCAN_WHOLE &&
            size_bytes == bytes.size);
}

static bool holds_any(const wd_type *type) {
    for (const wd_span *span = type->spans; span < type->spans + type->span_count; span++) {
        if (span->blob && (span->blob->kind == WD_ANY ||
                           (span->blob->kind == WD_LIST && holds_any(span->blob->element)))) {
            return true;
        }
    }
    return false;
}

/* Returns how many. Nothing has seen these values yet, so they may change in place. */
static size_t clear_unpackable(const wd_type *type, const void *values, size_t count) {
    size_t cleared = 0;
    for (uint8_t *value = (uint8_t *)values; count--; value += type->size) {
        for (const wd_span *span = type->spans; span < type->spans + type->span_count; span++) {
            if (!span->blob) {
                continue;
            }
            wd_bytes held = wd_blob_bytes(wd_value_blob(value + span->offset));
            if (held.size && span->blob->kind == WD_LIST) {
                const wd_type *element = span->blob->element;
                cleared += clear_unpackable(element, held.data, held.size / element->size);
            } else if (held.size && span->blob->kind == WD_ANY && !is_packed(held)) {
                wd_value_put_blob(value + span->offset, NULL);
                cleared++;
            }
        }
    }
    return cleared;
}

static void mend_values(wd_state *state, const wd_registration *component) {
    size_t cleared = clear_unpackable(component->type, component->default_value, 1);
    wd_filter filter = {.all = {&component->id, 1}};
    wd_iter *iter = wd_iter_begin_filter(state->world, &filter);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        cleared +=
            clear_unpackable(component->type, wd_iter_read(iter, component->id), batch->count);
    }
    wd_iter_end(iter, NULL);
    if (cleared) {
        wd_log_printf(state, WD_LOG_WARN,
                      "%zu stored values in %s are not MessagePack, and read as nil", cleared,
                      component->name);
    }
}

/* `visits` notes, for each entity passed, the child from which the climb began. */
static bool has_root(const wd_world *world, wd_entity child, wd_map *visits) {
    for (wd_entity at = child;;) {
        const wd_parent *link = wd_entity_get(world, at, WD_PARENT);
        if (!link) {
            return wd_entity_alive(world, at);
        }
        if (at != child) {
            const uint64_t *visit = wd_map_find(visits, at);
            if (visit) {
                return *visit != child;
            }
            *wd_map_insert(visits, at) = child;
        }
        if ((at = link->entity) == child) {
            return false;
        }
    }
}

static bool are_families_sound(wd_world *world) {
    wd_map visits = {0};
    wd_filter filter = {.all = {&(wd_component){WD_PARENT}, 1}};
    wd_iter *iter = wd_iter_begin_filter(world, &filter);
    bool ok = true;
    for (const wd_batch *batch; ok && (batch = wd_iter_next(iter));) {
        for (uint32_t row = 0; ok && row < batch->count; row++) {
            ok = has_root(world, batch->entities[row], &visits);
        }
    }
    wd_iter_end(iter, NULL);
    wd_map_free(&visits);
    return ok;
}

static bool is_list_sound(wd_bytes value, bool of_packed) {
    wd_reader in = wd_reader_of(value);
    while (in.left && !in.failed) {
        wd_bytes item = wd_read_sized(&in);
        in.failed |= of_packed && !is_packed(item);
    }
    return !in.failed;
}

static bool is_letter_sound(const wd_letter *letter) {
    return letter->kind <= WD_LETTER_KEEP && is_packed(letter->args) &&
           is_packed(letter->refusal) && letter->world.size <= WD_WORLD_NAME_BYTES &&
           letter->addressee.size <= WD_WORLD_NAME_BYTES;
}

static bool is_outgoing_letter_sound(const wd_entry_def *entry) {
    wd_letter letter = wd_letter_read(entry->value);
    return is_letter_sound(&letter) && entry->group == wd_records_group_of(letter.world, 0);
}

static bool is_failure_sound(const wd_entry *entry) {
    wd_failure failure = wd_failure_of(entry);
    return failure.kind <= WD_FAILED_RETURNED && is_packed(failure.payload) &&
           is_letter_sound(&failure.letter) &&
           wd_bytes_equal(entry->is.key, (wd_bytes){&failure.id, sizeof failure.id}) &&
           entry->is.queue == (wd_failure_is_mail(&failure) ? WD_NOT_DUE : WD_FAILURES_BY_WORTH);
}

static bool is_entry_sound(const wd_entry *entry) {
    const wd_entry_def *is = &entry->is;
    switch (is->space) {
    case WD_NAMESPACE_MESSAGES:
        return (is->queue == WD_MESSAGES_BY_TIME || is->queue == WD_MESSAGES_BY_CLOCK) &&
               is_packed(wd_message_of(entry).payload);
    case WD_NAMESPACE_MACHINES:
        return (!is->queue ||
                (is->queue >= WD_MACHINES_READY && is->queue <= WD_MACHINES_BY_TIME)) &&
               is->key.size == sizeof(wd_entity) &&
               wd_machine_wait_of(entry).status <= WD_MACHINE_RESTARTING &&
               is_packed(wd_machine_wait_of(entry).payload) &&
               is_packed(wd_machine_wait_of(entry).woken_by);
    case WD_NAMESPACE_RETRY_KEYS:
        return is->queue == WD_RETRY_KEYS_BY_CLOCK && is_packed(wd_retry_result(is->value));
    case WD_NAMESPACE_PRESENCE: return !is->queue || is->queue == WD_LEAVERS_BY_TIME;
    case WD_NAMESPACE_SIGHT:
    case WD_NAMESPACE_GROUPS:
        return !is->queue && is_list_sound(is->value, is->space == WD_NAMESPACE_SIGHT);
    case WD_NAMESPACE_OUTBOX: return !is->queue && is_outgoing_letter_sound(is);
    case WD_NAMESPACE_FAILURES: return is_failure_sound(entry);
    default: return !is->queue;
    }
}

static bool are_records_sound(const wd_records *records) {
    for (size_t space = 0; space < WD_NAMESPACE_COUNT; space++) {
        const wd_string_map *names = &records->spaces[space].entries;
        for (size_t i = 0; i < names->capacity; i++) {
            const wd_entry *entry = names->entries[i].value;
            if (entry && (isnan(entry->is.due) || !is_entry_sound(entry))) {
                return false;
            }
        }
    }
    return records->last_order <= INT64_MAX;
}

static bool is_clock_sound(const wd_clock *clock) {
    uint64_t fastest_hz = wd_limits_default().tick_rate_hz;
    return clock->rate_hz <= fastest_hz && clock->own_rate_hz <= fastest_hz &&
           clock->base_ticks <= clock->full_ticks && isfinite(clock->base_seconds);
}

bool wd_restored_check(wd_state *state, wd_error *error) {
    const char *damaged = !is_clock_sound(&state->clock)      ? "clock is"
                          : !are_families_sound(state->world) ? "families are"
                          : !are_records_sound(&state->records)
                              ? "messages, machines or players are"
                              : NULL;
    if (damaged) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "the stored world %s cannot be read: its %s damaged", state->name, damaged);
    }
    for (size_t id = 1; id < state->schema->by_id.count; id++) {
        const wd_registration *component = state->schema->by_id.items[id];
        if (component && holds_any(component->type)) {
            mend_values(state, component);
        }
    }
    return true;
}
