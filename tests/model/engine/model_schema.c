/* Types and registrations. Each change makes a new schema, and leaves the old one as it was. */
#include "model.h"

size_t find_type(const schema *self, value name) {
    size_t found = 0;
    while (found < self->type_count && !says(name, self->types[found].name)) {
        found++;
    }
    return found;
}

size_t find_slot(const schema *self, value named) {
    size_t first = NO_SLOT;
    for (size_t slot = 0; slot < MOST_COMPONENTS; slot++) {
        const component *one = &self->components[slot];
        if (one->name && (says(named, one->name) || (one->id && natural_of(named) == one->id))) {
            return slot;
        }
        if (one->name && is_map(named) && says(get(named, "type"), one->shape->name) &&
            (first == NO_SLOT || one->registered < self->components[first].registered)) {
            first = slot;
        }
    }
    return first;
}

/* A player can name a closed component only by its exact name. */
size_t read_slot(request *self, value named) {
    size_t slot = find_slot(self->model->schema, named);
    if (slot != NO_SLOT && !is_text(named) && is_closed(self, slot)) {
        schema open = *self->model->schema;
        for (size_t i = 0; i < MOST_COMPONENTS; i++) {
            open.components[i].name = is_closed(self, i) ? NULL : open.components[i].name;
        }
        slot = find_slot(&open, named);
    }
    if (slot == NO_SLOT) {
        refuse(self, WD_NO_SUCH_COMPONENT);
    }
    return slot;
}

slots read_slots(request *self, value list) {
    slots named = 0;
    if (!is_list(list) && !is_nil(list)) {
        refuse(self, WD_BAD_REQUEST);
    }
    for (size_t i = 0; is_list(list) && i < size_of(list); i++) {
        named |= SLOT(read_slot(self, item(list, i)));
    }
    return named;
}

const shape *read_shape(request *self, value name) {
    shape *made = keep_room(sizeof *made);
    made->name = keep(name)->via.str.ptr;
    const char *bracket = strrchr(made->name, '[');
    if (bracket) {
        name.via.str.size = (uint32_t)(bracket - made->name);
        made->kind = ARRAY;
        made->element = read_shape(self, name);
        made->length = strtoul(bracket + 1, NULL, 10);
        return made;
    }
    for (made->kind = 0; made->kind < ARRAY; made->kind++) {
        if (says(name, kind_names[made->kind])) {
            return made;
        }
    }
    made->type = find_type(self->model->schema, name);
    made->kind = STRUCT;
    if (made->type == self->model->schema->type_count) {
        refuse(self, WD_NOT_FOUND);
        made->kind = ANY;
    }
    return made;
}

value fields_of(const type *of) {
    value fields = NO_PAIRS;
    for (size_t i = 0; i < of->field_count; i++) {
        put(&fields, of->fields[i].name, text(of->fields[i].shape->name));
    }
    return fields;
}

static schema *draft_of(const schema *self) {
    return memcpy(keep_room(sizeof *self), self, sizeof *self);
}

static bool is_name(request *self, value name) {
    bool is_good = self->caller == &the_game || !strchr("@0123456789", name.via.str.ptr[0]);
    return is_good || (refuse(self, WD_BAD_REQUEST), false);
}

static size_t draft_type(request *self, schema *draft, value name, value fields) {
    size_t position = find_type(draft, name);
    type *old = &draft->types[position];
    type made = {keep(name)->via.str.ptr, self->caller == &the_game, size_of(fields), {{0}}};
    WD_CHECK(position < MOST_TYPES && made.field_count <= MOST_FIELDS);
    for (size_t i = 0; i < made.field_count; i++) {
        made.fields[i] = (field){keep(fields.via.map.ptr[i].key)->via.str.ptr,
                                 read_shape(self, fields.via.map.ptr[i].val)};
    }
    if (!old->is_the_games || made.is_the_games) {
        *old = made;
    } else if (!same(fields_of(old), fields)) {
        refuse(self, WD_CONFLICT);
    }
    draft->type_count += position == draft->type_count;
    return position;
}

value model_define_type(request *self, value args) {
    check_keys(self, item(args, 2), "was drop");
    if (is_name(self, item(args, 0))) {
        schema *draft = draft_of(self->model->schema);
        size_t defined = draft_type(self, draft, item(args, 0), item(args, 1));
        migrate(self, draft, defined, NO_SLOT, item(args, 2));
    }
    return NIL;
}

/* The slot of the same schema_id, else of the same name, else a free one. */
static size_t slot_to_register(request *self, value name, uint64_t schema_id) {
    const schema *now = self->model->schema;
    size_t named = find_slot(now, name), free_slot = 0;
    for (size_t slot = 0; schema_id && slot < MOST_COMPONENTS; slot++) {
        if (now->components[slot].name && now->components[slot].schema_id == schema_id) {
            if (named != NO_SLOT && named != slot) {
                refuse(self, WD_SCHEMA_CONFLICT);
            }
            return slot;
        }
    }
    while (now->components[free_slot].name) {
        free_slot++;
    }
    return named == NO_SLOT ? free_slot : named;
}

static void read_options(request *self, component *made, const component *old, value options) {
    static const char *const reader_names[] = {"all", "group", "owner", "server"};
    check_keys(self, options,
               "default schema_id unique index offset precision read write save route was drop");
    for (readers read = READ_ALL; read <= READ_SERVER; read++) {
        made->read = says(get(options, "read"), reader_names[read]) ? read : made->read;
    }
    if (old->name && old->read != READ_ALL && is_nil(get(options, "read"))) {
        refuse(self, WD_SCHEMA_CONFLICT);
    }
    made->has_default = !is_nil(get(options, "default"));
    made->is_unique = is_true(get(options, "unique"));
    made->owner_writes = says(get(options, "write"), "owner");
    made->is_never_saved = says(get(options, "save"), "never");
    made->precision = real_of(get(options, "precision"));
    made->route = is_text(get(options, "route")) ? keep(get(options, "route"))->via.str.ptr : NULL;
    made->index = *keep(get(options, "index"));
}

value model_register(request *self, value args) {
    value name = item(args, 0), layout = item(args, 1), options = item(args, 2);
    if (!is_name(self, name)) {
        return NIL;
    }
    const schema *before = self->model->schema;
    schema *draft = draft_of(before);
    size_t defined = is_map(layout) ? draft_type(self, draft, name, layout) : MOST_TYPES;
    component made = {.name = keep(name)->via.str.ptr,
                      .schema_id = natural_of(get(options, "schema_id")),
                      .is_the_games = self->caller == &the_game};
    size_t slot = slot_to_register(self, name, made.schema_id);
    const component *old = &before->components[slot];
    if (old->is_the_games && !made.is_the_games) {
        return refuse(self, WD_CONFLICT);
    }
    if (old->schema_id && made.schema_id && old->schema_id != made.schema_id) {
        refuse(self, WD_SCHEMA_CONFLICT);
    }
    read_options(self, &made, old, options);
    made.id = old->name ? old->id : natural_of(self->answer);
    made.registered = old->name ? old->registered : ++draft->registrations;

    self->model->schema = draft;
    made.shape = read_shape(self, is_map(layout) ? name : layout);
    value zero = zero_of(draft, made.shape);
    made.initial = keep(read_value(self, made.shape, get(options, "default"), zero));
    self->model->schema = before;

    draft->components[slot] = made;
    migrate(self, draft, defined, slot, options);
    model_check_unique(self, WD_SCHEMA_CONFLICT);
    bool id_is_taken = !old->name && find_slot(before, natural(made.id)) != NO_SLOT;
    return id_is_taken ? text("an unused id") : natural(made.id);
}

value model_unregister(request *self, value args) {
    model *world = self->model;
    size_t slot = read_slot(self, item(args, 0));
    if (slot == NO_SLOT) {
        return NIL;
    }
    bool is_needed = world->schema->components[slot].is_the_games;
    for (size_t i = 0; i < world->entity_count; i++) {
        is_needed |= world->entities[i].values[slot] != NULL;
    }
    schema *draft = draft_of(world->schema);
    draft->components[slot] = (component){0};
    world->schema = draft;
    world->changes++;
    return is_needed ? refuse(self, WD_CONFLICT) : NIL;
}

value model_schema(request *self, value args) {
    (void)args;
    const schema *now = self->model->schema;
    value types = NO_PAIRS, components = NO_ITEMS;
    for (size_t i = 0; i < now->type_count; i++) {
        if (now->types[i].name[0] != '@' && self->caller->role != PLAYER) {
            put(&types, now->types[i].name, fields_of(&now->types[i]));
        }
    }
    for (size_t slot = 0; slot < MOST_COMPONENTS; slot++) {
        const component *one = &now->components[slot];
        if (one->name && !is_closed(self, slot)) {
            push(&components,
                 at_least(MAP({"name", text(one->name)}, {"id", natural(one->id)},
                              {"type", text(one->shape->name)}, {"route", text(route_of(now, one))},
                              {"tag", truth(is_tag(now, one->shape))})));
        }
    }
    return MAP({"types", at_least(types)}, {"components", in_any_order(components)},
               {"commands", something()}, {"command_options", something()});
}
