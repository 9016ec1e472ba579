/* query and count. */
#include <math.h>

#include "methods/paging.h"
#include "methods/preparing.h"
#include "methods/rows.h"

enum { USUAL_ROWS = 10000, ENVELOPE_BYTES = 64 };

static bool read_order(wd_call *call, const msgpack_object *object,
                       const wd_prepared_query *prepared, wd_ordering *ordering) {
    wd_bytes text;
    if (!wd_object_text(object, &text)) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "order must be a path such as \"-Health.value\", not %s",
                       wd_object_kind(object));
    }
    *ordering = (wd_ordering){.descends = text.size && *(const char *)text.data == '-'};
    text = (wd_bytes){(const char *)text.data + ordering->descends, text.size - ordering->descends};
    if (wd_bytes_equal(text, wd_bytes_of("@distance"))) {
        if (!prepared->filter.near) {
            return wd_fail(call->error, WD_BAD_REQUEST,
                           "the order @distance needs a query with near");
        }
        *ordering = wd_ordering_by_distance(call->state, prepared->filter.near, ordering->descends);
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

void wd_paging_pack_cursor(const wd_state *state, const wd_viewer *viewer, const wd_paging *page,
                           wd_entity entity, wd_buffer *out) {
    if (!page->has_order) {
        wd_pack_uint(out, entity);
        return;
    }
    const wd_ordering *ordering = &page->ordering;
    wd_sort_key key = wd_ordering_key(state, viewer, ordering, entity);
    wd_pack_array(out, key.is_missing ? 1 : 2);
    wd_pack_uint(out, entity);
    if (key.is_missing) {
        return;
    }
    if (wd_ordering_is_by_text(ordering)) {
        (ordering->path.type->kind == WD_STRING ? wd_pack_str : wd_pack_bin)(out, key.text);
    } else if (ordering->near || wd_kind_is_float(ordering->path.type->kind)) {
        wd_pack_f64(out, (double)key.number);
    } else {
        key.number < 0 ? wd_pack_int(out, (int64_t)key.number)
                       : wd_pack_uint(out, (uint64_t)key.number);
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

static void pack_page(wd_call *call, const wd_ids *found, const wd_paging *page) {
    wd_pack_map(call->out, 3);
    wd_pack_key(call->out, "tick");
    call->is_clients && call->state->in_tick ? wd_pack_nil(call->out)
                                             : wd_pack_uint(call->out, call->state->moment.tick);
    wd_pack_key(call->out, "rows");
    size_t packed = pack_rows(call, found->items, WD_MIN(found->count, page->limit),
                              page->has_select ? &page->select : NULL,
                              page->has_order ? &page->ordering : NULL);
    wd_pack_key(call->out, "next");
    if (packed == found->count) {
        wd_pack_nil(call->out);
    } else {
        wd_paging_pack_cursor(call->state, call->viewer, page, found->items[packed - 1], call->out);
    }
}

bool wd_paging_read(wd_call *call, const wd_prepared_query *prepared, wd_paging *page) {
    const msgpack_object *order = wd_call_option(call, "order"),
                         *after = wd_call_option(call, "after"),
                         *select = wd_call_option(call, "select"),
                         *given_limit = wd_call_option(call, "limit");
    uint64_t limit = WD_MIN(USUAL_ROWS, call->state->limits.query_rows);
    *page = (wd_paging){.has_order = order != NULL, .has_select = select != NULL};
    if (!wd_call_uint(call, given_limit, "limit", &limit) ||
        !WD_WITHIN(&call->state->limits, query_rows, limit, WD_TOO_LARGE, "limit", call->error) ||
        (limit == 0 && !wd_fail(call->error, WD_BAD_REQUEST, "limit must be at least 1")) ||
        (select && !wd_call_select(call, select, &page->select)) ||
        (order && !read_order(call, order, prepared, &page->ordering))) {
        return false;
    }
    page->limit = given_limit || !call->decoder.from_script ? limit : INT32_MAX;
    return !after ||
           (order ? read_sort_key(&page->ordering, after, &page->after)
                  : wd_object_uint(after, &page->after.entity)) ||
           wd_fail(call->error, WD_BAD_REQUEST,
                   "after must be the next of a query with the same order");
}

bool wd_paging_list(wd_ops *ops, wd_viewer *viewer, const wd_prepared_query *prepared,
                    wd_paging *page, wd_ids *found, wd_error *error) {
    wd_ordering *ordering = page->has_order ? &page->ordering : NULL;
    /* The centre may have moved since the page was read. */
    if (ordering && ordering->near) {
        *ordering = wd_ordering_by_distance(ops->state, ordering->near, ordering->descends);
    }
    return wd_op_list(ops, viewer, prepared,
                      &(wd_query_page){ordering, page->after, page->limit + 1}, found, error);
}

bool wd_method_query(wd_call *call) {
    wd_prepared_query prepared;
    wd_paging page;
    wd_ids found = {0};
    bool ok =
        wd_prepared_query_read(call, wd_call_arg(call, 0), &call->state->scratch, &prepared) &&
        wd_paging_read(call, &prepared, &page) &&
        wd_paging_list(call->ops, call->viewer, &prepared, &page, &found, call->error);
    if (ok) {
        pack_page(call, &found, &page);
    }
    wd_prepared_query_release(&prepared);
    wd_vector_free(&found);
    return ok;
}

bool wd_method_count(wd_call *call) {
    wd_prepared_query prepared;
    size_t count = 0;
    bool ok =
        wd_prepared_query_read(call, wd_call_arg(call, 0), &call->state->scratch, &prepared) &&
        wd_op_count(call->ops, call->viewer, &prepared, &count, call->error);
    wd_prepared_query_release(&prepared);
    wd_pack_uint(call->out, count);
    return ok;
}
