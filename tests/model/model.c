#include "model.h"

#include "base/buffer.h"

static size_t used_bytes(const model *self) {
    return offsetof(model, entities) + self->count * sizeof(model_entity);
}

model *model_copy(const model *from) {
    return memcpy(wd_alloc(used_bytes(from)), from, used_bytes(from));
}

void model_restore(model *to, const model *from) {
    unsigned clock = to->clock;
    memcpy(to, from, used_bytes(from));
    to->clock = clock;
}

static int compare_ids(const void *id, const void *entity) {
    wd_entity a = *(const wd_entity *)id, b = ((const model_entity *)entity)->id;
    return (a > b) - (a < b);
}

/* Ids only grow, so the list is sorted. */
model_entity *model_find(const model *self, wd_entity id) {
    return bsearch(&id, self->entities, self->count, sizeof(model_entity), compare_ids);
}

size_t model_holders(const model *self, part held) {
    size_t holders = 0;
    for (size_t i = 0; i < self->count; i++) {
        holders += self->entities[i].parts >> held & 1;
    }
    return holders;
}

void model_write(model *self, model_entity *entity, part written, int value) {
    static const int defaults[PARTS] = {[NUMBER] = 7, [PLACE] = 12};
    value = self->tags & BIT(written) ? 0 : value == DEFAULT ? defaults[written] : value;
    if (!(entity->parts & BIT(written)) || entity->values[written] != value) {
        entity->written_at[written] = ++self->clock;
    }
    entity->parts |= BIT(written);
    entity->values[written] = value;
}

static bool is_near(const model_entity *a, const model_entity *b, int radius) {
    if (!b || !(a->parts & b->parts & BIT(PLACE))) {
        return false;
    }
    int x = x_of(a->values[PLACE]) - x_of(b->values[PLACE]);
    int y = y_of(a->values[PLACE]) - y_of(b->values[PLACE]);
    return x * x + y * y <= radius * radius;
}

bool model_matches(const model *self, const model_filter *filter, const model_entity *entity) {
    unsigned parts = entity->parts;
    return (parts & filter->all) == filter->all && (!filter->any || parts & filter->any) &&
           !(parts & filter->none) &&
           (filter->team < 0 || (parts & BIT(TEAM) && entity->values[TEAM] == filter->team)) &&
           (filter->below < 0 || (parts & BIT(NUMBER) && entity->values[NUMBER] < filter->below)) &&
           (filter->radius < 0 ||
            is_near(entity, model_find(self, filter->centre), filter->radius));
}

/* How many links lead up from `id` to `ancestor`, or -1. Every line ends at the ancestor zero. */
static int steps_up(const model *self, wd_entity id, wd_entity ancestor) {
    int steps = 0;
    for (; id && id != ancestor; steps++) {
        id = model_find(self, id)->parent;
    }
    return id == ancestor ? steps : -1;
}

static void destroy(model *self, wd_entity id) {
    bool doomed[MOST_ENTITIES] = {0};
    for (size_t i = 0; i < self->count; i++) {
        const model_entity *each = &self->entities[i];
        doomed[i] = each->id == id || steps_up(self, each->parent, id) >= 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (!doomed[i]) {
            self->entities[kept++] = self->entities[i];
        }
    }
    self->count = kept;
}

static wd_code attach(model *self, model_entity *child, wd_entity parent, int name) {
    if (!model_find(self, parent)) {
        return WD_NO_SUCH_ENTITY;
    }
    if (steps_up(self, parent, child->id) >= 0) {
        return WD_CONFLICT;
    }
    int height = 0;
    for (const model_entity *other = self->entities; other < self->entities + self->count;
         other++) {
        if (name && other != child && other->parent == parent && other->name == name) {
            return WD_CONFLICT;
        }
        int below = steps_up(self, other->parent, child->id) + 1;
        height = WD_MAX(height, below);
    }
    if (steps_up(self, parent, 0) + height > DEEPEST_FAMILY) {
        return WD_TOO_LARGE;
    }
    child->order = child->parent == parent ? child->order : ++self->clock;
    child->parent = parent;
    child->name = name;
    return WD_OK;
}

static wd_code put(model *self, model_entity *entity, const op *change) {
    unsigned missing = change->parts & ~(entity ? entity->parts : 0);
    if (missing & BIT(CROWN) && model_holders(self, CROWN)) {
        return WD_CONFLICT;
    }
    if (!entity) {
        WD_CHECK(self->count < MOST_ENTITIES);
        entity = &self->entities[self->count++];
        *entity = (model_entity){.id = change->entity};
    }
    for (part each = 0; each < PARTS; each++) {
        if ((change->kind == SET ? change->parts : missing) & BIT(each)) {
            model_write(self, entity, each, change->value);
        }
    }
    return WD_OK;
}

wd_code model_apply(model *self, const op *change) {
    model_entity *entity = model_find(self, change->entity);
    if (change->kind == CREATE) {
        return put(self, NULL, change);
    }
    if (!entity) {
        return WD_NO_SUCH_ENTITY;
    }
    switch (change->kind) {
    case REMOVE: entity->parts &= ~change->parts; return WD_OK;
    case DESTROY: destroy(self, entity->id); return WD_OK;
    case ATTACH: return attach(self, entity, change->parent, change->value);
    case DETACH: entity->parent = 0; return WD_OK;
    default: return put(self, entity, change);
    }
}

wd_code model_apply_all(model *self, const op *changes, size_t count, size_t *skipped) {
    model *before = model_copy(self);
    wd_code code = WD_OK;
    *skipped = 0;
    for (size_t i = 0; code == WD_OK && i < count; i++) {
        code = model_apply(self, &changes[i]);
        *skipped += code == WD_NO_SUCH_ENTITY;
        code = code == WD_NO_SUCH_ENTITY ? WD_OK : code;
    }
    if (code != WD_OK) {
        model_restore(self, before);
    }
    free(before);
    return code;
}
