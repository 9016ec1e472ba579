/* Kept points and exports, each of which is a copy of the whole model. */
#include <inttypes.h>
#include <stdio.h>

#include "model.h"

/* Whoever opens the copy finds its players away. */
model *model_freeze(const model *self) {
    model *copy = keep_room(sizeof *copy);
    model_copy(copy, self);
    for (player *one = copy->players; one < copy->players + PLAYER_COUNT; one++) {
        one->away_since_tick = one->connections ? copy->full_ticks : one->away_since_tick;
        one->connections = 0;
    }
    return copy;
}

/* NULL if no point has that label. */
const model *model_point(const model *self, value label) {
    const point *one = self->points;
    while (one && !says(label, one->label)) {
        one = one->before;
    }
    return one ? one->world : NULL;
}

static void set_label(model *self, value label, const model *world) {
    point *made = keep_room(sizeof *made);
    *made = (point){self->points, keep(label)->via.str.ptr, world};
    self->points = made;
}

value model_snapshot(request *self, value args) {
    value label = item(args, 0);
    if (model_point(self->model, label)) {
        if (!is_true(get(item(args, 1), "replace"))) {
            return refuse(self, WD_CONFLICT);
        }
        tally("snapshot", "replaced");
    }
    if (!is_nil(label)) {
        model *saved = model_freeze(self->model);
        model_forget_unsaved(saved);
        set_label(self->model, label, saved);
    }
    return natural(self->model->tick);
}

value model_drop_label(request *self, value args) {
    if (!model_point(self->model, item(args, 0))) {
        return refuse(self, WD_NOT_FOUND);
    }
    set_label(self->model, item(args, 0), NULL);
    return NIL;
}

/* The records of the kinds world, entity, failure and end. An import tests the others. */
value model_export(const model *self) {
    value records = LIST(at_least(MAP({"kind", text("world")}, {"tick", natural(self->tick)},
                                      {"full_ticks", natural(self->full_ticks)},
                                      {"entities", natural(self->entity_count)})));
    for (const entity *one = self->entities; one < self->entities + self->entity_count; one++) {
        push(&records, at_least(MAP({"kind", text("entity")}, {"id", natural(one->id)},
                                    {"values", row_of(self->schema, one, one->held)})));
    }
    for (size_t i = 0; i < self->failure_count; i++) {
        push(&records, at_least(failure_fields(&self->failures[i], "of")));
    }
    push(&records, at_least(MAP({"kind", text("end")})));
    return records;
}

/* What an import of it gives. An export has no ids of failures, nor how long a player was away. */
const model *model_archive(const model *self) {
    model *copy = model_freeze(self);
    for (size_t i = 0; i < copy->failure_count; i++) {
        copy->failures[i].id = 0;
    }
    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        copy->players[i].away_since_tick = copy->full_ticks;
    }
    return copy;
}

/* For `restore` and `import`, which first keep the present. */
void model_go_back(model *self, const model *past, const char *method) {
    char label[64];
    int length = snprintf(label, sizeof label, "before-%s-%" PRIu64, method, self->tick);
    for (unsigned attempt = 2; model_point(self, text(label)); attempt++) {
        snprintf(label + length, sizeof label - (size_t)length, "-%u", attempt);
    }
    const model *present = model_freeze(self);
    model_copy(self, past);
    self->edition = present->edition;
    self->is_paused = present->is_paused;
    self->tick = present->tick + 1;
    self->last_id = present->last_id;
    self->changes = present->changes;
    self->keys = present->keys;
    self->points = present->points;
    set_label(self, text(label), present);
}
