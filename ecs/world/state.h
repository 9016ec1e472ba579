/* A world's state, and how its parts reach one another. */
#ifndef WORLD_STATE_H
#define WORLD_STATE_H

#include "base/ids.h"
#include "base/map.h"
#include "base/slab.h"
#include "table.h"
#include "world/changes.h"

/* Kept out of line, so that the short path that falls back on it saves no registers. */
#define WD_SLOW_PATH __attribute__((noinline))

/* Where an entity is. Ids count upwards round a ring of these, skipping those in use, so an id's
 * low bits are its slot and the rest are its generation: the lap that it was handed out on. */
typedef struct wd_slot {
    uint32_t row;
    uint16_t table; /* zero in a free slot */
    uint16_t lap;   /* from one; zero if it is free, or too late a lap to be noted here */
} wd_slot;

enum { WD_MOST_SLOT_BITS = 26 };

/* An entity whose creation is queued waits in a table that no query sees. */
enum { WD_UNBORN_TABLE = 1, WD_MOST_TABLES = UINT16_MAX };

typedef struct wd_place {
    wd_table *table; /* NULL for nowhere */
    uint32_t row;
} wd_place;

/* What the world knows of one component. */
typedef struct wd_holding {
    wd_tables tables;  /* by rank */
    uint64_t stamp;    /* the newest of its columns' */
    wd_column *newest; /* the first of those that have a stamp */
    bool indexed;
    bool was_ever_a_tag; /* in some table */
} wd_holding;

/* Rows that an iteration has handed out to be written. */
typedef struct wd_borrow {
    wd_table *table;
    wd_column *column;
    uint32_t first_row, rows;
    bool has_baseline;
    size_t baseline_at; /* in the world's `baselines`: the rows as they were when last settled */
} wd_borrow;

/* What adding, setting or removing one plain component does to an entity in one table. */
typedef struct wd_step {
    wd_component component;
    uint16_t table_number, lap; /* as in such an entity's slot */
    wd_entity first_id;         /* of that lap */
    uint64_t id_count;          /* zero if the step is forgotten */
    wd_table *table;
    wd_tag *tag;       /* if it is a tag; else: */
    wd_column *column; /* in whichever of the two tables has it */
    bool is_held;      /* that is `table` */
    wd_table *other;   /* NULL until an entity has gone there */
} wd_step;

typedef struct wd_savepoint {
    size_t undo_bytes, queue_bytes, iter_depth;
} wd_savepoint;

typedef struct wd_binding {
    char *type, *interface;
    const void *methods;
} wd_binding;

typedef WD_VECTOR(wd_component) wd_components;

struct wd_world {
    wd_slot *slots;
    uint64_t slot_mask;
    unsigned slot_bits;
    wd_entity next_id, id_ceiling;
    size_t entity_count; /* the unborn too */

    wd_tables tables;          /* by number, with NULL for a free one */
    wd_tables sorted_tables;   /* by signature, which no history changes: the order of iteration */
    WD_VECTOR(uint16_t) ranks; /* by a table's number: where it is in `sorted_tables` */
    wd_map edges; /* a table and a component to gain or lose, to the table that gives */
    wd_table *last_found;
    wd_step last_step;
    wd_components signature;        /* scratch */
    wd_arena rescued;               /* scratch */
    WD_VECTOR(wd_holding) holdings; /* by component */

    uint64_t stamp, stamp_base;
    bool exact_changes;
    wd_ids reshaped;
    uint64_t reshaped_dropped; /* from its front */
    uint64_t reshaped_seen;    /* the newest cursor's position, plus one; zero before any */

    wd_buffer undo;
    bool undo_owns;           /* an entry has work to do when it is committed */
    size_t undo_peak_bytes;   /* since it was last tidied */
    size_t undo_marked_bytes; /* the entries before this came before a mark */
    WD_VECTOR(wd_savepoint) savepoints;

    WD_VECTOR(wd_iter *) iters; /* those from `iter_depth` on are spare */
    size_t iter_depth;
    WD_VECTOR(wd_borrow) borrows;
    wd_buffer baselines;

    wd_buffer queue;
    wd_map queued; /* an entity, to where its first op lies */
    wd_entity blame, blamed;

    WD_VECTOR(struct wd_index *) indexes;
    wd_map depths; /* a cache */
    uint64_t next_sibling;

    wd_schema schema;
    wd_schema_mark edit_start;
    wd_world_limits limits;
    const wd_kernels *kernels;
    wd_query *queries;
    WD_VECTOR(wd_binding) bindings;

    void (*on_dying)(void *context, const wd_entity *entities, size_t count);
    void *dying_context;
};

static inline uint64_t wd_lap_of(const wd_world *world, wd_entity entity) {
    return (entity >> world->slot_bits) + 1;
}

/* The unborn are found too. */
static inline wd_place wd_place_any(const wd_world *world, wd_entity entity) {
    wd_slot slot = world->slots[entity & world->slot_mask];
    wd_place place = {world->tables.items[slot.table], slot.row};
    if (WD_UNLIKELY(slot.lap != wd_lap_of(world, entity))) {
        bool is_late = place.table && !slot.lap && place.table->ids[slot.row] == entity;
        return is_late ? place : (wd_place){0};
    }
    WD_ASSUME(place.table);
    return place;
}

static inline wd_place wd_place_of(const wd_world *world, wd_entity entity) {
    wd_place place = wd_place_any(world, entity);
    return place.table == world->tables.items[WD_UNBORN_TABLE] ? (wd_place){0} : place;
}

/* Places sort in the order of iteration. */
static inline uint64_t wd_place_pack(const wd_world *world, wd_place place) {
    return (uint64_t)world->ranks.items[place.table->number] << 32 | place.row;
}

static inline wd_place wd_place_unpack(const wd_world *world, uint64_t packed) {
    return (wd_place){world->sorted_tables.items[packed >> 32], (uint32_t)packed};
}

static inline wd_slot *wd_slot_of(const wd_world *world, wd_entity entity) {
    return &world->slots[entity & world->slot_mask];
}

static inline void wd_slot_point(wd_world *world, wd_entity entity, const wd_table *table,
                                 uint32_t row) {
    uint64_t lap = wd_lap_of(world, entity);
    *wd_slot_of(world, entity) =
        (wd_slot){row, table->number, lap <= UINT16_MAX ? (uint16_t)lap : 0};
}

/* slots.c */
void wd_slots_resize(wd_world *world, unsigned slot_bits);
bool wd_slots_make_room(wd_world *world, size_t count, wd_error *error);

/* Whether one id can be taken without making room. */
static inline bool wd_slots_have_one(const wd_world *world) {
    return world->entity_count < world->limits.world_entities &&
           world->entity_count < world->slot_mask / 8 * 7 &&
           world->next_id + world->slot_mask < world->id_ceiling;
}

static inline bool wd_slots_reserve(wd_world *world, size_t count, wd_error *error) {
    return (count == 1 && wd_slots_have_one(world)) || wd_slots_make_room(world, count, error);
}

/* After a reservation. Point its slot at a row before taking another. */
static inline wd_entity wd_slots_take(wd_world *world) {
    while (wd_slot_of(world, world->next_id)->table) {
        world->next_id++;
    }
    return world->next_id++;
}

/* archetype.c. Each fails at the limits on archetypes and on an entity's components. */
wd_table *wd_archetype_find(wd_world *world, const wd_component *sorted, size_t count,
                            wd_error *error);
wd_table *wd_archetype_toggle(wd_world *world, wd_table *from, wd_component component,
                              wd_error *error);
void wd_archetype_reclaim(wd_world *world);
wd_holding *wd_holding_of(wd_world *world, wd_component component);

/* What wd_archetype_toggle gives, if it has been asked before; else NULL. */
wd_table *wd_archetype_retrace(const wd_world *world, const wd_table *from, wd_component component);

/* Whenever the slots, a table or a tag's bitset move or go, or the schema changes. */
static inline void wd_step_forget(wd_world *world) {
    world->last_step.id_count = 0;
}

/* world.c: fails unless this much more keeps within the world's memory. */
bool wd_world_has_room(const wd_world *world, size_t extra_bytes, wd_error *error);

/* undo.c. An entry's function runs once, when it is undone; if it `owns` something, it otherwise
 * runs when it is committed. Fill the entry in before adding another. */
typedef void wd_entry_fn(wd_world *world, void *entry, bool undone);

typedef struct wd_entry_tail {
    wd_entry_fn *fn;
    uint32_t size_bytes;
    bool owns;
} wd_entry_tail;

static inline bool wd_undo_is_on(const wd_world *world) {
    return world->savepoints.count > 0;
}

static inline void *wd_undo_add(wd_world *world, wd_entry_fn *fn, size_t size_bytes, bool owns) {
    size_bytes = wd_align_up(size_bytes, 8);
    uint8_t *entry = wd_buffer_extend(&world->undo, size_bytes + sizeof(wd_entry_tail));
    *(wd_entry_tail *)(entry + size_bytes) = (wd_entry_tail){fn, (uint32_t)size_bytes, owns};
    world->undo_owns |= owns;
    return entry;
}

/* Whether a mark saw the change that is being undone. If not, it never happened; if so, putting
 * the old value back is a change too. */
static inline bool wd_undoing_is_a_change(const wd_world *world) {
    return world->undo.size < world->undo_marked_bytes;
}

/* changes.c */
void wd_stamp_advance(wd_world *world);
void wd_reshaped_append(wd_world *world, wd_entity entity);

/* A cursor for an index, which learns of undone writes from the log instead of their stamps. */
wd_cursor wd_changes_now_quietly(wd_world *world);

/* The rows among these, all in one block, whose value may have changed. */
bool wd_column_changes(const wd_world *world, const wd_column *column, uint32_t first_row,
                       uint32_t rows, wd_mark since, uint64_t *mask);

static inline void wd_note_reshaped(wd_world *world, wd_entity entity) {
    if (world->reshaped_seen) {
        wd_reshaped_append(world, entity);
    }
}

static inline uint32_t wd_row_stamp_now(const wd_world *world) {
    return (uint32_t)(world->stamp - world->stamp_base);
}

/* Zero without exact changes, and for a row that last changed before the stamp base. */
static inline uint32_t wd_row_stamp(const wd_world *world, const wd_column *column, uint32_t row) {
    const wd_block *block = wd_block_of(column, row);
    if (block->is_whole) {
        return (uint32_t)(WD_MAX(block->stamp, world->stamp_base) - world->stamp_base);
    }
    return column->row_stamps ? column->row_stamps[row] : 0;
}

/* Gives a column its component's stamp, and with that the first place among its columns. */
void wd_column_promote(wd_world *world, wd_column *column);
void wd_column_unlist(wd_world *world, wd_column *column);

static inline void wd_stamp_column(wd_world *world, wd_column *column) {
    if (column->stamp != world->stamp) {
        world->holdings.items[column->component].stamp = world->stamp;
        wd_column_promote(world, column);
    }
}

void wd_block_split_whole(const wd_world *world, wd_column *column, uint32_t row);

/* Gives each row of this one's block a stamp of its own, if they have none. */
static inline void wd_block_split(const wd_world *world, wd_column *column, uint32_t row) {
    if (WD_UNLIKELY(wd_block_of(column, row)->is_whole)) {
        wd_block_split_whole(world, column, row);
    }
}

static inline void wd_stamp_block(wd_world *world, wd_column *column, uint32_t row) {
    wd_block *block = wd_block_of(column, row);
    if (block->stamp != world->stamp) {
        wd_block_split(world, column, row);
        block->stamp = world->stamp;
        wd_stamp_column(world, column);
    }
}

/* Stamps all WD_BLOCK_ROWS rows of a block. */
static inline void wd_stamp_whole_block(wd_world *world, wd_column *column, uint32_t row) {
    *wd_block_of(column, row) = (wd_block){world->stamp, .is_whole = column->row_stamps != NULL};
    wd_stamp_column(world, column);
}

/* After undo has put a value back: it takes the stamp that it had, unless a mark saw it go. */
static inline void wd_stamp_undone(wd_world *world, wd_column *column, uint32_t row, uint32_t had) {
    wd_block_split(world, column, row);
    wd_stamp_block(world, column, row);
    if (column->row_stamps) {
        column->row_stamps[row] = wd_undoing_is_a_change(world) ? wd_row_stamp_now(world) : had;
    }
}

static inline void wd_stamp_row(wd_world *world, wd_column *column, uint32_t row) {
    wd_stamp_block(world, column, row);
    if (column->row_stamps) {
        column->row_stamps[row] = wd_row_stamp_now(world);
    }
}

/* borrow.c. Settling turns what was written through borrowed rows into stamps and undo entries. */
void wd_borrow_start_any(wd_world *world, wd_table *table, wd_column *column, uint32_t first_row,
                         uint32_t rows);
void wd_borrows_settle(wd_world *world);
void wd_borrows_end_any(wd_world *world, size_t keep);

/* These two come between one batch and the next, while memory stands idle. So the simplest case, a
 * lone borrow that needs no baseline, makes no call. */
static inline void wd_borrow_start(wd_world *world, wd_table *table, wd_column *column,
                                   uint32_t first_row, uint32_t rows) {
    if (world->borrows.count || !world->borrows.capacity || world->exact_changes ||
        wd_undo_is_on(world)) {
        wd_borrow_start_any(world, table, column, first_row, rows);
        return;
    }
    world->borrows.items[0] = (wd_borrow){table, column, first_row, rows, false, 0};
    world->borrows.count = 1;
}

static inline void wd_borrows_end(wd_world *world, size_t keep) {
    const wd_borrow *first = world->borrows.items;
    if (keep == 0 && world->borrows.count == 1 && !first->has_baseline) {
        wd_stamp_block(world, first->column, first->first_row);
        world->borrows.count = 0;
    } else if (world->borrows.count > keep) {
        wd_borrows_end_any(world, keep);
    }
}

/* Takes the rows as they now are for the baseline. */
void wd_borrows_refresh(wd_world *world);

/* Whether a borrow will notice a write to this row. */
bool wd_borrows_cover(const wd_world *world, const wd_column *column, uint32_t row);

/* iter.c, query.c, visitor.c */
void wd_iters_free(wd_world *world);
const struct wd_filter *wd_query_filter(const wd_query *query, wd_world **world);
void wd_bindings_free(wd_world *world);

/* family.c */
void wd_family_install(wd_world *world);
void wd_family_forget_depths(wd_world *world);
void wd_family_unlinking(wd_world *world, wd_entity child);

/* Appends the descendants of each entity in the list, each after its parent. */
void wd_family_descend(wd_world *world, wd_ids *entities);

#endif
