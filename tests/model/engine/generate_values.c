/* Entities, components and values of every kind. */
#include <float.h>
#include <math.h>

#include "generate.h"

value some_entity(generator *self) {
    const model *world = self->model;
    if (self->creates && one_in(self, 3)) {
        return integer(-1 - (int64_t)below(self, self->creates));
    }
    if (world->entity_count == 0 || slips(self)) {
        return natural(world->graves && one_in(self, 2) ? world->graves->entity
                                                        : UINT64_C(1) << 50);
    }
    const entity *one = &world->entities[below(self, world->entity_count)];
    for (int tries = self->caller->role == PLAYER ? (int)below(self, 8) : 0;
         tries > 0 && !owns(self->caller, one); tries--) {
        one = &world->entities[below(self, world->entity_count)];
    }
    return natural(one->id);
}

/* Quarters, whose sums and squares are exact. */
value some_coordinate(generator *self) {
    int quarters = one_in(self, 2) ? 4 * ((int)below(self, 9) - 4) : (int)below(self, 161) - 80;
    return real(quarters * (one_in(self, 50) ? 64 : 0.25));
}

static value some_integer(generator *self, kind of) {
    long double number = below(self, 6);
    switch (below(self, 24)) {
    case 0: number = lowest_of(of); break;
    case 1: number = highest_of(of); break;
    case 2: return real((double)number);
    case 3: number = WD_MAX(-number, lowest_of(of)); break;
    case 4:
    case 5: number = below(self, 120); break;
    default: break;
    }
    return number < 0 ? integer((int64_t)number) : natural((uint64_t)number);
}

static value some_real(generator *self, kind of) {
    switch (below(self, 12)) {
    case 0: return integer((int64_t)below(self, 9) - 4);
    case 1: return real(0.1 * below(self, 100));
    case 2: return real(of == F32 ? -FLT_MAX : DBL_MAX);
    case 3: return real(1e-42);
    default: return some_coordinate(self);
    }
}

static value some_string(generator *self) {
    if (one_in(self, 12)) {
        return (value){MSGPACK_OBJECT_STR, .via.str = {3, "a\0b"}};
    }
    return text(PICK(self, "", "a", "ab", "b", "\xc3\xa9t\xc3\xa9",
                     "a string that is too long to be kept in line with its row"));
}

static value some_any(generator *self, int depth) {
    value made = one_in(self, 2) ? NO_ITEMS : NO_PAIRS;
    switch (below(self, depth ? 8 : 6)) {
    case 0: return NIL;
    case 1: return truth(one_in(self, 2));
    case 2: return one_in(self, 2) ? natural(UINT64_MAX) : integer((int64_t)below(self, 9) - 4);
    case 3: return real(0.5 + below(self, 3));
    case 4: return some_string(self);
    case 5: return (value){MSGPACK_OBJECT_BIN, .via.bin = {2, "\xff"}};
    default:
        for (uint32_t left = below(self, 4); left > 0; left--) {
            value part = some_any(self, depth - 1);
            is_list(made) ? push(&made, part)
                          : put_pair(&made, left == 2 ? natural(7) : text(&"abcd"[left]), part);
        }
        return made;
    }
}

static value some_misfit(generator *self, const shape *of) {
    if (is_whole_kind(of->kind) && one_in(self, 2)) {
        return one_in(self, 2) ? real(1.5) : real((double)highest_of(of->kind) + 1);
    }
    switch (of->kind) {
    case F32: return real(one_in(self, 2) ? 1e39 : NAN);
    case F64: return real(INFINITY);
    case STRING: return one_in(self, 2) ? text("\xff") : natural(1);
    case BYTES: return natural(1);
    case ARRAY: return of->length ? NO_ITEMS : truth(true);
    case STRUCT: return one_in(self, 2) ? MAP({"no_such_field", natural(1)}) : natural(1);
    default: return text("misfit");
    }
}

/* The manual does not say what is merged inside an array, so its elements are given whole. */
static value value_for(generator *self, const shape *of, bool is_whole) {
    if (self->is_careless && one_in(self, 10)) {
        return some_misfit(self, of);
    }
    const schema *now = self->model->schema;
    value made = of->kind == ARRAY ? NO_ITEMS : NO_PAIRS;
    switch (of->kind) {
    case BOOL: return truth(one_in(self, 2));
    case F32:
    case F64: return some_real(self, of->kind);
    case STRING: return some_string(self);
    case BYTES: return (value){MSGPACK_OBJECT_BIN, .via.bin = {below(self, 4), "\xff\0z"}};
    case ENTITY: return one_in(self, 6) ? one_in(self, 2) ? NIL : natural(0) : some_entity(self);
    case ANY: return some_any(self, 2);
    case ARRAY:
        for (size_t left = of->length ? of->length : below(self, 4); left > 0; left--) {
            push(&made, value_for(self, of->element, true));
        }
        return made;
    case STRUCT:
        for (size_t i = 0; i < now->types[of->type].field_count; i++) {
            const field *one = &now->types[of->type].fields[i];
            if (!is_whole && one_in(self, 16)) {
                put(&made, one->name, NIL);
            } else if (is_whole || !one_in(self, 4)) {
                put(&made, one->name,
                    of->type == 0 ? some_coordinate(self) : value_for(self, one->shape, is_whole));
            }
        }
        return is_tag(now, of) && one_in(self, 2) ? truth(true) : made;
    default: return some_integer(self, of->kind);
    }
}

value some_value(generator *self, const shape *of) {
    return value_for(self, of, false);
}

size_t some_slot(generator *self) {
    static const size_t favourites[] = {POSITION, POSITION, HEALTH, GOLD, TEAM, OWNER, VELOCITY};
    for (;;) {
        size_t slot = one_in(self, 4) ? favourites[below(self, WD_COUNT(favourites))]
                                      : below(self, self->is_for_lua ? STOCK : MOST_COMPONENTS);
        /* Machines run in no stated order, so what they write must not decide who sees a death. */
        if (self->model->schema->components[slot].name &&
            !(self->is_for_lua && (slot == MACHINE || slot == GLOW))) {
            return slot;
        }
    }
}

value name_of(generator *self, size_t slot) {
    const component *named = &self->model->schema->components[slot];
    if (slips(self) && one_in(self, 2)) {
        return text("Nothing");
    }
    return !self->is_for_lua && one_in(self, 8) ? natural(named->id) : text(named->name);
}

/* Each once. Only the game writes Mirror, and a family is made by `attach`. */
static slots some_slots(generator *self, size_t most, slots barred) {
    slots chosen = 0;
    for (size_t left = 1 + below(self, most); left > 0; left--) {
        chosen |= SLOT(some_slot(self));
    }
    return chosen & ~barred;
}

static value names_of(generator *self, slots named) {
    value names = NO_ITEMS;
    EACH_SLOT(slot, named) {
        value by_type = MAP({"type", text(self->model->schema->components[slot].shape->name)});
        bool may_go_by_type = !self->is_for_lua && slot >= OFFSET && one_in(self, 8) &&
                              find_slot(self->model->schema, by_type) == slot;
        push(&names, may_go_by_type ? by_type : name_of(self, slot));
    }
    return names;
}

value some_components(generator *self, size_t most) {
    return names_of(self, some_slots(self, most, SLOT(MIRROR)));
}

/* The built-in components are left out, since a visitor may write what it is given. */
value some_visited_components(generator *self) {
    return names_of(self, some_slots(self, 4, SLOT(MIRROR) | (SLOT(OFFSET) - 1)));
}

static value some_machine(generator *self) {
    value machine =
        MAP({"name", text(slips(self) ? "Nothing" : PICK(self, "Blink", "Blink", "Fuse", "Wage"))});
    if (says(get(machine, "name"), "Blink") && one_in(self, 3)) {
        put(&machine, "state", text(slips(self) ? "Nowhere" : "Lit"));
        put(&machine, "vars", MAP({"blinks", natural(below(self, 4))}));
    }
    return machine;
}

value some_child(generator *self) {
    return MAP({"prefab", text(slips(self) ? "Nothing" : "Torch")},
               {"name", text(PICK(self, "left", "torch"))});
}

static value value_of_slot(generator *self, size_t slot) {
    switch (slot) {
    case OWNER: return text(player_names[below(self, PLAYER_COUNT)]);
    case GROUP: return text(PICK(self, "reds", "blues"));
    case MACHINE: return some_machine(self);
    case ADD_CHILD: return some_child(self);
    case HEALTH: return MAP({"value", integer((int64_t)below(self, 40) - 1)});
    default:
        return one_in(self, 16) ? NIL
                                : some_value(self, self->model->schema->components[slot].shape);
    }
}

value some_values(generator *self, size_t most) {
    slots chosen = some_slots(self, most, SLOT(MIRROR) | SLOT(PARENT));
    if (self->caller->role == PLAYER && !one_in(self, 4)) {
        slots open = 0;
        for (size_t slot = 0; slot < MOST_COMPONENTS; slot++) {
            open |= self->model->schema->components[slot].owner_writes ? SLOT(slot) : 0;
        }
        chosen = chosen & open ? chosen & open : SLOT(VELOCITY);
    }
    if (one_in(self, 10)) {
        return names_of(self, chosen & ~(SLOT(MACHINE) | SLOT(OWNER) | SLOT(GROUP)));
    }
    value values = NO_PAIRS;
    EACH_SLOT(slot, chosen) {
        value name = name_of(self, slot);
        if (!find(values, "Nothing")) {
            put_pair(&values, name, value_of_slot(self, slot));
        }
    }
    return values;
}
