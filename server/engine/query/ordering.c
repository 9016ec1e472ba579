#include "query/ordering.h"

wd_ordering wd_ordering_by_distance(const wd_state *state, const wd_near *near, bool descends) {
    wd_ordering ordering = {
        .path.component = near->axes.component, .near = near, .descends = descends};
    /* A component that is closed to the caller has no axes, and matches nothing. */
    if (near->axes.count) {
        wd_near_centre(state->world, near, ordering.centre);
    }
    return ordering;
}

wd_sort_key wd_ordering_key(const wd_state *state, const wd_viewer *viewer,
                            const wd_ordering *ordering, wd_entity entity) {
    const wd_registration *registration =
        wd_schema_component(state->schema, ordering->path.component);
    return wd_sort_key_of(ordering, entity, wd_view_get(state, viewer, entity, registration));
}

typedef struct page {
    const wd_state *state;
    const wd_viewer *viewer;
    const wd_ordering *ordering;
    WD_VECTOR(wd_sort_key) keys;
    size_t most;
    wd_sort_key after; /* with no entity if there is none, */
    wd_sort_key last;  /* and so is this, until the page has been full */
} page;

static void trim(page *self) {
    wd_sort(self->keys.items, self->keys.count, sizeof(wd_sort_key), wd_sort_key_compare);
    if (self->keys.count > self->most) {
        self->keys.count = self->most;
        self->last = self->keys.items[self->most - 1];
    }
}

static void keep_first(void *context, const wd_batch *rows) {
    page *self = context;
    WD_EACH_ROW (row, rows) {
        wd_sort_key key =
            wd_ordering_key(self->state, self->viewer, self->ordering, rows->entities[row]);
        if ((!self->after.entity || wd_sort_key_compare(&key, &self->after) > 0) &&
            (!self->last.entity || wd_sort_key_compare(&key, &self->last) < 0)) {
            wd_vector_push(&self->keys, key);
        }
    }
    if (self->keys.count / 2 > self->most) {
        trim(self);
    }
}

/* The nearest few, as game code asks for them in every tick, need no sort keys. */
enum { FEW = 8 };

typedef struct nearest_few {
    const wd_world *world;
    const wd_ordering *ordering;
    size_t most, count;
    struct candidate {
        double squared;
        wd_entity entity;
    } kept[FEW + 1];
} nearest_few;

static void keep_nearest(void *context, const wd_batch *rows) {
    nearest_few *self = context;
    const wd_axes *axes = &self->ordering->near->axes;
    WD_EACH_ROW (row, rows) {
        wd_entity entity = rows->entities[row];
        double squared = wd_near_distance_squared(
            axes, wd_entity_get(self->world, entity, axes->component), self->ordering->centre);
        size_t at = self->count;
        for (;
             at && (squared < self->kept[at - 1].squared ||
                    (squared == self->kept[at - 1].squared && entity < self->kept[at - 1].entity));
             at--) {
            self->kept[at] = self->kept[at - 1];
        }
        self->kept[at] = (struct candidate){squared, entity};
        self->count += self->count < self->most;
    }
}

static size_t select_nearest(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                             const wd_ordering *ordering, size_t most, wd_ids *found) {
    nearest_few self = {state->world, ordering, .most = most};
    size_t examined = wd_view_each(state, viewer, prepared, keep_nearest, &self);
    found->count = 0;
    for (size_t i = 0; i < self.count; i++) {
        wd_vector_push(found, self.kept[i].entity);
    }
    return examined;
}

size_t wd_ordering_select(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                          const wd_ordering *ordering, const wd_sort_key *after, size_t most,
                          wd_ids *found) {
    if (ordering->near && !ordering->descends && !after->entity && most <= FEW) {
        return select_nearest(state, viewer, prepared, ordering, most, found);
    }
    page self = {state, viewer, ordering, .most = most, .after = *after};
    size_t examined = wd_view_page(state, viewer, prepared,
                                   &(wd_page){ordering, *after, .most = most}, keep_first, &self);
    trim(&self);
    found->count = 0;
    for (size_t i = 0; i < self.keys.count; i++) {
        wd_vector_push(found, self.keys.items[i].entity);
    }
    wd_vector_free(&self.keys);
    return examined;
}
