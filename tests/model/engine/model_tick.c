/* What a tick does after its requests, with world.lua's machines, handlers and systems. */
#include <math.h>

#include "model.h"

static bool holds(const entity *one, slots wanted) {
    return (one->held & wanted) == wanted;
}

static double field_of(const entity *one, size_t slot, const char *name) {
    return real_of(get(*one->values[slot], name));
}

static void see_players_off(model *self) {
    for (player *one = self->players; one < self->players + PLAYER_COUNT; one++) {
        if (one->is_present && one->connections == 0 &&
            self->full_ticks >= one->away_since_tick + TICK_RATE_HZ / 2) {
            one->is_present = false;
            one->groups = NULL;
            self->changes++;
        }
    }
}

static void blink(model *self, entity *one, bool is_lit, int poke) {
    value vars = get(*one->values[MACHINE], "vars");
    uint64_t blinks = natural_of(get(vars, "blinks"));
    if (is_lit && one->values[POISONED]) {
        one->machine = (machine){MACHINE_PARKED, .failed_lit = true, .poke = poke};
        return;
    }
    if (is_lit) {
        model_put(self, one, GLOW, integer(poke));
        one->machine = (machine){MACHINE_WAITS, .due_tick = self->full_ticks + 2};
    } else {
        vars = MAP({"blinks", natural(blinks + 1)});
        one->machine =
            (machine){MACHINE_WAITS, self->full_ticks + TICK_RATE_HZ / 4, .takes_poke = true};
    }
    model_put(
        self, one, MACHINE,
        MAP({"name", text("Blink")}, {"state", text(is_lit ? "Lit" : "Dark")}, {"vars", vars}));
    if (is_lit && blinks >= 3) {
        model_take(self, one, MACHINE);
    }
}

static void set_stock(model *self, entity *one, uint64_t count) {
    request inner = {.model = self, .caller = &the_game};
    model_set(&inner, LIST(natural(one->id), MAP({"Stock", MAP({"count", natural(count)})})));
}

static void work(model *self, entity *one, bool is_new) {
    if (is_new) {
        uint64_t had = one->values[STOCK] ? natural_of(get(*one->values[STOCK], "count")) : 0;
        one->machine =
            (machine){MACHINE_HOLDS_COROUTINE, self->full_ticks + 40, .wage = had % 1000 + 100};
        set_stock(self, one, one->machine.wage);
        return;
    }
    tally("wait", one->machine.was_reloaded ? "replayed" : "resumed");
    set_stock(self, one, one->machine.wage + 1);
    model_take(self, one, MACHINE);
}

static void run_machines(model *self) {
    value burnt = NO_ITEMS;
    EACH_ENTITY(one, self) {
        if (!one->values[MACHINE] || one->machine.status == MACHINE_PARKED) {
            continue;
        }
        value state = get(*one->values[MACHINE], "state");
        bool is_new = one->machine.status == MACHINE_NEW;
        if (!is_new && one->machine.due_tick > self->full_ticks) {
            continue;
        }
        if (says(state, "Work")) {
            work(self, one, is_new);
        } else if (!says(state, "Burn")) {
            blink(self, one, says(state, "Lit") == is_new || one->machine.failed_lit,
                  one->machine.poke);
        } else if (is_new) {
            one->machine = (machine){MACHINE_HOLDS_COROUTINE, .due_tick = self->full_ticks + 5};
            model_put(self, one, MACHINE,
                      MAP({"name", text("Fuse")}, {"state", state}, {"vars", NO_PAIRS}));
        } else {
            push(&burnt, natural(one->id));
        }
    }
    model_destroy(self, burnt);
}

static void heal(model *self, entity *to, int amount) {
    if (to->values[HEALTH]) {
        int64_t health = ((int64_t)field_of(to, HEALTH, "value") * 3 + amount) % 100;
        model_put(self, to, HEALTH, MAP({"value", integer((health + 100) % 100)}));
    }
    model_emit(self, "healed", natural(to->id), NULL, NULL);
}

static void ring(model *self, letter taken) {
    double from_tick = taken.has_delay ? taken.due_tick : (double)self->full_ticks;
    model_emit(self, "rang", natural(taken.entity), NULL, NULL);
    if (taken.amount == 0) {
        return;
    }
    if (from_tick != floor(from_tick)) {
        tally("timer", "between_ticks");
    }
    model_send(self, (letter){taken.entity, from_tick + 2.5, "Ring", "tock", taken.amount - 1,
                              .has_delay = true});
}

/* False if its handler fails. */
bool model_deliver(model *self, letter taken) {
    entity *to = model_find(self, taken.entity);
    value name = text(taken.name);
    if (!to) {
        return true;
    }
    if (says(name, "Heal") && taken.amount == 7 && !to->values[TEAM]) {
        return false;
    }
    if (says(name, "Heal")) {
        heal(self, to, taken.amount);
    } else if (says(name, "Echo")) {
        model_send(self, (letter){to->id, (double)self->full_ticks, .name = "Heal",
                                  .amount = taken.amount});
    } else if (says(name, "Ring")) {
        ring(self, taken);
    } else if (says(name, "Interact")) {
        tally("interaction", "message");
        model_emit(self, "touched", LIST(natural(to->id), natural(taken.interactor)), NULL, NULL);
    } else if (says(name, "Poke") && to->values[MACHINE] && to->machine.takes_poke) {
        blink(self, to, true, taken.amount);
    }
    return true;
}

static void deliver_letters(model *self) {
    for (letter *one = self->letters; one < self->letters + self->letter_count; one++) {
        one->is_due = one->due_tick <= (double)self->full_ticks;
    }
    for (;;) {
        letter *first = NULL;
        for (letter *one = self->letters; one < self->letters + self->letter_count; one++) {
            if (one->is_due && (!first || one->due_tick < first->due_tick)) {
                first = one;
            }
        }
        if (!first) {
            return;
        }
        letter taken = *first;
        memmove(first, first + 1, (self->letters + --self->letter_count - first) * sizeof *first);
        if (!model_deliver(self, taken)) {
            model_keep_failure(self, taken);
        }
    }
}

static value moved(const model *self, const entity *one, const char *axis) {
    double to = field_of(one, POSITION, axis) +
                field_of(one, VELOCITY, axis) * (self->edition == FAST ? 2 : 1);
    return real(fabs(to) > 24 ? 0 : to);
}

static void move(model *self) {
    EACH_ENTITY(one, self) {
        if (holds(one, SLOT(POSITION) | SLOT(VELOCITY)) && !one->values[FROZEN]) {
            model_put(self, one, POSITION,
                      MAP({"x", moved(self, one, "x")}, {"y", moved(self, one, "y")}));
        }
    }
}

static void reap(model *self) {
    value dying = NO_ITEMS;
    EACH_ENTITY(one, self) {
        if (one->values[HEALTH] && field_of(one, HEALTH, "value") <= 0) {
            push(&dying, natural(one->id));
        }
    }
    model_destroy(self, dying);
}

/* It fails on the crowned, and on a health that would overflow, and leaves those as they were. */
static void poison(model *self) {
    EACH_ENTITY(one, self) {
        if (holds(one, SLOT(HEALTH) | SLOT(POISONED)) && !one->values[CROWN] &&
            field_of(one, HEALTH, "value") > INT32_MIN) {
            int64_t health = (int64_t)field_of(one, HEALTH, "value") - 1;
            model_put(self, one, HEALTH, MAP({"value", integer(health)}));
            if (health % 4 == 0) {
                model_take(self, one, POISONED);
            }
        }
    }
}

static void thaw(model *self) {
    size_t frozen = 0;
    EACH_ENTITY(one, self) {
        frozen += one->values[FROZEN] != NULL;
    }
    if (self->full_ticks % 8 == 0 && frozen % 2 == 0) {
        EACH_ENTITY(one, self) {
            model_take(self, one, FROZEN);
        }
        model_emit(self, "thawed", natural(frozen), NULL, NULL);
    }
}

const char *const system_names[4] = {"move", "reap", "poison", "thaw"};
static void (*const systems[4])(model *self) = {move, reap, poison, thaw};

/* Nothing else writes Mirror, so a watcher that misses no change has this effect. */
void model_reflect_gold(model *self, bool is_loading) {
    EACH_ENTITY(one, self) {
        if (one->values[GOLD]) {
            model_put(self, one, MIRROR, *one->values[GOLD]);
        } else if (is_loading || one->was_watched) {
            model_take(self, one, MIRROR);
        }
        one->was_watched = is_loading ? one->was_watched : one->values[GOLD] != NULL;
    }
}

static void follow_parent(model *self, entity *child, bool *is_settled) {
    entity *parent = model_find(self, model_parent(child));
    if (!parent || is_settled[child - self->entities]) {
        return;
    }
    is_settled[child - self->entities] = true;
    follow_parent(self, parent, is_settled);
    if (holds(child, SLOT(POSITION) | SLOT(OFFSET)) && parent->values[POSITION]) {
        float x = (float)(field_of(parent, POSITION, "x") + field_of(child, OFFSET, "x"));
        float y = (float)(field_of(parent, POSITION, "y") + field_of(child, OFFSET, "y"));
        model_put(self, child, POSITION, MAP({"x", real(x)}, {"y", real(y)}));
    }
    if (child->values[TEAM] && parent->values[TEAM] &&
        (child->was_attached || parent->changed_team)) {
        model_put(self, child, TEAM, *parent->values[TEAM]);
    }
}

void model_end_tick(model *self, bool is_full) {
    if (is_full) {
        self->full_ticks++;
        see_players_off(self);
        run_machines(self);
        deliver_letters(self);
        for (size_t i = 0; i < WD_COUNT(systems); i++) {
            if (!(self->disabled_systems & 1U << i)) {
                systems[i](self);
            }
        }
        model_reflect_gold(self, false);
    }
    bool is_settled[MOST_ENTITIES] = {0};
    EACH_ENTITY(one, self) {
        follow_parent(self, one, is_settled);
    }
    EACH_ENTITY(one, self) {
        one->was_attached = one->changed_team = false;
    }
    self->in_tick = false;
}
