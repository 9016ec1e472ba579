#include "ops/values.h"

#include "ops/machines.h"

static size_t append(wd_values *values, wd_component component, const wd_type *type,
                     const void *first) {
    if (values->count == values->capacity) {
        values->capacity = WD_MAX(4, 2 * values->capacity);
        wd_value *items = WD_ARENA_NEW(values->arena, wd_value, values->capacity);
        wd_value_part *parts = WD_ARENA_NEW(values->arena, wd_value_part, values->capacity);
        for (size_t i = 0; i < values->count; i++) {
            items[i] = values->items[i];
            parts[i] = values->parts[i];
        }
        values->items = items;
        values->parts = parts;
    }
    uint8_t *value = wd_arena_alloc(values->arena, 2 * (size_t)type->size);
    wd_value_move(value, first, type->size);
    wd_value_retain(type, value, 1);
    values->items[values->count] = (wd_value){component, value};
    values->parts[values->count] = (wd_value_part){type, value + type->size};
    values->has_builtin |= component <= WD_MACHINE;
    values->has_machine |= component == WD_MACHINE;
    return values->count++;
}

size_t wd_values_place(wd_values *values, const wd_registration *component) {
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].component == component->id) {
            return i;
        }
    }
    return append(values, component->id, component->type, component->default_value);
}

void wd_values_copy(wd_values *values, const wd_values *other) {
    for (size_t i = 0; i < other->count; i++) {
        append(values, other->items[i].component, other->parts[i].type, other->items[i].data);
    }
    values->has_link = other->has_link;
    values->link_has_parent = other->link_has_parent;
    values->link_has_name = other->link_has_name;
    values->link = other->link;
    wd_blob_retain(values->link.name);
}

void wd_values_release(wd_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        wd_value_release(values->parts[i].type, values->items[i].data, 1);
    }
    wd_blob_release(values->link.name);
    *values = (wd_values){.arena = values->arena};
}

static bool check_builtin(const wd_ops *ops, const wd_value *value, wd_value_part *part,
                          wd_error *error) {
    if (value->component == WD_MACHINE) {
        part->mask = NULL; /* it takes the place of any other, whole */
        return wd_machine_complete(ops, (wd_machine_value *)value->data, error);
    }
    return WD_WITHIN(&ops->state->limits, name_bytes,
                     wd_blob_size_bytes(wd_value_blob(value->data)), WD_TOO_LARGE,
                     "the length of an owner or group", error);
}

bool wd_values_check(const wd_ops *ops, wd_values *values, wd_error *error) {
    for (size_t i = 0; values->has_builtin && i < values->count; i++) {
        if (values->items[i].component <= WD_MACHINE &&
            !check_builtin(ops, &values->items[i], &values->parts[i], error)) {
            return false;
        }
    }
    return true;
}
