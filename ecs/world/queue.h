/* The structural changes that wait for the outermost iteration to end. */
#ifndef WORLD_QUEUE_H
#define WORLD_QUEUE_H

#include "ops.h"

wd_recorded_op *wd_queue_op(wd_world *world, wd_op_kind kind, wd_entity entity,
                            wd_component component, const void *value);
void wd_queue_values(wd_world *world, wd_op_kind kind, wd_entity entity, const wd_value *values,
                     size_t count);
void wd_queue_truncate(wd_world *world, size_t size_bytes);

/* All or nothing. Either way it empties the queue. */
bool wd_queue_apply(wd_world *world, wd_error *error);

/* entity.c: gives an unborn entity its first values, and so its life. */
bool wd_entity_bear(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                    wd_error *error);

/* entity.c: `add` or `set`, and `remove`, in every case. */
bool wd_entity_put_any(wd_world *world, wd_entity entity, const wd_value *values, size_t count,
                       wd_error *error, wd_op_kind kind);
bool wd_entity_remove_any(wd_world *world, wd_entity entity, const wd_component *components,
                          size_t count, wd_error *error);

/* entity.c: adds checked values at once. */
bool wd_entity_gain(wd_world *world, wd_place from, const wd_value *values, size_t count,
                    bool overwrites, wd_error *error);

#endif
