/* Creating, changing and destroying entities. */
#ifndef ENGINE_WRITES_H
#define ENGINE_WRITES_H

#include "ops/prefabs.h"

/* Entities that exist, each named once. See wd_op_check_entity and wd_op_list. */
typedef struct wd_entities {
    const wd_entity *ids;
    size_t count;
} wd_entities;

/* The options of `create`. All are optional. */
typedef struct wd_creation {
    wd_prefab *prefab; /* for its children: its own values come by wd_prefab_values */
    wd_entity parent;
    wd_bytes name, owner;
} wd_creation;

/* Makes `count` entities, and stores their ids. */
bool wd_op_create(wd_ops *ops, const wd_creation *creation, wd_values *values, size_t count,
                  wd_entity *entities, wd_error *error);

/* One entity, with no values but its prefab's. Zero if that fails. */
wd_entity wd_op_create_from_prefab(wd_ops *ops, const wd_creation *creation, wd_error *error);

/* `changed` gets how many entities did. */
bool wd_op_add(wd_ops *ops, wd_entities target, wd_values *values, size_t *changed,
               wd_error *error);
bool wd_op_set(wd_ops *ops, const wd_viewer *viewer, wd_entities target, wd_values *values,
               wd_error *error);
bool wd_op_remove(wd_ops *ops, wd_entities target, wd_terms components, size_t *changed,
                  wd_error *error);

/* `died` counts descendants too. */
bool wd_op_destroy(wd_ops *ops, wd_entities target, size_t *died, wd_error *error);

bool wd_op_attach(wd_ops *ops, wd_entity child, wd_entity parent, wd_bytes name, wd_error *error);
bool wd_op_detach(wd_ops *ops, wd_entity child, wd_error *error);

#endif
