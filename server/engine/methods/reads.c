/* get, has, expect and family. */
#include "methods/rows.h"
#include "methods/values.h"

wd_terms wd_entity_list(const wd_world *world, wd_entity entity, wd_component_list *list) {
    size_t count = wd_entity_type(world, entity, list->items, list->capacity);
    if (count > list->capacity) {
        wd_vector_reserve(list, count);
        wd_entity_type(world, entity, list->items, list->capacity);
    }
    return (wd_terms){list->items, count};
}

void wd_pack_components(wd_call *call, wd_entity entity, const wd_terms *select) {
    size_t head = wd_pack_open(call->out), count = 0;
    for (size_t i = 0; i < select->count; i++) {
        const wd_registration *registration =
            wd_schema_component(call->engine->schema, select->ids[i]);
        const void *value = wd_view_get(call->engine, call->viewer, entity, registration);
        if (value) {
            wd_pack_str(call->out, (wd_bytes){registration->name, registration->name_bytes});
            wd_encode_value(call->out, registration->type, value);
            count++;
        }
    }
    wd_pack_close_map(call->out, head, count);
    call->engine->work_ns += WD_TOUCHED_ROW_NS;
}

bool wd_call_select(wd_call *call, const msgpack_object *object, wd_terms *select) {
    const char *what = call->method->id == WD_METHOD_get ? "components" : "select";
    if (!wd_call_components(call, object, what, select)) {
        return false;
    }
    wd_component *ids = (wd_component *)select->ids;
    wd_components_sort(ids, select->count);
    size_t kept = 0;
    for (size_t i = 0; i < select->count; i++) {
        if (kept == 0 || ids[kept - 1] != ids[i]) {
            ids[kept++] = ids[i];
        }
    }
    select->count = kept;
    return true;
}

bool wd_method_get(wd_call *call) {
    wd_entity entity;
    wd_terms select;
    if (!wd_call_entity(call, wd_call_arg(call, 0), "the entity", &entity) ||
        (wd_call_arg(call, 1) && !wd_call_select(call, wd_call_arg(call, 1), &select))) {
        return false;
    }
    wd_component_list all = {0};
    if (!wd_call_arg(call, 1)) {
        select = wd_entity_list(call->world, entity, &all);
    }
    wd_pack_components(call, entity, &select);
    wd_vector_free(&all);
    return true;
}

bool wd_method_has(wd_call *call) {
    wd_entity entity = 0;
    wd_terms components;
    if (!wd_decode_entity(&call->decoder, wd_call_arg(call, 0), "the entity", WD_BAD_REQUEST,
                          &entity, call->error) ||
        !wd_call_components(call, wd_call_arg(call, 1), "components", &components)) {
        return false;
    }
    bool has = wd_entity_alive(call->world, entity) && wd_can_see(call->viewer, entity);
    for (size_t i = 0; has && i < components.count; i++) {
        has = wd_view_get(call->engine, call->viewer, entity,
                          wd_schema_component(call->engine->schema, components.ids[i])) != NULL;
    }
    wd_pack_bool(call->out, has);
    return true;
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

static bool expect_value(wd_call *call, wd_entity entity, wd_value want, const uint8_t *mask) {
    const wd_registration *registration = wd_schema_component(call->engine->schema, want.component);
    const void *have = wd_entity_get(call->world, entity, want.component);
    if (!have) {
        return wd_fail(call->error, WD_PRECONDITION_FAILED, "entity %" PRIu64 " has no %s", entity,
                       registration->name);
    }
    const char *field = find_difference(registration->type, "value", have, want.data, mask);
    return !field || wd_fail(call->error, WD_PRECONDITION_FAILED,
                             "%s.%s of entity %" PRIu64 " is not as expected", registration->name,
                             field, entity);
}

bool wd_method_expect(wd_call *call) {
    wd_entity entity;
    wd_values values = {.only_read = true};
    bool ok = wd_call_id(call, wd_call_arg(call, 0), "the entity", &entity) &&
              wd_values_read(call, wd_call_arg(call, 1), &values) &&
              (wd_entity_alive(call->world, entity) ||
               wd_fail(call->error, WD_PRECONDITION_FAILED, "there is no entity %" PRIu64, entity));
    for (size_t i = 0; ok && i < values.count; i++) {
        ok = expect_value(call, entity, values.items[i], values.masks[i]);
    }
    if (ok && values.has_link) {
        uint8_t mask[sizeof(wd_parent)] = {[offsetof(wd_parent, entity)] = values.link_has_parent,
                                           [offsetof(wd_parent, name)] = values.link_has_name};
        ok = expect_value(call, entity, (wd_value){WD_PARENT, &values.link}, mask);
    }
    wd_values_release(call, &values);
    return ok && wd_call_done(call);
}

bool wd_method_family(wd_call *call) {
    wd_entity entity;
    if (!wd_call_entity(call, wd_call_arg(call, 0), "the entity", &entity) ||
        !wd_call_may_scan(call)) {
        return false;
    }
    wd_entity parent = wd_entity_parent(call->world, entity);
    wd_pack_map(call->out, 2);
    wd_pack_entity(wd_key(call->out, "parent"),
                   parent && wd_can_see(call->viewer, parent) ? parent : 0);

    wd_ids children = {0};
    wd_family_children(call->world, entity, &children);
    size_t head = wd_pack_open(wd_key(call->out, "children")), count = 0;
    for (size_t i = 0; i < children.count; i++) {
        if (wd_can_see(call->viewer, children.items[i])) {
            const wd_parent *link = wd_entity_get(call->world, children.items[i], WD_PARENT);
            wd_pack_array(call->out, 2);
            wd_pack_uint(call->out, children.items[i]);
            link->name ? wd_pack_str(call->out, wd_blob_bytes(link->name)) : wd_pack_nil(call->out);
            count++;
        }
    }
    wd_pack_close_array(call->out, head, count);
    wd_call_charge_scan(call, count);
    wd_vector_free(&children);
    return true;
}
