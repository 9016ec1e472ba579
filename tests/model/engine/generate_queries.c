/* Queries, targets and subscriptions. */
#include <stdio.h>

#include "generate.h"

static const char *joined(const char *sign, const char *component_name, const char *field_name) {
    char whole[64];
    snprintf(whole, sizeof whole, "%s%s%s%s", sign, component_name, field_name ? "." : "",
             field_name ? field_name : "");
    return keep(text(whole))->via.str.ptr;
}

/* One that ends at a plain value, unless it slips. */
static path some_path(generator *self) {
    const schema *now = self->model->schema;
    for (;;) {
        size_t slot = some_slot(self);
        const shape *of = now->components[slot].shape;
        path chosen = {slot, NULL, of->kind};
        if (of->kind == STRUCT && !is_tag(now, of)) {
            const type *layout = &now->types[of->type];
            const field *one = &layout->fields[below(self, layout->field_count)];
            chosen = (path){slot, slips(self) ? "no_such_field" : one->name, one->shape->kind};
        }
        if (chosen.kind < ANY) {
            return chosen;
        }
    }
}

static value path_text(generator *self, path to, const char *sign) {
    return text(joined(sign, self->model->schema->components[to.slot].name, to.field));
}

/* Often a value that some entity holds, so that `=` finds something. */
static value some_operand(generator *self, path to) {
    const model *world = self->model;
    for (int tries = 0; world->entity_count && tries < 4 && !self->is_for_lua; tries++) {
        const value *held = world->entities[below(self, world->entity_count)].values[to.slot];
        if (held && (!to.field || find(*held, to.field))) {
            return to.field ? get(*held, to.field) : *held;
        }
    }
    if (to.slot == OWNER || to.slot == GROUP) {
        return text(PICK(self, "ann", "bob", "cy", "reds", "blues"));
    }
    if (to.kind == ENTITY) {
        return self->model->entity_count ? natural(self->model->entities[0].id) : natural(1);
    }
    generator careful = *self;
    careful.is_careless = false;
    value operand = some_value(&careful, &(shape){.kind = to.kind});
    self->random = careful.random;
    return operand;
}

static value some_test(generator *self) {
    path to = some_path(self);
    const char *op = slips(self) ? "~"
                     : to.kind == BOOL || to.kind == ENTITY
                         ? PICK(self, "=", "!=")
                         : PICK(self, "=", "=", "!=", "<", "<=", ">", ">=");
    return LIST(path_text(self, to, ""), text(op), some_operand(self, to));
}

static value some_near(generator *self) {
    bool in_cells = one_in(self, 5);
    value near = MAP({"component", text(in_cells ? "Cell" : "Position")},
                     {"radius", real(slips(self)        ? -1.0
                                     : one_in(self, 20) ? 1e6
                                                        : below(self, 16))});
    if (one_in(self, 2)) {
        put(&near, "of", some_entity(self));
        return near;
    }
    value at = NO_ITEMS;
    for (int axis = 0; axis < (in_cells ? 3 : 2); axis++) {
        push(&at, in_cells ? natural(below(self, 5)) : some_coordinate(self));
    }
    put(&near, "at", at);
    return near;
}

value some_query(generator *self) {
    value made = NO_PAIRS;
    if (one_in(self, 3)) {
        put(&made, "all", some_components(self, 2));
    }
    if (one_in(self, 5)) {
        put(&made, "any", some_components(self, 4));
    }
    if (one_in(self, 4)) {
        put(&made, "none", some_components(self, 2));
    }
    if (one_in(self, 3)) {
        value where = LIST(some_test(self));
        if (one_in(self, 4)) {
            push(&where, some_test(self));
        }
        put(&made, "where", where);
    }
    if (one_in(self, 3) || (self->is_for_lua && size_of(made) == 0)) {
        put(&made, "near", some_near(self));
    }
    if (slips(self) && one_in(self, 4)) {
        put(&made, "such_that", truth(true));
    }
    return made;
}

value some_query_options(generator *self, value about) {
    value options = NO_PAIRS;
    if (one_in(self, 2)) {
        put(&options, "select", some_components(self, 4));
    }
    if (one_in(self, 2)) {
        bool by_distance = (find(about, "near") && one_in(self, 2)) || slips(self);
        const char *sign = PICK(self, "", "-");
        path by = some_path(self);
        put(&options, "order",
            by_distance         ? text("@distance")
            : by.kind == ENTITY ? text("Gold")
                                : path_text(self, by, sign));
    }
    return options;
}

value some_target(generator *self) {
    value ids = NO_ITEMS;
    switch (below(self, 10)) {
    case 0: return some_query(self);
    case 1:
    case 2:
        for (uint32_t left = below(self, 5); left > 0; left--) {
            push(&ids, some_entity(self));
        }
        return ids;
    default: return slips(self) && one_in(self, 4) ? text("everyone") : some_entity(self);
    }
}

operation some_subscription(generator *self) {
    value about = one_in(self, 5) ? NO_PAIRS : some_query(self);
    value options = MAP({"format", text(PICK(self, "plain", "packed"))});
    if (one_in(self, 2)) {
        put(&options, "select", some_components(self, 6));
    }
    if (one_in(self, 5)) {
        put(&options, "rate", natural(4));
    }
    if (find(about, "near") && one_in(self, 3)) {
        put(&options, "margin", natural(1 + below(self, 4)));
    }
    return (operation){text("subscribe"), LIST(about, options)};
}
