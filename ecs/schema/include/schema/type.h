/* Layouts. A type never changes: a migration makes a new one under the same name. */
#ifndef SCHEMA_TYPE_H
#define SCHEMA_TYPE_H

#include "base/arena.h"
#include "worldd/type.h"

typedef enum wd_kind {
    WD_BOOL,
    WD_I8,
    WD_I16,
    WD_I32,
    WD_I64,
    WD_U8,
    WD_U16,
    WD_U32,
    WD_U64,
    WD_F32,
    WD_F64,
    WD_ENTITY,
    WD_STRING, /* from here to WD_LIST a value is a wd_blob pointer */
    WD_BYTES,
    WD_ANY,
    WD_OBJECT,
    WD_LIST,
    WD_ARRAY,
    WD_STRUCT,
} wd_kind;

typedef struct wd_field {
    const char *name;
    const wd_type *type;
    uint32_t name_bytes;
    uint32_t offset;
    bool hidden; /* the library's own: saved, but neither shown nor hashed */
} wd_field;

/* A value, flattened: a run of plain bytes without padding, or one blob pointer. */
typedef struct wd_span {
    uint32_t offset, size;
    const wd_type *blob; /* its type, or NULL for plain bytes */
} wd_span;

typedef struct wd_rename {
    const char *name, *was;
} wd_rename;

/* What a definition says about the fields of the one before it. */
typedef struct wd_history {
    const wd_rename *renames;
    size_t rename_count;
    const char *const *drops;
    size_t drop_count;
} wd_history;

struct wd_type {
    const char *name; /* as it is written, such as "Vec2" or "f32[4]" */
    wd_kind kind;
    uint32_t size, alignment;
    uint32_t depth; /* of lists and maps in a value; zero for a scalar */
    bool has_blobs;

    const wd_type *element; /* of an array or list */
    uint32_t length;        /* of an array */

    const wd_field *fields; /* of a struct, sorted by name */
    uint32_t field_count;
    wd_history history;

    const wd_span *spans; /* in the order of the fields, which no layout changes */
    uint32_t span_count;
};

static inline bool wd_kind_is_integer(wd_kind kind) {
    return kind >= WD_I8 && kind <= WD_U64;
}

static inline bool wd_kind_is_float(wd_kind kind) {
    return kind == WD_F32 || kind == WD_F64;
}

static inline bool wd_kind_is_number(wd_kind kind) {
    return kind >= WD_I8 && kind <= WD_F64;
}

static inline bool wd_type_is_tag(const wd_type *type) {
    return type->size == 0;
}

/* For a kind up to WD_OBJECT. */
const wd_type *wd_type_builtin(wd_kind kind);

/* A length of zero makes a list. */
const wd_type *wd_type_make_array(wd_arena *arena, const wd_type *element, uint32_t length);

/* Takes `fields`, which must be in `arena`. A size of zero has it choose their offsets. */
wd_type *wd_type_make_struct(wd_arena *arena, const char *name, wd_field *fields, size_t count,
                             size_t size_bytes);

/* The type within any arrays and lists. */
const wd_type *wd_type_innermost(const wd_type *type);

/* The same names and the same layout, all the way down. */
bool wd_type_equal(const wd_type *a, const wd_type *b);

/* The same, but for their own two names. */
bool wd_type_same_layout(const wd_type *a, const wd_type *b);

/* NULL if there is none; hidden fields are not found. */
const wd_field *wd_type_find_field(const wd_type *type, wd_bytes name);

/* Fails with `code` and "<owner> has no field ...", suggesting the nearest. */
bool wd_type_no_field(const wd_type *type, const char *owner, wd_bytes name, wd_code code,
                      wd_error *error);

/* Follows a path such as "bounds.min.x". An empty one is the whole value, as is "value" in a type
 * that is not a struct. Fails with WD_BAD_REQUEST. */
const wd_type *wd_type_follow(const wd_type *type, const char *owner, wd_bytes path,
                              uint32_t *offset, wd_error *error);

#endif
