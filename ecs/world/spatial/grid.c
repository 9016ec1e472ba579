/* The index that serves `near`: its key is the cell in which a position lies. */
#include <math.h>

#include "filter.h"
#include "index_state.h"
#include "spatial/axes.h"
#include "world/edit.h"

enum { MOST_GRIDS = 4, FEWEST_ROWS_FOR_A_GRID = 64, CELL_BITS = 21, KEYS_AT_A_TIME = 32 };

/* Standard cells are 2^-5, 2^-3, ... 2^13 wide. Past so many grids of terms, a search scans. */
enum { FINEST_STANDARD = -5, COARSEST_STANDARD = 13, MOST_GRIDS_OF_TERMS = 32 };

/* Nothing is looked for further out than this many cells, where `cell_of` stops counting. */
#define FARTHEST_CELL 0x1p50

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

static inline uint64_t key_of(const wd_axes *axes, double cells_per_unit, const void *value) {
    return key_of_cell(cell_of(wd_axis_read(axes, 0, value), cells_per_unit),
                       cell_of(wd_axis_read(axes, 1, value), cells_per_unit),
                       axes->count > 2 ? cell_of(wd_axis_read(axes, 2, value), cells_per_unit) : 0);
}

uint64_t wd_grid_key(const wd_index *grid, const void *value) {
    return key_of(&grid->axes, grid->cells_per_unit, value);
}

bool wd_grid_admits(const wd_index *grid, uint64_t slot) {
    wd_slot at = grid->world->slots.items[slot];
    return !grid->term_ids ||
           wd_place_has_terms(
               &grid->among, (wd_place){grid->world->archetypes.by_number.items[at.table], at.row});
}

typedef struct crossing {
    uint64_t slot, key;
} crossing;

/* Lists the rows that are in another cell than they were, which are few. */
WD_ALWAYS_INLINE size_t find_crossings(const wd_index *grid, wd_axes axes, const wd_batch *rows,
                                       const uint8_t *column, size_t size, crossing *found) {
    const uint64_t *keys = grid->keys;
    const wd_entity *entities = rows->entities;
    uint64_t slot_mask = grid->slot_mask;
    double cells_per_unit = grid->cells_per_unit;
    crossing *next = found;
    for (uint32_t first = 0; first < rows->count; first += 64) {
        for (uint64_t left = rows->mask[first / 64]; left; left &= left - 1) {
            size_t row = first + (size_t)__builtin_ctzll(left);
            crossing now = {entities[row] & slot_mask,
                            key_of(&axes, cells_per_unit, column + row * size)};
            if (WD_UNLIKELY(keys[now.slot] != now.key)) {
                *next++ = now;
            }
        }
    }
    return (size_t)(next - found);
}

/* Asking first for the memory that all of a block's crossings need overlaps the waits for it. */
static void cross(wd_index *grid, const crossing *crossings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&grid->next[crossings[i].slot]);
        __builtin_prefetch(&grid->previous[crossings[i].slot]);
        wd_map_prefetch(&grid->heads, crossings[i].key);
    }
    for (size_t i = 0; i < count; i++) {
        if (!grid->term_ids || wd_grid_admits(grid, crossings[i].slot)) {
            wd_index_put(grid, crossings[i].slot, crossings[i].key);
        }
    }
}

void wd_grid_put_rows(void *context, const wd_batch *rows, const void *column) {
    wd_index *grid = context;
    size_t size = wd_schema_component(&grid->world->schema, grid->axes.component)->type->size;
    crossing found[WD_BATCH_ROWS];
    size_t count = wd_axes_are_flat(&grid->axes)
                       ? find_crossings(grid, wd_axes_flat(&grid->axes), rows, column, size, found)
                       : find_crossings(grid, grid->axes, rows, column, size, found);
    cross(grid, found, count);
}

static wd_index *add_grid(wd_world *world, const wd_near *near, wd_grid_kind kind, int width_log2) {
    return wd_index_add(world, (wd_index){.kind = WD_BY_CELL,
                                          .path.component = near->axes.component,
                                          .axes = near->axes,
                                          .cells_per_unit = ldexp(1, -width_log2),
                                          .grid = kind});
}

static bool is_grid_of(const wd_index *index, const wd_near *near, wd_grid_kind kind) {
    return index->kind == WD_BY_CELL && index->path.component == near->axes.component &&
           index->grid == kind;
}

/* The fitted grid whose cells are about the radius wide. If there is none and `may_add`, a new one
 * or else the nearest to that. */
static wd_index *fitted_grid(wd_world *world, const wd_near *near, bool may_add) {
    int wanted = ilogb(fmax(near->radius, 0x1p-10));
    wd_index *best = NULL;
    int grids = 0, best_distance = INT32_MAX;
    for (size_t i = 0; i < world->indexes.count; i++) {
        wd_index *each = world->indexes.items[i];
        if (is_grid_of(each, near, WD_GRID_FITTED)) {
            int distance = abs(ilogb(each->cells_per_unit) + wanted);
            grids++;
            best = distance < best_distance ? each : best;
            best_distance = WD_MIN(distance, best_distance);
        }
    }
    if (best_distance <= 1 || (may_add && grids == MOST_GRIDS)) {
        return best;
    }
    return may_add ? add_grid(world, near, WD_GRID_FITTED, wanted) : NULL;
}

static bool terms_equal(wd_terms a, wd_terms b) {
    return a.count == b.count && (!a.count || !memcmp(a.ids, b.ids, a.count * sizeof *a.ids));
}

static void copy_terms(wd_index *grid, const wd_filter *filter) {
    grid->among = (wd_filter){.all = filter->all, .any = filter->any, .none = filter->none};
    wd_terms *lists[] = {&grid->among.all, &grid->among.any, &grid->among.none};
    wd_component *next = grid->term_ids = wd_alloc_zeroed(
        filter->all.count + filter->any.count + filter->none.count + 1, sizeof *next);
    for (size_t i = 0; i < WD_COUNT(lists); i++) {
        for (size_t k = 0; k < lists[i]->count; k++) {
            next[k] = lists[i]->ids[k];
        }
        lists[i]->ids = next;
        next += lists[i]->count;
    }
}

static wd_index *standard_grid(wd_world *world, const wd_filter *filter) {
    const wd_near *near = filter->near;
    int wanted = ilogb(fmax(near->radius * M_SQRT2, ldexp(1, FINEST_STANDARD)));
    wanted = WD_MIN(wanted - (wanted % 2 == 0), COARSEST_STANDARD);
    bool has_terms = near->grid == WD_GRID_OF_TERMS;
    size_t grids_of_terms = 0;
    for (size_t i = 0; i < world->indexes.count; i++) {
        wd_index *each = world->indexes.items[i];
        if (is_grid_of(each, near, near->grid) && ilogb(each->cells_per_unit) == -wanted &&
            (!has_terms || (terms_equal(each->among.all, filter->all) &&
                            terms_equal(each->among.any, filter->any) &&
                            terms_equal(each->among.none, filter->none)))) {
            return each;
        }
        grids_of_terms += each->term_ids != NULL;
    }
    if (has_terms && grids_of_terms == MOST_GRIDS_OF_TERMS) {
        return NULL;
    }
    wd_index *grid = add_grid(world, near, near->grid, wanted);
    if (has_terms) {
        copy_terms(grid, filter);
    }
    return grid;
}

/* A fitted grid is lent to a standard search that it suits, but is not kept alive by one. */
static wd_index *grid_for(wd_world *world, const wd_filter *filter) {
    wd_grid_kind kind = filter->near->grid;
    wd_index *grid =
        kind == WD_GRID_OF_TERMS ? NULL : fitted_grid(world, filter->near, kind == WD_GRID_FITTED);
    grid = grid ? grid : standard_grid(world, filter);
    if (grid) {
        grid->age = grid->grid == kind ? 0 : grid->age;
        wd_index_catch_up(grid);
    }
    return grid;
}

/* A circle or a ball, measured in cells, and the cells between which it lies. */
typedef struct box {
    double centre[3], radius;
    uint64_t low[3], high[3];
} box;

/* How far along y it reaches within one column of cells. */
static double half_chord(const box *around, uint64_t x) {
    double across = fabs((double)(int64_t)(x - cell_of(0, 1)) - around->centre[0]) - 0.5;
    across = across > 0 ? across * (1 - 0x1p-20) : 0;
    double squared = around->radius * around->radius - across * across;
    return squared > 0 ? sqrt(squared) : 0;
}

static void offer_box(const wd_index *grid, const box *around, wd_ids *places) {
    uint64_t keys[KEYS_AT_A_TIME];
    size_t count = 0;
    for (uint64_t x = around->low[0]; x <= around->high[0]; x++) {
        double reach = half_chord(around, x);
        uint64_t last_y = cell_of(around->centre[1] + reach, 1);
        for (uint64_t y = cell_of(around->centre[1] - reach, 1); y <= last_y; y++) {
            for (uint64_t z = around->low[2]; z <= around->high[2]; z++) {
                keys[count] = key_of_cell(x, y, z);
                wd_map_prefetch(&grid->heads, keys[count]);
                if (++count == KEYS_AT_A_TIME) {
                    wd_index_offer_keys(grid, keys, count, places);
                    count = 0;
                }
            }
        }
    }
    wd_index_offer_keys(grid, keys, count, places);
}

bool wd_grid_offer(wd_world *world, const wd_filter *filter, const double centre[3],
                   wd_ids *places) {
    const wd_near *near = filter->near;
    if (!(near->radius < 0x1p60) || !isfinite(centre[0] + centre[1] + centre[2]) ||
        wd_world_holders(world, near->axes.component) < FEWEST_ROWS_FOR_A_GRID) {
        return false;
    }
    const wd_index *grid = grid_for(world, filter);
    if (!grid) {
        return false;
    }
    /* A little more, for what rounding lets into the circle. */
    box around = {.radius = near->radius * grid->cells_per_unit * (1 + 0x1p-20)};
    double cells = 1;
    for (uint32_t axis = 0; axis < near->axes.count && axis < 3; axis++) {
        double middle = around.centre[axis] = centre[axis] * grid->cells_per_unit;
        if (fabs(middle) + around.radius > FARTHEST_CELL) {
            return false;
        }
        around.low[axis] = cell_of(middle - around.radius, 1);
        around.high[axis] = cell_of(middle + around.radius, 1);
        cells *= (double)(around.high[axis] - around.low[axis] + 1);
    }
    if (cells > (double)grid->heads.count + 27 || cells >= 1 << CELL_BITS) {
        return false;
    }
    offer_box(grid, &around, places);
    return true;
}
