#include "core/delta.h"

static bool is_true(const msgpack_object *object) {
    return wd_object_is(object, MSGPACK_OBJECT_BOOLEAN) && object->via.boolean;
}

static bool apply_departures(const msgpack_object *list, wd_rows *rows, bool destroyed) {
    msgpack_object_array entities = wd_object_items(list);
    for (size_t i = 0; i < entities.size; i++) {
        uint64_t entity;
        if (!wd_object_uint(&entities.ptr[i], &entity) || !wd_rows_leave(rows, entity, destroyed)) {
            return false;
        }
    }
    return true;
}

/* `changes` is a map of values to set, or a list of names to unset. */
static bool change_row(wd_rows *rows, wd_row *row, const msgpack_object *changes) {
    wd_bytes name;
    msgpack_object_map values = wd_object_pairs(changes);
    for (size_t i = 0; i < values.size; i++) {
        if (!wd_object_text(&values.ptr[i].key, &name)) {
            return false;
        }
        wd_rows_set(rows, row, wd_rows_intern(rows, name), &values.ptr[i].val);
    }
    msgpack_object_array lost = wd_object_items(changes);
    for (size_t i = 0; i < lost.size; i++) {
        if (!wd_object_text(&lost.ptr[i], &name)) {
            return false;
        }
        wd_rows_unset(rows, row, wd_rows_intern(rows, name));
    }
    return true;
}

static bool apply_rows(const msgpack_object *list, wd_rows *rows, bool entering) {
    msgpack_object_array items = wd_object_items(list);
    for (size_t i = 0; i < items.size; i++) {
        msgpack_object_array parts = wd_object_items(&items.ptr[i]);
        uint64_t entity;
        if (parts.size != 2 || !wd_object_uint(&parts.ptr[0], &entity) || entity == 0) {
            return false;
        }
        wd_row *row = entering ? wd_rows_enter(rows, entity) : wd_rows_find(rows, entity);
        if (!row || !change_row(rows, row, &parts.ptr[1])) {
            return false;
        }
    }
    return true;
}

bool wd_plain_apply(const msgpack_object *delta, wd_rows *rows, wd_copy_status *status) {
    long double time_seconds = 0;
    wd_object_number(wd_object_get(delta, "time"), &time_seconds);
    status->time_seconds = (double)time_seconds;
    status->complete = is_true(wd_object_get(delta, "complete"));
    wd_object_uint(wd_object_get(delta, "epoch"), &status->epoch);
    wd_object_uint(wd_object_get(delta, "tick"), &status->tick);
    wd_object_uint(wd_object_get(delta, "seq"), &status->seq);
    if (is_true(wd_object_get(delta, "reset"))) {
        wd_rows_begin_first_set(rows);
    }
    return apply_departures(wd_object_get(delta, "gone"), rows, true) &&
           apply_departures(wd_object_get(delta, "leave"), rows, false) &&
           apply_rows(wd_object_get(delta, "enter"), rows, true) &&
           apply_rows(wd_object_get(delta, "unset"), rows, false) &&
           apply_rows(wd_object_get(delta, "update"), rows, false);
}
