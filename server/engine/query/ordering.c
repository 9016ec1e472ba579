#include "query/ordering.h"

#include <math.h>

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
    const uint8_t *value = wd_view_get(state, viewer, entity, registration);
    wd_sort_key key = {.entity = entity, .descends = ordering->descends};
    if (value && ordering->near) {
        key.number = wd_near_distance_squared(&ordering->near->axes, value, ordering->centre);
    } else if (value && wd_ordering_is_by_text(ordering)) {
        key.text = wd_blob_bytes(wd_value_blob(value + ordering->path.offset));
    } else if (value) {
        key.number = wd_value_number(ordering->path.type->kind, value + ordering->path.offset);
    }
    key.is_missing = !value || isnan(key.number);
    return key;
}

static int compare_keys(const void *a, const void *b) {
    const wd_sort_key *x = a, *y = b;
    int order = x->is_missing - y->is_missing;
    if (!x->is_missing && !y->is_missing) {
        order = x->text.data ? wd_bytes_compare(x->text, y->text)
                             : (x->number > y->number) - (x->number < y->number);
        order = x->descends ? (order < 0) - (order > 0) : order;
    }
    return order ? order : (x->entity > y->entity) - (x->entity < y->entity);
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
    wd_sort(self->keys.items, self->keys.count, sizeof(wd_sort_key), compare_keys);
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
        if ((!self->after.entity || compare_keys(&key, &self->after) > 0) &&
            (!self->last.entity || compare_keys(&key, &self->last) < 0)) {
            wd_vector_push(&self->keys, key);
        }
    }
    if (self->keys.count / 2 > self->most) {
        trim(self);
    }
}

size_t wd_ordering_select(wd_state *state, wd_viewer *viewer, const wd_selection *selection,
                          const wd_ordering *ordering, const wd_sort_key *after, size_t most,
                          wd_ids *found) {
    page self = {state, viewer, ordering, .most = most, .after = *after};
    size_t examined = wd_view_each(state, viewer, selection, keep_first, &self);
    trim(&self);
    found->count = 0;
    for (size_t i = 0; i < self.keys.count; i++) {
        wd_vector_push(found, self.keys.items[i].entity);
    }
    wd_vector_free(&self.keys);
    return examined;
}
