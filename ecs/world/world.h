/* A world is made of parts, each with a header of its own. From the bottom up:
 *
 *     slots, archetype, table    where each entity and value is
 *     stamps, reshape_log        what changed, and when
 *     undo_log, rows, borrow     the few primitive writes, and their inverses
 *     changes, index, spatial/   what is worked out from those, when a read needs it
 *     filter, plan, iter, page   queries
 *     entity, family, queue      the checked operations
 *
 * This file joins them, and has the few look-ups that need more than one. */
#ifndef WORLD_WORLD_H
#define WORLD_WORLD_H

#include "archetype.h"
#include "base/slab.h"
#include "borrow.h"
#include "changes.h"
#include "family.h"
#include "index.h"
#include "iter.h"
#include "queue.h"
#include "reshape_log.h"
#include "slots.h"
#include "stamps.h"
#include "undo_log.h"
#include "visitor.h"

struct wd_world {
    wd_slots slots;
    wd_archetypes archetypes;
    wd_stamps stamps;
    wd_reshape_log reshaped;
    wd_undo_log undo;
    wd_iters iters;
    wd_borrows borrows;
    wd_queue queue;
    wd_indexes indexes;
    wd_families families;
    wd_bindings bindings;

    wd_schema schema;
    wd_schema_mark edit_start;
    wd_world_limits limits;
    const wd_kernels *kernels;
    wd_query *queries;
    wd_arena rescued; /* scratch, for values that were read out of a table that grows */

    void (*on_dying)(void *context, const wd_entity *entities, size_t count);
    void *dying_context;
};

/* Fails unless this much more keeps within the world's memory. */
bool wd_world_has_room(const wd_world *world, size_t extra_bytes, wd_error *error);

/* The unborn are found too. */
static inline wd_place wd_place_any(const wd_world *world, wd_entity entity) {
    wd_slot slot = world->slots.items[entity & world->slots.mask];
    wd_place place = {world->archetypes.by_number.items[slot.table], slot.row};
    if (WD_UNLIKELY(slot.lap != wd_lap_of(&world->slots, entity))) {
        bool is_late = place.table && !slot.lap && place.table->ids[slot.row] == entity;
        return is_late ? place : (wd_place){0};
    }
    WD_ASSUME(place.table);
    return place;
}

/* The place of whichever entity has the slot. */
static inline wd_place wd_place_in_slot(const wd_world *world, uint64_t slot) {
    wd_slot at = world->slots.items[slot];
    return (wd_place){world->archetypes.by_number.items[at.table], at.row};
}

static inline wd_place wd_place_of(const wd_world *world, wd_entity entity) {
    wd_place place = wd_place_any(world, entity);
    return place.table == world->archetypes.by_number.items[WD_UNBORN_TABLE] ? (wd_place){0}
                                                                             : place;
}

/* Places sort in the order of iteration. */
static inline uint64_t wd_place_pack(const wd_world *world, wd_place place) {
    return (uint64_t)world->archetypes.ranks.items[place.table->number] << 32 | place.row;
}

static inline uint64_t wd_place_pack_slot(const wd_world *world, uint64_t slot) {
    wd_slot at = world->slots.items[slot];
    return (uint64_t)world->archetypes.ranks.items[at.table] << 32 | at.row;
}

static inline wd_place wd_place_unpack(const wd_world *world, uint64_t packed) {
    return (wd_place){world->archetypes.sorted.items[packed >> 32], (uint32_t)packed};
}

static inline void wd_note_reshaped(wd_world *world, wd_entity entity) {
    if (world->reshaped.seen) {
        wd_reshaped_append(world, entity);
    }
}

#endif
