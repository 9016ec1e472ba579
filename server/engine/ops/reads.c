#include "ops/reads.h"

wd_terms wd_entity_list(const wd_world *world, wd_entity entity, wd_component_list *list) {
    size_t count = wd_entity_type(world, entity, list->items, list->capacity);
    if (count > list->capacity) {
        wd_vector_reserve(list, count);
        wd_entity_type(world, entity, list->items, list->capacity);
    }
    return (wd_terms){list->items, count};
}

bool wd_op_has(const wd_ops *ops, wd_viewer *viewer, wd_entity entity, wd_terms components) {
    const wd_state *state = ops->state;
    bool has = wd_entity_has(state->world, entity, components.ids, components.count) &&
               (!viewer || wd_can_see(viewer, entity));
    for (size_t i = 0; has && viewer && i < components.count; i++) {
        has = wd_can_read(viewer, entity, wd_schema_component(state->schema, components.ids[i]));
    }
    return has;
}

static bool floats_equal(const wd_type *type, const void *a, const void *b) {
    return wd_kind_is_float(type->kind) &&
           wd_value_number(type->kind, a) == wd_value_number(type->kind, b);
}

/* The name of a part that was given and differs, or NULL. */
static const char *find_difference(const wd_type *type, const char *name, const uint8_t *have,
                                   const uint8_t *want, const uint8_t *mask) {
    if (type->kind < WD_ARRAY) {
        return (mask && !*mask) || wd_value_equal(type, have, want) ||
                       floats_equal(type, have, want)
                   ? NULL
                   : name;
    }
    const char *found = NULL;
    for (uint32_t i = 0; !found && i < type->field_count + type->length; i++) {
        const wd_field *field = type->fields ? &type->fields[i] : NULL;
        size_t at = field ? field->offset : i * type->element->size;
        found = find_difference(field ? field->type : type->element, field ? field->name : name,
                                have + at, want + at, mask ? mask + at : NULL);
    }
    return found;
}

static bool expect_value(const wd_state *state, wd_entity entity, wd_value want,
                         const uint8_t *mask, wd_error *error) {
    const wd_registration *registration = wd_schema_component(state->schema, want.component);
    const void *have = wd_entity_get(state->world, entity, want.component);
    if (!have) {
        return wd_fail(error, WD_PRECONDITION_FAILED, "entity %" PRIu64 " has no %s", entity,
                       registration->name);
    }
    const char *field = find_difference(registration->type, "value", have, want.data, mask);
    return !field ||
           wd_fail(error, WD_PRECONDITION_FAILED, "%s.%s of entity %" PRIu64 " is not as expected",
                   registration->name, field, entity);
}

bool wd_op_expect(const wd_ops *ops, wd_entity entity, const wd_values *values, wd_error *error) {
    const wd_state *state = ops->state;
    bool ok = wd_entity_alive(state->world, entity) ||
              wd_fail(error, WD_PRECONDITION_FAILED, "there is no entity %" PRIu64, entity);
    for (size_t i = 0; ok && i < values->count; i++) {
        ok = expect_value(state, entity, values->items[i], values->parts[i].mask, error);
    }
    if (ok && values->has_link) {
        uint8_t mask[sizeof(wd_parent)] = {[offsetof(wd_parent, entity)] = values->link_has_parent,
                                           [offsetof(wd_parent, name)] = values->link_has_name};
        ok = expect_value(state, entity, (wd_value){WD_PARENT, &values->link}, mask, error);
    }
    return ok;
}

wd_entity wd_op_nearest(wd_ops *ops, const wd_prepared_query *prepared) {
    return wd_filter_nearest(ops->state->world, &prepared->filter);
}

bool wd_op_family(wd_ops *ops, wd_viewer *viewer, wd_entity entity, wd_entity *parent,
                  wd_ids *children, wd_error *error) {
    if (!wd_viewer_may_scan(viewer, error)) {
        return false;
    }
    *parent = wd_entity_parent(ops->state->world, entity);
    *parent = *parent && wd_can_see(viewer, *parent) ? *parent : 0;
    wd_family_children(ops->state->world, entity, children);
    size_t kept = 0;
    for (size_t i = 0; i < children->count; i++) {
        if (wd_can_see(viewer, children->items[i])) {
            children->items[kept++] = children->items[i];
        }
    }
    children->count = kept;
    wd_charge_scan(ops->state, viewer, kept);
    return true;
}

static void count_rows(void *count, const wd_batch *rows) {
    *(size_t *)count += wd_bits_count(rows->mask, WD_BATCH_WORDS);
}

bool wd_op_count(wd_ops *ops, wd_viewer *viewer, const wd_prepared_query *prepared, size_t *count,
                 wd_error *error) {
    wd_state *state = ops->state;
    if (!viewer) {
        *count = wd_filter_count(state->world, &prepared->filter);
        wd_charge_scan(state, NULL, *count);
        return true;
    }
    if (!wd_viewer_may_scan(viewer, error)) {
        return false;
    }
    *count = 0;
    wd_charge_scan(state, viewer, wd_view_each(state, viewer, prepared, count_rows, count));
    return true;
}

bool wd_op_list(wd_ops *ops, wd_viewer *viewer, const wd_prepared_query *prepared,
                const wd_query_page *page, wd_ids *found, wd_error *error) {
    wd_state *state = ops->state;
    if (!wd_viewer_may_scan(viewer, error)) {
        return false;
    }
    size_t examined = page->ordering ? wd_ordering_select(state, viewer, prepared, page->ordering,
                                                          &page->after, page->most, found)
                                     : wd_view_select(state, viewer, prepared, page->after.entity,
                                                      page->most, found);
    wd_charge_scan(state, viewer, examined);
    return true;
}
