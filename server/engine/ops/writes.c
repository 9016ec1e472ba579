#include "ops/writes.h"

#include "state/waits.h"

/* One call of the ECS library is all or nothing by itself, so only more than one needs a
 * transaction. Most writes from game code are one, and a transaction would double their cost. */
static void begin(wd_ops *ops, bool has_many_steps) {
    if (has_many_steps) {
        wd_state_begin(ops->state);
    }
}

static bool end(wd_ops *ops, bool has_many_steps, bool ok) {
    return has_many_steps ? wd_state_end(ops->state, ok) : ok;
}

static bool may_write(wd_ops *ops, const char *method, size_t rows, wd_error *error) {
    ops->state->work_ns += rows * WD_TOUCHED_ROW_NS;
    return wd_state_check_writable(ops->state, method, error);
}

static bool has(const wd_world *world, wd_entity entity, wd_component component) {
    return wd_entity_get(world, entity, component) != NULL;
}

static bool put_link(wd_world *world, const wd_values *values, wd_entity child, wd_child_kind kind,
                     wd_error *error) {
    const wd_parent *old = wd_entity_get(world, child, WD_PARENT);
    wd_entity parent = values->link_has_parent || !old ? values->link.entity : old->entity;
    const wd_blob *name = values->link_has_name || !old ? values->link.name : old->name;
    if (!parent && !values->link_has_parent) {
        return wd_fail(error, WD_BAD_VALUE, "@parent needs an entity");
    }
    return parent ? wd_family_attach(world, child, parent, wd_blob_bytes(name), kind, error)
                  : wd_entity_detach(world, child, error);
}

/* create */

static wd_bytes owner_in(const wd_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].component == WD_OWNER) {
            return wd_blob_bytes(wd_value_blob(values->items[i].data));
        }
    }
    return (wd_bytes){0};
}

static bool create_children(wd_ops *ops, const wd_prefab *prefab, wd_entity parent, wd_bytes owner,
                            wd_error *error) {
    for (size_t i = 0; i < prefab->child_count; i++) {
        const wd_prefab_child *child = &prefab->children[i];
        wd_creation creation = {child->prefab, parent, child->name, .owner = owner};
        if (!wd_op_create_from_prefab(ops, &creation, error)) {
            return false;
        }
    }
    return true;
}

static wd_entity create_one(wd_ops *ops, const wd_creation *creation, const wd_values *values,
                            wd_error *error) {
    wd_world *world = ops->state->world;
    wd_entity entity = wd_entity_create(world, values->items, values->count, error);
    if (entity && values->has_machine) {
        wd_machines_start(ops->state, entity);
    }
    bool ok = entity &&
              (!values->has_link || put_link(world, values, entity, WD_CHILD_NEWBORN, error)) &&
              (!creation->parent || wd_family_attach(world, entity, creation->parent,
                                                     creation->name, WD_CHILD_NEWBORN, error)) &&
              (!creation->prefab ||
               create_children(ops, creation->prefab, entity, owner_in(values), error));
    return ok ? entity : 0;
}

bool wd_op_create(wd_ops *ops, const wd_creation *creation, wd_values *values, size_t count,
                  wd_entity *entities, wd_error *error) {
    wd_schema *schema = ops->state->schema;
    if (creation->name.size && !creation->parent) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "name is an entity's name under its parent, so it needs the option parent");
    }
    if (creation->owner.size) {
        size_t at = wd_values_place(values, wd_schema_component(schema, WD_OWNER));
        wd_value_put_blob((void *)values->items[at].data,
                          wd_blob_copy(&schema->heap, creation->owner));
    }
    if (!may_write(ops, "create", count, error) || !wd_values_check(ops, values, error)) {
        return false;
    }
    bool has_many_steps = count > 1 || values->has_link || creation->parent ||
                          (creation->prefab && creation->prefab->child_count);
    bool ok = true;
    begin(ops, has_many_steps);
    for (size_t i = 0; ok && i < count; i++) {
        ok = (entities[i] = create_one(ops, creation, values, error)) != 0;
    }
    return end(ops, has_many_steps, ok);
}

wd_entity wd_op_create_from_prefab(wd_ops *ops, const wd_creation *creation, wd_error *error) {
    wd_arena *scratch = &ops->state->scratch;
    wd_arena_mark start = wd_arena_now(scratch);
    wd_values values = {.arena = scratch};
    wd_entity entity = 0;
    bool ok = wd_prefab_values(ops, creation->prefab, &values, error) &&
              wd_op_create(ops, creation, &values, 1, &entity, error);
    wd_values_release(&values);
    wd_arena_rewind(scratch, start);
    return ok ? entity : 0;
}

/* add and set */

static bool add_to_one(wd_state *state, wd_entity entity, const wd_values *values, size_t *changed,
                       wd_error *error) {
    wd_world *world = state->world;
    bool links = values->has_link && !has(world, entity, WD_PARENT), lacks_any = links;
    bool starts_machine = values->has_machine && !has(world, entity, WD_MACHINE);
    for (size_t i = 0; i < values->count; i++) {
        lacks_any |= !has(world, entity, values->items[i].component);
    }
    *changed += lacks_any;
    if (!wd_entity_add(world, entity, values->items, values->count, error)) {
        return false;
    }
    if (starts_machine) {
        wd_machines_start(state, entity);
    }
    return !links || put_link(world, values, entity, WD_CHILD_OLD, error);
}

bool wd_op_add(wd_ops *ops, wd_entities target, wd_values *values, size_t *changed,
               wd_error *error) {
    if (!may_write(ops, "add", target.count, error) || !wd_values_check(ops, values, error)) {
        return false;
    }
    bool has_many_steps = target.count > 1 || values->has_link, ok = true;
    *changed = 0;
    begin(ops, has_many_steps);
    for (size_t i = 0; ok && i < target.count; i++) {
        ok = add_to_one(ops->state, target.ids[i], values, changed, error);
    }
    return end(ops, has_many_steps, ok);
}

static bool check_players_set(const wd_viewer *viewer, const wd_values *values, wd_entities target,
                              wd_error *error) {
    if (values->has_link) {
        return wd_fail(error, WD_FORBIDDEN, "a player may not set @parent");
    }
    for (size_t i = 0; i < values->count; i++) {
        const wd_registration *registration =
            wd_schema_component(viewer->state->schema, values->items[i].component);
        if (registration->policy.write != WD_WRITE_OWNER) {
            return wd_fail(error, WD_FORBIDDEN, "a player may not set %s", registration->name);
        }
        for (const wd_entity *entity = target.ids; entity < target.ids + target.count; entity++) {
            if (!wd_owns(viewer, *entity) ||
                !wd_entity_has(viewer->state->world, *entity, &registration->id, 1)) {
                return wd_fail(
                    error, WD_FORBIDDEN,
                    "a player may set %s only on an entity of theirs that has it, which %" PRIu64
                    " is not",
                    registration->name, *entity);
            }
        }
    }
    return true;
}

static bool set_on_one(wd_state *state, wd_entity entity, const wd_values *values,
                       wd_error *error) {
    wd_world *world = state->world;
    /* What is missing is added in one move. */
    bool patches_all = values->count == 1, lacks_any = false;
    for (size_t i = 0; i < values->count; i++) {
        const wd_value *value = &values->items[i];
        if (!patches_all && !has(world, entity, value->component)) {
            lacks_any = true;
        } else if (!wd_entity_patch(world, entity, value->component, value->data,
                                    values->parts[i].mask, error)) {
            return false;
        }
    }
    if (values->has_machine) {
        wd_machines_start(state, entity);
    }
    return (!lacks_any || wd_entity_add(world, entity, values->items, values->count, error)) &&
           (!values->has_link || put_link(world, values, entity, WD_CHILD_OLD, error));
}

bool wd_op_set(wd_ops *ops, const wd_viewer *viewer, wd_entities target, wd_values *values,
               wd_error *error) {
    if (!may_write(ops, "set", target.count, error) ||
        (viewer && !check_players_set(viewer, values, target, error)) ||
        !wd_values_check(ops, values, error)) {
        return false;
    }
    bool has_many_steps = target.count > 1 || values->count + values->has_link > 1, ok = true;
    begin(ops, has_many_steps);
    for (size_t i = 0; ok && i < target.count; i++) {
        ok = set_on_one(ops->state, target.ids[i], values, error);
    }
    return end(ops, has_many_steps, ok);
}

/* remove and destroy */

static bool has_any(const wd_world *world, wd_entity entity, wd_terms components) {
    for (size_t i = 0; i < components.count; i++) {
        if (has(world, entity, components.ids[i])) {
            return true;
        }
    }
    return false;
}

bool wd_op_remove(wd_ops *ops, wd_entities target, wd_terms components, size_t *changed,
                  wd_error *error) {
    if (!may_write(ops, "remove", target.count, error)) {
        return false;
    }
    wd_world *world = ops->state->world;
    bool ok = true;
    *changed = 0;
    begin(ops, target.count > 1);
    for (size_t i = 0; ok && i < target.count; i++) {
        *changed += has_any(world, target.ids[i], components);
        ok = wd_entity_remove(world, target.ids[i], components.ids, components.count, error);
    }
    return end(ops, target.count > 1, ok);
}

bool wd_op_destroy(wd_ops *ops, wd_entities target, size_t *died, wd_error *error) {
    if (!may_write(ops, "destroy", target.count, error)) {
        return false;
    }
    wd_world *world = ops->state->world;
    size_t before = wd_world_entity_count(world);
    /* One may have died already, with an ancestor. */
    for (size_t i = 0; i < target.count; i++) {
        wd_entity_destroy(world, target.ids[i], NULL);
    }
    *died = before - wd_world_entity_count(world);
    return true;
}

/* Families */

bool wd_op_attach(wd_ops *ops, wd_entity child, wd_entity parent, wd_bytes name, wd_error *error) {
    return may_write(ops, "attach", 1, error) &&
           wd_family_attach(ops->state->world, child, parent, name, WD_CHILD_OLD, error);
}

bool wd_op_detach(wd_ops *ops, wd_entity child, wd_error *error) {
    return may_write(ops, "detach", 1, error) && wd_entity_detach(ops->state->world, child, error);
}
