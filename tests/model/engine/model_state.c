/* The model's entities, families, letters and events. */
#include "model.h"
#include "support/trail.h"

void model_copy(model *to, const model *from) {
    memcpy(to, from, offsetof(model, letters));
    memcpy(to->letters, from->letters, from->letter_count * sizeof(letter));
    memcpy(to->failures, from->failures, from->failure_count * sizeof(failure));
    memcpy(to->entities, from->entities, from->entity_count * sizeof(entity));
}

entity *model_find(const model *self, uint64_t id) {
    for (size_t i = 0; id && i < self->entity_count; i++) {
        if (self->entities[i].id == id) {
            return (entity *)&self->entities[i];
        }
    }
    return NULL;
}

/* The engine chooses rising ids. One that it used again would not match the model's. */
entity *model_spawn(request *self) {
    model *world = self->model;
    REQUIRE(world->entity_count < MOST_ENTITIES, "the model is full");
    uint64_t chosen =
        natural_of(is_list(self->answer) ? item(self->answer, self->spawned++) : self->answer);
    world->last_id = WD_MAX(world->last_id + 1, chosen);
    world->changes++;
    world->entities[world->entity_count] = (entity){.id = world->last_id};
    return &world->entities[world->entity_count++];
}

void model_put(model *self, entity *holder, size_t slot, value given) {
    if (!holder->values[slot] || !same(*holder->values[slot], given)) {
        holder->values[slot] = keep(given);
        holder->held |= SLOT(slot);
        holder->changed_team |= slot == TEAM;
        self->changes++;
    }
}

void model_take(model *self, entity *holder, size_t slot) {
    self->changes += holder->values[slot] != NULL;
    holder->values[slot] = NULL;
    holder->held &= ~SLOT(slot);
}

uint64_t model_parent(const entity *child) {
    return child->values[PARENT] ? natural_of(get(*child->values[PARENT], "entity")) : 0;
}

static bool descends_from(const model *self, const entity *one, uint64_t ancestor) {
    for (; one; one = model_find(self, model_parent(one))) {
        if (one->id == ancestor) {
            return true;
        }
    }
    return false;
}

void model_attach(request *self, entity *child, uint64_t parent, value name) {
    model *world = self->model;
    value link = MAP({"entity", natural(parent)}, {"name", is_nil(name) ? text("") : name});
    if (!model_find(world, parent)) {
        refuse(self, WD_NO_SUCH_ENTITY);
        return;
    }
    bool conflicts = descends_from(world, model_find(world, parent), child->id);
    for (size_t i = 0; i < world->entity_count && !is_nil(name); i++) {
        const entity *other = &world->entities[i];
        conflicts |= other != child && other->values[PARENT] && same(link, *other->values[PARENT]);
    }
    if (conflicts) {
        refuse(self, WD_CONFLICT);
    } else {
        child->attached = model_parent(child) == parent ? child->attached : ++world->last_order;
        child->was_attached |= !child->values[PARENT] || !same(link, *child->values[PARENT]);
        model_put(world, child, PARENT, link);
    }
}

size_t model_destroy(model *self, value ids) {
    if (size_of(ids) == 0) {
        return 0;
    }
    view seen[PLAYER_COUNT];
    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        view_of(self, &(caller){player_names[i], PLAYER}, &seen[i]);
    }
    bool dies[MOST_ENTITIES] = {0};
    size_t before = self->entity_count;
    for (size_t i = 0; i < before; i++) {
        for (size_t j = 0; j < size_of(ids); j++) {
            dies[i] |= descends_from(self, &self->entities[i], natural_of(item(ids, j)));
        }
    }
    self->entity_count = 0;
    for (size_t i = 0; i < before; i++) {
        if (!dies[i]) {
            self->entities[self->entity_count++] = self->entities[i];
            continue;
        }
        grave *dug = keep_room(sizeof *dug);
        *dug = (grave){self->graves, self->entities[i].id, self->tick, 0, 0};
        for (size_t j = 0; j < PLAYER_COUNT; j++) {
            dug->seen_by |= (unsigned)seen[j].sees[i] << j;
            dug->shown_to |=
                (unsigned)(seen[j].sees[i] && size_of(ids) == 1 && self->players[j].sight) << j;
        }
        self->graves = dug;
        self->changes++;
    }
    return before - self->entity_count;
}

void model_check_unique(request *self, wd_code code) {
    slots once = 0, twice = 0;
    for (size_t i = 0; i < self->model->entity_count; i++) {
        twice |= once & self->model->entities[i].held;
        once |= self->model->entities[i].held;
    }
    EACH_SLOT(slot, twice) {
        if (self->model->schema->components[slot].is_unique) {
            refuse(self, code);
        }
    }
}

bool model_cancel(model *self, uint64_t id, const char *timer) {
    for (size_t i = 0; timer && i < self->letter_count; i++) {
        letter *one = &self->letters[i];
        if (one->entity == id && one->timer && strcmp(one->timer, timer) == 0) {
            memmove(one, one + 1, (--self->letter_count - i) * sizeof *one);
            return true;
        }
    }
    return false;
}

void model_send(model *self, letter sent) {
    model_cancel(self, sent.entity, sent.timer);
    REQUIRE(self->letter_count < MOST_LETTERS, "the model has no room for a message");
    self->letters[self->letter_count++] = sent;
}

void model_emit(model *self, const char *name, value payload, const char *to, const char *group) {
    event *emitted = keep_room(sizeof *emitted);
    *emitted = (event){.before = self->events,
                       .notice = keep(MAP({"name", text(name)}, {"payload", payload},
                                          {"tick", natural(self->tick)})),
                       .to = to,
                       .is_for_group = group};
    for (size_t i = 0; group && i < PLAYER_COUNT; i++) {
        emitted->players |= (unsigned)is_in_group(&self->players[i], text(group)) << i;
    }
    self->events = emitted;
}
