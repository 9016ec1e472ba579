/* The ring of slots that finds an entity by its id, and the ids that it hands out. */
#ifndef WORLD_SLOTS_H
#define WORLD_SLOTS_H

#include "table.h"

/* Where an entity is. Ids count upwards round a ring of these, skipping those in use, so an id's
 * low bits are its slot and the rest are its generation: the lap that it was handed out on. */
typedef struct wd_slot {
    uint32_t row;
    uint16_t table; /* zero in a free slot */
    uint16_t lap;   /* from one; zero if it is free, or too late a lap to be noted here */
} wd_slot;

enum { WD_MOST_SLOT_BITS = 26 };

typedef struct wd_slots {
    wd_slot *items;
    uint64_t mask;
    unsigned bits;
    wd_entity next_id, id_ceiling;
    size_t entity_count; /* the unborn too */
} wd_slots;

static inline uint64_t wd_lap_of(const wd_slots *slots, wd_entity entity) {
    return (entity >> slots->bits) + 1;
}

static inline wd_slot *wd_slot_of(const wd_slots *slots, wd_entity entity) {
    return &slots->items[entity & slots->mask];
}

static inline void wd_slot_point(wd_slots *slots, wd_entity entity, const wd_table *table,
                                 uint32_t row) {
    uint64_t lap = wd_lap_of(slots, entity);
    *wd_slot_of(slots, entity) =
        (wd_slot){row, table->number, lap <= UINT16_MAX ? (uint16_t)lap : 0};
}

/* After a reservation. Point its slot at a row before taking another. */
static inline wd_entity wd_slots_take(wd_slots *slots) {
    while (wd_slot_of(slots, slots->next_id)->table) {
        slots->next_id++;
    }
    return slots->next_id++;
}

/* Whether one id can be taken without making room. */
static inline bool wd_slots_have_one(const wd_slots *slots, uint64_t most_entities) {
    return slots->entity_count < most_entities && slots->entity_count < slots->mask / 8 * 7 &&
           slots->next_id + slots->mask < slots->id_ceiling;
}

void wd_slots_resize(wd_world *world, unsigned slot_bits);
bool wd_slots_make_room(wd_world *world, size_t count, wd_error *error);

#endif
