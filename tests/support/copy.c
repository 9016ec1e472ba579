#include "support/copy.h"

#include "support/trail.h"

static wd_bytes bytes_of(value packed) {
    return (wd_bytes){packed.via.bin.ptr, packed.via.bin.size};
}

uint64_t delta_subscription(value notification) {
    value method = item(notification, 1), delta = item(item(notification, 2), 0);
    uint64_t id = 0;
    if (says(method, "packed")) {
        REQUIRE(wd_packed_subscription(bytes_of(delta), &id), "a packed delta has no head");
    }
    return says(method, "delta") ? natural_of(get(delta, "sub")) : id;
}

value copy_row(const copy *self, uint64_t entity) {
    const wd_row *row = wd_rows_find(&self->rows, entity);
    return row ? row->values : NIL;
}

/* The SDK forgives these, but the loop that the manual gives would not. */
static void check_plain(const copy *self, value delta) {
    static const char *const lists[] = {"gone", "leave", "unset", "update", "enter"};
    bool is_reset = is_true(get(delta, "reset"));
    for (size_t i = 0; i < WD_COUNT(lists); i++) {
        value list = get(delta, lists[i]);
        for (size_t j = 0; j < size_of(list); j++) {
            value entry = item(list, j);
            const wd_row *row =
                wd_rows_find(&self->rows, natural_of(is_list(entry) ? item(entry, 0) : entry));
            bool is_held = row && !row->stale && !is_reset;
            REQUIRE(is_held == (strcmp(lists[i], "enter") != 0), "%s makes no sense for %s in %s",
                    lists[i], shown(entry), shown(delta));
        }
    }
}

static void note_departure(void *user, uint64_t entity, const wd_data *values, bool destroyed) {
    (void)values;
    copy *self = user;
    wd_vector_push(&self->departures,
                   (departure){entity, self->status.tick, destroyed, self->is_resetting});
}

void copy_apply(copy *self, value notification) {
    value delta = item(item(notification, 2), 0);
    uint64_t tick_before = self->status.tick;
    bool applied;
    if (is_map(delta)) {
        check_plain(self, delta);
        applied = wd_plain_apply(&delta, &self->rows, &self->status);
    } else {
        msgpack_zone zone;
        WD_CHECK(msgpack_zone_init(&zone, 512));
        applied =
            wd_packed_apply(bytes_of(delta), &self->layout, &zone, &self->rows, &self->status);
        msgpack_zone_destroy(&zone);
    }
    REQUIRE(applied, "the SDK refuses the delta %s", shown(delta));
    REQUIRE(self->status.tick >= tick_before, "a delta goes back in time: %s", shown(delta));
    self->is_resetting = self->rows.any_stale;
    if (self->status.complete) {
        wd_rows_end_first_set(&self->rows);
    }
    wd_rows_tell(&self->rows, &(wd_copy_def){.user = self, .on_leave = note_departure});
}

void copy_free(copy *self) {
    wd_rows_free(&self->rows);
    wd_layout_free(&self->layout);
    wd_vector_free(&self->departures);
    *self = (copy){0};
}
