/* A world's tables: one for each set of data components that its entities hold. */
#ifndef WORLD_ARCHETYPE_H
#define WORLD_ARCHETYPE_H

#include "base/map.h"
#include "table.h"

/* An entity whose creation is queued waits in a table that no query sees. */
enum { WD_UNBORN_TABLE = 1, WD_MOST_TABLES = UINT16_MAX };

enum { WD_DIRECT_TABLES = 256, WD_DIRECT_SIZE_BITS = 16 };

/* Where one component is stored. */
typedef struct wd_holding {
    wd_tables tables;    /* by rank */
    bool was_ever_a_tag; /* in some table */

    /* For a position: the grid that suits a search for the nearest, until so much work is done. */
    double cell_width;
    int64_t cell_width_lasts;

    /* For wd_entity_get, by the number of one of the first tables: the address of its column's data
     * shifted up by WD_DIRECT_SIZE_BITS, plus the size of a value. Zero if there is none that fits.
     */
    uint64_t direct[WD_DIRECT_TABLES];
} wd_holding;

/* What adding, setting or removing one plain component does to an entity in one table. */
typedef struct wd_transition {
    wd_component component;
    uint16_t table_number, lap; /* as in such an entity's slot */
    wd_entity first_id;         /* of that lap */
    uint64_t id_count;          /* zero if the transition is forgotten */
    wd_table *table;
    wd_tag *tag;       /* if it is a tag; else: */
    wd_column *column; /* in whichever of the two tables has it */
    bool is_held;      /* that is `table` */
    wd_table *other;   /* NULL until an entity has gone there */
} wd_transition;

typedef WD_VECTOR(wd_component) wd_components;

typedef struct wd_archetypes {
    wd_tables by_number;       /* with NULL for a free one */
    wd_tables sorted;          /* by signature, which no history changes: the order of iteration */
    WD_VECTOR(uint16_t) ranks; /* by a table's number: where it is in `sorted` */
    WD_VECTOR(wd_holding) holdings; /* by component */

    wd_map edges; /* a table and a component to gain or lose, to the table that gives */
    wd_table *last_found;
    wd_transition last_transition;
    wd_components signature; /* scratch */
} wd_archetypes;

/* Both fail at the limits on archetypes and on an entity's components. */
wd_table *wd_archetype_find(wd_world *world, const wd_component *sorted, size_t count,
                            wd_error *error);
wd_table *wd_archetype_toggle(wd_world *world, wd_table *from, wd_component component,
                              wd_error *error);

/* What wd_archetype_toggle gives, if it has been asked before; else NULL. */
wd_table *wd_archetype_retrace(const wd_world *world, const wd_table *from, wd_component component);

wd_holding *wd_holding_of(wd_world *world, wd_component component);

/* Frees the empty tables. */
void wd_archetype_reclaim(wd_world *world);
void wd_archetypes_free(wd_world *world);

/* Call it whenever the slots, a table or a tag's bitset move or go, or the schema changes. */
static inline void wd_transition_forget(wd_archetypes *archetypes) {
    archetypes->last_transition.id_count = 0;
}

#endif
