/* How a grid is laid out, for grid.c and nearest.c. Lengths here are in cells. */
#ifndef WORLD_SPATIAL_CELLS_H
#define WORLD_SPATIAL_CELLS_H

#include "base/map.h"
#include "index.h"
#include "spatial/grid.h"

enum { CELL_BITS = 21, LANES = 4 };

/* Nothing is looked for further out than this many cells, where `cell_of` stops counting. */
#define FARTHEST_CELL 0x1p50

/* Keys repeat every 2^CELL_BITS cells, so only the cells within this have keys of their own. */
#define FARTHEST_OWN_KEY ((1 << (CELL_BITS - 1)) - 2)

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t lane_flags __attribute__((vector_size(LANES * sizeof(float)))); /* 0 or -1 */

typedef struct quad {
    lanes x, y, z; /* x is NaN in a lane that is unused */
    uint32_t slots[LANES];
} quad;

typedef struct cell {
    uint32_t count;
    uint32_t capacity : 31;
    uint32_t has_aliases : 1; /* members from a far cell with the same key */
    uint64_t epoch;           /* the offsets are out of date unless it is the grid's */
    quad quads[];
} cell;

typedef struct visit {
    cell *cell;
    float centre[3]; /* the search's, as an offset from the cell's */
} visit;

struct wd_grid {
    wd_index base;
    wd_axes axes;
    wd_grid_kind kind;
    int width_log2;
    double cells_per_unit;
    wd_filter among; /* what its members pass, if it has `term_ids` */
    wd_component *term_ids;

    /* Of a WD_GRID_OF_MATCHES. */
    bool is_filled; /* so no move can make a member of an entity that is not one */
    wd_demand demand;
    wd_condition condition;
    wd_index tested; /* follows the writes to the condition's component */

    wd_map cells;
    uint64_t *keys;  /* by slot; zero if its entity is not in the grid */
    uint32_t *seats; /* by slot: where in its cell */
    uint64_t epoch;

    /* What wd_grid_find found. */
    WD_VECTOR(visit) visits;
    size_t rows;
    double centre[3], squared_radius; /* in the world's units */
    float surely_in, maybe_in;        /* squared distances */
};

/* Adding so large a number rounds to a whole one, which is left in the sum's low bits. What is not
 * finite or too far out has zeros there, so the origin is put half a lap away from those. */
static inline uint64_t cell_of(double coordinate, double cells_per_unit) {
    double sum = coordinate * cells_per_unit + (0x1.8p52 + (1 << (CELL_BITS - 1)));
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits;
}

static inline uint64_t key_of_cell(uint64_t x, uint64_t y, uint64_t z) {
    const uint64_t low = (1U << CELL_BITS) - 1;
    return UINT64_C(1) << 63 | (x & low) << 2 * CELL_BITS | (y & low) << CELL_BITS | (z & low);
}

/* The centre of the cell that `cell_of` gave. */
static inline double centre_of(uint64_t number) {
    return (double)(int64_t)(number - cell_of(0, 1));
}

static inline cell *cell_at(const uint64_t *entry) {
    return entry ? (cell *)(uintptr_t)*entry : NULL;
}

/* A cell costs a search as much as many members do, so a radius of a few members' spacing is best
 * served by cells that are wider than it. */
#define WIDTH_PER_RADIUS 2

/* The grid that serves a filter's `near` with cells about so wide, caught up, or NULL. */
wd_grid *wd_grid_for(wd_world *world, const wd_filter *filter, double width);

/* The same for a wd_demand_part. NULL if it has not earned one, or no longer pays for it. */
wd_grid *wd_grid_of_matches(wd_world *world, const wd_filter *part, double width);

/* It does nothing if the world has as many as it may. */
void wd_grid_add_of_matches(wd_world *world, const wd_filter *part, double width, wd_demand demand);

WD_SLOW_PATH void wd_grid_reread_offsets(const wd_grid *grid, cell *stale);

static inline const quad *quads_of(const wd_grid *grid, cell *in, const quad **end) {
    if (WD_UNLIKELY(in->epoch != grid->epoch)) {
        wd_grid_reread_offsets(grid, in);
    }
    *end = in->quads + (in->count + LANES - 1) / LANES;
    return in->quads;
}

static inline lanes squared_distances(const quad *four, const float centre[3]) {
    lanes x = four->x - centre[0], y = four->y - centre[1], z = four->z - centre[2];
    return x * x + y * y + z * z;
}

static inline unsigned bits_of(lane_flags flags) {
#ifdef __SSE__
    return (unsigned)__builtin_ia32_movmskps((lanes)flags);
#else
    return (unsigned)((flags[0] & 1) | (flags[1] & 2) | (flags[2] & 4) | (flags[3] & 8));
#endif
}

#endif
