#include "core/rows.h"

typedef enum notice_kind { ENTERED, ENTERED_AGAIN, CHANGED, LEFT, DESTROYED } notice_kind;

typedef struct wd_row_change {
    notice_kind kind;
    uint64_t entity;
    const char *component;
    msgpack_object former_values; /* the notice's own */
} wd_row_change;

static const msgpack_object no_values = {.type = MSGPACK_OBJECT_MAP};

static void free_values(const msgpack_object *values) {
    msgpack_object_map pairs = wd_object_pairs(values);
    for (size_t i = 0; i < pairs.size; i++) {
        wd_object_disown(&pairs.ptr[i].val);
    }
    free(pairs.ptr);
}

static msgpack_object_kv *find_pair(const msgpack_object *values, const char *component) {
    for (size_t i = 0; i < values->via.map.size; i++) {
        if (values->via.map.ptr[i].key.via.str.ptr == component) {
            return &values->via.map.ptr[i];
        }
    }
    return NULL;
}

wd_row *wd_rows_find(const wd_rows *rows, uint64_t entity) {
    const uint64_t *position = wd_map_find(&rows->positions, entity);
    return position ? &rows->rows.items[*position] : NULL;
}

const char *wd_rows_intern(wd_rows *rows, wd_bytes name) {
    char *text = wd_string_map_find(&rows->names, name);
    if (!text) {
        text = wd_arena_copy(&rows->name_texts, name.data, name.size);
        wd_string_map_put(&rows->names, (wd_bytes){text, name.size}, text);
    }
    return text;
}

wd_row *wd_rows_enter(wd_rows *rows, uint64_t entity) {
    wd_row *row = wd_rows_find(rows, entity);
    if (row) {
        wd_vector_push(&rows->notices, (wd_row_change){ENTERED_AGAIN, entity, NULL, row->values});
    } else {
        wd_vector_push(&rows->notices, (wd_row_change){ENTERED, entity, NULL, no_values});
        *wd_map_insert(&rows->positions, entity) = rows->rows.count;
        wd_vector_reserve(&rows->rows, 1);
        row = &rows->rows.items[rows->rows.count++];
    }
    *row = (wd_row){.entity = entity, .values = no_values, .entering = true};
    return row;
}

bool wd_rows_leave(wd_rows *rows, uint64_t entity, bool destroyed) {
    wd_row *row = wd_rows_find(rows, entity);
    if (!row || row->entering) {
        return !row;
    }
    wd_vector_push(&rows->notices,
                   (wd_row_change){destroyed ? DESTROYED : LEFT, entity, NULL, row->values});
    *row = rows->rows.items[--rows->rows.count];
    *wd_map_insert(&rows->positions, row->entity) = (uint64_t)(row - rows->rows.items);
    wd_map_remove(&rows->positions, entity);
    return true;
}

const msgpack_object *wd_row_value(const wd_row *row, const char *component) {
    const msgpack_object_kv *pair = find_pair(&row->values, component);
    return pair ? &pair->val : NULL;
}

static void note_change(wd_rows *rows, const wd_row *row, const char *component) {
    if (!row->entering) {
        wd_vector_push(&rows->notices, (wd_row_change){CHANGED, row->entity, component, no_values});
    }
}

void wd_rows_set(wd_rows *rows, wd_row *row, const char *component, const msgpack_object *value) {
    msgpack_object_kv *pair = find_pair(&row->values, component);
    if (!pair || !wd_object_equal(&pair->val, value)) {
        note_change(rows, row, component);
    }
    if (pair) {
        wd_object_disown(&pair->val);
    } else {
        msgpack_object_map *pairs = &row->values.via.map;
        pairs->ptr = wd_realloc(pairs->ptr, (pairs->size + 1) * sizeof *pairs->ptr);
        pair = &pairs->ptr[pairs->size++];
        pair->key = wd_object_of_text(wd_bytes_of(component));
    }
    pair->val = wd_object_own(value);
}

void wd_rows_unset(wd_rows *rows, wd_row *row, const char *component) {
    msgpack_object_kv *pair = find_pair(&row->values, component);
    if (pair) {
        wd_object_disown(&pair->val);
        *pair = row->values.via.map.ptr[--row->values.via.map.size];
        note_change(rows, row, component);
    }
}

void wd_rows_begin_first_set(wd_rows *rows) {
    for (size_t i = 0; i < rows->rows.count; i++) {
        rows->rows.items[i].stale = rows->any_stale = true;
    }
}

void wd_rows_end_first_set(wd_rows *rows) {
    for (size_t i = rows->any_stale ? rows->rows.count : 0; i-- > 0;) {
        if (rows->rows.items[i].stale) {
            wd_rows_leave(rows, rows->rows.items[i].entity, false);
        }
    }
    rows->any_stale = false;
}

static void tell_change(const wd_copy_def *def, const wd_row *row, const char *component) {
    if (def->on_change) {
        def->on_change(def->user, row->entity, component, wd_data_of(wd_row_value(row, component)));
    }
}

static void tell_differences(const wd_copy_def *def, const wd_row *row,
                             const msgpack_object *former_values) {
    for (size_t i = 0; i < former_values->via.map.size; i++) {
        const char *component = former_values->via.map.ptr[i].key.via.str.ptr;
        if (!wd_row_value(row, component)) {
            tell_change(def, row, component);
        }
    }
    for (size_t i = 0; i < row->values.via.map.size; i++) {
        const msgpack_object_kv *now = &row->values.via.map.ptr[i];
        const msgpack_object_kv *then = find_pair(former_values, now->key.via.str.ptr);
        if (!then || !wd_object_equal(&then->val, &now->val)) {
            tell_change(def, row, now->key.via.str.ptr);
        }
    }
}

static void tell(wd_rows *rows, const wd_copy_def *def, const wd_row_change *notice) {
    if (notice->kind == LEFT || notice->kind == DESTROYED) {
        if (def->on_leave) {
            def->on_leave(def->user, notice->entity, wd_data_of(&notice->former_values),
                          notice->kind == DESTROYED);
        }
        return;
    }
    wd_row *row = wd_rows_find(rows, notice->entity);
    if (!row) {
        return;
    }
    row->entering = false;
    if (notice->kind == CHANGED) {
        tell_change(def, row, notice->component);
    } else if (notice->kind == ENTERED_AGAIN) {
        tell_differences(def, row, &notice->former_values);
    } else if (def->on_enter) {
        def->on_enter(def->user, row->entity, wd_data_of(&row->values));
    }
}

void wd_rows_tell(wd_rows *rows, const wd_copy_def *def) {
    for (size_t i = 0; i < rows->notices.count; i++) {
        tell(rows, def, &rows->notices.items[i]);
        free_values(&rows->notices.items[i].former_values);
    }
    rows->notices.count = 0;
}

void wd_rows_free(wd_rows *rows) {
    wd_rows_tell(rows, &(wd_copy_def){0});
    for (size_t i = 0; i < rows->rows.count; i++) {
        free_values(&rows->rows.items[i].values);
    }
    wd_vector_free(&rows->rows);
    wd_vector_free(&rows->notices);
    wd_map_free(&rows->positions);
    wd_string_map_free(&rows->names);
    wd_arena_free(&rows->name_texts);
}
