/* Making entities: from values, and from prefabs with their children. */
#ifndef ENGINE_PREFABS_H
#define ENGINE_PREFABS_H

#include "game/declarations.h"
#include "methods/values.h"

/* The options of `create`. All are optional. */
typedef struct wd_birth {
    const wd_prefab *prefab;
    wd_entity parent;
    wd_bytes name, owner;
    bool is_spare; /* see WD_CHILD_SPARE */
} wd_birth;

const wd_prefab *wd_prefab_find(const wd_engine *engine, wd_bytes name, wd_error *error);

/* Links the game's prefabs to their children, and checks their values and depth. */
bool wd_prefabs_install(wd_engine *engine, wd_error *error);

/* The prefab's values, then `given` over them, then the owner. */
bool wd_birth_read_values(wd_call *call, const wd_birth *birth, const msgpack_object *given,
                          wd_values *values);
wd_entity wd_birth_give(wd_call *call, const wd_birth *birth, const wd_values *values);

/* Both of those, with no values but the prefab's. */
bool wd_birth_from_prefab(wd_call *call, const wd_birth *birth);

#endif
