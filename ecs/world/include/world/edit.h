/* Changing a world's schema, and its stored values with it. */
#ifndef WORLD_EDIT_H
#define WORLD_EDIT_H

#include "schema/schema.h"

wd_schema *wd_world_schema(wd_world *world);

/* Between these, call the editing functions of schema.h. `end` keeps the edits if `keep` is true
 * and they hold together, and then migrates the values in one step, so that a new field gets the
 * default of a registration made after its type. It returns whether it kept them. Neither nests,
 * and `begin` fails while iterating. */
bool wd_edit_begin(wd_world *world, wd_error *error);
bool wd_edit_end(wd_world *world, bool keep, wd_error *error);

/* Limits never stop stored data from opening: they are lifted, then put back. */
void wd_world_set_limits(wd_world *world, const wd_world_limits *limits);
void wd_world_lift_limits(wd_world *world);

/* Gives back empty archetypes and spare memory. Not while iterating or inside a `begin`. */
void wd_world_tidy(wd_world *world);

size_t wd_world_holders(const wd_world *world, wd_component component);
size_t wd_world_archetype_count(const wd_world *world);
size_t wd_world_bytes(const wd_world *world);
const char *wd_world_kernels(const wd_world *world);

/* Aborts if the tables, ids, tags and counts disagree. For tests. */
void wd_world_validate(const wd_world *world);

#endif
