#include "schema/type.h"

#include "base/text.h"

#define BUILTIN(id, text, bytes, blob_type)                                                        \
    [id] = {.name = (text),                                                                        \
            .kind = (id),                                                                          \
            .size = (bytes),                                                                       \
            .alignment = (bytes),                                                                  \
            .has_blobs = (id) >= WD_STRING,                                                        \
            .spans = (const wd_span[]){{0, bytes, blob_type}},                                     \
            .span_count = 1}
#define PLAIN(id, text, bytes) BUILTIN(id, text, bytes, NULL)
#define BLOB(id, text) BUILTIN(id, text, sizeof(wd_blob *), &builtins[id])

static const wd_type builtins[WD_OBJECT + 1] = {
    PLAIN(WD_BOOL, "bool", 1), PLAIN(WD_I8, "i8", 1),   PLAIN(WD_I16, "i16", 2),
    PLAIN(WD_I32, "i32", 4),   PLAIN(WD_I64, "i64", 8), PLAIN(WD_U8, "u8", 1),
    PLAIN(WD_U16, "u16", 2),   PLAIN(WD_U32, "u32", 4), PLAIN(WD_U64, "u64", 8),
    PLAIN(WD_F32, "f32", 4),   PLAIN(WD_F64, "f64", 8), PLAIN(WD_ENTITY, "entity", 8),
    BLOB(WD_STRING, "string"), BLOB(WD_BYTES, "bytes"), BLOB(WD_ANY, "any"),
    BLOB(WD_OBJECT, "object"),
};

const wd_type *wd_type_builtin(wd_kind kind) {
    return &builtins[kind];
}

typedef WD_VECTOR(wd_span) span_list;

static void add_spans(span_list *spans, const wd_type *type, uint32_t offset) {
    for (uint32_t i = 0; i < type->span_count; i++) {
        wd_span span = type->spans[i];
        wd_span *last = spans->count ? &spans->items[spans->count - 1] : NULL;
        span.offset += offset;
        if (last && !last->blob && !span.blob && last->offset + last->size == span.offset) {
            last->size += span.size;
        } else {
            wd_vector_push(spans, span);
        }
    }
}

static void keep_spans(wd_arena *arena, wd_type *type, span_list *spans) {
    type->spans = wd_arena_copy(arena, spans->items, spans->count * sizeof(wd_span));
    type->span_count = (uint32_t)spans->count;
    wd_vector_free(spans);
}

const wd_type *wd_type_make_array(wd_arena *arena, const wd_type *element, uint32_t length) {
    wd_buffer name = {0};
    wd_buffer_printf(&name, "%s[%.0u]", element->name, length);
    wd_type *type = WD_ARENA_NEW(arena, wd_type, 1);
    *type = (wd_type){.name = wd_arena_copy(arena, name.data, name.size),
                      .kind = length ? WD_ARRAY : WD_LIST,
                      .size = length ? element->size * length : sizeof(wd_blob *),
                      .alignment = length ? element->alignment : sizeof(wd_blob *),
                      .depth = element->depth + 1,
                      .has_blobs = !length || element->has_blobs,
                      .element = element,
                      .length = length};
    wd_buffer_free(&name);

    span_list spans = {0};
    if (!length) {
        wd_vector_push(&spans, (wd_span){0, type->size, type});
    }
    for (uint32_t i = 0; i < length; i++) {
        add_spans(&spans, element, i * element->size);
    }
    keep_spans(arena, type, &spans);
    return type;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const wd_field *)a)->name, ((const wd_field *)b)->name);
}

/* Widest first, so that only the end is padded. */
static size_t choose_offsets(wd_field *fields, size_t count) {
    uint32_t size = 0;
    for (uint32_t alignment = 8; alignment; alignment /= 2) {
        for (size_t i = 0; i < count; i++) {
            if (fields[i].type->alignment == alignment) {
                fields[i].offset = size;
                size += fields[i].type->size;
            }
        }
    }
    return size;
}

wd_type *wd_type_make_struct(wd_arena *arena, const char *name, wd_field *fields, size_t count,
                             size_t size_bytes) {
    wd_type *type = WD_ARENA_NEW(arena, wd_type, 1);
    *type = (wd_type){.name = wd_arena_strdup(arena, name),
                      .kind = WD_STRUCT,
                      .alignment = 1,
                      .depth = 1,
                      .fields = fields,
                      .field_count = (uint32_t)count};
    wd_sort(fields, count, sizeof *fields, compare_names);
    size_t size = size_bytes && count ? size_bytes : choose_offsets(fields, count);

    span_list spans = {0};
    for (wd_field *field = fields; field < fields + count; field++) {
        field->name_bytes = (uint32_t)strlen(field->name);
        type->alignment = WD_MAX(type->alignment, field->type->alignment);
        type->depth = WD_MAX(type->depth, field->type->depth + 1);
        type->has_blobs |= field->type->has_blobs;
        add_spans(&spans, field->type, field->offset);
    }
    type->size = (uint32_t)wd_align_up(size, type->alignment);
    keep_spans(arena, type, &spans);
    return type;
}

const wd_type *wd_type_innermost(const wd_type *type) {
    while (type->element) {
        type = type->element;
    }
    return type;
}

bool wd_type_equal(const wd_type *a, const wd_type *b) {
    return a == b || (strcmp(a->name, b->name) == 0 && wd_type_same_layout(a, b));
}

bool wd_type_same_layout(const wd_type *a, const wd_type *b) {
    if (a->kind != b->kind || a->size != b->size || a->field_count != b->field_count) {
        return false;
    }
    for (uint32_t i = 0; i < a->field_count; i++) {
        const wd_field *x = &a->fields[i], *y = &b->fields[i];
        if (x->offset != y->offset || strcmp(x->name, y->name) != 0 ||
            !wd_type_equal(x->type, y->type)) {
            return false;
        }
    }
    return !a->element || wd_type_equal(a->element, b->element);
}

const wd_field *wd_type_find_field(const wd_type *type, wd_bytes name) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const wd_field *field = &type->fields[i];
        if (field->name_bytes == name.size && field->name[0] == *(const char *)name.data &&
            (name.size == 1 || memcmp(field->name, name.data, name.size) == 0)) {
            return field->hidden ? NULL : field;
        }
    }
    return NULL;
}

bool wd_type_no_field(const wd_type *type, const char *owner, wd_bytes name, wd_code code,
                      wd_error *error) {
    wd_hint hint = {.wrong = name};
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!type->fields[i].hidden) {
            wd_hint_offer(&hint, type->fields[i].name);
        }
    }
    if (type->kind != WD_STRUCT) {
        wd_hint_offer(&hint, "value");
    }
    return wd_fail(error, code, "%s has no field '%.*s'%s", owner, WD_SHOW(name),
                   wd_hint_words(&hint));
}

const wd_type *wd_type_follow(const wd_type *type, const char *owner, wd_bytes path,
                              uint32_t *offset, wd_error *error) {
    *offset = 0;
    if (path.size == 0 || (type->kind != WD_STRUCT && wd_bytes_equal(path, wd_bytes_of("value")))) {
        return type;
    }
    for (const char *at = path.data, *end = at + path.size;;) {
        const char *dot = memchr(at, '.', (size_t)(end - at));
        wd_bytes name = {at, (size_t)((dot ? dot : end) - at)};
        const wd_field *field = wd_type_find_field(type, name);
        if (!field) {
            wd_type_no_field(type, owner, name, WD_BAD_REQUEST, error);
            return NULL;
        }
        *offset += field->offset;
        type = field->type;
        if (!dot) {
            return type;
        }
        owner = field->name;
        at = dot + 1;
    }
}

const char *wd_type_name(const wd_type *type) {
    return type->name;
}

size_t wd_type_size_bytes(const wd_type *type) {
    return type->size;
}

const wd_type *wd_type_field(const wd_type *type, const char *name, size_t *offset_bytes) {
    const wd_field *field = wd_type_find_field(type, wd_bytes_of(name));
    if (field && offset_bytes) {
        *offset_bytes = field->offset;
    }
    return field ? field->type : NULL;
}
