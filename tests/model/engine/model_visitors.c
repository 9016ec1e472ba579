/* Code that is chosen by component: visitors and interactions, built in or from world.lua. */
#include <math.h>

#include "model.h"

static bool has_fixed_size(const schema *self, const shape *of) {
    if (of->kind == ARRAY) {
        return of->length && has_fixed_size(self, of->element);
    }
    bool is_fixed = of->kind != STRING && of->kind != BYTES && of->kind != ANY;
    for (size_t i = 0; of->kind == STRUCT && i < self->types[of->type].field_count; i++) {
        is_fixed &= has_fixed_size(self, self->types[of->type].fields[i].shape);
    }
    return is_fixed;
}

/* Each row begins with its route. */
enum { UNMANAGED_ROW, STRUCT_ROW, CLASS_NEW_ROW, CLASS_ROW };
static const char *const callbacks[][5] = {
    {"unmanaged", "struct", "new", "unconstrained"},
    {"struct", "new", "unconstrained"},
    {"class_new", "class", "new", "unconstrained"},
    {"class", "unconstrained"},
    {"new", "unconstrained"},
    {"unconstrained"},
};

static const char *const *callbacks_of(const schema *self, const component *of) {
    for (size_t row = 0; of->route && row < WD_COUNT(callbacks); row++) {
        if (strcmp(of->route, callbacks[row][0]) == 0) {
            return callbacks[row];
        }
    }
    if (of->shape->kind == ANY) {
        return callbacks[of->has_default ? CLASS_NEW_ROW : CLASS_ROW];
    }
    return callbacks[has_fixed_size(self, of->shape) ? UNMANAGED_ROW : STRUCT_ROW];
}

const char *route_of(const schema *self, const component *of) {
    return callbacks_of(self, of)[0];
}

/* One component's share of a visit. */
typedef struct visit {
    request *request;
    size_t slot;
    const component *component;
    const char *callback;
    value args;
    size_t holder_count;
    entity *holders[MOST_ENTITIES];
} visit;

static value describe(const visit *self) {
    return at_least(MAP({"name", text(self->component->name)}, {"id", natural(self->component->id)},
                        {"type", text(self->component->shape->name)}));
}

/* The order of a sum is not stated, so it is compared only where no order can round it. */
static value figures_of(const visit *self, const char *field_name, kind of) {
    value lowest = NIL, highest = NIL;
    double sum = 0;
    bool is_exact = true;
    for (size_t i = 0; i < self->holder_count; i++) {
        value held = *self->holders[i]->values[self->slot];
        held = field_name ? get(held, field_name) : held;
        lowest = i && compare_values(lowest, held) < 0 ? lowest : held;
        highest = i && compare_values(highest, held) > 0 ? highest : held;
        double number = real_of(held);
        sum += number;
        is_exact &= fabs(number) < 0x1p40 && number * 4 == floor(number * 4);
    }
    value total = !is_exact ? something() : is_whole_kind(of) ? integer((int64_t)sum) : real(sum);
    return MAP({"min", lowest}, {"max", highest}, {"sum", total});
}

static value stats(const visit *self) {
    const shape *of = self->component->shape;
    const type *layout = &self->request->model->schema->types[of->type];
    value figures = NO_PAIRS;
    if (of->kind >= I8 && of->kind <= F64) {
        put(&figures, "value", figures_of(self, NULL, of->kind));
    }
    for (size_t i = 0; of->kind == STRUCT && i < layout->field_count; i++) {
        const field *one = &layout->fields[i];
        if (one->shape->kind >= I8 && one->shape->kind <= F64) {
            put(&figures, one->name, figures_of(self, one->name, one->shape->kind));
        }
    }
    return figures;
}

static value reset(const visit *self) {
    for (size_t i = 0; i < self->holder_count; i++) {
        model_put(self->request->model, self->holders[i], self->slot, *self->component->initial);
    }
    return NIL;
}

static value report(const visit *self) {
    const char *route = route_of(self->request->model->schema, self->component);
    return LIST(text(self->callback), text(self->component->name), text(route), self->args);
}

static bool is_markable(const component *of) {
    return strcmp(of->shape->name, "Health") == 0 || strcmp(of->shape->name, "Vec2") == 0;
}

static value mark(const visit *self) {
    value change = MAP({self->slot == HEALTH ? "value" : "x", self->args});
    for (size_t i = 0; i < self->holder_count; i++) {
        entity *holder = self->holders[i];
        model_put(
            self->request->model, holder, self->slot,
            read_value(self->request, self->component->shape, change, *holder->values[self->slot]));
    }
    return self->holder_count && natural_of(self->args) == 5
               ? refuse(self->request, WD_SCRIPT_ERROR)
               : NIL;
}

typedef struct visitor {
    const char *name;
    value (*run)(const visit *self);
    const char *callbacks;
    bool has_handler, hooks, has_interface;
} visitor;

static const visitor visitors[] = {
    {"describe", describe, .callbacks = "['unconstrained']"},
    {"stats", stats, "['unmanaged']", .has_handler = true},
    {"reset", reset, "['new']", .has_handler = true},
    {"nearest", report, .callbacks = "['struct', 'class', 'new']"},
    {"exact", report, "['unmanaged', 'class_new', 'unconstrained']", .hooks = true},
    {"mark", mark, "['unconstrained']", .has_handler = true, .has_interface = true},
};

static const char *choose_callback(const visitor *self, const char *const *row) {
    value own = parsed(self->callbacks);
    for (size_t i = 0; row[i] && (i == 0 || !self->hooks); i++) {
        if (lists(own, text(row[i]))) {
            return row[i];
        }
    }
    return NULL;
}

static value visit_one(request *self, const visitor *guest, value named, value ids, value options) {
    const schema *now = self->model->schema;
    bool is_strict = is_true(get(options, "strict"));
    size_t slot = find_slot(now, named);
    if (slot == NO_SLOT) {
        return is_strict ? refuse(self, WD_NO_SUCH_COMPONENT)
                         : at_least(MAP({"component", named}, {"visited", truth(false)},
                                        {"count", natural(0)}));
    }
    const component *of = &now->components[slot];
    visit one = {self, slot, of, choose_callback(guest, callbacks_of(now, of)),
                 .args = get(options, "args")};
    bool is_visited = (one.callback || guest->hooks) && (!guest->has_interface || is_markable(of));
    if (is_strict && !is_visited) {
        return refuse(self, WD_REJECTED);
    }
    for (size_t i = 0; is_visited && guest->has_handler && i < size_of(ids); i++) {
        entity *target = model_find(self->model, natural_of(item(ids, i)));
        if (target->values[slot]) {
            one.holders[one.holder_count++] = target;
        }
    }
    value result = NIL;
    if (is_visited && one.callback) {
        tally("visitor", guest->name);
        tally("route", route_of(now, of));
        result = guest->run(&one);
    }
    return MAP({"component", text(of->name)}, {"visited", truth(is_visited)},
               {"route", text(route_of(now, of))}, {"count", natural(one.holder_count)},
               {"result", result});
}

value model_visit(request *self, value args) {
    value options = item(args, 2), target = get(options, "target"), reports = NO_ITEMS;
    check_keys(self, options, "target args strict");
    value ids = is_nil(target) ? NO_ITEMS : read_target(self, target);
    for (const visitor *one = visitors; one < visitors + WD_COUNT(visitors); one++) {
        if (says(item(args, 0), one->name)) {
            for (size_t i = 0; i < size_of(item(args, 1)); i++) {
                push(&reports, visit_one(self, one, item(item(args, 1), i), ids, options));
            }
            return reports;
        }
    }
    return refuse(self, WD_NOT_FOUND);
}

static void bless(request *self, value config, entity *interactor, const entity *shrine) {
    uint64_t amount = natural_of(get(config, "amount"));
    model_put(self->model, interactor, HEALTH, MAP({"value", natural(amount + 10)}));
    model_emit(self->model, "blessed", natural(shrine ? shrine->id : 0), NULL, NULL);
    if (amount == 5) {
        refuse(self, WD_SCRIPT_ERROR);
    }
}

static void add_child(request *self, value config, const entity *parent) {
    value name = get(config, "name"), link = MAP({"entity", natural(parent->id)}, {"name", name});
    EACH_ENTITY(one, self->model) {
        if (!says(name, "") && one->values[PARENT] && same(link, *one->values[PARENT])) {
            tally("interaction", "child_there");
            return;
        }
    }
    tally("interaction", "child_added");
    self->spawned = 1; /* the answer's first number is no id */
    model_attach(self, make_prefab(self, get(config, "prefab"), NIL), parent->id, name);
}

/* Nil if that interaction is not to run. */
static value config_of(request *self, size_t slot, const entity *interacted, value using) {
    const component *of = &self->model->schema->components[slot];
    if (is_nil(using)) {
        return interacted && interacted->values[slot] ? *interacted->values[slot] : NIL;
    }
    return find(using, of->name) ? read_value(self, of->shape, get(using, of->name), *of->initial)
                                 : NIL;
}

value model_interact(request *self, value args) {
    value using = get(item(args, 2), "using");
    entity *interactor = read_one(self, item(args, 0));
    const entity *interacted = is_nil(item(args, 1)) ? NULL : read_one(self, item(args, 1));
    value child = config_of(self, ADD_CHILD, interacted, using);
    value shrine = config_of(self, SHRINE, interacted, using);
    if (self->faults) {
        return NIL;
    }
    if (!is_nil(shrine)) {
        tally("interaction", is_nil(using) ? "held" : "using");
        bless(self, shrine, interactor, interacted);
    }
    if (interacted && !is_nil(child) && !says(get(child, "prefab"), "")) {
        add_child(self, child, interacted);
    }
    if (interacted) {
        model_send(self->model, (letter){interacted->id, (double)self->model->full_ticks,
                                         "Interact", .interactor = interactor->id});
    }
    return natural(!is_nil(child) + !is_nil(shrine));
}
