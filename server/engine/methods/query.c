/* query and count. */
#include <math.h>

#include "methods/preparing.h"
#include "methods/rows.h"

enum { USUAL_ROWS = 10000, ENVELOPE_BYTES = 64 };

static bool read_order(wd_call *call, const msgpack_object *object,
                       const wd_prepared_query *selection, wd_ordering *ordering) {
    wd_bytes text;
    if (!wd_object_text(object, &text)) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "order must be a path such as \"-Health.value\", not %s",
                       wd_object_kind(object));
    }
    *ordering = (wd_ordering){.descends = text.size && *(const char *)text.data == '-'};
    text = (wd_bytes){(const char *)text.data + ordering->descends, text.size - ordering->descends};
    if (wd_bytes_equal(text, wd_bytes_of("@distance"))) {
        if (!selection->filter.near) {
            return wd_fail(call->error, WD_BAD_REQUEST,
                           "the order @distance needs a query with near");
        }
        *ordering =
            wd_ordering_by_distance(call->state, selection->filter.near, ordering->descends);
        return true;
    }
    return wd_path_read(call, text, &ordering->path) &&
           (ordering->path.type->kind <= WD_BYTES ||
            wd_fail(call->error, WD_BAD_REQUEST, "%.*s is %s, which has no order: name a field",
                    WD_SHOW(text), ordering->path.type->name));
}

static bool read_sort_key(const wd_ordering *ordering, const msgpack_object *cursor,
                          wd_sort_key *key) {
    size_t size = wd_object_is(cursor, MSGPACK_OBJECT_ARRAY) ? cursor->via.array.size : 0;
    if (size < 1 || size > 2 || !wd_object_uint(&cursor->via.array.ptr[0], &key->entity) ||
        !key->entity) {
        return false;
    }
    const msgpack_object *value = &cursor->via.array.ptr[size - 1];
    key->descends = ordering->descends;
    key->is_missing = size == 1;
    key->is_text = wd_ordering_is_by_text(ordering);
    return key->is_missing ||
           (key->is_text ? wd_object_text(value, &key->text)
                         : wd_object_number(value, &key->number) && !isnan(key->number));
}

/* The cursor for what follows this entity: its id and its value. */
static void pack_cursor(wd_call *call, const wd_ordering *ordering, wd_entity entity) {
    wd_sort_key key = wd_ordering_key(call->state, call->viewer, ordering, entity);
    wd_pack_array(call->out, key.is_missing ? 1 : 2);
    wd_pack_uint(call->out, entity);
    if (key.is_missing) {
        return;
    }
    if (wd_ordering_is_by_text(ordering)) {
        (ordering->path.type->kind == WD_STRING ? wd_pack_str : wd_pack_bin)(call->out, key.text);
    } else if (ordering->near || wd_kind_is_float(ordering->path.type->kind)) {
        wd_pack_f64(call->out, (double)key.number);
    } else {
        key.number < 0 ? wd_pack_int(call->out, (int64_t)key.number)
                       : wd_pack_uint(call->out, (uint64_t)key.number);
    }
}

/* How much of that cursor is text, which may be long. */
static size_t cursor_text_bytes(const wd_call *call, const wd_ordering *ordering,
                                wd_entity entity) {
    return wd_ordering_is_by_text(ordering)
               ? wd_ordering_key(call->state, call->viewer, ordering, entity).text.size
               : 0;
}

/* How large a page may grow: a reply must also fit in its connection's output. */
static size_t page_bytes(const wd_call *call) {
    uint64_t most = call->page_bytes;
    return most - WD_MIN(most / 2, ENVELOPE_BYTES + most / 16);
}

/* Returns how many it packed: at least one, if there is one. */
static size_t pack_rows(wd_call *call, const wd_entity *entities, size_t count,
                        const wd_terms *select, const wd_ordering *ordering) {
    wd_component_list all = {0};
    size_t head = wd_pack_open(call->out), room_bytes = page_bytes(call), packed = 0;
    for (; packed < count; packed++) {
        size_t before = call->out->size;
        wd_terms shown = select ? *select : wd_entity_list(call->world, entities[packed], &all);
        wd_pack_array(call->out, 2);
        wd_pack_uint(call->out, entities[packed]);
        wd_pack_components(call, entities[packed], &shown);
        size_t cursor_bytes = ordering ? cursor_text_bytes(call, ordering, entities[packed]) : 0;
        if (packed && call->out->size - head + cursor_bytes > room_bytes) {
            call->out->size = before;
            break;
        }
    }
    wd_pack_close_array(call->out, head, packed);
    wd_vector_free(&all);
    return packed;
}

static void pack_page(wd_call *call, const wd_ids *found, size_t limit, const wd_terms *select,
                      const wd_ordering *ordering) {
    wd_pack_map(call->out, 3);
    wd_pack_key(call->out, "tick");
    call->is_clients && call->state->in_tick ? wd_pack_nil(call->out)
                                             : wd_pack_uint(call->out, call->state->moment.tick);
    wd_pack_key(call->out, "rows");
    size_t packed = pack_rows(call, found->items, WD_MIN(found->count, limit), select, ordering);
    wd_pack_key(call->out, "next");
    if (packed == found->count) {
        wd_pack_nil(call->out);
    } else if (ordering) {
        pack_cursor(call, ordering, found->items[packed - 1]);
    } else {
        wd_pack_uint(call->out, found->items[packed - 1]);
    }
}

static bool query(wd_call *call, const wd_prepared_query *selection, wd_ids *found) {
    const msgpack_object *order = wd_call_option(call, "order"),
                         *after = wd_call_option(call, "after"),
                         *given = wd_call_option(call, "select");
    uint64_t limit = WD_MIN(USUAL_ROWS, call->state->limits.query_rows);
    wd_terms select;
    wd_ordering ordering;
    if (!wd_call_uint(call, wd_call_option(call, "limit"), "limit", &limit) ||
        !WD_WITHIN(&call->state->limits, query_rows, limit, WD_TOO_LARGE, "limit", call->error) ||
        (limit == 0 && !wd_fail(call->error, WD_BAD_REQUEST, "limit must be at least 1")) ||
        (given && !wd_call_select(call, given, &select)) ||
        (order && !read_order(call, order, selection, &ordering))) {
        return false;
    }
    /* One more than the page, to learn whether it is the last. */
    wd_query_page page = {.ordering = order ? &ordering : NULL, .most = limit + 1};
    if (after && !(order ? read_sort_key(&ordering, after, &page.after)
                         : wd_object_uint(after, &page.after.entity))) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "after must be the next of a query with the same order");
    }
    if (!wd_op_list(call->ops, call->viewer, selection, &page, found, call->error)) {
        return false;
    }
    pack_page(call, found, limit, given ? &select : NULL, page.ordering);
    return true;
}

bool wd_method_query(wd_call *call) {
    wd_prepared_query selection;
    wd_ids found = {0};
    bool ok =
        wd_prepared_query_read(call, wd_call_arg(call, 0), &call->state->scratch, &selection) &&
        query(call, &selection, &found);
    wd_prepared_query_release(&selection);
    wd_vector_free(&found);
    return ok;
}

bool wd_method_count(wd_call *call) {
    wd_prepared_query selection;
    size_t count = 0;
    bool ok =
        wd_prepared_query_read(call, wd_call_arg(call, 0), &call->state->scratch, &selection) &&
        wd_op_count(call->ops, call->viewer, &selection, &count, call->error);
    wd_prepared_query_release(&selection);
    wd_pack_uint(call->out, count);
    return ok;
}
