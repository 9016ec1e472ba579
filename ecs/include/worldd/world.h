/* A world: entities, their components and families, undo, and what changed.
 *
 * A world and everything made from it belong to one thread at a time. While a query is being
 * iterated, calls that would move rows (create, destroy, gaining or losing a component or tag,
 * family links) are queued and applied when the outermost iteration ends. */
#ifndef WORLDD_WORLD_H
#define WORLDD_WORLD_H

#include "type.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Zero asks for the default, given in brackets. */
typedef struct wd_world_limits {
    uint64_t world_entities;    /* (16 million; at most 2^25) */
    uint64_t world_bytes;       /* (4 GiB) */
    uint64_t schema_types;      /* (4,096) */
    uint64_t schema_components; /* (4,096; at most 32,767) */
    uint64_t entity_components; /* not counting tags (256) */
    uint64_t type_fields;       /* (256) */
    uint64_t type_bytes;        /* (64 KiB) */
    uint64_t type_depth;        /* (24) */
    uint64_t archetypes;        /* (16,384; at most 65,000) */
    uint64_t name_bytes;        /* (255) */
    uint64_t family_depth;      /* (1,024) */
    uint64_t query_terms;       /* (128) */
} wd_world_limits;

typedef struct wd_world_def {
    wd_world_limits limits;
    bool exact_changes; /* know which rows changed, not only which batches: 4 bytes a value */
    bool portable;      /* do not use AVX2, even where the processor has it */
} wd_world_def;

/* `def` may be NULL. */
wd_world *wd_world_create(const wd_world_def *def);
void wd_world_destroy(wd_world *world);
size_t wd_world_entity_count(const wd_world *world);

/* A component with a value to copy from; NULL `data` means its default. A call that adds rows may
 * move the world's memory, so copy a value from wd_entity_get before passing it to one. */
typedef struct wd_value {
    wd_component component;
    const void *data;
} wd_value;

/* Spells an array and its length in C: wd_entity_create(world, WD_VALUES({health, &hp}), NULL). */
#define WD_ARRAY_(type, ...)                                                                       \
    (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define WD_VALUES(...) WD_ARRAY_(wd_value, __VA_ARGS__)
#define WD_COMPONENTS(...) WD_ARRAY_(wd_component, __VA_ARGS__)

/* The id comes at once, also when the creation is queued. */
wd_entity wd_entity_create(wd_world *world, const wd_value *values, size_t count, wd_error *error);

/* Each `data` is an array of `entity_count` values. `entities`, if not NULL, receives the ids. */
bool wd_entity_create_many(wd_world *world, const wd_value *columns, size_t count,
                           size_t entity_count, wd_entity *entities, wd_error *error);

/* Destroys its descendants too. */
bool wd_entity_destroy(wd_world *world, wd_entity entity, wd_error *error);

/* `add` never overwrites; `set` adds or overwrites; `remove` skips what is not there. */
bool wd_entity_add(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                   wd_error *error);
bool wd_entity_set(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                   wd_error *error);
bool wd_entity_remove(wd_world *world, wd_entity entity, const wd_component *components,
                      size_t count, wd_error *error);

bool wd_entity_alive(const wd_world *world, wd_entity entity);

/* Whether it is alive and has them all. */
bool wd_entity_has(const wd_world *world, wd_entity entity, const wd_component *components,
                   size_t count);

/* The stored value, or NULL if there is none; a tag gives a pointer to nothing. It lasts until the
 * world next changes. */
const void *wd_entity_get(const wd_world *world, wd_entity entity, wd_component component);

/* wd_entity_get for each of them. In a large world, a few hundred at a time cost much less each. */
void wd_entity_get_many(const wd_world *world, const wd_entity *entities, size_t count,
                        wd_component component, const void **values);

/* A value to write through, which counts as a change. It lasts until the next call on this world
 * other than get, has, alive and ref. */
void *wd_entity_ref(wd_world *world, wd_entity entity, wd_component component);

/* An entity's type: its components and tags, sorted by id. Returns how many there are, and stores
 * them if they fit in `capacity`. */
size_t wd_entity_type(const wd_world *world, wd_entity entity, wd_component *components,
                      size_t capacity);

/* Leaves any earlier parent. `name` may be NULL; a cycle or a sibling's name is WD_CONFLICT. */
bool wd_entity_attach(wd_world *world, wd_entity child, wd_entity parent, const char *name,
                      wd_error *error);
bool wd_entity_detach(wd_world *world, wd_entity child, wd_error *error);
wd_entity wd_entity_parent(const wd_world *world, wd_entity child);

/* Returns how many there are, and stores them in the order attached if they fit in `capacity`. */
size_t wd_entity_children(wd_world *world, wd_entity parent, wd_entity *children, size_t capacity);

/* Every `begin` ends in `commit`, or in `undo`, which puts back all that changed since, the schema
 * too, and ends the iterations begun since. They nest. Ids are not handed out again. */
void wd_world_begin(wd_world *world);
void wd_world_commit(wd_world *world);
void wd_world_undo(wd_world *world);

/* A moment in a world's life, to ask later what changed since. */
typedef uint64_t wd_mark;

wd_mark wd_world_mark(wd_world *world);

/* Whether the value was gained or changed since. Without `exact_changes` it may also say so of a
 * value whose neighbour changed. */
bool wd_entity_changed(wd_world *world, wd_entity entity, wd_component component, wd_mark since);

#ifdef __cplusplus
}
#endif
#endif
