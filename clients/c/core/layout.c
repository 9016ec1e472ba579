#include "core/layout.h"

#include "protocol/frame.h"

typedef struct defined_type {
    const msgpack_object *fields;
    wd_shape *shape; /* NULL until something uses it */
} defined_type;

typedef struct builder {
    wd_arena *arena;
    wd_string_map defined;
} builder;

static const struct {
    const char *names;
    wd_shape shape;
} builtins[] = {
    {"bool", {.kind = WD_SHAPE_BOOL}},
    {"i8 i16 i32 i64", {.kind = WD_SHAPE_INT}},
    {"u8 u16 u32 u64", {.kind = WD_SHAPE_UINT}},
    {"entity", {.kind = WD_SHAPE_ENTITY}},
    {"f32", {.kind = WD_SHAPE_F32}},
    {"f64", {.kind = WD_SHAPE_F64}},
    {"string", {.kind = WD_SHAPE_STRING}},
    {"bytes", {.kind = WD_SHAPE_BYTES}},
    {"any", {.kind = WD_SHAPE_ANY}},
};

static const wd_shape *shape_named(builder *self, wd_bytes name, size_t depth);

static const wd_shape *builtin_named(wd_bytes name) {
    for (size_t i = 0; i < WD_COUNT(builtins); i++) {
        wd_bytes word;
        for (const char *rest = builtins[i].names; wd_next_word(&rest, &word);) {
            if (wd_bytes_equal(word, name)) {
                return &builtins[i].shape;
            }
        }
    }
    return NULL;
}

static const wd_shape *sequence_named(builder *self, wd_bytes name, size_t depth) {
    const char *text = wd_arena_copy(self->arena, name.data, name.size);
    const char *bracket = strrchr(text, '[');
    if (!bracket || strcmp(bracket + 1 + strspn(bracket + 1, "0123456789"), "]") != 0) {
        return NULL;
    }
    wd_shape *shape = WD_ARENA_NEW(self->arena, wd_shape, 1);
    shape->kind = bracket[1] == ']' ? WD_SHAPE_LIST : WD_SHAPE_ARRAY;
    shape->count = strtoull(bracket + 1, NULL, 10);
    shape->element = shape_named(self, (wd_bytes){text, (size_t)(bracket - text)}, depth + 1);
    return shape->element ? shape : NULL;
}

static int compare_fields(const void *a, const void *b) {
    return wd_bytes_compare(((const wd_shape_field *)a)->name, ((const wd_shape_field *)b)->name);
}

static const wd_shape *build_struct(builder *self, defined_type *type, size_t depth) {
    msgpack_object_map pairs = wd_object_pairs(type->fields);
    wd_shape *shape = type->shape = WD_ARENA_NEW(self->arena, wd_shape, 1);
    *shape = (wd_shape){WD_SHAPE_STRUCT, pairs.size, NULL,
                        WD_ARENA_NEW(self->arena, wd_shape_field, pairs.size)};
    for (size_t i = 0; i < pairs.size; i++) {
        wd_bytes name, type_name;
        if (!wd_object_text(&pairs.ptr[i].key, &name) ||
            !wd_object_text(&pairs.ptr[i].val, &type_name)) {
            return NULL;
        }
        name.data = wd_arena_copy(self->arena, name.data, name.size);
        shape->fields[i] = (wd_shape_field){name, shape_named(self, type_name, depth + 1)};
        if (!shape->fields[i].shape) {
            return NULL;
        }
    }
    wd_sort(shape->fields, shape->count, sizeof *shape->fields, compare_fields);
    return shape;
}

static const wd_shape *shape_named(builder *self, wd_bytes name, size_t depth) {
    if (depth > WD_DEEPEST_MESSAGE) {
        return NULL;
    }
    defined_type *type = wd_string_map_find(&self->defined, name);
    if (type) {
        return type->shape ? type->shape : build_struct(self, type, depth);
    }
    const wd_shape *builtin = builtin_named(name);
    return builtin ? builtin : sequence_named(self, name, depth);
}

static bool add_component(wd_layout *layout, builder *self, const msgpack_object *sent,
                          size_t position, wd_rows *rows) {
    uint64_t id;
    wd_bytes name, type_name;
    if (!wd_object_uint(wd_object_get(sent, "id"), &id) || id == UINT64_MAX ||
        !wd_object_text(wd_object_get(sent, "name"), &name) ||
        !wd_object_text(wd_object_get(sent, "type"), &type_name)) {
        return false;
    }
    long double precision = 0;
    wd_object_number(wd_object_get(sent, "precision"), &precision);
    layout->components[position] = (wd_layout_component){
        wd_rows_intern(rows, name), shape_named(self, type_name, 0), (double)precision};
    *wd_map_insert(&layout->positions, id + 1) = position;
    return layout->components[position].shape != NULL;
}

bool wd_layout_read(wd_layout *layout, const msgpack_object *sent, wd_rows *rows) {
    wd_layout_free(layout);
    builder self = {.arena = &layout->arena};
    msgpack_object_map types = wd_object_pairs(wd_object_get(sent, "types"));
    for (size_t i = 0; i < types.size; i++) {
        wd_bytes name;
        if (wd_object_text(&types.ptr[i].key, &name)) {
            defined_type *type = WD_ARENA_NEW(self.arena, defined_type, 1);
            type->fields = &types.ptr[i].val;
            wd_string_map_put(&self.defined, name, type);
        }
    }
    msgpack_object_array components = wd_object_items(wd_object_get(sent, "components"));
    layout->components = WD_ARENA_NEW(self.arena, wd_layout_component, components.size);
    bool read = wd_object_uint(wd_object_get(sent, "epoch"), &layout->epoch);
    for (size_t i = 0; read && i < components.size; i++) {
        read = add_component(layout, &self, &components.ptr[i], i, rows);
    }
    wd_string_map_free(&self.defined);
    if (!read) {
        wd_layout_free(layout);
    }
    return read;
}

const wd_layout_component *wd_layout_find(const wd_layout *layout, uint64_t id) {
    const uint64_t *position = wd_map_find(&layout->positions, id + 1);
    return position ? &layout->components[*position] : NULL;
}

void wd_layout_free(wd_layout *layout) {
    wd_arena_free(&layout->arena);
    wd_map_free(&layout->positions);
    *layout = (wd_layout){0};
}
