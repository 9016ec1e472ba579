/* Changes to an entity that the queue and families make once they have checked them. */
#ifndef WORLD_ENTITY_PRIVATE_H
#define WORLD_ENTITY_PRIVATE_H

#include "table.h"

/* Gives an unborn entity its first values, and so its life. */
bool wd_entity_bear(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                    wd_error *error);

/* Adds values at once. */
bool wd_entity_gain(wd_world *world, wd_place from, const wd_value *values, size_t count,
                    bool overwrites, wd_error *error);

#endif
