#include "bridge.h"

#include "world/edit.h"
#include "world/family.h"

static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
static const char *const child_names[] = {"", "left", "right"};

wd_component bridge_register(wd_world *world, const model *self, part registered) {
    static const char *const names[PARTS] = {"Number", "Place", "Text", "Team",
                                             "Crown",  "Red",   "Blue", "Guest"};
    static const char *const types[PARTS] = {
        [PLACE] = "Vec2", "string", "u8", "i64", [GUEST] = "u32"};
    static const wd_kind number_kinds[NUMBER_TYPES] = {WD_I8, WD_I16, WD_F32, WD_F64};
    const wd_type *number = wd_type_builtin(number_kinds[self->number_type]);
    uint64_t seven;
    wd_value_put_number(number->kind, &seven, 7);
    const char *type = registered == NUMBER ? number->name : types[registered];
    wd_registration_def def = {
        .component = {.name = names[registered],
                      .type = self->tags & BIT(registered) ? "Tag" : type,
                      .default_value = registered == NUMBER ? &seven : NULL,
                      .unique = registered == CROWN},
        .policy = {.index = (const char *[]){"value"}, .index_count = registered == TEAM},
        .id = self->components[registered]};
    AGREE(wd_edit_begin(world, NULL));
    wd_component id = wd_schema_register(wd_world_schema(world), &def, NULL);
    AGREE(wd_edit_end(world, id != 0, NULL));
    return id;
}

void bridge_encode(wd_world *world, const model *self, part held, int value, void *to) {
    if (held == TEXT) {
        *(wd_blob **)to = wd_blob_make(world, letters, (size_t)value);
    } else if (held == PLACE) {
        memcpy(to, (float[]){(float)x_of(value), (float)y_of(value)}, sizeof(float[2]));
    } else if (!(self->tags & BIT(held))) {
        wd_value_put_number(wd_component_type(world, self->components[held])->kind, to, value);
    }
}

void bridge_release(part held, const real_value *value) {
    wd_blob_release(held == TEXT ? value->text : NULL);
}

static size_t list_components(const model *self, unsigned parts, wd_component *components) {
    size_t count = 0;
    for (part each = 0; each < PARTS; each++) {
        if (parts & BIT(each)) {
            components[count++] = self->components[each];
        }
    }
    return count;
}

static bool put(wd_world *world, const model *self, op *change, wd_error *error) {
    real_value real[PARTS] = {0};
    wd_value values[PARTS];
    size_t count = 0;
    for (part each = PARTS; each--;) {
        if (change->parts & BIT(each)) {
            values[count++] = (wd_value){self->components[each], NULL};
        }
        if (change->parts & BIT(each) && change->value != DEFAULT) {
            bridge_encode(world, self, each, change->value, &real[each]);
            values[count - 1].data = &real[each];
        }
    }
    bool ok;
    if (change->kind == CREATE) {
        change->entity = wd_entity_create(world, values, count, error);
        ok = change->entity != 0;
    } else {
        ok = (change->kind == SET ? wd_entity_set : wd_entity_add)(world, change->entity, values,
                                                                   count, error);
    }
    bridge_release(TEXT, &real[TEXT]);
    return ok;
}

static bool call(wd_world *world, const model *self, op *change, wd_error *error) {
    wd_component components[PARTS];
    size_t count = list_components(self, change->parts, components);
    switch (change->kind) {
    case REMOVE: return wd_entity_remove(world, change->entity, components, count, error);
    case DESTROY: return wd_entity_destroy(world, change->entity, error);
    case ATTACH:
        return wd_entity_attach(world, change->entity, change->parent, child_names[change->value],
                                error);
    case DETACH: return wd_entity_detach(world, change->entity, error);
    default: return put(world, self, change, error);
    }
}

wd_code bridge_apply(wd_world *world, const model *self, op *change) {
    wd_error error;
    return call(world, self, change, &error) ? WD_OK : error.code;
}

static wd_condition condition_on(wd_world *world, wd_component component, wd_op test, int number) {
    return (wd_condition){{component, 0, wd_component_type(world, component)}, test, number, NULL};
}

void bridge_filter(wd_world *world, const model *self, const model_filter *from, real_filter *to) {
    wd_filter *filter = &to->filter;
    *filter = (wd_filter){.all = {to->terms[0], list_components(self, from->all, to->terms[0])},
                          .any = {to->terms[1], list_components(self, from->any, to->terms[1])},
                          .none = {to->terms[2], list_components(self, from->none, to->terms[2])},
                          .where = to->where};
    if (from->below >= 0) {
        to->where[filter->where_count++] =
            condition_on(world, self->components[NUMBER], WD_LESS, from->below);
    }
    if (from->team >= 0) {
        to->where[filter->where_count++] =
            condition_on(world, self->components[TEAM], WD_EQUAL, from->team);
    }
    if (from->radius >= 0) {
        to->near = (wd_near){.radius = from->radius, .of = from->centre};
        AGREE(wd_axes_find(world, self->components[PLACE], &to->near.axes, NULL));
        filter->near = &to->near;
    }
}

static void compare_entity(wd_world *world, const model *self, const model_entity *entity) {
    AGREE(wd_entity_alive(world, entity->id));
    const wd_parent *link = wd_entity_get(world, entity->id, WD_PARENT);
    AGREE((link ? link->entity : 0) == entity->parent);
    AGREE(!link || strcmp(wd_blob_data(link->name), child_names[entity->name]) == 0);
    AGREE(wd_entity_type(world, entity->id, NULL, 0) ==
          (size_t)__builtin_popcount(entity->parts) + (link != NULL));
    for (part each = 0; each < PARTS; each++) {
        const void *stored = wd_entity_get(world, entity->id, self->components[each]);
        AGREE(!stored == !(entity->parts & BIT(each)));
        if (stored && each == TEXT) {
            wd_bytes expected = {letters, (size_t)entity->values[TEXT]};
            AGREE(wd_bytes_equal(wd_blob_bytes(wd_value_blob(stored)), expected));
        } else if (stored) {
            real_value expected;
            bridge_encode(world, self, each, entity->values[each], &expected);
            AGREE(
                !memcmp(stored, &expected, wd_component_type(world, self->components[each])->size));
        }
    }
}

void compare_entities(wd_world *world, const model *self) {
    wd_world_validate(world);
    AGREE(wd_world_entity_count(world) == self->count);
    for (size_t i = 0; i < self->count; i++) {
        compare_entity(world, self, &self->entities[i]);
    }
}

void compare_children(wd_world *world, const model *self, wd_entity parent) {
    wd_entity children[MOST_ENTITIES];
    size_t count = wd_entity_children(world, parent, children, MOST_ENTITIES), expected = 0;
    for (size_t i = 0; parent && i < self->count; i++) {
        expected += self->entities[i].parent == parent;
    }
    AGREE(count == expected);
    for (size_t i = 0; i < count; i++) {
        const model_entity *child = model_find(self, children[i]);
        AGREE(child && child->parent == parent);
        AGREE(i == 0 || model_find(self, children[i - 1])->order < child->order);
        AGREE(wd_family_child_named(world, parent, wd_bytes_of(child_names[child->name])) ==
              (child->name ? child->id : 0));
    }
}

void compare_matches(wd_world *world, const model *self, const model_filter *filter) {
    real_filter real;
    bridge_filter(world, self, filter, &real);
    int visits[MOST_ENTITIES] = {0};
    wd_iter *iter = wd_iter_begin_filter(world, &real.filter);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        uint32_t matching = 0;
        WD_EACH_ROW (row, batch) {
            const model_entity *entity = model_find(self, batch->entities[row]);
            AGREE(entity);
            visits[entity - self->entities]++;
            matching++;
        }
        AGREE(matching && batch->dense == (matching == batch->count));
    }
    AGREE(wd_iter_end(iter, NULL));
    for (size_t i = 0; i < self->count; i++) {
        bool matches = model_matches(self, filter, &self->entities[i]);
        AGREE(visits[i] == matches);
        AGREE(wd_filter_matches(world, &real.filter, self->entities[i].id) == matches);
    }
}
