/* What the daemon does with entities beyond the installed header. */
#ifndef WORLD_ENTITY_H
#define WORLD_ENTITY_H

#include "base/buffer.h"
#include "worldd/world.h"

#define WD_HIGHEST_ENTITY ((UINT64_C(1) << 53) - 1)

/* Adds the value or, if the entity has the component, overwrites the bytes for which `mask` has
 * 0xff. A NULL mask is the whole value. Not while iterating. */
bool wd_entity_patch(wd_world *world, wd_entity entity, wd_component component, const void *value,
                     const uint8_t *mask, wd_error *error);

/* Told of an entity and its descendants just before they die. It may only read the world. */
typedef void wd_dying_fn(void *context, const wd_entity *entities, size_t count);
void wd_world_on_dying(wd_world *world, wd_dying_fn *fn, void *context);

/* By id, as in an entity's type. */
void wd_components_sort(wd_component *components, size_t count);

/* Whether structural changes are being queued. */
bool wd_world_iterating(const wd_world *world);
size_t wd_world_open_iterations(const wd_world *world);

/* Whether changes to it wait in the queue, its creation among them. */
bool wd_entity_queued(const wd_world *world, wd_entity entity);

/* Alive, or queued to be created. */
bool wd_entity_exists(const wd_world *world, wd_entity entity);

/* Fails with WD_NO_SUCH_ENTITY. */
bool wd_entity_missing(wd_entity entity, wd_error *error);

/* Ids count upwards, and none above the ceiling is handed out. */
wd_entity wd_world_next_id(const wd_world *world);
void wd_world_skip_ids(wd_world *world, wd_entity next);
void wd_world_set_id_ceiling(wd_world *world, wd_entity ceiling);

/* Hands out ids from an earlier one again, passing over those in use. Only for ids that nobody has
 * seen, or for work that will be undone. Afterwards, skip past every id that is in use. */
void wd_world_rewind_ids(wd_world *world, wd_entity next);

/* Has the next entity that is created get this id, which must be above every other. */
bool wd_world_choose_next_id(wd_world *world, wd_entity id, wd_error *error);

#endif
