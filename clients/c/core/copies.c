#include "core/copies.h"

#include "core/delta.h"
#include "data/format.h"

typedef enum stage { UNSUBSCRIBED, ASKING, SUBSCRIBED } stage;

struct wd_copies {
    wd_request_queue *requests;
    bool is_connected;
    WD_VECTOR(wd_copy *) all;
};

struct wd_copy {
    wd_request_queue *requests;
    wd_copy_def def;
    wd_data *args; /* of `subscribe` */
    stage stage;
    uint64_t id;
    bool closed; /* it stays until no callback is running and no reply is due */

    wd_rows rows;
    wd_layout layout;
    wd_copy_status status;
};

wd_copies *wd_copies_create(wd_request_queue *requests) {
    wd_copies *copies = WD_NEW(wd_copies);
    copies->requests = requests;
    return copies;
}

static void drop_rows(wd_copy *copy) {
    copy->status.complete = false;
    wd_rows_begin_first_set(&copy->rows);
    wd_rows_end_first_set(&copy->rows);
    wd_rows_tell(&copy->rows, &copy->def);
}

static void unsubscribe(wd_copy *copy) {
    copy->stage = UNSUBSCRIBED;
    wd_request_queue_send_own(copy->requests, NULL, NULL, "unsubscribe(%" PRIu64 ")", copy->id);
}

static void on_subscribed(void *user, const wd_data *result, const wd_error *error) {
    wd_copy *copy = user;
    if (error) {
        copy->stage = UNSUBSCRIBED;
        drop_rows(copy);
        if (copy->def.on_refused) {
            copy->def.on_refused(copy->def.user, error);
        }
        return;
    }
    copy->stage = SUBSCRIBED;
    copy->id = wd_data_uint(result);
    wd_rows_begin_first_set(&copy->rows);
    if (copy->closed) {
        unsubscribe(copy);
    }
}

static void subscribe(wd_copy *copy) {
    copy->stage = ASKING;
    wd_request_queue_send_own(copy->requests, on_subscribed, copy, "subscribe(...%p)",
                              (void *)copy->args);
}

/* Adds the option `format`. */
static wd_data *complete_args(const msgpack_object *given, bool plain, wd_arena *arena,
                              wd_error *error) {
    msgpack_object_array parts = given->via.array;
    const msgpack_object *options = parts.size == 2 ? &parts.ptr[1] : NULL;
    if (parts.size < 1 || parts.size > 2 ||
        !(wd_object_is_nil(options) || options->type == MSGPACK_OBJECT_MAP)) {
        wd_fail(error, WD_BAD_REQUEST, "a subscription takes a query, and then a map of options");
        return NULL;
    }
    if (wd_object_get(options, "format")) {
        wd_fail(error, WD_BAD_REQUEST, "set `plain` in the definition, not the option `format`");
        return NULL;
    }
    msgpack_object_map others = wd_object_pairs(options);
    msgpack_object_kv *pairs = WD_ARENA_NEW(arena, msgpack_object_kv, others.size + 1);
    for (size_t i = 0; i < others.size; i++) {
        pairs[i] = others.ptr[i];
    }
    pairs[others.size].key = wd_object_of_text(wd_bytes_of("format"));
    pairs[others.size].val = wd_object_of_text(wd_bytes_of(plain ? "plain" : "packed"));
    msgpack_object args[] = {parts.ptr[0],
                             {MSGPACK_OBJECT_MAP, .via.map = {others.size + 1, pairs}}};
    return wd_data_from_object(&(msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {2, args}});
}

wd_copy *wd_copies_add(wd_copies *copies, const wd_copy_def *def, const char *format,
                       va_list *arguments, wd_error *error) {
    wd_arena arena = {0};
    msgpack_object given;
    bool read = wd_format_args(&arena, format, arguments, &given, error);
    wd_data *args = read ? complete_args(&given, def && def->plain, &arena, error) : NULL;
    wd_arena_free(&arena);
    if (!args) {
        return NULL;
    }
    wd_copy *copy = WD_NEW(wd_copy);
    *copy =
        (wd_copy){.requests = copies->requests, .def = def ? *def : (wd_copy_def){0}, .args = args};
    wd_vector_push(&copies->all, copy);
    if (copies->is_connected) {
        subscribe(copy);
    }
    return copy;
}

void wd_copy_close(wd_copy *copy) {
    if (copy) {
        copy->closed = true;
        copy->def = (wd_copy_def){0};
        if (copy->stage == SUBSCRIBED) {
            unsubscribe(copy);
        }
    }
}

/* NULL for a delta that was on its way when its copy was closed. */
static wd_copy *find(const wd_copies *copies, uint64_t id) {
    for (size_t i = 0; i < copies->all.count; i++) {
        wd_copy *copy = copies->all.items[i];
        if (copy->stage == SUBSCRIBED && copy->id == id) {
            return copy;
        }
    }
    return NULL;
}

/* Half of a malformed delta is not left in the copy to be read. */
static bool finish_delta(wd_copy *copy, bool applied) {
    if (applied && copy->status.complete) {
        wd_rows_end_first_set(&copy->rows);
    }
    copy->status.complete &= applied;
    wd_rows_tell(&copy->rows, &copy->def);
    if (!applied) {
        drop_rows(copy);
    } else if (copy->def.on_delta) {
        copy->def.on_delta(copy->def.user, copy);
    }
    return applied;
}

bool wd_copies_on_plain(wd_copies *copies, const msgpack_object *delta) {
    uint64_t id;
    if (!wd_object_uint(wd_object_get(delta, "sub"), &id)) {
        return false;
    }
    wd_copy *copy = find(copies, id);
    return !copy || finish_delta(copy, wd_plain_apply(delta, &copy->rows, &copy->status));
}

bool wd_copies_on_packed(wd_copies *copies, const msgpack_object *delta, msgpack_zone *scratch) {
    wd_bytes bytes;
    uint64_t id;
    if (!wd_object_text(delta, &bytes) || !wd_packed_subscription(bytes, &id)) {
        return false;
    }
    wd_copy *copy = find(copies, id);
    return !copy || finish_delta(copy, wd_packed_apply(bytes, &copy->layout, scratch, &copy->rows,
                                                       &copy->status));
}

void wd_copies_cut_off(wd_copies *copies) {
    copies->is_connected = false;
    for (size_t i = 0; i < copies->all.count; i++) {
        copies->all.items[i]->stage = UNSUBSCRIBED;
        copies->all.items[i]->status.complete = false;
    }
}

void wd_copies_resume(wd_copies *copies) {
    copies->is_connected = true;
    for (size_t i = 0; i < copies->all.count; i++) {
        if (!copies->all.items[i]->closed) {
            subscribe(copies->all.items[i]);
        }
    }
}

void wd_copies_empty(wd_copies *copies) {
    for (size_t i = 0; i < copies->all.count; i++) {
        drop_rows(copies->all.items[i]);
    }
}

static void free_copy(wd_copy *copy) {
    wd_rows_free(&copy->rows);
    wd_layout_free(&copy->layout);
    wd_data_free(copy->args);
    free(copy);
}

void wd_copies_sweep(wd_copies *copies) {
    size_t kept = 0;
    for (size_t i = 0; i < copies->all.count; i++) {
        wd_copy *copy = copies->all.items[i];
        if (copy->closed && copy->stage == UNSUBSCRIBED) {
            free_copy(copy);
        } else {
            copies->all.items[kept++] = copy;
        }
    }
    copies->all.count = kept;
}

void wd_copies_silence(wd_copies *copies) {
    for (size_t i = 0; i < copies->all.count; i++) {
        copies->all.items[i]->def = (wd_copy_def){0};
    }
}

void wd_copies_destroy(wd_copies *copies) {
    for (size_t i = 0; i < copies->all.count; i++) {
        free_copy(copies->all.items[i]);
    }
    wd_vector_free(&copies->all);
    free(copies);
}

wd_copy_status wd_copy_status_of(const wd_copy *copy) {
    return copy->status;
}

size_t wd_copy_count(const wd_copy *copy) {
    return copy->rows.rows.count;
}

uint64_t wd_copy_entity(const wd_copy *copy, size_t position) {
    return position < copy->rows.rows.count ? copy->rows.rows.items[position].entity : 0;
}

const wd_data *wd_copy_get(const wd_copy *copy, uint64_t entity) {
    const wd_row *row = wd_rows_find(&copy->rows, entity);
    return row ? wd_data_of(&row->values) : NULL;
}
