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

size_t wd_ordering_select(wd_state *state, wd_viewer *viewer, const wd_prepared_query *selection,
                          const wd_ordering *ordering, const wd_sort_key *after, size_t most,
                          wd_ids *found) {
    page self = {state, viewer, ordering, .most = most, .after = *after};
    size_t examined = wd_view_page(state, viewer, selection,
                                   &(wd_page){ordering, *after, .most = most}, keep_first, &self);
    trim(&self);
    found->count = 0;
    for (size_t i = 0; i < self.keys.count; i++) {
        wd_vector_push(found, self.keys.items[i].entity);
    }
    wd_vector_free(&self.keys);
    return examined;
}
