/* Families. A child holds the component @parent; the lists of children are an index over it. */
#ifndef WORLD_FAMILY_H
#define WORLD_FAMILY_H

#include "base/ids.h"
#include "worldd/world.h"

enum { WD_PARENT = 1 };

/* Only wd_family_attach writes it. */
typedef struct wd_parent {
    wd_entity entity;
    wd_blob *name;
    uint64_t order; /* among its siblings */
} wd_parent;

/* What becomes of a child whose link is queued, and cannot be made when its turn comes. */
typedef enum wd_child_kind {
    WD_CHILD_OLD,
    WD_CHILD_NEWBORN, /* dies if the parent has died, as it would have with it */
} wd_child_kind;

/* An empty name is none. */
bool wd_family_attach(wd_world *world, wd_entity child, wd_entity parent, wd_bytes name,
                      wd_child_kind kind, wd_error *error);

/* Has the next child that is attached get this `order`, if no earlier one has had as much. */
void wd_family_skip_to_order(wd_world *world, uint64_t order);

/* Appends them in the order attached. */
void wd_family_children(wd_world *world, wd_entity parent, wd_ids *children);
wd_entity wd_family_child_named(wd_world *world, wd_entity parent, wd_bytes name);

/* Zero without a parent. */
size_t wd_family_depth(wd_world *world, wd_entity entity);

#endif
