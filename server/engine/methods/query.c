/* query and count. */
#include "methods/ordering.h"
#include "methods/rows.h"
#include "requests/session.h"

enum { USUAL_ROWS = 10000, ENVELOPE_BYTES = 64 };

/* How large a page may grow: a reply must also fit in its connection's output. */
static size_t page_bytes(const wd_call *call) {
    uint64_t most = call->engine->limits.reply_bytes;
    most = call->session ? WD_MIN(most, wd_session_hard_bytes(call->session) / 2) : most;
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
        size_t cursor_bytes =
            ordering ? wd_ordering_text_bytes(call, ordering, entities[packed]) : 0;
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
    wd_key(call->out, "tick");
    call->session && call->engine->in_tick ? wd_pack_nil(call->out)
                                           : wd_pack_uint(call->out, call->engine->moment.tick);
    wd_key(call->out, "rows");
    size_t packed = pack_rows(call, found->items, WD_MIN(found->count, limit), select, ordering);
    wd_key(call->out, "next");
    if (packed == found->count) {
        wd_pack_nil(call->out);
    } else if (ordering) {
        wd_ordering_pack_cursor(call, ordering, found->items[packed - 1]);
    } else {
        wd_pack_uint(call->out, found->items[packed - 1]);
    }
}

static bool query(wd_call *call, const wd_selection *selection, wd_ids *found) {
    const msgpack_object *order = wd_call_option(call, "order"),
                         *after = wd_call_option(call, "after"),
                         *given = wd_call_option(call, "select");
    uint64_t limit = WD_MIN(USUAL_ROWS, call->engine->limits.query_rows), after_id = 0;
    wd_terms select;
    wd_ordering ordering;
    if (!wd_call_uint(call, wd_call_option(call, "limit"), "limit", &limit) ||
        !WD_WITHIN(&call->engine->limits, query_rows, limit, WD_TOO_LARGE, "limit", call->error) ||
        (limit == 0 && !wd_fail(call->error, WD_BAD_REQUEST, "limit must be at least 1")) ||
        (given && !wd_call_select(call, given, &select)) || !wd_call_may_scan(call)) {
        return false;
    }
    /* One more than the page, to learn whether it is the last. */
    if (order) {
        if (!wd_ordering_read(call, order, selection, &ordering) ||
            !wd_ordering_select(call, &ordering, selection, after, limit + 1, found)) {
            return false;
        }
    } else if (after && !wd_object_uint(after, &after_id)) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "after must be the next of a query with the same order");
    } else {
        wd_call_charge_scan(call, wd_view_select(call->engine, call->viewer, selection, after_id,
                                                 limit + 1, found));
    }
    pack_page(call, found, limit, given ? &select : NULL, order ? &ordering : NULL);
    return true;
}

bool wd_method_query(wd_call *call) {
    wd_selection selection;
    wd_ids found = {0};
    bool ok = wd_selection_read(call, wd_call_arg(call, 0), &call->engine->scratch, &selection) &&
              query(call, &selection, &found);
    wd_selection_release(&selection);
    wd_vector_free(&found);
    return ok;
}

static void count_rows(void *count, const wd_batch *rows) {
    *(size_t *)count += wd_bits_count(rows->mask, WD_BATCH_WORDS);
}

bool wd_method_count(wd_call *call) {
    wd_selection selection;
    bool ok = wd_selection_read(call, wd_call_arg(call, 0), &call->engine->scratch, &selection) &&
              wd_call_may_scan(call);
    if (ok) {
        size_t count = 0;
        wd_call_charge_scan(
            call, wd_view_each(call->engine, call->viewer, &selection, count_rows, &count));
        wd_pack_uint(call->out, count);
    }
    wd_selection_release(&selection);
    return ok;
}
