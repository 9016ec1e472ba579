/* Types, and the components that register them.
 *
 * A type is a layout. A component is one registration of a type, and a type may have many. Types
 * are written as text: "bool", "i8" to "i64", "u8" to "u64", "f32", "f64", "entity", "string",
 * "bytes", "any", "object", a defined type's name, "T[4]" or "T[]". A defined type with no fields
 * makes a tag. Types and their names belong to the world and last as long as it does. */
#ifndef WORLDD_TYPE_H
#define WORLDD_TYPE_H

#include <stddef.h>
#include <stdint.h>

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wd_world wd_world;
typedef struct wd_type wd_type;

/* Positive and below 2^53; zero is none. An id never names a second entity. */
typedef uint64_t wd_entity;

/* Positive; zero is none. */
typedef uint32_t wd_component;

/* Which callback of a visitor a registration asks for: see visitor.h. */
typedef enum wd_route {
    WD_ROUTE_STRONGEST, /* in a definition: the strongest that the type allows */
    WD_ROUTE_UNMANAGED,
    WD_ROUTE_STRUCT,
    WD_ROUTE_CLASS_NEW,
    WD_ROUTE_CLASS,
    WD_ROUTE_NEW,
    WD_ROUTE_UNCONSTRAINED,
} wd_route;

typedef struct wd_field_def {
    const char *name;
    const char *type;
    size_t offset_bytes; /* from offsetof; read only if the type gives its size */
    const char *was;     /* an earlier name, whose stored values this field takes */
} wd_field_def;

typedef struct wd_type_def {
    const char *name;
    const wd_field_def *fields;
    size_t field_count;
    size_t size_bytes;       /* from sizeof, or zero to let the library choose the layout */
    const char *const *drop; /* earlier fields whose stored values may be discarded */
    size_t drop_count;
} wd_type_def;

typedef struct wd_component_def {
    const char *name;
    const char *type;
    const void *default_value; /* copied; NULL for zero, empty or nil */
    int64_t schema_id;         /* if not zero: the same one under a new name renames */
    bool unique;               /* at most one entity may hold it */
    wd_route route;
} wd_component_def;

/* Defining the same thing again is harmless. Defining it differently migrates the stored values,
 * or fails with WD_SCHEMA_CONFLICT if that could lose data. Not allowed while iterating. */
const wd_type *wd_type_define(wd_world *world, const wd_type_def *def, wd_error *error);
wd_component wd_component_register(wd_world *world, const wd_component_def *def, wd_error *error);

/* WD_CONFLICT while an entity holds it. */
bool wd_component_unregister(wd_world *world, wd_component component, wd_error *error);

/* Each gives zero or NULL if there is no such component. */
wd_component wd_component_find(const wd_world *world, const char *name);
const char *wd_component_name(const wd_world *world, wd_component component);
const wd_type *wd_component_type(const wd_world *world, wd_component component);

const char *wd_type_name(const wd_type *type);
size_t wd_type_size_bytes(const wd_type *type);

/* The type of a field, and where it lies in a value; NULL if there is no such field. */
const wd_type *wd_type_field(const wd_type *type, const char *name, size_t *offset_bytes);

/* A string, bytes, any (MessagePack), list or object field is a `wd_blob *`: immutable and counted,
 * with NULL for empty or nil. The world takes its own reference to each blob in a value that it is
 * given; release yours before the world is destroyed. Replace a stored blob with wd_entity_set,
 * never through a pointer into the world. */
typedef struct wd_blob wd_blob;

wd_blob *wd_blob_make(wd_world *world, const void *data, size_t size_bytes);

/* `list` is a type such as "string[]"; `items` holds `count` values of its element type. */
wd_blob *wd_blob_make_list(wd_world *world, const wd_type *list, const void *items, size_t count);

/* `drop`, if any, runs with the last reference. Objects live in memory only. */
wd_blob *wd_blob_make_object(wd_world *world, void *object, void (*drop)(void *object));

/* Never NULL, and followed by a zero byte. */
const void *wd_blob_data(const wd_blob *blob);
size_t wd_blob_size_bytes(const wd_blob *blob);
void *wd_blob_object(const wd_blob *blob);
wd_blob *wd_blob_retain(wd_blob *blob);
void wd_blob_release(wd_blob *blob);

#ifdef __cplusplus
}
#endif
#endif
