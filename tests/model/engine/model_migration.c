/* Carrying stored values from one schema to the next. */
#include "model.h"

typedef struct migration {
    const schema *before, *after;
    value was, drop;
    size_t subject_type; /* `was` and `drop` are about this one's fields */
} migration;

static const field *field_named(const type *of, value name) {
    for (size_t i = 0; i < of->field_count; i++) {
        if (says(name, of->fields[i].name)) {
            return &of->fields[i];
        }
    }
    return NULL;
}

/* The old field that a new one takes its value from, or NULL. */
static const field *source_of(const migration *self, const type *from, size_t to,
                              const char *name) {
    const field *source = field_named(from, text(name));
    return source || to != self->subject_type ? source : field_named(from, get(self->was, name));
}

static bool keeps_values(const migration *self, const shape *from, const shape *to);

static bool keeps_fields(const migration *self, const type *from, size_t to) {
    const type *after = &self->after->types[to];
    for (size_t i = 0; i < from->field_count; i++) {
        bool is_safe = false;
        for (size_t j = 0; to == self->subject_type && j < size_of(self->drop); j++) {
            is_safe |= says(item(self->drop, j), from->fields[i].name);
        }
        for (size_t j = 0; j < after->field_count; j++) {
            if (source_of(self, from, to, after->fields[j].name) == &from->fields[i]) {
                is_safe = keeps_values(self, from->fields[i].shape, after->fields[j].shape);
            }
        }
        if (!is_safe) {
            return false;
        }
    }
    return true;
}

static bool keeps_values(const migration *self, const shape *from, const shape *to) {
    if (is_whole_kind(from->kind) && is_whole_kind(to->kind)) {
        return lowest_of(to->kind) <= lowest_of(from->kind) &&
               highest_of(to->kind) >= highest_of(from->kind);
    }
    if (is_whole_kind(from->kind) && (to->kind == F32 || to->kind == F64)) {
        return highest_of(from->kind) <= (to->kind == F32 ? 0x1p24 : 0x1p53);
    }
    if (from->kind == ARRAY && to->kind == ARRAY) {
        return (to->length == 0 || (from->length && to->length >= from->length)) &&
               keeps_values(self, from->element, to->element);
    }
    if (from->kind == STRUCT && to->kind == STRUCT) {
        return keeps_fields(self, &self->before->types[from->type], to->type);
    }
    return from->kind == to->kind || is_tag(self->before, from) ||
           (from->kind == STRING && to->kind == BYTES) || (from->kind == F32 && to->kind == F64);
}

/* What is new comes from `fresh`. */
static value carried(const migration *self, const shape *from, const shape *to, value old,
                     value fresh) {
    if (is_tag(self->before, from)) {
        return fresh;
    }
    if (to->kind == ARRAY) {
        value items = NO_ITEMS;
        for (size_t i = 0; i < WD_MAX(size_of(old), to->length); i++) {
            value blank = to->length ? item(fresh, i) : zero_of(self->after, to->element);
            push(&items, i < size_of(old)
                             ? carried(self, from->element, to->element, item(old, i), blank)
                             : blank);
        }
        return items;
    }
    if (to->kind != STRUCT) {
        old.type = to->kind == BYTES ? MSGPACK_OBJECT_BIN : old.type;
        return to->kind == F32 || to->kind == F64 ? real(real_of(old)) : old;
    }
    const type *after = &self->after->types[to->type];
    value fields = NO_PAIRS;
    for (size_t i = 0; i < after->field_count; i++) {
        const field *one = &after->fields[i];
        const field *source =
            source_of(self, &self->before->types[from->type], to->type, one->name);
        value blank = get(fresh, one->name);
        put(&fields, one->name,
            source ? carried(self, source->shape, one->shape, get(old, source->name), blank)
                   : blank);
    }
    return after->field_count ? fields : truth(true);
}

void migrate(request *self, schema *after, size_t subject_type, size_t subject_slot,
             value options) {
    model *world = self->model;
    const schema *before = world->schema;
    migration plan = {before, after, get(options, "was"), get(options, "drop"), subject_type};
    const component *old = subject_slot == NO_SLOT ? NULL : &before->components[subject_slot];
    if ((subject_type < before->type_count &&
         !keeps_fields(&plan, &before->types[subject_type], subject_type)) ||
        (old && old->name &&
         !keeps_values(&plan, old->shape, after->components[subject_slot].shape))) {
        refuse(self, WD_SCHEMA_CONFLICT);
        return;
    }
    for (size_t slot = STOCK; slot < MOST_COMPONENTS; slot++) {
        const component *from = &before->components[slot];
        component *to = &after->components[slot];
        if (from->name && slot != subject_slot) {
            value zero = zero_of(after, to->shape);
            to->initial = keep(from->has_default
                                   ? carried(&plan, from->shape, to->shape, *from->initial, zero)
                                   : zero);
        }
        for (size_t i = 0; i < world->entity_count; i++) {
            entity *holder = &world->entities[i];
            if (holder->values[slot]) {
                model_put(
                    world, holder, slot,
                    carried(&plan, from->shape, to->shape, *holder->values[slot], *to->initial));
            }
        }
    }
    world->schema = after;
    world->changes++;
}
