/* Creating, changing and destroying entities. Each call checks all that can fail, and then acts. */
#include "world/entity.h"

#include <inttypes.h>

#include "base/error_fields.h"
#include "entity.h"
#include "rows.h"
#include "world/edit.h"
#include "world/family.h"

static const wd_registration *registration_of(const wd_world *world, wd_component component) {
    return world->schema.by_id.items[component];
}

static bool is_tag(const wd_world *world, wd_component component) {
    return wd_type_is_tag(registration_of(world, component)->type);
}

bool wd_entity_missing(wd_entity entity, wd_error *error) {
    wd_fail(error, WD_NO_SUCH_ENTITY, "there is no entity %" PRIu64, entity);
    return wd_error_add_number(error, WD_ERROR_ENTITY, entity);
}

static bool holds_a_blob(const wd_type *type, const uint8_t *value) {
    for (uint32_t i = 0; i < type->span_count; i++) {
        if (type->spans[i].blob && wd_value_blob(value + type->spans[i].offset)) {
            return true;
        }
    }
    return false;
}

static inline bool check_values(const wd_world *world, const wd_value *values, size_t count,
                                wd_error *error) {
    for (const wd_value *value = values; count--; value++) {
        const wd_registration *registration = wd_schema_component(&world->schema, value->component);
        if (!registration) {
            return wd_schema_by_id(&world->schema, value->component, error) != NULL;
        }
        if (value->component == WD_PARENT) {
            return wd_fail(error, WD_BAD_REQUEST, "@parent is written by attach");
        }
        /* Blobs are counted when they are made, and emptying a field is always allowed. */
        if (registration->type->has_blobs && value->data && !wd_world_has_room(world, 0, NULL) &&
            holds_a_blob(registration->type, value->data)) {
            return wd_world_has_room(world, 0, error);
        }
    }
    return true;
}

static inline bool has_spare_id(const wd_world *world) {
    return wd_slots_have_one(&world->slots, world->limits.world_entities);
}

static inline bool reserve_ids(wd_world *world, size_t count, wd_error *error) {
    return (count == 1 && has_spare_id(world)) || wd_slots_make_room(world, count, error);
}

static void insert_sorted(wd_components *sorted, wd_component component) {
    size_t at = sorted->count;
    while (at && sorted->items[at - 1] > component) {
        at--;
    }
    if (at && sorted->items[at - 1] == component) {
        return;
    }
    wd_vector_push(sorted, component);
    for (size_t i = sorted->count - 1; i > at; i--) {
        sorted->items[i] = sorted->items[i - 1];
    }
    sorted->items[at] = component;
}

static bool check_unique(const wd_world *world, const wd_registration *registration,
                         size_t newcomers, wd_error *error) {
    return wd_world_holders(world, registration->id) + newcomers <= 1 ||
           wd_fail(error, WD_CONFLICT, "%s is unique, and only one entity may hold it",
                   registration->name);
}

static bool lies_in(const wd_table *table, const void *data) {
    WD_EACH_COLUMN (column, table) {
        if ((uintptr_t)data - (uintptr_t)column->data < (size_t)table->count * column->size) {
            return true;
        }
    }
    return false;
}

/* Growing moves a table's columns, so values that were read out of them are copied first. */
static bool grow_for(wd_world *world, wd_table *table, const wd_value **values, size_t count,
                     size_t rows, wd_error *error) {
    wd_arena_rewind(&world->rescued, (wd_arena_mark){0});
    wd_value *copies = NULL;
    for (size_t i = 0; i < count; i++) {
        wd_value value = (*values)[i];
        if (lies_in(table, value.data)) {
            copies =
                copies ? copies : wd_arena_copy(&world->rescued, *values, count * sizeof value);
            copies[i].data =
                wd_arena_copy(&world->rescued, value.data,
                              rows * registration_of(world, value.component)->type->size);
        }
    }
    *values = copies ? copies : *values;
    return wd_table_grow(world, table, rows, false, error);
}

/* The table, with room, that `rows` entities go to when they gain these. `from` may be nowhere. */
static wd_table *destination(wd_world *world, wd_place from, const wd_value **given, size_t count,
                             size_t rows, wd_error *error) {
    const wd_value *values = *given;
    size_t gained = 0;
    wd_component last_gained = 0;
    for (size_t i = 0; i < count; i++) {
        const wd_registration *registration = registration_of(world, values[i].component);
        if (from.table && wd_table_has(from.table, from.row, registration->id)) {
            continue;
        }
        if (registration->unique && !check_unique(world, registration, rows, error)) {
            return NULL;
        }
        if (!wd_type_is_tag(registration->type)) {
            last_gained = registration->id;
            gained++;
        }
    }
    wd_table *to = from.table;
    if (from.table && gained == 1) {
        to = wd_archetype_toggle(world, from.table, last_gained, error);
    } else if (!from.table || gained > 1) {
        wd_components *signature = &world->archetypes.signature;
        signature->count = 0;
        for (uint32_t i = 0; from.table && i < from.table->column_count; i++) {
            wd_vector_push(signature, from.table->columns[i].component);
        }
        for (size_t i = 0; i < count; i++) {
            if (!is_tag(world, values[i].component)) {
                insert_sorted(signature, values[i].component);
            }
        }
        to = wd_archetype_find(world, signature->items, signature->count, error);
    }
    bool has_room = !to || to == from.table || rows <= to->capacity - to->count;
    return has_room || grow_for(world, to, given, count, rows, error) ? to : NULL;
}

static const void *data_of(const wd_world *world, const wd_value *value) {
    return value->data ? value->data : registration_of(world, value->component)->default_value;
}

/* Fills in the columns of a new row that `from` lacked. Of two values for one, the last wins. */
static void fill_row(wd_world *world, wd_place place, const wd_table *from, const wd_value *values,
                     size_t count) {
    WD_EACH_COLUMN (column, place.table) {
        if (from && wd_table_column(from, column->component)) {
            continue;
        }
        const wd_value *value = values + count - 1;
        while (value > values && value->component != column->component) {
            value--;
        }
        wd_value_move(wd_column_at(column, place.row), data_of(world, value), column->size);
        wd_value_retain(column->type, wd_column_at(column, place.row), 1);
        wd_stamp_row(&world->stamps, column, place.row);
    }
}

static void put_tags(wd_world *world, wd_place place, const wd_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_tag(world, values[i].component)) {
            wd_row_put_tag(world, place, values[i].component, true);
        }
    }
}

static inline wd_entity append_entity(wd_world *world, wd_table *table) {
    uint32_t row = wd_rows_append(world, table, 1);
    wd_entity entity = table->ids[row] = wd_slots_take(&world->slots);
    wd_slot_point(&world->slots, entity, table, row);
    wd_note_reshaped(world, entity);
    return entity;
}

static wd_entity queue_create(wd_world *world, const wd_value *values, size_t count) {
    wd_table *unborn = world->archetypes.by_number.items[WD_UNBORN_TABLE];
    wd_table_reserve(world, unborn, 1, true, NULL);
    wd_entity entity = append_entity(world, unborn);
    wd_queue_values(world, WD_OP_CREATE, entity, values, count);
    return entity;
}

WD_SLOW_PATH static wd_entity create(wd_world *world, const wd_value *values, size_t count,
                                     wd_error *error) {
    if (!check_values(world, values, count, error) || !reserve_ids(world, 1, error)) {
        return 0;
    }
    if (world->iters.depth) {
        return wd_world_has_room(world, world->queue.ops.size, error)
                   ? queue_create(world, values, count)
                   : 0;
    }
    wd_table *table = destination(world, (wd_place){0}, &values, count, 1, error);
    if (!table) {
        return 0;
    }
    wd_entity entity = append_entity(world, table);
    wd_place place = {table, table->count - 1};
    fill_row(world, place, NULL, values, count);
    if (count > table->column_count || table->column_count == 0) {
        put_tags(world, place, values, count);
    }
    return entity;
}

/* Whether these are just the table's columns, in any order, and all plain. */
static inline bool fills_plainly(const wd_table *table, const wd_value *values, size_t count) {
    uint64_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned index = wd_table_slot(table, values[i].component) - 1;
        if (index >= WD_MIN(count, 63) || !table->columns[index].is_plain) {
            return false;
        }
        filled |= UINT64_C(1) << index;
    }
    return count < 64 && filled == (UINT64_C(1) << count) - 1;
}

wd_entity wd_entity_create(wd_world *world, const wd_value *values, size_t count, wd_error *error) {
    /* Entities tend to come in runs of one kind. */
    wd_table *table = world->archetypes.last_found;
    if (!table || table->column_count != count || table->count == table->capacity ||
        world->iters.depth || !fills_plainly(table, values, count) || !has_spare_id(world)) {
        return create(world, values, count, error);
    }
    uint32_t row = table->count;
    for (const wd_value *value = values; count--; value++) {
        wd_column *column = &table->columns[table->slot_of[value->component] - 1];
        wd_stamp_row(&world->stamps, column, row);
        wd_value_move(wd_column_at(column, row), data_of(world, value), column->size);
    }
    return append_entity(world, table);
}

bool wd_entity_bear(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                    wd_error *error) {
    wd_table *table = destination(world, (wd_place){0}, &values, count, 1, error);
    if (table) {
        wd_place place = {table, wd_row_move(world, wd_place_any(world, entity), table)};
        fill_row(world, place, NULL, values, count);
        put_tags(world, place, values, count);
    }
    return table != NULL;
}

static bool queue_create_many(wd_world *world, const wd_value *columns, size_t count,
                              size_t entity_count, wd_entity *entities) {
    wd_value *values = wd_alloc_zeroed(count + 1, sizeof *values);
    for (size_t row = 0; row < entity_count; row++) {
        for (size_t i = 0; i < count; i++) {
            const uint8_t *data = columns[i].data;
            size_t size = registration_of(world, columns[i].component)->type->size;
            values[i] = (wd_value){columns[i].component, data ? data + row * size : NULL};
        }
        wd_entity entity = queue_create(world, values, count);
        if (entities) {
            entities[row] = entity;
        }
    }
    free(values);
    return true;
}

static void fill_column(wd_world *world, wd_table *table, uint32_t first, uint32_t rows,
                        const wd_value *given) {
    wd_column *column = wd_table_column(table, given->component);
    if (!column) {
        wd_tag *tag = wd_table_add_tag(world, table, given->component);
        for (uint32_t row = first; row < first + rows; row++) {
            wd_tag_put(tag, row, true);
        }
        return;
    }
    if (given->data) {
        memcpy(wd_column_at(column, first), given->data, (size_t)rows * column->size);
    }
    for (uint32_t row = first; !given->data && row < first + rows; row++) {
        wd_value_move(wd_column_at(column, row), data_of(world, given), column->size);
    }
    wd_rows_stamp(world, column, first, rows);
}

bool wd_entity_create_many(wd_world *world, const wd_value *columns, size_t count,
                           size_t entity_count, wd_entity *entities, wd_error *error) {
    if (!check_values(world, columns, entity_count ? count : 0, error) ||
        !reserve_ids(world, entity_count, error)) {
        return false;
    }
    if (world->iters.depth || entity_count == 0) {
        return queue_create_many(world, columns, count, entity_count, entities);
    }
    wd_table *table = destination(world, (wd_place){0}, &columns, count, entity_count, error);
    if (!table) {
        return false;
    }
    uint32_t rows = (uint32_t)entity_count, first = wd_rows_append(world, table, rows);
    for (uint32_t row = first; row < first + rows; row++) {
        table->ids[row] = wd_slots_take(&world->slots);
        wd_slot_point(&world->slots, table->ids[row], table, row);
        wd_note_reshaped(world, table->ids[row]);
    }
    for (size_t i = 0; i < count; i++) {
        fill_column(world, table, first, rows, &columns[i]);
    }
    WD_EACH_COLUMN (column, table) {
        wd_value_retain(column->type, wd_column_at(column, first), rows);
    }
    if (entities) {
        memcpy(entities, table->ids + first, rows * sizeof *entities);
    }
    return true;
}

void wd_world_on_dying(wd_world *world, wd_dying_fn *fn, void *context) {
    world->on_dying = fn;
    world->dying_context = context;
}

static void tell_dying(const wd_world *world, const wd_entity *entities, size_t count) {
    if (world->on_dying) {
        world->on_dying(world->dying_context, entities, count);
    }
}

bool wd_entity_destroy(wd_world *world, wd_entity entity, wd_error *error) {
    wd_place place = wd_place_any(world, entity);
    if (!place.table) {
        return wd_entity_missing(entity, error);
    }
    if (world->iters.depth) {
        wd_queue_op(world, WD_OP_DESTROY, entity, 0, NULL);
    } else if (world->archetypes.holdings.items[WD_PARENT].tables.count == 0) {
        tell_dying(world, &entity, 1);
        wd_row_destroy(world, entity, place);
    } else {
        wd_ids doomed = {0};
        wd_vector_push(&doomed, entity);
        wd_family_descend(world, &doomed);
        tell_dying(world, doomed.items, doomed.count);
        while (doomed.count) {
            wd_entity last = doomed.items[--doomed.count];
            wd_row_destroy(world, last, wd_place_of(world, last));
        }
        wd_vector_free(&doomed);
    }
    return true;
}

static void overwrite(wd_world *world, wd_place place, const wd_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        wd_column *column = wd_table_column(place.table, values[i].component);
        if (column) {
            wd_row_write(world, place, column, data_of(world, &values[i]));
        }
    }
}

static bool has_values(wd_place place, const wd_value *values, size_t count) {
    while (count && wd_table_has(place.table, place.row, values[count - 1].component)) {
        count--;
    }
    return count == 0;
}

bool wd_entity_gain(wd_world *world, wd_place from, const wd_value *values, size_t count,
                    bool overwrites, wd_error *error) {
    wd_table *to = destination(world, from, &values, count, 1, error);
    if (!to) {
        return false;
    }
    if (to != from.table) {
        /* Filled first: a value may lie in the row that is about to be overwritten. */
        fill_row(world, (wd_place){to, to->count}, from.table, values, count);
    }
    if (overwrites) {
        overwrite(world, from, values, count);
    }
    put_tags(world, from, values, count);
    if (to != from.table) {
        wd_row_move(world, from, to);
    }
    return true;
}

WD_SLOW_PATH static bool put_any(wd_world *world, wd_entity entity, const wd_value *values,
                                 size_t count, wd_error *error, wd_op_kind kind) {
    wd_place place = wd_place_any(world, entity);
    if (!place.table) {
        return wd_entity_missing(entity, error);
    }
    if (!check_values(world, values, count, error)) {
        return false;
    }
    bool waits = world->iters.depth && wd_entity_queued(world, entity);
    bool has_all = has_values(place, values, count);
    if (!has_all && !world->iters.depth) {
        return wd_entity_gain(world, place, values, count, kind == WD_OP_SET, error);
    }
    if (waits) {
        wd_queue_values(world, kind, entity, values, count);
        return true;
    }
    if (kind == WD_OP_SET) {
        overwrite(world, place, values, count);
    }
    if (!has_all) {
        /* What it has is written already, and may be again before the queue is applied. */
        wd_queue_values(world, WD_OP_ADD, entity, values, count);
    }
    return true;
}

bool wd_entity_patch(wd_world *world, wd_entity entity, wd_component component, const void *value,
                     const uint8_t *mask, wd_error *error) {
    const uint8_t *stored = wd_entity_get(world, entity, component);
    const wd_registration *registration = wd_schema_component(&world->schema, component);
    size_t size = registration && mask && value ? registration->type->size : 0;
    if (size == 0 || !stored) {
        return wd_entity_set(world, entity, &(wd_value){component, value}, 1, error);
    }
    _Alignas(8) uint8_t small[256];
    uint8_t *merged = size <= sizeof small ? small : wd_alloc(size);
    for (size_t i = 0; i < size; i++) {
        merged[i] = (uint8_t)((stored[i] & ~mask[i]) | (((const uint8_t *)value)[i] & mask[i]));
    }
    bool ok = wd_entity_set(world, entity, &(wd_value){component, merged}, 1, error);
    if (merged != small) {
        free(merged);
    }
    return ok;
}

static bool names(const wd_component *components, size_t count, wd_component component) {
    while (count && components[count - 1] != component) {
        count--;
    }
    return count > 0;
}

static wd_table *table_without(wd_world *world, wd_table *from, const wd_component *components,
                               size_t count, wd_error *error) {
    if (count == 1) {
        return wd_table_column(from, *components)
                   ? wd_archetype_toggle(world, from, *components, error)
                   : from;
    }
    wd_components *signature = &world->archetypes.signature;
    signature->count = 0;
    WD_EACH_COLUMN (column, from) {
        if (!names(components, count, column->component)) {
            wd_vector_push(signature, column->component);
        }
    }
    return wd_archetype_find(world, signature->items, signature->count, error);
}

WD_SLOW_PATH static bool remove_any(wd_world *world, wd_entity entity,
                                    const wd_component *components, size_t count, wd_error *error) {
    wd_place place = wd_place_any(world, entity);
    if (!place.table) {
        return wd_entity_missing(entity, error);
    }
    for (size_t i = 0; i < count; i++) {
        if (!wd_schema_component(&world->schema, components[i])) {
            return wd_schema_by_id(&world->schema, components[i], error) != NULL;
        }
    }
    if (world->iters.depth) {
        for (size_t i = 0; i < count; i++) {
            if (wd_entity_queued(world, entity) ||
                wd_table_has(place.table, place.row, components[i])) {
                wd_queue_op(world, WD_OP_REMOVE, entity, components[i], NULL);
            }
        }
        return true;
    }
    wd_table *to = table_without(world, place.table, components, count, error);
    for (size_t i = 0; to && i < count; i++) {
        if (wd_table_tag(place.table, components[i])) {
            wd_row_put_tag(world, place, components[i], false);
        } else if (components[i] == WD_PARENT && to != place.table) {
            wd_family_unlinking(world, entity);
        }
    }
    if (to && to != place.table) {
        wd_table_reserve(world, to, 1, true, NULL);
        wd_row_move(world, place, to);
    }
    return to != NULL;
}

/* `add`, `set` and `remove` have a short cut for their commonest case: one plain component, in the
 * same table as the time before. */
static inline bool is_last_transition(const wd_world *world, wd_entity entity,
                                      wd_component component) {
    const wd_transition *transition = &world->archetypes.last_transition;
    uint64_t at = entity - transition->first_id;
    return WD_LIKELY(transition->component == component) && WD_LIKELY(at < transition->id_count) &&
           WD_LIKELY(world->slots.items[at].table == transition->table_number &&
                     world->slots.items[at].lap == transition->lap) &&
           WD_LIKELY(!world->iters.depth);
}

/* Makes it the last transition, if it has a short cut. */
static bool find_transition(wd_world *world, wd_entity entity, wd_component component,
                            bool removes) {
    wd_table *table = world->iters.depth ? NULL : wd_place_any(world, entity).table;
    uint16_t lap = wd_slot_of(&world->slots, entity)->lap;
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
    world->archetypes.last_transition = (wd_transition){
        .component = component,
        .table_number = table->number,
        .lap = lap,
        .first_id = entity & ~world->slots.mask,
        .id_count = world->slots.mask + 1,
        .table = table,
        .tag = tag,
        .column = column,
        .is_held = held != NULL,
        .other = other,
    };
    return true;
}

static inline wd_place place_for_transition(const wd_world *world, wd_entity entity) {
    return (wd_place){world->archetypes.last_transition.table,
                      world->slots.items[entity - world->archetypes.last_transition.first_id].row};
}

static inline bool toggle_by_transition(wd_world *world, wd_entity entity, bool on) {
    if (WD_LIKELY(world->archetypes.last_transition.tag)) {
        wd_row_toggle(world, place_for_transition(world, entity),
                      world->archetypes.last_transition.tag, on);
        return true;
    }
    return false;
}

static inline bool can_move(const wd_transition *transition) {
    return transition->other && transition->other->count < transition->other->capacity;
}

WD_SLOW_PATH static bool put_by_transition(wd_world *world, wd_entity entity, const wd_value *value,
                                           wd_op_kind kind, wd_error *error) {
    const wd_transition *transition = &world->archetypes.last_transition;
    if (transition->is_held) {
        if (kind == WD_OP_SET) {
            wd_row_write(world, place_for_transition(world, entity), transition->column,
                         data_of(world, value));
        }
        return true;
    }
    if (!can_move(transition)) {
        return put_any(world, entity, value, 1, error, kind);
    }
    uint32_t row = transition->other->count;
    wd_stamp_row(&world->stamps, transition->column, row);
    wd_value_move(wd_column_at(transition->column, row), data_of(world, value),
                  transition->column->size);
    wd_row_move(world, place_for_transition(world, entity), transition->other);
    return true;
}

WD_SLOW_PATH static bool put_afresh(wd_world *world, wd_entity entity, const wd_value *values,
                                    size_t count, wd_error *error, wd_op_kind kind) {
    if (count != 1 || !find_transition(world, entity, values->component, false)) {
        return put_any(world, entity, values, count, error, kind);
    }
    return toggle_by_transition(world, entity, true) ||
           put_by_transition(world, entity, values, kind, error);
}

static inline bool put(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                       wd_error *error, wd_op_kind kind) {
    if (WD_UNLIKELY(count != 1) || !is_last_transition(world, entity, values->component)) {
        return put_afresh(world, entity, values, count, error, kind);
    }
    return toggle_by_transition(world, entity, true) ||
           put_by_transition(world, entity, values, kind, error);
}

bool wd_entity_add(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                   wd_error *error) {
    return put(world, entity, values, count, error, WD_OP_ADD);
}

bool wd_entity_set(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                   wd_error *error) {
    return put(world, entity, values, count, error, WD_OP_SET);
}

WD_SLOW_PATH static bool remove_by_transition(wd_world *world, wd_entity entity,
                                              const wd_component *component, wd_error *error) {
    const wd_transition *transition = &world->archetypes.last_transition;
    if (!transition->is_held) {
        return true;
    }
    if (!can_move(transition)) {
        /* So that the next one learns where this one went. */
        wd_transition_forget(&world->archetypes);
        return remove_any(world, entity, component, 1, error);
    }
    wd_row_move(world, place_for_transition(world, entity), transition->other);
    return true;
}

WD_SLOW_PATH static bool remove_afresh(wd_world *world, wd_entity entity,
                                       const wd_component *components, size_t count,
                                       wd_error *error) {
    if (count != 1 || !find_transition(world, entity, *components, true)) {
        return remove_any(world, entity, components, count, error);
    }
    return toggle_by_transition(world, entity, false) ||
           remove_by_transition(world, entity, components, error);
}

bool wd_entity_remove(wd_world *world, wd_entity entity, const wd_component *components,
                      size_t count, wd_error *error) {
    if (WD_UNLIKELY(count != 1) || !is_last_transition(world, entity, *components)) {
        return remove_afresh(world, entity, components, count, error);
    }
    return toggle_by_transition(world, entity, false) ||
           remove_by_transition(world, entity, components, error);
}
