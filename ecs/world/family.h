/* What families keep beside the component @parent. */
#ifndef WORLD_FAMILY_PRIVATE_H
#define WORLD_FAMILY_PRIVATE_H

#include "base/map.h"
#include "world/family.h"

typedef struct wd_families {
    wd_map depths; /* a cache */
    uint64_t next_sibling;
} wd_families;

void wd_family_install(wd_world *world);
void wd_family_forget_depths(wd_world *world);
void wd_family_unlinking(wd_world *world, wd_entity child);

/* Appends the descendants of each entity in the list, each after its parent. */
void wd_family_descend(wd_world *world, wd_ids *entities);

#endif
