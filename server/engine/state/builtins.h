/* The components that every world has. */
#ifndef ENGINE_BUILTINS_H
#define ENGINE_BUILTINS_H

#include "schema/schema.h"
#include "worldd/world.h"

/* They follow the library's WD_PARENT. */
enum { WD_OWNER = 2, WD_GROUP, WD_MACHINE };

typedef struct wd_machine_value {
    wd_blob *name, *state, *vars;
} wd_machine_value;

void wd_builtins_register(wd_world *world);

/* The value of a component that is one string, such as @owner; no bytes if there is none. */
wd_bytes wd_entity_text(const wd_world *world, wd_entity entity, wd_component component);

#endif
