/* What world.lua declares, its commands, and its players' comings and goings. */
#include "model.h"

static const char *const first_declarations[] = {
    "['@owner', 'string', {read: 'owner'}]",
    "['@group', 'string', {read: 'group'}]",
    "['@parent', {entity: 'entity', name: 'string'}]",
    "['@machine', {name: 'string', state: 'string', vars: 'any'}, {read: 'server'}]",
    "['Offset', 'Vec2']",
    "['Position', 'Vec2']",
    "['Velocity', 'Vec2', {write: 'owner', precision: 0.5}]",
    "['Cell', {x: 'i16', y: 'i16', z: 'i16'}, {read: 'group'}]",
    "['Health', {value: 'i32'}, {default: {value: 100}}]",
    "['Gold', 'u32', {read: 'owner'}]",
    "['Mirror', 'u32']",
    "['Team', 'u8']",
    "['Glow', 'u8', {read: 'server', save: 'never', default: 9}]",
    "['Crown', {}, {unique: true}]",
    "['Poisoned', {}]",
    "['Frozen', {}, {read: 'owner'}]",
    "['AddChild', {prefab: 'string', name: 'string'}]",
};

static const char *const stock_declarations[] = {
    [SLOW] =
        "['Stock', {count: 'u16', label: 'string'}, {was: {label: 'title'}, drop: ['weight']}]",
    [FAST] = "['Stock', {count: 'u16', title: 'string', weight: 'f64'},"
             " {was: {title: 'label'}, default: {weight: 2}}]",
    [LOSSY] = "['Stock', {count: 'u8'}]",
};

static void weigh_stock(model *self) {
    for (entity *one = self->entities; one < self->entities + self->entity_count; one++) {
        if (one->values[STOCK]) {
            value count = get(*one->values[STOCK], "count");
            model_put(self, one, STOCK,
                      MAP({"count", count}, {"title", get(*one->values[STOCK], "title")},
                          {"weight", real(real_of(count))}));
        }
    }
    self->has_weighed = true;
}

void model_load(request *self, edition loaded) {
    model *world = self->model;
    if (!world->schema) {
        world->schema = keep_room(sizeof(schema));
        model_define_type(self, parsed("['Vec2', {x: 'f32', y: 'f32'}]"));
        for (size_t i = 0; i < WD_COUNT(first_declarations); i++) {
            model_register(self, parsed(first_declarations[i]));
        }
    }
    if (loaded == BROKEN) {
        refuse(self, WD_SCRIPT_ERROR);
        return;
    }
    model_register(self, parsed(stock_declarations[loaded]));
    if (self->faults) {
        return;
    }
    world->edition = loaded;
    if (loaded == FAST && !world->has_weighed) {
        weigh_stock(world);
    }
    model_reflect_gold(world, true);
    for (size_t i = 0; i < world->entity_count; i++) {
        machine *one = &world->entities[i].machine;
        one->status = one->status == MACHINE_PARKED ? MACHINE_NEW : one->status;
    }
}

/* Without a holder it only checks what is given. */
void model_start_machine(request *self, entity *holder, value given) {
    value name = get(given, "name"), state = get(given, "state"), vars = get(given, "vars");
    bool is_blink = says(name, "Blink");
    state = is_nil(state) ? text(is_blink ? "Dark" : "Burn") : state;
    if (is_blink ? !says(state, "Dark") && !says(state, "Lit")
                 : !says(name, "Fuse") || !says(state, "Burn")) {
        refuse(self, WD_NOT_FOUND);
    } else if (holder) {
        holder->machine = (machine){MACHINE_NEW};
        model_put(self->model, holder, MACHINE,
                  MAP({"name", name}, {"state", state}, {"vars", is_nil(vars) ? NO_PAIRS : vars}));
    }
}

static entity *purse_of(request *self, value id) {
    entity *holder = model_find(self->model, natural_of(id));
    return holder && holder->values[GOLD] ? holder : (refuse(self, WD_REJECTED), NULL);
}

static value pay(request *self, value args) {
    uint64_t amount = natural_of(get(args, "amount"));
    entity *from = purse_of(self, get(args, "from"));
    if (!from) {
        return NIL;
    }
    if (natural_of(*from->values[GOLD]) < amount) {
        self->data = MAP({"has", *from->values[GOLD]});
        return refuse(self, WD_REJECTED);
    }
    model_put(self->model, from, GOLD, natural(natural_of(*from->values[GOLD]) - amount));
    model_emit(self->model, "paid", natural(amount), self->caller->identity, NULL);
    entity *to = purse_of(self, get(args, "to"));
    if (!to) {
        return NIL;
    }
    uint64_t total = natural_of(*to->values[GOLD]) + amount;
    model_put(self->model, to, GOLD, natural(total));
    return total > UINT32_MAX ? refuse(self, WD_SCRIPT_ERROR) : natural(total);
}

static value spawn(request *self, value args) {
    request inner = {.model = self->model, .caller = &the_game, .answer = self->answer};
    value position = MAP({"x", get(args, "x")}, {"y", get(args, "y")});
    value given = MAP({"Position", position}, {"Velocity", NIL}, {"Gold", natural(20)});
    value options = MAP({"prefab", text("Scout")}, {"owner", text(self->caller->identity)});
    value scout = model_create(&inner, LIST(given, options));
    model_send(self->model, (letter){.entity = natural_of(scout),
                                     .due_tick = self->model->full_ticks + TICK_RATE_HZ / 4,
                                     .name = "Heal",
                                     .amount = 1});
    model_emit(self->model, "spawned", scout, NULL, "reds");
    return is_true(get(args, "fails")) ? refuse(self, WD_SCRIPT_ERROR)
                                       : LIST(scout, natural(self->model->last_id));
}

static value crown(request *self, value args) {
    model *world = self->model;
    size_t reached = 0;
    for (entity *one = world->entities; one < world->entities + world->entity_count; one++) {
        if (one->values[TEAM] && same(*one->values[TEAM], get(args, "team"))) {
            model_put(world, one, TEAM, natural((natural_of(get(args, "team")) + 1) % 256));
            model_take(world, one, CELL);
            model_put(world, one, CELL,
                      MAP({"x", natural(0)}, {"y", natural(0)}, {"z", natural(1)}));
            model_put(world, one, CROWN, truth(true));
            reached++;
        }
    }
    model_check_unique(self, WD_SCRIPT_ERROR);
    return natural(reached);
}

static player *player_named(request *self, value who) {
    self->model->changes++;
    return &self->model->players[player_number(keep(who)->via.str.ptr)];
}

static value look(request *self, value args) {
    request inner = {.model = self->model, .caller = &the_game};
    for (size_t i = 0; i < size_of(get(args, "sight")); i++) {
        read_target(&inner, item(get(args, "sight"), i));
    }
    player_named(self, get(args, "who"))->sight = keep(get(args, "sight"));
    return inner.faults ? refuse(self, WD_SCRIPT_ERROR) : NIL;
}

static value enrol(request *self, value args) {
    player_named(self, get(args, "who"))->groups = keep(get(args, "groups"));
    return NIL;
}

static const shape entity_shape = {.kind = ENTITY}, u8_shape = {.kind = U8},
                   f32_shape = {.kind = F32}, bool_shape = {.kind = BOOL},
                   string_shape = {.kind = STRING}, any_shape = {.kind = ANY},
                   strings_shape = {.kind = ARRAY, .element = &string_shape};

static const struct command {
    const char *name;
    value (*run)(request *self, value args);
    unsigned roles;
    field args[4];
} commands[] = {
    {"pay",
     pay,
     1 << PLAYER | 1 << SERVICE,
     {{"from", &entity_shape}, {"to", &entity_shape}, {"amount", &u8_shape}}},
    {"spawn", spawn, 1 << PLAYER, {{"x", &f32_shape}, {"y", &f32_shape}, {"fails", &bool_shape}}},
    {"crown", crown, 1 << SERVICE, {{"team", &u8_shape}}},
    {"look", look, 1 << PLAYER, {{"who", &string_shape}, {"sight", &any_shape}}},
    {"enrol",
     enrol,
     1 << PLAYER | 1 << SERVICE,
     {{"who", &string_shape}, {"groups", &strings_shape}}},
};

static value read_args(request *self, const field *fields, value given) {
    value args = NO_PAIRS;
    size_t known = 0;
    for (const field *one = fields; one->name; one++) {
        value arg = read_value(self, one->shape, get(given, one->name),
                               zero_of(self->model->schema, one->shape));
        if (one->shape->kind == ENTITY && !is_nil(arg) && self->caller->role == PLAYER) {
            read_target(self, arg);
        }
        put(&args, one->name, arg);
        bool takes_nil = one->shape->kind == ENTITY || one->shape->kind == ANY;
        bool has_default = one->shape == &bool_shape;
        if (is_nil(get(given, one->name)) && !takes_nil && !has_default) {
            refuse(self, WD_BAD_VALUE);
        }
        known += find(given, one->name) != NULL;
    }
    return known == size_of(given) ? args : refuse(self, WD_BAD_VALUE);
}

value model_command(request *self, value args) {
    check_keys(self, item(args, 2), "seq key key_seconds");
    for (const struct command *one = commands; one < commands + WD_COUNT(commands); one++) {
        if (!says(item(args, 0), one->name)) {
            continue;
        }
        if (self->caller->role != ADMIN && !(one->roles & 1U << self->caller->role)) {
            refuse(self, WD_FORBIDDEN);
        }
        value checked = read_args(self, one->args, item(args, 1));
        return self->faults ? NIL : one->run(self, checked);
    }
    return refuse(self, WD_NOT_FOUND);
}

void model_connect(model *self, const caller *who) {
    player *joining = &self->players[player_number(who->identity)];
    joining->connections++;
    if (!joining->is_present) {
        joining->is_present = true;
        model_emit(self, "joined", text(who->identity), NULL, NULL);
    }
}

void model_disconnect(model *self, const caller *who) {
    player *leaving = &self->players[player_number(who->identity)];
    leaving->connections--;
    leaving->away_since_tick = self->full_ticks;
}

void model_reopen(model *self) {
    for (entity *one = self->entities; one < self->entities + self->entity_count; one++) {
        EACH_SLOT(slot, one->held) {
            if (self->schema->components[slot].is_never_saved) {
                model_put(self, one, slot, *self->schema->components[slot].initial);
            }
        }
    }
    model_load(&(request){.model = self, .caller = &the_game}, self->edition);
}
