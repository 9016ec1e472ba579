/* New types and components, and changes to them that may or may not lose data. */
#include <stdio.h>

#include "generate.h"

static const char *some_name(generator *self) {
    return PICK(self, "Ant", "Bee", "Cat", "Doe", "Elk", "Fox");
}

/* Kit may hold a Part, and a component either, so no type comes to hold itself. */
static value some_shape(generator *self, const char *within) {
    /* Two routes are for `any` alone. */
    const char *base = kind_names[one_in(self, 6) ? ANY : below(self, ARRAY)];
    if (slips(self)) {
        base = "Nothing";
    } else if (strcmp(within, "Part") != 0 && one_in(self, 5)) {
        base = strcmp(within, "Kit") == 0 ? "Part" : PICK(self, "Part", "Kit");
    }
    char name[32];
    snprintf(name, sizeof name, "%s%s", base,
             one_in(self, 4) ? PICK(self, "[]", "[2]", "[3]") : "");
    return *keep(text(name));
}

static value changed_shape(generator *self, const shape *old, const char *within) {
    bool is_number = old->kind >= I8 && old->kind <= F64;
    return is_number && !one_in(self, 4) ? text(kind_names[I8 + below(self, F64 - I8 + 1)])
                                         : some_shape(self, within);
}

static const char *unused_field(generator *self, value fields, value old_fields) {
    for (;;) {
        const char *name = PICK(self, "a", "b", "c", "d", "e", "f", "g", "h");
        if (!find(fields, name) && !find(old_fields, name)) {
            return name;
        }
    }
}

/* The type's present fields with at most one change, and the option that would make that safe. */
static value some_fields(generator *self, const char *name, value *options) {
    const schema *now = self->model->schema;
    const type *old = &now->types[find_type(now, text(name))];
    value fields = NO_PAIRS, old_fields = fields_of(old);
    enum { KEEP, ADD, DROP, RENAME, RETYPE } change = below(self, 5);
    size_t changed = below(self, old->field_count);
    for (size_t i = 0; i < old->field_count; i++) {
        const field *one = &old->fields[i];
        if (i == changed && change == DROP && old->field_count > 1) {
            put(options, "drop", one_in(self, 5) ? NIL : LIST(text(one->name)));
        } else if (i == changed && change == RENAME) {
            const char *new_name = unused_field(self, fields, old_fields);
            put(&fields, new_name, text(one->shape->name));
            put(options, "was", one_in(self, 5) ? NIL : MAP({new_name, text(one->name)}));
        } else {
            put(&fields, one->name,
                i == changed && change == RETYPE ? changed_shape(self, one->shape, name)
                                                 : text(one->shape->name));
        }
    }
    size_t added = old->field_count ? change == ADD && old->field_count < 5 : 1 + below(self, 3);
    for (; added > 0; added--) {
        const char *new_name = unused_field(self, fields, old_fields);
        put(&fields, new_name, some_shape(self, name));
    }
    return fields;
}

/* An index, a route and a default need the layout, so the model is asked what the registration
 * would be. */
static void add_typed_options(generator *self, value name, value layout, value *options) {
    model trial;
    model_copy(&trial, self->model);
    request asking = {.model = &trial, .caller = self->caller};
    model_register(&asking, LIST(name, layout, *options));
    if (asking.faults) {
        return;
    }
    const shape *of = trial.schema->components[find_slot(trial.schema, name)].shape;
    const field *first = &trial.schema->types[of->type].fields[0];
    if (of->kind < F32 || of->kind == STRING || of->kind == ENTITY) {
        put(options, "index", one_in(self, 2) ? LIST(text("value")) : NIL);
    } else if (of->kind == STRUCT && first->name && is_map(layout) && first->shape->kind < ANY) {
        put(options, "index", one_in(self, 2) ? LIST(text(first->name)) : NIL);
    }
    if (one_in(self, 5)) {
        put(options, "route", text(of->kind == ANY || one_in(self, 2) ? "unconstrained" : "new"));
    }
    if (!is_tag(trial.schema, of) && one_in(self, 3)) {
        const model *real_model = self->model;
        self->model = &trial;
        put(options, "default", some_value(self, of));
        self->model = real_model;
    }
}

static void add_policy(generator *self, value *options) {
    if (one_in(self, 2)) {
        put(options, "read", text(PICK(self, "all", "all", "owner", "group", "server")));
    }
    if (one_in(self, 3)) {
        put(options, "write", text("owner"));
    }
    if (one_in(self, 8)) {
        put(options, "unique", truth(true));
    }
    if (one_in(self, 8)) {
        put(options, "save", text("never"));
    }
    if (slips(self)) {
        put(options, "colour", text("red"));
    }
}

static operation some_registration(generator *self) {
    const schema *now = self->model->schema;
    const char *name = some_name(self);
    value options = NO_PAIRS, layout;
    size_t slot = find_slot(now, text(name));
    component old = slot == NO_SLOT ? (component){0} : now->components[slot];
    const type *own_type = &now->types[find_type(now, text(name))];
    if (old.schema_id && one_in(self, 3)) {
        layout = text(old.shape->name);
        name = some_name(self);
    } else if (old.name ? strcmp(old.shape->name, name) != 0 : one_in(self, 2)) {
        layout = !old.name ? some_shape(self, name)
                 : old.shape->kind == STRUCT || one_in(self, 2)
                     ? text(old.shape->name)
                     : changed_shape(self, old.shape, name);
    } else if (own_type->name ? own_type->field_count == 0 : one_in(self, 4)) {
        layout = NO_PAIRS;
    } else {
        layout = some_fields(self, name, &options);
    }
    if (old.name ? old.schema_id : one_in(self, 3)) {
        put(&options, "schema_id", natural(old.name ? old.schema_id : now->registrations + 1));
    }
    add_policy(self, &options);
    add_typed_options(self, text(name), layout, &options);
    return (operation){text("register"), LIST(text(name), layout, options)};
}

operation some_schema_change(generator *self) {
    if (slips(self)) {
        value name = text(PICK(self, "Health", "9lives"));
        return (operation){text(PICK(self, "register", "define_type")),
                           LIST(name, MAP({"value", text("i64")}))};
    }
    if (one_in(self, 4)) {
        const char *name = PICK(self, "Part", "Kit");
        value options = NO_PAIRS, fields = some_fields(self, name, &options);
        return (operation){text("define_type"), LIST(text(name), fields, options)};
    }
    if (one_in(self, 4)) {
        return (operation){text("unregister"), LIST(text(slips(self) ? "Gold" : some_name(self)))};
    }
    return some_registration(self);
}
