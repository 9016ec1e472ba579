/* Searching a grid for the nearest match. */
#include <math.h>

#include "filter.h"
#include "spatial/cells.h"
#include "world.h"
#include "world/edit.h"

enum {
    QUADS_AT_A_TIME = 8,
    SAMPLES = 32,
    ROWS_PER_CELL = 12,
    CELL_COST = 8,
    TEST_COST = 8,
    COST_BETWEEN_SAMPLES = 1 << 18
};

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* How wide a cell with ROWS_PER_CELL members is, by the spread of the middle half of a sample. */
WD_SLOW_PATH static double sample_width(const wd_world *world, const wd_axes *axes) {
    const wd_tables *tables = &world->archetypes.holdings.items[axes->component].tables;
    size_t rows = wd_world_holders(world, axes->component), table = 0, skipped = 0;
    double samples[3][SAMPLES] = {0}, volume = 1, dimensions = 0;
    for (size_t i = 0; rows && i < SAMPLES; i++) {
        /* Not evenly spaced: rows that were made as a lattice would all be in one column of it. */
        size_t row = (rows * i + wd_hash_mix(i + 1) % rows) / SAMPLES;
        for (; row - skipped >= tables->items[table]->count; table++) {
            skipped += tables->items[table]->count;
        }
        const wd_column *column = wd_table_column(tables->items[table], axes->component);
        for (uint32_t axis = 0; axis < axes->count; axis++) {
            double at = wd_axis_read(axes, axis, wd_column_at(column, (uint32_t)(row - skipped)));
            samples[axis][i] = isfinite(at) ? at : 0;
        }
    }
    double extents[3];
    for (size_t axis = 0; axis < 3; axis++) {
        wd_sort(samples[axis], SAMPLES, sizeof(double), compare_doubles);
        extents[axis] = 2 * (samples[axis][SAMPLES * 3 / 4] - samples[axis][SAMPLES / 4]);
    }
    /* An axis along which they lie within one cell, as on level ground, does not count. */
    wd_sort(extents, 3, sizeof(double), compare_doubles);
    double width = 0;
    for (size_t axis = 3; axis-- && extents[axis] > width;) {
        volume *= extents[axis];
        width = pow(volume * ROWS_PER_CELL / (double)rows, 1 / ++dimensions);
    }
    return width > 0 ? fmin(width * M_SQRT2, 0x1p60) : 1;
}

typedef struct ring_search {
    wd_grid *grid;
    wd_nearest *nearest;
    uint64_t home[3];  /* the cell of the centre */
    float centre[3];   /* from that cell's */
    float maybe_in;    /* the squared distance that the next best cannot be beyond */
    uint64_t own_slot; /* of `near->of`, if there is one */
    size_t cost;
    const wd_filter *part; /* of the filter, as wd_demand_part gives it */
    bool all_match;        /* the grid holds nothing that fails the filter */
    size_t misses;         /* members that were tried and fail `part` */
} ring_search;

static inline void narrow_reach(ring_search *search) {
    double scale = search->grid->cells_per_unit, squared = search->nearest->squared * scale * scale;
    /* It is more than the square of the distance plus its slack. */
    search->maybe_in = (float)(squared + (squared + 1) * 0x1p-16);
}

static inline lane_flags lesser(lane_flags a, lane_flags b) {
    return b ^ ((a ^ b) & (a < b));
}

/* The least key that is above `after`, or INT32_MAX. */
static inline int32_t next_key(const lane_flags *keys, size_t count, int32_t after) {
    lane_flags least = {INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX};
    for (size_t i = 0; i < count; i++) {
        least = lesser(least, (keys[i] | (keys[i] <= after)) & INT32_MAX);
    }
    least = lesser(least, (lane_flags){least[2], least[3], least[0], least[1]});
    return WD_MIN(least[0], least[1]);
}

/* Tries the members nearest first, since each try is a look-up and a branch that cannot be
 * predicted. A member's key is its squared distance, which sorts as an integer, with its seat in
 * the low bits. */
static inline void search_quads(ring_search *search, const quad *quads, size_t count,
                                const float centre[3]) {
    enum { SEAT_MASK = QUADS_AT_A_TIME * LANES - 1 };
    lane_flags keys[QUADS_AT_A_TIME], seats = {0, 1, 2, 3};
    for (size_t i = 0; i < count; i++, seats += LANES) {
        keys[i] = ((lane_flags)squared_distances(&quads[i], centre) & ~SEAT_MASK) | seats;
    }
    for (int32_t key = next_key(keys, count, -1);; key = next_key(keys, count, key)) {
        float squared;
        memcpy(&squared, &(int32_t){key & ~SEAT_MASK}, sizeof squared);
        if (!(squared <= search->maybe_in)) {
            return;
        }
        uint32_t seat = (uint32_t)key & SEAT_MASK, slot = quads[seat / LANES].slots[seat % LANES];
        if (slot == search->own_slot) {
            continue;
        }
        wd_place place = wd_place_in_slot(search->grid->base.world, slot);
        search->cost += TEST_COST;
        const wd_filter *filter = search->nearest->filter;
        if (!search->all_match && !wd_place_passes(filter, place)) {
            search->misses += filter->where_count == search->part->where_count ||
                              !wd_place_passes(search->part, place);
        } else if (wd_nearest_consider(search->nearest, place)) {
            narrow_reach(search);
        }
    }
}

/* A cell, by its distance from the centre's. */
typedef struct step {
    int x, y, z;
    float squared_gap;
} step;

static void search_cells(ring_search *search, const step *steps, size_t count) {
    const uint64_t *home = search->home;
    for (const step *to = steps; to < steps + count; to++) {
        cell *in = to->squared_gap <= search->maybe_in
                       ? cell_at(wd_map_find(
                             &search->grid->cells,
                             key_of_cell(home[0] + to->x, home[1] + to->y, home[2] + to->z)))
                       : NULL;
        search->cost += CELL_COST;
        if (!in) {
            continue;
        }
        search->grid->base.world->indexes.examined += in->count;
        search->cost += in->count;
        const float centre[] = {search->centre[0] - (float)to->x, search->centre[1] - (float)to->y,
                                search->centre[2] - (float)to->z};
        const quad *end, *quads = quads_of(search->grid, in, &end);
        for (size_t some; (some = WD_MIN((size_t)(end - quads), QUADS_AT_A_TIME)); quads += some) {
            search_quads(search, quads, some, centre);
        }
    }
}

/* The square of the distance from the centre to a cell that is `steps` away along one axis. */
static inline float squared_gap(float centre, int steps) {
    float gap = fabsf((float)steps - centre) - 0.5F;
    return steps ? gap * gap : 0;
}

/* The cells that are `ring` steps from the centre's along at least one axis. */
static void search_ring(ring_search *search, int ring) {
    const float *centre = search->centre;
    step steps[32];
    size_t count = 0;
    int depth = search->grid->axes.count > 2 ? ring : 0;
    for (int z = -depth; z <= depth; z++) {
        for (int y = -ring; y <= ring; y++) {
            float gap = squared_gap(centre[2], z) + squared_gap(centre[1], y);
            int stride = abs(y) == ring || abs(z) == ring ? 1 : 2 * ring;
            for (int x = -ring; x <= ring; x += stride) {
                steps[count] = (step){x, y, z, gap + squared_gap(centre[0], x)};
                count += steps[count].squared_gap <= search->maybe_in;
                if (count == WD_COUNT(steps)) {
                    search_cells(search, steps, count);
                    count = 0;
                }
            }
        }
    }
    search_cells(search, steps, count);
}

static inline lane_flags greater(lane_flags a, lane_flags b) {
    return a ^ ((a ^ b) & (a < b));
}

/* For a flat grid in which all match. It reads the four cells round the corner that is nearest to
 * the centre, with no branch on a distance, and looks up only the best member. False if another may
 * be as near, in them or beyond. */
static bool search_corner(ring_search *search) {
    enum { CELLS = 4 };
    wd_grid *grid = search->grid;
    const float *centre = search->centre;
    int side_x = centre[0] < 0 ? -1 : 1, side_y = centre[1] < 0 ? -1 : 1;
    visit visits[CELLS];
    size_t count = 0;
    for (int i = 0; i < CELLS; i++) {
        int x = i % 2 * side_x, y = i / 2 * side_y;
        cell *in = cell_at(
            wd_map_find(&grid->cells, key_of_cell(search->home[0] + x, search->home[1] + y, 0)));
        if (in) {
            __builtin_prefetch(in);
            __builtin_prefetch(in->quads + 1);
            visits[count++] = (visit){in, {centre[0] - (float)x, centre[1] - (float)y}};
        }
    }
    /* Each lane's two least squared distances, which sort as integers, with NaN last. */
    lane_flags least = {INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX}, second = least, best = {0};
    for (const visit *at = visits; at < visits + count; at++) {
        grid->base.world->indexes.examined += at->cell->count;
        search->cost += CELL_COST + at->cell->count;
        for (const quad *end, *four = quads_of(grid, at->cell, &end); four < end; four++) {
            lane_flags slots;
            memcpy(&slots, four->slots, sizeof slots);
            lanes x = four->x - at->centre[0], y = four->y - at->centre[1];
            lane_flags keys =
                ((lane_flags)(x * x + y * y) | (slots == (int32_t)search->own_slot)) & INT32_MAX;
            best ^= (best ^ slots) & (keys < least);
            second = lesser(second, greater(keys, least));
            least = lesser(keys, least);
        }
    }
    int32_t key = next_key(&least, 1, -1);
    if (bits_of((lanes)least <= search->maybe_in)) {
        uint32_t slot = (uint32_t)best[__builtin_ctz(bits_of(least == key))];
        if (!wd_nearest_consider(search->nearest, wd_place_in_slot(grid->base.world, slot))) {
            return false;
        }
        narrow_reach(search);
    }
    float gap = 0.5F + WD_MIN(fabsf(centre[0]), fabsf(centre[1]));
    unsigned close = bits_of((lanes)least <= search->maybe_in);
    return gap * gap > search->maybe_in && !(close & (close - 1)) &&
           !bits_of((lanes)second <= search->maybe_in);
}

bool wd_grid_nearest(wd_world *world, wd_nearest *nearest, size_t budget) {
    const wd_near *near = nearest->filter->near;
    wd_holding *holding = &world->archetypes.holdings.items[near->axes.component];
    if (holding->cell_width_lasts <= 0) {
        holding->cell_width = sample_width(world, &near->axes);
        holding->cell_width_lasts = COST_BETWEEN_SAMPLES;
    }
    double width = WD_MIN(fabs(near->radius) * WIDTH_PER_RADIUS, holding->cell_width);
    wd_filter part = wd_demand_part(nearest->filter);
    ring_search search = {.nearest = nearest, .part = &part};
    bool may_earn = near->grid == WD_GRID_FITTED && (part.where || wd_filter_has_terms(&part));
    wd_grid *earned = may_earn ? wd_grid_of_matches(world, &part, width) : NULL;
    search.grid = earned ? earned : wd_grid_for(world, nearest->filter, width);
    search.all_match = earned && part.where_count == nearest->filter->where_count;
    if (!search.grid) {
        return false;
    }
    search.own_slot = near->of ? near->of & world->slots.mask : UINT64_MAX;
    float off_centre = 0;
    for (uint32_t axis = 0; axis < near->axes.count && axis < 3; axis++) {
        double at = nearest->centre[axis] * search.grid->cells_per_unit;
        if (!(fabs(at) < FARTHEST_CELL)) {
            return false;
        }
        search.home[axis] = cell_of(at, 1);
        search.centre[axis] = (float)(at - centre_of(search.home[axis]));
        off_centre = WD_MAX(off_centre, fabsf(search.centre[axis]));
    }
    narrow_reach(&search);
    bool is_done = search.all_match && near->axes.count == 2 && search_corner(&search);
    for (int ring = 0; !is_done && search.cost <= budget; ring++) {
        search_ring(&search, ring);
        is_done = !(squared_gap(off_centre, ring + 1) <= search.maybe_in);
    }
    holding->cell_width_lasts -= (int64_t)search.cost;
    wd_demand demand;
    if (may_earn && !earned && search.misses &&
        wd_demand_note(world, &part, search.misses, &demand)) {
        wd_grid_add_of_matches(world, &part, width, demand);
    }
    return is_done;
}
