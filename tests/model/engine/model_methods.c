/* The methods on entities and families, batches and retry keys, and who may use which. */
#include <math.h>

#include "model.h"

void check_keys(request *self, value options, const char *known) {
    for (size_t i = 0; is_map(options) && i < size_of(options); i++) {
        msgpack_object_str key = options.via.map.ptr[i].key.via.str;
        if (!memmem(known, strlen(known), key.ptr, key.size)) {
            refuse(self, WD_BAD_REQUEST);
        }
    }
}

/* The argument `values`. A component that is only listed has no value. */
typedef struct values {
    slots named;
    const value *given[MOST_COMPONENTS];
} values;

static value merged(request *self, const values *from, size_t slot, const value *held) {
    const component *of = &self->model->schema->components[slot];
    value base = held ? *held : *of->initial;
    return from->given[slot] ? read_value(self, of->shape, *from->given[slot], base) : base;
}

static values read_values(request *self, value given) {
    values made = {.named = is_map(given) ? 0 : read_slots(self, given)};
    for (size_t i = 0; is_map(given) && i < size_of(given); i++) {
        size_t slot = read_slot(self, given.via.map.ptr[i].key);
        if (slot != NO_SLOT) {
            made.named |= SLOT(slot);
            made.given[slot] = &given.via.map.ptr[i].val;
            merged(self, &made, slot, NULL);
        }
    }
    if (made.given[MACHINE]) {
        model_start_machine(self, NULL, *made.given[MACHINE]);
    }
    return made;
}

static void write_values(request *self, entity *holder, const values *from, slots written) {
    EACH_SLOT(slot, written) {
        value whole = merged(self, from, slot, holder->values[slot]);
        if (slot == MACHINE) {
            model_start_machine(self, holder, *from->given[slot]);
        } else {
            model_put(self->model, holder, slot, whole);
        }
    }
}

entity *make_prefab(request *self, value prefab, value owner) {
    entity *made = model_spawn(self);
    if (!is_nil(owner)) {
        model_put(self->model, made, OWNER, owner);
    }
    if (!is_nil(prefab)) {
        model_put(self->model, made, POSITION, MAP({"x", real(0)}, {"y", real(0)}));
    }
    if (says(prefab, "Torch")) {
        model_put(self->model, made, OFFSET, MAP({"x", real(1)}, {"y", real(0)}));
    } else if (says(prefab, "Scout")) {
        model_put(self->model, made, HEALTH, MAP({"value", natural(5)}));
        model_attach(self, make_prefab(self, text("Torch"), owner), made->id, text("torch"));
    } else if (!is_nil(prefab)) {
        refuse(self, WD_NOT_FOUND);
    }
    return made;
}

value model_create(request *self, value args) {
    value options = item(args, 1), count = get(options, "count"), ids = NO_ITEMS;
    value parent = get(options, "parent"), owner = get(options, "owner");
    check_keys(self, options, "prefab parent name owner count");
    values given = read_values(self, item(args, 0));
    owner = is_nil(owner) && given.named & SLOT(OWNER) ? merged(self, &given, OWNER, NULL) : owner;
    const entity *above = is_nil(parent) ? NULL : read_one(self, parent);
    if (is_nil(parent) && !is_nil(get(options, "name"))) {
        refuse(self, WD_BAD_REQUEST);
    }
    for (size_t i = 0; i < (is_nil(count) ? 1 : natural_of(count)); i++) {
        entity *made = make_prefab(self, get(options, "prefab"), owner);
        write_values(self, made, &given, given.named);
        if (above) {
            model_attach(self, made, above->id, get(options, "name"));
        }
        push(&ids, natural(made->id));
    }
    model_check_unique(self, WD_CONFLICT);
    if (is_nil(count) && is_list(self->made)) {
        push(&self->made, item(ids, 0));
    }
    return is_nil(count) ? item(ids, 0) : ids;
}

static value model_add(request *self, value args) {
    value ids = read_target(self, item(args, 0));
    values given = read_values(self, item(args, 1));
    size_t changed = 0;
    for (size_t i = 0; i < size_of(ids); i++) {
        entity *holder = model_find(self->model, natural_of(item(ids, i)));
        changed += (given.named & ~holder->held) != 0;
        write_values(self, holder, &given, given.named & ~holder->held);
    }
    model_check_unique(self, WD_CONFLICT);
    return natural(changed);
}

value model_set(request *self, value args) {
    value ids = read_target(self, item(args, 0));
    values given = read_values(self, item(args, 1));
    bool is_player = self->caller->role == PLAYER;
    EACH_SLOT(slot, is_player ? given.named : 0) {
        if (!self->model->schema->components[slot].owner_writes) {
            refuse(self, WD_FORBIDDEN);
        }
    }
    for (size_t i = 0; i < size_of(ids); i++) {
        entity *holder = model_find(self->model, natural_of(item(ids, i)));
        if (is_player && given.named &&
            (!owns(self->caller, holder) || given.named & ~holder->held)) {
            refuse(self, WD_FORBIDDEN);
        }
        write_values(self, holder, &given, given.named);
    }
    model_check_unique(self, WD_CONFLICT);
    return natural(size_of(ids));
}

static value model_remove(request *self, value args) {
    value ids = read_target(self, item(args, 0));
    slots named = read_slots(self, item(args, 1));
    size_t changed = 0;
    for (size_t i = 0; i < size_of(ids); i++) {
        entity *holder = model_find(self->model, natural_of(item(ids, i)));
        changed += (named & holder->held) != 0;
        EACH_SLOT(slot, named) {
            model_take(self->model, holder, slot);
        }
    }
    return natural(changed);
}

static value destroy(request *self, value args) {
    return natural(model_destroy(self->model, read_target(self, item(args, 0))));
}

/* Whether the caller sees it; and if so, what they may read of it. */
static bool peer_at(const request *self, const entity *one, slots *readable) {
    view seen;
    view_of(self->model, self->caller, &seen);
    *readable = one ? seen.reads[one - self->model->entities] : 0;
    return one && seen.sees[one - self->model->entities];
}

static value model_get(request *self, value args) {
    const entity *one = read_one(self, item(args, 0));
    slots readable, named = is_nil(item(args, 1)) ? ~(slots)0 : read_slots(self, item(args, 1));
    return peer_at(self, one, &readable) ? row_of(self->model->schema, one, readable & named) : NIL;
}

static value has(request *self, value args) {
    const entity *one = model_find(self->model, read_entity(self, item(args, 0)));
    slots readable, named = read_slots(self, item(args, 1));
    return truth(peer_at(self, one, &readable) && (readable & named) == named);
}

static value expect(request *self, value args) {
    const entity *one = model_find(self->model, read_entity(self, item(args, 0)));
    values given = read_values(self, item(args, 1));
    bool holds = one && (one->held & given.named) == given.named;
    EACH_SLOT(slot, holds ? given.named : 0) {
        holds &= same(merged(self, &given, slot, one->values[slot]), *one->values[slot]);
    }
    return holds ? NIL : refuse(self, WD_PRECONDITION_FAILED);
}

static value attach(request *self, value args) {
    entity *child = read_one(self, item(args, 0)), *parent = read_one(self, item(args, 1));
    if (child && parent) {
        model_attach(self, child, parent->id, item(args, 2));
    }
    return NIL;
}

static value detach(request *self, value args) {
    entity *child = read_one(self, item(args, 0));
    if (child) {
        model_take(self->model, child, PARENT);
    }
    return NIL;
}

static value family(request *self, value args) {
    const model *world = self->model;
    const entity *one = read_one(self, item(args, 0));
    value children = NO_ITEMS;
    slots readable;
    for (uint64_t after = 0; one;) {
        const entity *next = NULL;
        for (const entity *other = world->entities; other < world->entities + world->entity_count;
             other++) {
            if (model_parent(other) == one->id && other->attached > after &&
                (!next || other->attached < next->attached)) {
                next = other;
            }
        }
        if (!next) {
            const entity *parent = model_find(world, model_parent(one));
            return MAP({"parent", peer_at(self, parent, &readable) ? natural(parent->id) : NIL},
                       {"children", children});
        }
        after = next->attached;
        value name = get(*next->values[PARENT], "name");
        if (peer_at(self, next, &readable)) {
            push(&children, LIST(natural(next->id), says(name, "") ? NIL : name));
        }
    }
    return NIL;
}

static const char *kept_text(value of) {
    return is_text(of) ? keep(of)->via.str.ptr : NULL;
}

static value send_letter(request *self, value args) {
    const entity *to = read_one(self, item(args, 0));
    value options = item(args, 3);
    check_keys(self, options, "seconds at timer");
    double delay_ticks = real_of(get(options, "seconds")) * TICK_RATE_HZ;
    if (delay_ticks < 0) {
        refuse(self, WD_BAD_REQUEST);
    } else if (to) {
        model_send(self->model, (letter){.entity = to->id,
                                         .due_tick = (double)self->model->full_ticks + delay_ticks,
                                         .has_delay = delay_ticks > 0,
                                         .name = kept_text(item(args, 1)),
                                         .timer = kept_text(get(options, "timer")),
                                         .amount = (int)natural_of(get(item(args, 2), "amount"))});
    }
    return NIL;
}

static value cancel(request *self, value args) {
    const entity *of = read_one(self, item(args, 0));
    return truth(of && model_cancel(self->model, of->id, kept_text(item(args, 1))));
}

static value ping(request *self, value args) {
    (void)args;
    const model *world = self->model;
    value known = MAP({"paused", truth(world->is_paused)},
                      {"time", real((double)world->full_ticks / TICK_RATE_HZ)});
    if (!world->in_tick) {
        put(&known, "tick", natural(world->tick));
    }
    return at_least(known);
}

static value stats(request *self, value args) {
    (void)args;
    value machines = model_count(self, LIST(MAP({"all", LIST(text("@machine"))})));
    return at_least(MAP({"entities", natural(self->model->entity_count)}, {"machines", machines},
                        {"failures", natural(self->model->failure_count)}));
}

static value pause_world(request *self, value args) {
    (void)args;
    self->model->is_paused = true;
    return natural(self->model->tick);
}

static value resume_world(request *self, value args) {
    (void)args;
    self->model->is_paused = false;
    return natural(self->model->tick);
}

static value step(request *self, value args) {
    model *world = self->model;
    if (!world->is_paused) {
        return refuse(self, WD_CONFLICT);
    }
    for (uint64_t left = is_nil(item(args, 0)) ? 1 : natural_of(item(args, 0)); left > 0; left--) {
        world->tick++;
        model_end_tick(world, true);
    }
    return natural(world->tick);
}

static value enable_system(request *self, value args) {
    for (size_t i = 0; i < WD_COUNT(system_names); i++) {
        if (says(item(args, 0), system_names[i])) {
            self->model->disabled_systems &= ~(1U << i);
            self->model->disabled_systems |= (unsigned)!is_true(item(args, 1)) << i;
            return NIL;
        }
    }
    return refuse(self, WD_NOT_FOUND);
}

static value subscribe(request *self, value args) {
    model_query(self, LIST(item(args, 0), MAP({"select", get(item(args, 1), "select")})));
    check_keys(self, item(args, 1), "select rate margin format");
    return something();
}

static value batch(request *self, value args);

enum {
    ALL_ROLES = 1 << VIEWER | 1 << SERVICE | 1 << PLAYER,
    WRITES = 1 << 4,
    IN_BATCH = 1 << 5,
    EDITS = WRITES | IN_BATCH,
};

typedef struct method_row {
    const char *name;
    value (*run)(request *self, value args);
    size_t fewest_args, most_args;
    unsigned traits; /* an admin may use them all */
} method_row;

static const method_row methods[] = {
    {"set", model_set, 2, 2, EDITS | 1 << PLAYER},
    {"create", model_create, 1, 2, EDITS},
    {"add", model_add, 2, 2, EDITS},
    {"remove", model_remove, 2, 2, EDITS},
    {"destroy", destroy, 1, 1, EDITS},
    {"get", model_get, 1, 2, IN_BATCH | ALL_ROLES},
    {"has", has, 2, 2, IN_BATCH | ALL_ROLES},
    {"query", model_query, 1, 2, IN_BATCH | ALL_ROLES},
    {"count", model_count, 1, 1, IN_BATCH | ALL_ROLES},
    {"expect", expect, 2, 2, IN_BATCH | 1 << VIEWER | 1 << SERVICE},
    {"attach", attach, 2, 3, EDITS},
    {"detach", detach, 1, 1, EDITS},
    {"family", family, 1, 1, IN_BATCH | ALL_ROLES},
    {"call", model_command, 1, 3, EDITS | 1 << SERVICE | 1 << PLAYER},
    {"send", send_letter, 2, 4, EDITS},
    {"cancel", cancel, 2, 2, EDITS},
    {"visit", model_visit, 2, 3, EDITS},
    {"interact", model_interact, 2, 3, EDITS},
    {"batch", batch, 1, 2, WRITES},
    {"define_type", model_define_type, 2, 3, WRITES},
    {"register", model_register, 2, 3, WRITES},
    {"unregister", model_unregister, 1, 1, WRITES},
    {"schema", model_schema, 0, 0, ALL_ROLES},
    {"ping", ping, 0, 0, ALL_ROLES},
    {"stats", stats, 0, 0, 1 << VIEWER | 1 << SERVICE},
    {"subscribe", subscribe, 1, 2, ALL_ROLES},
    {"pause", pause_world, 0, 0, WRITES},
    {"resume", resume_world, 0, 0, WRITES},
    {"step", step, 0, 1, WRITES},
    {"enable_system", enable_system, 2, 2, WRITES},
    {"failures", model_failures, 0, 1, 1 << VIEWER | 1 << SERVICE},
    {"retry_failures", model_retry_failures, 1, 1, WRITES},
    {"drop_failures", model_drop_failures, 1, 1, WRITES},
    {"snapshot", model_snapshot, 0, 2, WRITES},
    {"drop_label", model_drop_label, 1, 1, WRITES},
};

static const method_row *find_method(value name) {
    for (size_t i = 0; i < WD_COUNT(methods); i++) {
        if (says(name, methods[i].name)) {
            return &methods[i];
        }
    }
    return NULL;
}

bool is_write(value method) {
    return find_method(method) && find_method(method)->traits & WRITES;
}

static value dispatch(request *self, value name, value args) {
    const method_row *method = find_method(name);
    if (!method) {
        return refuse(self, WD_UNKNOWN_METHOD);
    }
    if (self->caller->role != ADMIN && !(method->traits & 1U << self->caller->role)) {
        return refuse(self, WD_FORBIDDEN);
    }
    if (size_of(args) < method->fewest_args || size_of(args) > method->most_args ||
        (is_list(self->made) && !(method->traits & IN_BATCH))) {
        return refuse(self, WD_BAD_REQUEST);
    }
    return method->run(self, args);
}

static value batch(request *self, value args) {
    value ops = item(args, 0), results = NO_ITEMS, answers = self->answer;
    check_keys(self, item(args, 1), "key key_seconds");
    self->made = NO_ITEMS;
    for (size_t i = 0; i < size_of(ops) && !self->faults; i++) {
        /* Only a `family` that follows tells the id of a new child. */
        value children = get(item(answers, i + 1), "children");
        value child = item(item(children, size_of(children) - 1), 0);
        self->answer =
            is_integer(item(answers, i)) ? LIST(item(answers, i), child) : item(answers, i);
        self->spawned = 0;
        push(&results, dispatch(self, item(item(ops, i), 0), item(item(ops, i), 1)));
        self->index = self->faults ? natural(i) : NIL;
    }
    self->answer = answers;
    return results;
}

static const retry_key *find_key(const request *self, value key) {
    for (const retry_key *one = self->model->keys; one; one = one->before) {
        if (same(*one->key, key) && strcmp(one->identity, self->caller->identity) == 0) {
            return one->expires_seconds > self->model->unix_seconds ? one : NULL;
        }
    }
    return NULL;
}

/* A retry must repeat the engine's own first result, which was checked when it came. */
static void remember_key(request *self, value options, value asked) {
    retry_key *kept = keep_room(sizeof *kept);
    value seconds = get(options, "key_seconds");
    *kept = (retry_key){self->model->keys,
                        self->caller->identity,
                        keep(get(options, "key")),
                        keep(asked),
                        keep(self->answer),
                        self->model->unix_seconds + (is_nil(seconds) ? 600 : real_of(seconds))};
    self->model->keys = kept;
}

value model_request(request *self, value method, value args) {
    if (!is_write(method)) {
        return dispatch(self, method, args);
    }
    value options = says(method, "call")    ? item(args, 2)
                    : says(method, "batch") ? item(args, 1)
                                            : NIL;
    bool has_key = is_text(get(options, "key")) && !is_read_only(item(args, 0));
    const retry_key *used = has_key ? find_key(self, get(options, "key")) : NULL;
    bool has_args = says(method, "call") && size_of(item(args, 1));
    value asked = LIST(item(args, 0), has_args ? item(args, 1) : NIL);
    if (used && (says(method, "call") || self->caller->role == ADMIN)) {
        if (!same(*used->asked, asked)) {
            return refuse(self, WD_CONFLICT);
        }
        self->was_retry = true;
        return *used->result;
    }
    model before;
    model_copy(&before, self->model);
    value result = dispatch(self, method, args);
    if (self->faults) {
        model_copy(self->model, &before);
    } else if (has_key) {
        remember_key(self, options, asked);
    }
    return result;
}
