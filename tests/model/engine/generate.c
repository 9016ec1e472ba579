/* Whole requests. Arguments are drawn one statement at a time, or by initialisers that gcc and
 * clang both run in order, so that a seed means the same everywhere. */
#include "generate.h"

enum { USUAL_ENTITIES = 24, CROWDED_ENTITIES = 60 };

#define OPERATION(method, ...) ((operation){text(method), LIST(__VA_ARGS__)})

void begin_request(generator *self, const caller *who) {
    self->caller = who;
    self->is_careless = one_in(self, 6);
    self->creates = 0;
}

static operation some_expectation(generator *self) {
    value id = some_entity(self), values = NO_PAIRS;
    const entity *one = model_find(self->model, natural_of(id));
    slots held = one ? one->held & ~(SLOT(MACHINE) | SLOT(PARENT)) : 0;
    EACH_SLOT(slot, held) {
        if (one_in(self, 3)) {
            put(&values, self->model->schema->components[slot].name,
                one_in(self, 8) ? some_value(self, self->model->schema->components[slot].shape)
                                : *one->values[slot]);
        }
    }
    return OPERATION("expect", id, one_in(self, 8) ? LIST(text("Position")) : values);
}

static operation some_lookup(generator *self) {
    value about, options;
    switch (below(self, 10)) {
    case 0: return OPERATION("get", some_entity(self));
    case 1: return OPERATION("get", some_entity(self), some_components(self, 4));
    case 2: return OPERATION("has", some_entity(self), some_components(self, 2));
    case 3: return OPERATION("family", some_entity(self));
    case 4: return some_expectation(self);
    case 5:
    case 6: return OPERATION("count", some_query(self));
    default:
        about = some_query(self);
        options = some_query_options(self, about);
        if (find(options, "order") && one_in(self, 2)) {
            put(&options, "limit", natural(1 + below(self, 6)));
        }
        return OPERATION("query", about, options);
    }
}

/* The id of one that `failures` has shown, if there is one. */
static value some_failure(generator *self) {
    const model *world = self->model;
    uint64_t id = world->failure_count ? world->failures[below(self, world->failure_count)].id : 0;
    return id ? natural(id) : NIL;
}

operation some_read(generator *self) {
    if (one_in(self, 30)) {
        return OPERATION("failures", MAP({"after", one_in(self, 4) ? some_failure(self) : NIL},
                                         {"limit", one_in(self, 4) ? natural(2) : NIL}));
    }
    if (one_in(self, 40)) {
        return OPERATION("call", text("census"),
                         MAP({"writes", one_in(self, 4) ? truth(one_in(self, 2)) : NIL}),
                         MAP({"key", text("census")}));
    }
    if (one_in(self, 30)) {
        const char *method =
            slips(self) ? PICK(self, "levitate", "get") : PICK(self, "ping", "schema", "stats");
        return (operation){text(method), NO_ITEMS};
    }
    return some_lookup(self);
}

static operation some_creation(generator *self) {
    value values = some_values(self, 9), options = NO_PAIRS;
    if (one_in(self, 5)) {
        put(&options, "prefab", text(slips(self) ? "Nothing" : "Torch"));
    }
    if (one_in(self, 3)) {
        put(&options, "parent", some_entity(self));
        put(&options, "name", one_in(self, 2) ? text(PICK(self, "left", "torch")) : NIL);
    }
    if (one_in(self, 3) && !find(values, "@owner") &&
        (is_list(values) || size_of(values) == 0 || is_text(values.via.map.ptr[0].key))) {
        put(&options, "owner", text(player_names[below(self, PLAYER_COUNT)]));
    }
    if (one_in(self, 8)) {
        put(&options, "count", natural(1 + below(self, 3)));
    }
    if (slips(self) && one_in(self, 3)) {
        put(&options, "colour", text("red"));
    }
    return OPERATION("create", values, options);
}

static value some_sight(generator *self) {
    value sight = NO_ITEMS;
    self->is_for_lua = true;
    size_t creates = self->creates;
    self->creates = 0;
    for (uint32_t left = one_in(self, 8) ? 0 : 1 + below(self, 2); left > 0; left--) {
        push(&sight, some_query(self));
    }
    self->creates = creates;
    self->is_for_lua = false;
    return sight;
}

static value some_holder(generator *self, size_t slot) {
    value id = some_entity(self);
    for (int tries = 0; tries < 6; tries++) {
        const entity *one = model_find(self->model, natural_of(id));
        id = one && !one->values[slot] ? some_entity(self) : id;
    }
    return id;
}

static operation some_call(generator *self) {
    value who = text(player_names[below(self, PLAYER_COUNT)]), groups = NO_ITEMS;
    switch (below(self, self->model->entity_count < USUAL_ENTITIES ? 12 : 10)) {
    case 0: return OPERATION("call", text("look"), MAP({"who", who}, {"sight", some_sight(self)}));
    case 1:
        if (!one_in(self, 3)) {
            push(&groups, text(PICK(self, "reds", "blues")));
        }
        return OPERATION("call", text("enrol"), MAP({"who", who}, {"groups", groups}));
    case 2:
        return OPERATION("call", text(slips(self) ? "nothing" : "crown"),
                         MAP({"team", natural(below(self, 6))}));
    case 3:
    case 4:
        return OPERATION("call", text("stash"),
                         MAP({"who", some_holder(self, BAG)},
                             {"slot", slips(self) ? NIL : natural(1 + below(self, 3))},
                             {"n", one_in(self, 3) ? NIL : natural(below(self, 3))}));
    case 5: return OPERATION("call", text("whisper"), MAP({"text", who}));
    case 10:
    case 11:
        return OPERATION("call", text("spawn"),
                         MAP({"x", some_coordinate(self)},
                             {"y", slips(self) ? NIL : some_coordinate(self)},
                             {"fails", one_in(self, 5) ? truth(true) : NIL}));
    default:
        return OPERATION("call", text("pay"),
                         MAP({"from", some_holder(self, GOLD)}, {"to", some_holder(self, GOLD)},
                             {"amount", natural(slips(self) ? 256 : below(self, 6))}));
    }
}

static operation some_sending(generator *self) {
    value to = some_entity(self), options = NO_PAIRS;
    if (one_in(self, 2)) {
        put(&options, "seconds", real(slips(self) ? -1.0 : (double)below(self, 24) / TICK_RATE_HZ));
    }
    if (one_in(self, 2)) {
        put(&options, "timer", text(PICK(self, "tick", "tock")));
    }
    return OPERATION("send", to,
                     text(PICK(self, "Heal", "Heal", "Echo", "Ring", "Poke", "Poke", "Noise")),
                     MAP({"amount", natural(one_in(self, 4) ? 7 : below(self, 9))}), options);
}

static operation some_visit(generator *self) {
    const char *visitor =
        slips(self) ? "nothing"
                    : PICK(self, "describe", "stats", "reset", "nearest", "exact", "mark");
    return OPERATION("visit", text(visitor), some_visited_components(self),
                     MAP({"target", one_in(self, 5) ? NIL : some_target(self)},
                         {"args", natural(1 + below(self, 5))},
                         {"strict", one_in(self, 4) ? truth(true) : NIL}));
}

static value some_shrine(generator *self) {
    return one_in(self, 6) ? NO_PAIRS
                           : MAP({"amount", natural(slips(self) ? 256 : below(self, 6))});
}

/* It may add a child, whose id the `family` then shows. */
static void push_interaction(generator *self, value *ops) {
    value interacted = some_holder(self, one_in(self, 2) ? ADD_CHILD : SHRINE), using = NIL;
    if (one_in(self, 3)) {
        using = MAP({"AddChild", some_child(self)}, {"Shrine", some_shrine(self)});
    }
    push(ops, LIST(text("interact"), LIST(some_entity(self), interacted, MAP({"using", using}))));
    push(ops, LIST(text("family"), LIST(interacted)));
}

static value some_timed_entity(generator *self) {
    const model *world = self->model;
    return world->letter_count && one_in(self, 2)
               ? natural(world->letters[below(self, world->letter_count)].entity)
               : some_entity(self);
}

static operation some_edit(generator *self) {
    size_t population = self->model->entity_count;
    uint32_t choice = below(self, 35);
    if (choice < 6) {
        bool grows = below(self, 2 * USUAL_ENTITIES) >= population;
        return grows ? some_creation(self)
                     : OPERATION("destroy", population > CROWDED_ENTITIES || one_in(self, 4)
                                                ? some_target(self)
                                                : some_entity(self));
    }
    if (choice < 16) {
        return OPERATION(choice < 14 ? "set" : "add", some_target(self), some_values(self, 3));
    }
    if (choice < 19) {
        value target = one_in(self, 6) ? NO_PAIRS : some_target(self);
        return OPERATION("remove", target, some_components(self, 2));
    }
    if (choice < 22) {
        return OPERATION("attach", some_entity(self), some_entity(self),
                         one_in(self, 2) ? text(PICK(self, "left", "torch")) : NIL);
    }
    switch (choice) {
    case 22: return OPERATION("detach", some_entity(self));
    case 23: return OPERATION("cancel", some_timed_entity(self), text(PICK(self, "tick", "tock")));
    case 24:
    case 25:
    case 26: return some_sending(self);
    case 27:
    case 28: return some_visit(self);
    case 29:
        return OPERATION("interact", some_entity(self), one_in(self, 3) ? NIL : some_entity(self),
                         MAP({"using", MAP({"Shrine", some_shrine(self)})}));
    default: return some_call(self);
    }
}

static void add_key(generator *self, value *options) {
    if (one_in(self, 6)) {
        put(options, "key", text(PICK(self, "k1", "k2", "k3", "k4")));
        /* Between two ticks, so that it does not matter which side of the moment a tick falls. */
        put(options, "key_seconds", real(0.53125 + below(self, 3)));
    }
}

static operation some_batch(generator *self) {
    value ops = NO_ITEMS, options = NO_PAIRS;
    for (uint32_t left = below(self, 6); left > 0; left--) {
        if (one_in(self, 10)) {
            push_interaction(self, &ops);
        }
        operation op = one_in(self, 4) ? some_lookup(self) : some_edit(self);
        if (self->model->entity_count < USUAL_ENTITIES && one_in(self, 12)) {
            push(&ops,
                 LIST(text("create"), LIST(some_values(self, 3), MAP({"prefab", text("Scout")}))));
            op = OPERATION("family", integer(-(int64_t)++self->creates));
        }
        self->creates += says(op.method, "create") && !find(item(op.args, 1), "count");
        push(&ops, LIST(op.method, op.args));
    }
    if (slips(self)) {
        push(&ops, LIST(text("pause"), NO_ITEMS));
    }
    add_key(self, &options);
    return OPERATION("batch", ops, options);
}

value some_label(generator *self) {
    const point *newest = self->model->points;
    return text(newest && one_in(self, 3) ? newest->label : PICK(self, "dawn", "noon", "dusk"));
}

static operation some_settling(generator *self) {
    value id = slips(self) ? natural(UINT64_C(1) << 50) : some_failure(self);
    return OPERATION(one_in(self, 5) ? "drop_failures" : "retry_failures",
                     is_nil(id) || one_in(self, 3) ? text("all") : LIST(id));
}

static operation some_control(generator *self) {
    if (one_in(self, 3)) {
        const char *name = slips(self) ? "nothing" : system_names[below(self, 4)];
        return OPERATION("enable_system", text(name), truth(!one_in(self, 4)));
    }
    return (operation){text(one_in(self, 3) ? "pause" : "resume"), NO_ITEMS};
}

/* The caller's last request that had a key, again. */
static bool find_retry(const generator *self, operation *op) {
    const retry_key *one = self->model->keys;
    while (one && strcmp(one->identity, self->caller->identity) != 0) {
        one = one->before;
    }
    if (one) {
        value first = item(*one->asked, 0),
              options = MAP({"key", *one->key}, {"key_seconds", real(0.53125)});
        *op = is_text(first) ? OPERATION("call", first, item(*one->asked, 1), options)
                             : OPERATION("batch", first, options);
    }
    return one && one->expires_seconds > self->model->unix_seconds;
}

operation some_write(generator *self) {
    bool keeps_to_role = self->caller->role != ADMIN && !one_in(self, 8);
    uint32_t choice = below(self, 100);
    operation op;
    if (one_in(self, 12) && find_retry(self, &op)) {
        return op;
    }
    if (one_in(self, 50)) {
        /* Never in a batch, whose failure would hide the order of its turns. */
        op = OPERATION("call", text("brawl"),
                       MAP({"boss", some_holder(self, HEALTH)}, {"winner", some_entity(self)}));
    } else if (keeps_to_role && self->caller->role == PLAYER && choice < 40) {
        op = OPERATION("set", some_target(self), some_values(self, 3));
    } else if (keeps_to_role) {
        op = some_call(self);
    } else {
        op = choice < 2    ? some_control(self)
             : choice < 8  ? some_schema_change(self)
             : choice < 10 ? some_settling(self)
             : choice < 26 ? some_batch(self)
                           : some_edit(self);
    }
    if (says(op.method, "call")) {
        uint64_t seq = one_in(self, 2) ? ++self->last_seq : 0;
        value options = seq ? MAP({"seq", natural(seq)}) : NO_PAIRS;
        add_key(self, &options);
        push(&op.args, options);
    }
    return op;
}
