#include "methods/ordering.h"

#include <math.h>

typedef struct sort_key {
    long double number;
    wd_bytes text;
    wd_entity entity;
    bool is_missing, descends;
} sort_key;

static bool is_by_text(const wd_ordering *ordering) {
    return !ordering->near && ordering->path.type->kind > WD_ENTITY;
}

bool wd_ordering_read(wd_call *call, const msgpack_object *object, const wd_selection *selection,
                      wd_ordering *ordering) {
    wd_bytes text;
    if (!wd_object_text(object, &text)) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "order must be a path such as \"-Health.value\", not %s",
                       wd_object_kind(object));
    }
    *ordering = (wd_ordering){.descends = text.size && *(const char *)text.data == '-'};
    text = (wd_bytes){(const char *)text.data + ordering->descends, text.size - ordering->descends};
    if (wd_bytes_equal(text, wd_bytes_of("@distance"))) {
        ordering->near = selection->filter.near;
        ordering->path.component = ordering->near ? ordering->near->axes.component : 0;
        /* A component that is closed to the caller has no axes, and matches nothing. */
        if (ordering->near && ordering->near->axes.count) {
            wd_near_centre(call->world, ordering->near, ordering->centre);
        }
        return ordering->near ||
               wd_fail(call->error, WD_BAD_REQUEST, "the order @distance needs a query with near");
    }
    return wd_path_read(call, text, &ordering->path) &&
           (ordering->path.type->kind <= WD_BYTES ||
            wd_fail(call->error, WD_BAD_REQUEST, "%.*s is %s, which has no order: name a field",
                    WD_SHOW(text), ordering->path.type->name));
}

static sort_key key_of(const wd_call *call, const wd_ordering *ordering, wd_entity entity) {
    const wd_registration *registration =
        wd_schema_component(call->engine->schema, ordering->path.component);
    const uint8_t *value = wd_view_get(call->engine, call->viewer, entity, registration);
    sort_key key = {.entity = entity, .descends = ordering->descends};
    if (value && ordering->near) {
        key.number = wd_near_distance_squared(&ordering->near->axes, value, ordering->centre);
    } else if (value && is_by_text(ordering)) {
        key.text = wd_blob_bytes(wd_value_blob(value + ordering->path.offset));
    } else if (value) {
        key.number = wd_value_number(ordering->path.type->kind, value + ordering->path.offset);
    }
    key.is_missing = !value || isnan(key.number);
    return key;
}

static int compare_keys(const void *a, const void *b) {
    const sort_key *x = a, *y = b;
    int order = x->is_missing - y->is_missing;
    if (!x->is_missing && !y->is_missing) {
        order = x->text.data ? wd_bytes_compare(x->text, y->text)
                             : (x->number > y->number) - (x->number < y->number);
        order = x->descends ? (order < 0) - (order > 0) : order;
    }
    return order ? order : (x->entity > y->entity) - (x->entity < y->entity);
}

typedef struct page {
    const wd_call *call;
    const wd_ordering *ordering;
    WD_VECTOR(sort_key) keys;
    size_t most;
    sort_key after; /* with no entity if there is none, */
    sort_key last;  /* and so is this, until the page has been full */
} page;

static void trim(page *self) {
    wd_sort(self->keys.items, self->keys.count, sizeof(sort_key), compare_keys);
    if (self->keys.count > self->most) {
        self->keys.count = self->most;
        self->last = self->keys.items[self->most - 1];
    }
}

static void keep_first(void *context, const wd_batch *rows) {
    page *self = context;
    WD_EACH_ROW (row, rows) {
        sort_key key = key_of(self->call, self->ordering, rows->entities[row]);
        if ((!self->after.entity || compare_keys(&key, &self->after) > 0) &&
            (!self->last.entity || compare_keys(&key, &self->last) < 0)) {
            wd_vector_push(&self->keys, key);
        }
    }
    if (self->keys.count / 2 > self->most) {
        trim(self);
    }
}

static bool read_cursor(const wd_ordering *ordering, const msgpack_object *cursor, sort_key *key) {
    size_t size = wd_object_is(cursor, MSGPACK_OBJECT_ARRAY) ? cursor->via.array.size : 0;
    if (size < 1 || size > 2 || !wd_object_uint(&cursor->via.array.ptr[0], &key->entity) ||
        !key->entity) {
        return false;
    }
    const msgpack_object *value = &cursor->via.array.ptr[size - 1];
    key->descends = ordering->descends;
    key->is_missing = size == 1;
    bool ok = key->is_missing || (is_by_text(ordering) ? wd_object_text(value, &key->text)
                                                       : wd_object_number(value, &key->number));
    key->text.data = is_by_text(ordering) && !key->text.data ? "" : key->text.data;
    return ok && !isnan(key->number);
}

bool wd_ordering_select(wd_call *call, const wd_ordering *ordering, const wd_selection *selection,
                        const msgpack_object *cursor, size_t most, wd_ids *found) {
    page self = {.call = call, .ordering = ordering, .most = most};
    if (cursor && !read_cursor(ordering, cursor, &self.after)) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "after must be the next of a query with the same order");
    }
    wd_call_charge_scan(call,
                        wd_view_each(call->engine, call->viewer, selection, keep_first, &self));
    trim(&self);
    for (size_t i = 0; i < self.keys.count; i++) {
        wd_vector_push(found, self.keys.items[i].entity);
    }
    wd_vector_free(&self.keys);
    return true;
}

void wd_ordering_pack_cursor(wd_call *call, const wd_ordering *ordering, wd_entity entity) {
    sort_key key = key_of(call, ordering, entity);
    wd_pack_array(call->out, key.is_missing ? 1 : 2);
    wd_pack_uint(call->out, entity);
    if (key.is_missing) {
        return;
    }
    if (is_by_text(ordering)) {
        (ordering->path.type->kind == WD_STRING ? wd_pack_str : wd_pack_bin)(call->out, key.text);
    } else if (ordering->near || wd_kind_is_float(ordering->path.type->kind)) {
        wd_pack_f64(call->out, (double)key.number);
    } else {
        key.number < 0 ? wd_pack_int(call->out, (int64_t)key.number)
                       : wd_pack_uint(call->out, (uint64_t)key.number);
    }
}

size_t wd_ordering_text_bytes(const wd_call *call, const wd_ordering *ordering, wd_entity entity) {
    return is_by_text(ordering) ? key_of(call, ordering, entity).text.size : 0;
}
