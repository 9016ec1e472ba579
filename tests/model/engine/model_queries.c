/* Queries and targets, by looking at every entity. */
#include <math.h>

#include "model.h"

/* A path that names nothing has NO_SLOT. */
static path read_path(request *self, value given) {
    const schema *now = self->model->schema;
    const char *dot = memchr(given.via.str.ptr, '.', given.via.str.size);
    value name = given, rest = given;
    name.via.str.size = dot ? (uint32_t)(dot - given.via.str.ptr) : given.via.str.size;
    size_t slot = read_slot(self, name);
    if (slot == NO_SLOT) {
        return (path){.slot = NO_SLOT};
    }
    if (is_closed(self, slot)) {
        return (path){slot, NULL, BOOL};
    }
    const shape *of = now->components[slot].shape;
    path found = {slot, NULL, dot ? STRUCT : of->kind};
    for (size_t i = 0; dot && of->kind == STRUCT && i < now->types[of->type].field_count; i++) {
        const field *one = &now->types[of->type].fields[i];
        rest.via.str = (msgpack_object_str){given.via.str.size - name.via.str.size - 1, dot + 1};
        found = says(rest, one->name) ? (path){slot, one->name, one->shape->kind} : found;
    }
    if (found.kind >= ANY) {
        refuse(self, WD_BAD_REQUEST);
        found.slot = NO_SLOT;
    }
    return found;
}

static const value *value_at(path to, const entity *one, slots readable) {
    if (!(readable & SLOT(to.slot))) {
        return NULL;
    }
    return to.field ? find(*one->values[to.slot], to.field) : one->values[to.slot];
}

int compare_values(value a, value b) {
    if (is_text(a) || a.type == MSGPACK_OBJECT_BIN) {
        return wd_bytes_compare((wd_bytes){a.via.str.ptr, a.via.str.size},
                                (wd_bytes){b.via.str.ptr, b.via.str.size});
    }
    long double x = is_true(a), y = is_true(b);
    wd_object_number(&a, &x);
    wd_object_number(&b, &y);
    return (x > y) - (x < y);
}

static value read_operand(request *self, kind of, value given) {
    if (of >= I8 && of <= F64 && (is_integer(given) || is_real(given))) {
        return of == F32 ? real((float)real_of(given)) : of == F64 ? real(real_of(given)) : given;
    }
    if (is_nil(given) && of != ENTITY) {
        return refuse(self, WD_BAD_VALUE);
    }
    return read_value(self, &(shape){.kind = of}, given, NIL);
}

static void position_of(const entity *one, size_t slot, double at[3]) {
    static const char *const axes[] = {"x", "y", "z"};
    for (size_t i = 0; i < WD_COUNT(axes); i++) {
        at[i] = real_of(get(*one->values[slot], axes[i]));
    }
}

static void read_near(request *self, query *made, value near, const view *seen) {
    made->near_slot = read_slot(self, get(near, "component"));
    made->radius = real_of(get(near, "radius"));
    if (made->near_slot == NO_SLOT) {
        return;
    }
    if (made->radius < 0 ||
        (!is_closed(self, made->near_slot) &&
         !find(*self->model->schema->components[made->near_slot].initial, "x"))) {
        refuse(self, WD_BAD_REQUEST);
        return;
    }
    made->has_centre = is_list(get(near, "at"));
    for (size_t i = 0; i < WD_COUNT(made->at); i++) {
        made->at[i] = real_of(item(get(near, "at"), i));
    }
    const entity *centre = model_find(self->model, read_entity(self, get(near, "of")));
    if (centre && seen->reads[centre - self->model->entities] & SLOT(made->near_slot)) {
        made->has_centre = true;
        position_of(centre, made->near_slot, made->at);
    }
}

query read_query(request *self, value given, const view *seen) {
    check_keys(self, given, "all any none where near");
    query made = {.near_slot = NO_SLOT};
    made.all = read_slots(self, get(given, "all"));
    made.any = read_slots(self, get(given, "any"));
    made.none = read_slots(self, get(given, "none"));
    value where = get(given, "where");
    for (; made.test_count < size_of(where); made.test_count++) {
        value test = item(where, made.test_count);
        path to = read_path(self, item(test, 0));
        made.tests[made.test_count].path = to;
        made.tests[made.test_count].op = item(test, 1);
        made.tests[made.test_count].operand = to.slot == NO_SLOT || is_closed(self, to.slot)
                                                  ? NIL
                                                  : read_operand(self, to.kind, item(test, 2));
        if (!strchr("=!<>", item(test, 1).via.str.ptr[0])) {
            refuse(self, WD_BAD_REQUEST);
        }
    }
    if (!is_nil(get(given, "near"))) {
        read_near(self, &made, get(given, "near"), seen);
    }
    return made;
}

static double squared_distance(const query *self, const entity *one) {
    double at[3], sum = 0;
    position_of(one, self->near_slot, at);
    for (size_t i = 0; i < WD_COUNT(at); i++) {
        sum += (at[i] - self->at[i]) * (at[i] - self->at[i]);
    }
    return sum;
}

static bool passes(int order, value op) {
    if (order == 0) {
        return says(op, "=") || says(op, "<=") || says(op, ">=");
    }
    return op.via.str.ptr[0] == '!' || op.via.str.ptr[0] == (order < 0 ? '<' : '>');
}

bool query_matches(const query *self, const entity *one, slots readable, double margin) {
    if ((readable & self->all) != self->all || (self->any && !(readable & self->any)) ||
        readable & self->none) {
        return false;
    }
    for (size_t i = 0; i < self->test_count; i++) {
        const value *held = value_at(self->tests[i].path, one, readable);
        if (!held || !passes(compare_values(*held, self->tests[i].operand), self->tests[i].op)) {
            return false;
        }
    }
    double reach = self->radius + margin;
    return self->near_slot == NO_SLOT || (self->has_centre && readable & SLOT(self->near_slot) &&
                                          squared_distance(self, one) <= reach * reach);
}

/* The ids of the entities that it names, each once. */
value read_target(request *self, value given) {
    const model *world = self->model;
    view seen;
    view_of(world, self->caller, &seen);
    value ids = NO_ITEMS;
    unsigned faults_before = self->faults;
    self->faults = 0;
    query wanted = read_query(self, is_map(given) ? given : NIL, &seen);
    for (size_t i = 0; i < world->entity_count && !self->faults; i++) {
        const entity *one = &world->entities[i];
        bool is_named = is_map(given) ? query_matches(&wanted, one, seen.reads[i], 0)
                                      : read_entity(self, given) == one->id;
        for (size_t j = 0; is_list(given) && j < size_of(given); j++) {
            is_named |= read_entity(self, item(given, j)) == one->id;
        }
        if (is_named && seen.sees[i]) {
            push(&ids, natural(one->id));
        }
    }
    self->faults |= faults_before;
    if (!is_map(given) && !is_list(given) && size_of(ids) == 0) {
        refuse(self, is_integer(given) ? WD_NO_SUCH_ENTITY : WD_BAD_REQUEST);
    }
    return ids;
}

/* NULL, with a fault, if it is dead or hidden. */
entity *read_one(request *self, value given) {
    return model_find(self->model, natural_of(item(read_target(self, given), 0)));
}

value row_of(const schema *self, const entity *one, slots shown_slots) {
    value row = NO_PAIRS;
    EACH_SLOT(slot, shown_slots) {
        put(&row, self->components[slot].name, *one->values[slot]);
    }
    return row;
}

typedef struct ranked {
    value row, key;
    bool has_key;
} ranked;

static bool comes_before(const ranked *a, const ranked *b, bool descends) {
    if (!a->has_key || !b->has_key) {
        return a->has_key;
    }
    int order = compare_values(a->key, b->key);
    return descends ? order > 0 : order < 0;
}

value model_query(request *self, value args) {
    const model *world = self->model;
    value options = item(args, 1), order = get(options, "order"), select = get(options, "select");
    view seen;
    view_of(world, self->caller, &seen);
    query wanted = read_query(self, item(args, 0), &seen);
    check_keys(self, options, "select order limit after");
    slots selected = is_nil(select) ? ~(slots)0 : read_slots(self, select);
    bool descends = is_text(order) && order.via.str.ptr[0] == '-';
    if (descends) {
        order.via.str = (msgpack_object_str){order.via.str.size - 1, order.via.str.ptr + 1};
    }
    bool by_distance = says(order, "@distance");
    path by = is_nil(order) || by_distance ? (path){.slot = NO_SLOT} : read_path(self, order);
    if (by_distance && wanted.near_slot == NO_SLOT) {
        refuse(self, WD_BAD_REQUEST);
    }

    ranked rows[MOST_ENTITIES];
    size_t count = 0;
    for (size_t i = 0; i < world->entity_count && !self->faults; i++) {
        const entity *one = &world->entities[i];
        if (!seen.sees[i] || !query_matches(&wanted, one, seen.reads[i], 0)) {
            continue;
        }
        const value *key = value_at(by, one, seen.reads[i]);
        ranked next = {LIST(natural(one->id), row_of(world->schema, one, seen.reads[i] & selected)),
                       by_distance ? real(squared_distance(&wanted, one))
                       : key       ? *key
                                   : NIL,
                       by_distance || key};
        size_t at = count++;
        for (; at > 0 && comes_before(&next, &rows[at - 1], descends); at--) {
            rows[at] = rows[at - 1];
        }
        rows[at] = next;
    }
    size_t limit = is_nil(get(options, "limit")) ? count : natural_of(get(options, "limit"));
    value page = NO_ITEMS;
    for (size_t i = 0; i < WD_MIN(count, limit); i++) {
        push(&page, rows[i].row);
    }
    return MAP({"tick", world->in_tick ? NIL : natural(world->tick)},
               {"rows", is_nil(order) ? in_any_order(page) : page},
               {"next", count > limit ? something() : NIL});
}

value model_count(request *self, value args) {
    return natural(size_of(read_target(self, item(args, 0))));
}
