/* A world's types and registrations.
 *
 * Nothing here is changed in place. An edit puts a new object under a name and logs the old one, so
 * edits can be rewound, and a pointer to a type stays good for as long as a value of it does. */
#ifndef SCHEMA_SCHEMA_H
#define SCHEMA_SCHEMA_H

#include "base/string_map.h"
#include "schema/value.h"
#include "worldd/world.h"

typedef enum wd_read_rule {
    WD_READ_ALL,
    WD_READ_GROUP,
    WD_READ_OWNER,
    WD_READ_SERVER
} wd_read_rule;
typedef enum wd_write_rule { WD_WRITE_SERVER, WD_WRITE_OWNER } wd_write_rule;
typedef enum wd_save_rule { WD_SAVE_COMMIT, WD_SAVE_SNAPSHOT, WD_SAVE_NEVER } wd_save_rule;

/* The options of a registration that only the daemon sets. */
typedef struct wd_policy {
    wd_read_rule read;
    wd_write_rule write;
    wd_save_rule save;
    double precision;
    wd_component offset;
    const char *const *index; /* paths of the fields to look up by equality */
    size_t index_count;
} wd_policy;

typedef struct wd_registration {
    wd_component id;
    const char *name; /* a built-in one's begins with '@' */
    size_t name_bytes;
    const wd_type *type;
    const void *default_value; /* never NULL */
    bool has_default;
    bool unique;
    int64_t schema_id;
    wd_route route;
    wd_route route_option;
    wd_policy policy;
    wd_history history;
} wd_registration;

typedef struct wd_registration_def {
    wd_component_def component;
    wd_policy policy;
    wd_history history;
    wd_component id; /* for one that is built in or stored; else zero */
} wd_registration_def;

/* Either the types or the registrations are set; `before` or `after` may be NULL. */
typedef struct wd_edit {
    const wd_type *type_before, *type_after;
    const wd_registration *before, *after;
} wd_edit;

typedef struct wd_schema {
    const wd_world_limits *limits;
    wd_heap heap;
    wd_arena arena;
    wd_string_map types, components;
    WD_VECTOR(const wd_registration *) by_id; /* with NULL for an unused id */
    WD_VECTOR(wd_edit) edits;
    size_t builtin_types; /* which no limit counts */
    uint64_t version;     /* grows with each edit, and each rewind of one */
    bool keep_dropped;    /* definitions keep the fields that they drop, for migrations to read */
} wd_schema;

typedef struct wd_schema_mark {
    size_t edits;
    wd_arena_mark arena;
    size_t id_count;
} wd_schema_mark;

void wd_schema_init(wd_schema *schema, const wd_world_limits *limits);
void wd_schema_free(wd_schema *schema);
wd_schema_mark wd_schema_now(const wd_schema *schema);
void wd_schema_rewind(wd_schema *schema, wd_schema_mark mark);

/* Reads a type's text. Arrays and lists are made in `arena`. */
const wd_type *wd_schema_type(const wd_schema *schema, wd_arena *arena, wd_bytes text,
                              wd_error *error);

/* A struct that is checked like any other, but not entered under its name. */
wd_type *wd_schema_build(const wd_schema *schema, wd_arena *arena, const wd_type_def *def,
                         wd_error *error);

/* These change no stored value, and one that fails may leave edits to rewind: see world/edit.h. */
const wd_type *wd_schema_define(wd_schema *schema, const wd_type_def *def, wd_error *error);
wd_component wd_schema_register(wd_schema *schema, const wd_registration_def *def, wd_error *error);
void wd_schema_put_type(wd_schema *schema, const wd_type *type);
void wd_schema_put(wd_schema *schema, wd_component id, const wd_registration *registration);

/* The registration that one with this name and schema_id would replace, if any. */
const wd_registration *wd_schema_predecessor(const wd_schema *schema, wd_bytes name,
                                             int64_t schema_id);

/* Checks what registrations say of each other, once a run of edits is complete. */
bool wd_schema_check(const wd_schema *schema, wd_error *error);

static inline const wd_registration *wd_schema_component(const wd_schema *schema, uint64_t id) {
    return id < schema->by_id.count ? schema->by_id.items[id] : NULL;
}

static inline bool wd_registration_is_builtin(const wd_registration *registration) {
    return registration->name[0] == '@';
}

/* Each fails with WD_NO_SUCH_COMPONENT. */
const wd_registration *wd_schema_by_id(const wd_schema *schema, uint64_t id, wd_error *error);
const wd_registration *wd_schema_by_name(const wd_schema *schema, wd_bytes name, wd_error *error);
const wd_registration *wd_schema_by_type(const wd_schema *schema, wd_bytes type, wd_error *error);

/* The defined types, each after those that it uses. Free the array. */
const wd_type **wd_schema_sorted_types(const wd_schema *schema, size_t *count);

/* Fails unless the name is well formed and within `name_bytes`; `what` is "component" or such. */
bool wd_schema_check_name(const wd_schema *schema, wd_bytes name, const char *what,
                          wd_error *error);

#endif
