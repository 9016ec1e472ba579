/* The commands of world.lua, and how their arguments are read. */
#include "model.h"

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
    model_send(self->model,
               (letter){.entity = natural_of(scout),
                        .due_tick = (double)self->model->full_ticks + 0.25 * TICK_RATE_HZ,
                        .has_delay = true,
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

static bool fights(const entity *one) {
    return one && one->values[TEAM] && natural_of(*one->values[TEAM]) < 3;
}

static value fighters(model *world) {
    value ids = NO_ITEMS;
    EACH_ENTITY(one, world) {
        if (fights(one)) {
            push(&ids, natural(one->id));
        }
    }
    return ids;
}

static void change_team(model *world, uint64_t from, uint64_t to) {
    EACH_ENTITY(one, world) {
        if (one->values[TEAM] && natural_of(*one->values[TEAM]) == from) {
            model_put(world, one, TEAM, natural(to));
        }
    }
}

/* Returns how many it kills. */
static size_t fight(model *world, const entity *fighter, value args) {
    uint64_t rivals = (natural_of(*fighter->values[TEAM]) + 1) % 3;
    const entity *boss = model_find(world, natural_of(get(args, "boss")));
    size_t kills = boss && boss->values[HEALTH] ? model_destroy(world, LIST(natural(boss->id))) : 0;
    change_team(world, rivals, 4);
    change_team(world, 3, 0);
    entity *winner = model_find(world, natural_of(get(args, "winner")));
    if (winner) {
        uint64_t gold = winner->values[GOLD] ? natural_of(*winner->values[GOLD]) : 0;
        model_put(world, winner, FROZEN, truth(true));
        model_put(world, winner, GOLD, natural(gold % 1000 + 10));
    }
    return kills;
}

/* The engine chooses the order of a loop. The model follows it where the manual allows the turn,
 * and then gives a turn to whoever is still owed one. */
static value brawl(request *self, value args) {
    model *world = self->model;
    value began = fighters(world), chosen = get(self->answer, "turns"), turns = NO_ITEMS;
    size_t kills = 0;
    for (size_t i = 0; i < size_of(chosen) + size_of(began); i++) {
        value id = i < size_of(chosen) ? item(chosen, i) : item(began, i - size_of(chosen));
        const entity *fighter = model_find(world, natural_of(id));
        if (!lists(began, id) || lists(turns, id)) {
            continue;
        }
        if (fights(fighter)) {
            push(&turns, id);
            kills += fight(world, fighter, args);
        } else {
            tally("loop", fighter ? "skipped_unmatched" : "skipped_dead");
        }
    }
    value left = fighters(world);
    for (size_t i = 0; i < size_of(left); i++) {
        if (!lists(began, item(left, i))) {
            tally("loop", "passed_over_new");
        }
    }
    if (kills && size_of(turns) > 1) {
        tally("loop", "reread");
    }
    return MAP({"turns", turns}, {"kills", natural(kills)}, {"left", natural(size_of(left))});
}

static value stash(request *self, value args) {
    entity *holder = model_find(self->model, natural_of(get(args, "who")));
    if (!holder || !holder->values[BAG]) {
        return refuse(self, WD_REJECTED);
    }
    value old = get(*holder->values[BAG], "slots"), friends = get(*holder->values[BAG], "friends");
    value contents = NO_ITEMS;
    size_t at = natural_of(get(args, "slot")) - 1;
    uint64_t n = natural_of(get(args, "n")), sum = natural_of(get(item(old, at), "n")) + n;
    if (sum > UINT8_MAX) {
        tally("ref", "overflowed");
        return refuse(self, WD_SCRIPT_ERROR);
    }
    bool inserts = at >= size_of(old);
    tally("ref", inserts ? "inserted" : n ? "swapped" : "removed");
    if (inserts || n) {
        push(&contents, MAP({"item", inserts ? text("new") : get(item(old, at), "item")},
                            {"n", natural(sum)}));
    }
    for (size_t i = !inserts && n; i < size_of(old); i++) {
        if (i != at || n) {
            push(&contents, item(old, i == at ? 0 : i));
        }
    }
    if (size_of(friends) && is_nil(item(friends, size_of(friends) - 1))) {
        tally("ref", "trailing_nil");
    }
    model_put(self->model, holder, BAG, MAP({"slots", contents}, {"friends", friends}));
    return LIST(natural(size_of(contents)), natural(size_of(friends)));
}

static value whisper(request *self, value args) {
    value confidant = get(parsed("{ann: 'bob', bob: 'ann', root: 'cy'}"), self->caller->identity);
    if (is_nil(confidant)) {
        tally("emit", "no_audience");
        return refuse(self, WD_SCRIPT_ERROR);
    }
    model_emit(self->model, "whispered", get(args, "text"), keep(confidant)->via.str.ptr, NULL);
    return NIL;
}

static value census(request *self, value args) {
    request inner = {.model = self->model, .caller = &the_game};
    bool writes = is_true(get(args, "writes"));
    tally("read_only", writes ? "wrote" : "ok");
    return writes ? refuse(self, WD_SCRIPT_ERROR)
                  : model_count(&inner, parsed("[{all: ['Gold']}]"));
}

bool is_read_only(value command) {
    return says(command, "census");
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
    const char *defaults;
} commands[] = {
    {"pay",
     pay,
     1 << PLAYER | 1 << SERVICE,
     {{"from", &entity_shape}, {"to", &entity_shape}, {"amount", &u8_shape}},
     "{}"},
    {"spawn",
     spawn,
     1 << PLAYER,
     {{"x", &f32_shape}, {"y", &f32_shape}, {"fails", &bool_shape}},
     "{fails: false}"},
    {"crown", crown, 1 << SERVICE, {{"team", &u8_shape}}, "{}"},
    {"brawl", brawl, 1 << PLAYER, {{"boss", &entity_shape}, {"winner", &entity_shape}}, "{}"},
    {"stash",
     stash,
     1 << PLAYER,
     {{"who", &entity_shape}, {"slot", &u8_shape}, {"n", &u8_shape}},
     "{n: 200}"},
    {"whisper", whisper, 1 << PLAYER, {{"text", &string_shape}}, "{}"},
    {"census", census, 1 << PLAYER, {{"writes", &bool_shape}}, "{writes: false}"},
    {"look", look, 1 << PLAYER, {{"who", &string_shape}, {"sight", &any_shape}}, "{}"},
    {"enrol",
     enrol,
     1 << PLAYER | 1 << SERVICE,
     {{"who", &string_shape}, {"groups", &strings_shape}},
     "{}"},
};

static value read_args(request *self, const struct command *of, value given) {
    value args = NO_PAIRS, defaults = parsed(of->defaults);
    size_t known = 0;
    for (const field *one = of->args; one->name; one++) {
        value arg = read_value(self, one->shape, get(given, one->name), get(defaults, one->name));
        if (one->shape->kind == ENTITY && !is_nil(arg) && self->caller->role == PLAYER) {
            read_target(self, arg);
        }
        put(&args, one->name, arg);
        bool takes_nil = one->shape->kind == ENTITY || one->shape->kind == ANY;
        if (is_nil(get(given, one->name)) && !takes_nil) {
            tally("argument", is_nil(arg) ? "missing" : "default");
        }
        if (is_nil(arg) && !takes_nil) {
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
        value checked = read_args(self, one, item(args, 1));
        return self->faults ? NIL : one->run(self, checked);
    }
    return refuse(self, WD_NOT_FOUND);
}
