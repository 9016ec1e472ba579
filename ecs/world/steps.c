/* `add`, `set` and `remove`, with a short cut for their commonest case: one plain component, in the
 * same table as the time before. */
#include "queue.h"
#include "rows.h"

static inline bool is_last_step(const wd_world *world, wd_entity entity, wd_component component) {
    const wd_step *step = &world->last_step;
    uint64_t at = entity - step->first_id;
    return WD_LIKELY(step->component == component) && WD_LIKELY(at < step->id_count) &&
           WD_LIKELY(world->slots[at].table == step->table_number &&
                     world->slots[at].lap == step->lap) &&
           WD_LIKELY(!world->iter_depth);
}

/* Makes it the last step, if it has a short cut. */
static bool find_step(wd_world *world, wd_entity entity, wd_component component, bool removes) {
    wd_table *table = world->iter_depth ? NULL : wd_place_any(world, entity).table;
    uint16_t lap = wd_slot_of(world, entity)->lap;
    if (!table || !lap) {
        return false;
    }
    wd_tag *tag = wd_table_tag(table, component);
    wd_column *held = wd_table_column(table, component);
    bool may_move = !tag && (removes || !held);
    wd_table *other = may_move ? wd_archetype_retrace(world, table, component) : NULL;
    wd_column *column = held || !other ? held : wd_table_column(other, component);
    if (tag ? !tag->is_plain : !column || !column->is_plain) {
        return false;
    }
    world->last_step = (wd_step){
        .component = component,
        .table_number = table->number,
        .lap = lap,
        .first_id = entity & ~world->slot_mask,
        .id_count = world->slot_mask + 1,
        .table = table,
        .tag = tag,
        .column = column,
        .is_held = held != NULL,
        .other = other,
    };
    return true;
}

static inline wd_place place_for_step(const wd_world *world, wd_entity entity) {
    return (wd_place){world->last_step.table, world->slots[entity - world->last_step.first_id].row};
}

static inline bool toggle_by_step(wd_world *world, wd_entity entity, bool on) {
    if (WD_LIKELY(world->last_step.tag)) {
        wd_row_toggle(world, place_for_step(world, entity), world->last_step.tag, on);
        return true;
    }
    return false;
}

static inline bool can_move(const wd_step *step) {
    return step->other && step->other->count < step->other->capacity;
}

static inline const void *data_of(const wd_world *world, const wd_value *value) {
    return value->data ? value->data : world->schema.by_id.items[value->component]->default_value;
}

WD_SLOW_PATH static bool put_by_step(wd_world *world, wd_entity entity, const wd_value *value,
                                     wd_op_kind kind, wd_error *error) {
    const wd_step *step = &world->last_step;
    if (step->is_held) {
        if (kind == WD_OP_SET) {
            wd_row_write(world, place_for_step(world, entity), step->column, data_of(world, value));
        }
        return true;
    }
    if (!can_move(step)) {
        return wd_entity_put_any(world, entity, value, 1, error, kind);
    }
    uint32_t row = step->other->count;
    wd_stamp_row(world, step->column, row);
    wd_value_move(wd_column_at(step->column, row), data_of(world, value), step->column->size);
    wd_row_move(world, place_for_step(world, entity), step->other);
    return true;
}

WD_SLOW_PATH static bool put_afresh(wd_world *world, wd_entity entity, const wd_value *values,
                                    size_t count, wd_error *error, wd_op_kind kind) {
    if (count != 1 || !find_step(world, entity, values->component, false)) {
        return wd_entity_put_any(world, entity, values, count, error, kind);
    }
    return toggle_by_step(world, entity, true) || put_by_step(world, entity, values, kind, error);
}

static inline bool put(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                       wd_error *error, wd_op_kind kind) {
    if (WD_UNLIKELY(count != 1) || !is_last_step(world, entity, values->component)) {
        return put_afresh(world, entity, values, count, error, kind);
    }
    return toggle_by_step(world, entity, true) || put_by_step(world, entity, values, kind, error);
}

bool wd_entity_add(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                   wd_error *error) {
    return put(world, entity, values, count, error, WD_OP_ADD);
}

bool wd_entity_set(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                   wd_error *error) {
    return put(world, entity, values, count, error, WD_OP_SET);
}

WD_SLOW_PATH static bool remove_by_step(wd_world *world, wd_entity entity,
                                        const wd_component *component, wd_error *error) {
    const wd_step *step = &world->last_step;
    if (!step->is_held) {
        return true;
    }
    if (!can_move(step)) {
        /* So that the next one learns where this one went. */
        wd_step_forget(world);
        return wd_entity_remove_any(world, entity, component, 1, error);
    }
    wd_row_move(world, place_for_step(world, entity), step->other);
    return true;
}

WD_SLOW_PATH static bool remove_afresh(wd_world *world, wd_entity entity,
                                       const wd_component *components, size_t count,
                                       wd_error *error) {
    if (count != 1 || !find_step(world, entity, *components, true)) {
        return wd_entity_remove_any(world, entity, components, count, error);
    }
    return toggle_by_step(world, entity, false) || remove_by_step(world, entity, components, error);
}

bool wd_entity_remove(wd_world *world, wd_entity entity, const wd_component *components,
                      size_t count, wd_error *error) {
    if (WD_UNLIKELY(count != 1) || !is_last_step(world, entity, *components)) {
        return remove_afresh(world, entity, components, count, error);
    }
    return toggle_by_step(world, entity, false) || remove_by_step(world, entity, components, error);
}
