#include "methods/values.h"

#include "game/machines.h"
#include "methods/access.h"

static const wd_registration *registration_at(const wd_call *call, const wd_values *values,
                                              size_t index) {
    return call->engine->schema->by_id.items[values->items[index].component];
}

static void make_room(wd_call *call, wd_values *values, size_t more) {
    size_t room = values->count + more;
    wd_value *items =
        wd_arena_alloc(&call->engine->scratch, room * (sizeof(wd_value) + sizeof(uint8_t *)));
    uint8_t **masks = (uint8_t **)(items + room);
    for (size_t i = 0; i < values->count; i++) {
        items[i] = values->items[i];
        masks[i] = values->masks[i];
    }
    values->items = items;
    values->masks = masks;
}

/* Where the component is among them, added with its default if need be. */
static size_t place_of(wd_call *call, wd_values *values, const wd_registration *registration) {
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].component == registration->id) {
            return i;
        }
    }
    size_t size = registration->type->size;
    uint8_t *value = wd_arena_alloc(&call->engine->scratch, 2 * size);
    wd_value_move(value, registration->default_value, size);
    wd_value_retain(registration->type, value, 1);
    values->items[values->count] = (wd_value){registration->id, value};
    values->masks[values->count] = value + size;
    return values->count++;
}

static bool read_link(wd_call *call, const wd_registration *registration,
                      const msgpack_object *object, wd_values *values) {
    wd_parent given = {0};
    bool ok = wd_decode_value(&call->decoder, registration->type, object, registration->name,
                              &values->link, (uint8_t *)&given, call->error);
    values->has_link = true;
    values->link_has_parent |= given.entity != 0;
    values->link_has_name |= given.name != NULL;
    return ok;
}

static bool check_builtin(wd_call *call, const wd_registration *registration, const void *value) {
    size_t size_bytes = wd_blob_size_bytes(wd_value_blob(value));
    return registration->id == WD_MACHINE ||
           WD_WITHIN(&call->engine->limits, name_bytes, size_bytes, WD_TOO_LARGE,
                     "the length of an owner or group", call->error);
}

static bool read_one(wd_call *call, const msgpack_object *key, const msgpack_object *object,
                     size_t first_new, wd_values *values) {
    const wd_registration *registration = wd_call_component(call, key);
    if (!registration) {
        return false;
    }
    /* In Lua {"Position", Health = {}} has the key 1, which is the id of @parent. */
    if (call->decoder.from_script && object && key->type != MSGPACK_OBJECT_STR &&
        wd_registration_is_builtin(registration)) {
        return wd_fail(
            call->error, WD_BAD_REQUEST,
            "values are either a list of components or a table of their values, not both");
    }
    /* Before its value is looked at, or the refusal would tell its fields. */
    if (wd_is_closed(call->viewer, registration)) {
        return wd_fail(call->error, WD_FORBIDDEN, "a player may not set %s", registration->name);
    }
    if (registration->id == WD_PARENT) {
        return read_link(call, registration, object, values);
    }
    size_t count = values->count, at = place_of(call, values, registration);
    if (object && at >= first_new && at < count) {
        return wd_fail(call->error, WD_BAD_REQUEST, "%s is given twice", registration->name);
    }
    void *value = (void *)values->items[at].data;
    values->has_machine |= registration->id == WD_MACHINE;
    return wd_decode_value(&call->decoder, registration->type, object, registration->name, value,
                           values->masks[at], call->error) &&
           (registration->id > WD_MACHINE || check_builtin(call, registration, value));
}

static bool complete_machine(wd_call *call, wd_values *values) {
    size_t at = place_of(call, values, wd_schema_component(call->engine->schema, WD_MACHINE));
    values->masks[at] = NULL; /* it takes the place of any other, whole */
    return wd_machines_complete(call->engine, (void *)values->items[at].data, call->error);
}

bool wd_values_read(wd_call *call, const msgpack_object *object, wd_values *values) {
    bool is_map = wd_object_is(object, MSGPACK_OBJECT_MAP);
    if (object && !is_map && object->type != MSGPACK_OBJECT_ARRAY) {
        return wd_fail(
            call->error, WD_BAD_REQUEST,
            "values must be a map from component to value, or a list of components, not %s",
            wd_object_kind(object));
    }
    size_t given = !object  ? 0
                   : is_map ? object->via.map.size
                            : object->via.array.size,
           first_new = values->count;
    make_room(call, values, WD_MIN(given, call->engine->schema->components.count));
    for (size_t i = 0; i < given; i++) {
        if (!read_one(call, is_map ? &object->via.map.ptr[i].key : &object->via.array.ptr[i],
                      is_map ? &object->via.map.ptr[i].val : NULL, first_new, values)) {
            return false;
        }
    }
    return !values->has_machine || values->only_read || complete_machine(call, values);
}

void wd_values_put_owner(wd_call *call, wd_values *values, wd_bytes owner) {
    make_room(call, values, 1);
    size_t at = place_of(call, values, wd_schema_component(call->engine->schema, WD_OWNER));
    wd_value_put_blob((void *)values->items[at].data,
                      wd_blob_copy(&call->engine->schema->heap, owner));
}

void wd_values_release(const wd_call *call, wd_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        wd_value_release(registration_at(call, values, i)->type, values->items[i].data, 1);
    }
    if (values->has_link) {
        wd_blob_release(values->link.name);
    }
}

static bool put_link(wd_call *call, const wd_values *values, wd_entity child, wd_child_kind kind) {
    const wd_parent *old = wd_entity_get(call->world, child, WD_PARENT);
    wd_entity parent = values->link_has_parent || !old ? values->link.entity : old->entity;
    const wd_blob *name = values->link_has_name || !old ? values->link.name : old->name;
    if (!parent && !values->link_has_parent) {
        return wd_fail(call->error, WD_BAD_VALUE, "@parent needs an entity");
    }
    return parent ? wd_family_attach(call->world, child, parent, wd_blob_bytes(name), kind,
                                     call->error)
                  : wd_entity_detach(call->world, child, call->error);
}

wd_entity wd_values_create(wd_call *call, const wd_values *values) {
    wd_entity entity = wd_entity_create(call->world, values->items, values->count, call->error);
    if (entity && values->has_machine) {
        wd_machines_start(call->engine, entity);
    }
    return entity && (!values->has_link || put_link(call, values, entity, WD_CHILD_NEWBORN))
               ? entity
               : 0;
}

static bool has(const wd_call *call, wd_entity entity, wd_component component) {
    return wd_entity_get(call->world, entity, component) != NULL;
}

bool wd_values_add(wd_call *call, const wd_values *values, wd_entity entity, bool *changed) {
    bool links = values->has_link && !has(call, entity, WD_PARENT);
    *changed = links;
    for (size_t i = 0; i < values->count; i++) {
        *changed |= !has(call, entity, values->items[i].component);
    }
    if (values->has_machine && !has(call, entity, WD_MACHINE)) {
        wd_machines_start(call->engine, entity);
    }
    return wd_entity_add(call->world, entity, values->items, values->count, call->error) &&
           (!links || put_link(call, values, entity, WD_CHILD_OLD));
}

bool wd_values_set(wd_call *call, const wd_values *values, wd_entity entity) {
    /* What is missing is added in one move, unless the order among queued changes matters. */
    bool patches_all = values->count == 1 || wd_entity_queued(call->world, entity),
         lacks_any = false;
    for (size_t i = 0; i < values->count; i++) {
        const wd_value *value = &values->items[i];
        if (!patches_all && !has(call, entity, value->component)) {
            lacks_any = true;
        } else if (!wd_entity_patch(call->world, entity, value->component, value->data,
                                    values->masks[i], call->error)) {
            return false;
        }
    }
    if (values->has_machine) {
        wd_machines_start(call->engine, entity);
    }
    return (!lacks_any ||
            wd_entity_add(call->world, entity, values->items, values->count, call->error)) &&
           (!values->has_link || put_link(call, values, entity, WD_CHILD_OLD));
}
