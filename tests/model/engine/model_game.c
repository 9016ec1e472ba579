/* What world.lua declares, and its players' comings and goings. */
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
    "['Bag', {slots: 'Slot[]', friends: 'entity[]'}]",
    "['Shrine', {amount: 'u8'}]",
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
        model_define_type(self, parsed("['Slot', {item: 'string', n: 'u8'}]"));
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
        one->was_reloaded = true;
        one->status = one->status == MACHINE_PARKED ? MACHINE_NEW : one->status;
    }
}

/* Without a holder it only checks what is given. */
void model_start_machine(request *self, entity *holder, value given) {
    value name = get(given, "name"), state = get(given, "state"), vars = get(given, "vars");
    bool is_blink = says(name, "Blink");
    const char *first = is_blink             ? "Dark"
                        : says(name, "Fuse") ? "Burn"
                        : says(name, "Wage") ? "Work"
                                             : NULL;
    state = is_nil(state) ? text(first) : state;
    if (!first || !(says(state, first) || (is_blink && says(state, "Lit")))) {
        refuse(self, WD_NOT_FOUND);
    } else if (holder) {
        holder->machine = (machine){MACHINE_NEW};
        model_put(self->model, holder, MACHINE,
                  MAP({"name", name}, {"state", state}, {"vars", is_nil(vars) ? NO_PAIRS : vars}));
    }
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

void model_forget_unsaved(model *self) {
    EACH_ENTITY(one, self) {
        EACH_SLOT(slot, one->held) {
            if (self->schema->components[slot].is_never_saved) {
                model_put(self, one, slot, *self->schema->components[slot].initial);
            }
        }
    }
}

void model_reopen(model *self) {
    model_load(&(request){.model = self, .caller = &the_game}, self->edition);
}
