/* A grid is a hash map of the cells that are occupied. Lengths here are in cells.
 *
 * A cell keeps its members' offsets from its centre, as floats, four to a cache line, so a search
 * tests four at a time and reads no table. Floats round: a member that is within rounding of the
 * radius is tested again on its stored value. For a radius of 1, and offsets 0.3, 0.999999 and 1.2
 * from the search's centre, the first is in, the last is out, and only the second is looked up.
 *
 * One moved entity has its offset rewritten at once. When whole blocks have moved, only those that
 * changed cell are handled, and each cell reads its offsets again when a search next visits it. */
#include "spatial/grid.h"

#include <math.h>

#include "filter.h"
#include "world.h"
#include "world/edit.h"

enum { MOST_GRIDS = 4, MOST_GRIDS_OF_MATCHES = 8, CELL_BITS = 21, LANES = 4 };

/* Standard cells are 2^-5, 2^-3, ... 2^13 wide. Past so many grids of terms, a search scans. */
enum { FINEST_STANDARD = -5, COARSEST_STANDARD = 13, MOST_GRIDS_OF_TERMS = 32 };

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

static inline uint64_t key_of(const wd_axes *axes, double cells_per_unit, const void *value) {
    return key_of_cell(cell_of(wd_axis_read(axes, 0, value), cells_per_unit),
                       cell_of(wd_axis_read(axes, 1, value), cells_per_unit),
                       axes->count > 2 ? cell_of(wd_axis_read(axes, 2, value), cells_per_unit) : 0);
}

/* The centre of the cell that `cell_of` gave. */
static inline double centre_of(uint64_t number) {
    return (double)(int64_t)(number - cell_of(0, 1));
}

static inline cell *cell_at(const uint64_t *entry) {
    return entry ? (cell *)(uintptr_t)*entry : NULL;
}

static inline uint32_t *slot_in(cell *in, uint32_t seat) {
    return &in->quads[seat / LANES].slots[seat % LANES];
}

static inline const void *position_in_slot(const wd_grid *grid, uint64_t slot) {
    wd_place place = wd_place_in_slot(grid->base.world, slot);
    return wd_column_at(wd_table_column(place.table, grid->axes.component), place.row);
}

WD_ALWAYS_INLINE void write_offset(const wd_axes *axes, double cells_per_unit, cell *in,
                                   uint32_t seat, const void *position) {
    double at[3];
    wd_axes_read(axes, position, at);
    double x = at[0] * cells_per_unit, y = at[1] * cells_per_unit, z = at[2] * cells_per_unit;
    quad *four = &in->quads[seat / LANES];
    four->x[seat % LANES] = (float)(x - centre_of(cell_of(x, 1)));
    four->y[seat % LANES] = (float)(y - centre_of(cell_of(y, 1)));
    four->z[seat % LANES] = (float)(z - centre_of(cell_of(z, 1)));
    if (WD_UNLIKELY(!(fabs(x) + fabs(y) + fabs(z) < FARTHEST_OWN_KEY))) {
        in->has_aliases = true;
    }
}

static void leave(wd_grid *grid, uint64_t slot) {
    cell *from = cell_at(wd_map_find(&grid->cells, grid->keys[slot]));
    uint32_t seat = grid->seats[slot], last = --from->count;
    if (last == 0) {
        wd_map_remove(&grid->cells, grid->keys[slot]);
        free(from);
        return;
    }
    quad *hole = &from->quads[seat / LANES], *end = &from->quads[last / LANES];
    hole->x[seat % LANES] = end->x[last % LANES];
    hole->y[seat % LANES] = end->y[last % LANES];
    hole->z[seat % LANES] = end->z[last % LANES];
    grid->seats[*slot_in(from, seat) = *slot_in(from, last)] = seat;
    end->x[last % LANES] = NAN;
}

static void join(wd_grid *grid, uint64_t slot) {
    uint64_t *entry = wd_map_insert(&grid->cells, grid->keys[slot]);
    cell *to = cell_at(entry);
    if (!to || to->count == to->capacity) {
        cell head = to ? *to : (cell){.epoch = grid->epoch};
        head.capacity = (uint32_t)wd_align_up(head.count + head.count / 2 + 1, LANES);
        to = wd_realloc(to, sizeof *to + head.capacity / LANES * sizeof(quad));
        *to = head;
        *entry = (uintptr_t)to;
    }
    if (to->count % LANES == 0) {
        to->quads[to->count / LANES] = (quad){.x = {NAN, NAN, NAN, NAN}};
    }
    *slot_in(to, grid->seats[slot] = to->count++) = (uint32_t)slot;
}

static void move_to(wd_grid *grid, uint64_t slot, uint64_t key) {
    if (key && grid->term_ids &&
        !wd_place_passes(&grid->among, wd_place_in_slot(grid->base.world, slot))) {
        key = 0;
    }
    if (grid->keys[slot] == key) {
        return;
    }
    if (grid->keys[slot]) {
        leave(grid, slot);
    }
    grid->keys[slot] = key;
    if (key) {
        join(grid, slot);
    }
}

static void put(wd_index *base, uint64_t slot, const void *position) {
    wd_grid *grid = (wd_grid *)base;
    move_to(grid, slot, position ? key_of(&grid->axes, grid->cells_per_unit, position) : 0);
    if (grid->keys[slot]) {
        write_offset(&grid->axes, grid->cells_per_unit,
                     cell_at(wd_map_find(&grid->cells, grid->keys[slot])), grid->seats[slot],
                     position);
    }
}

typedef struct crossing {
    uint64_t slot, key;
} crossing;

/* Lists the rows that are in another cell than they were, which are few. */
WD_ALWAYS_INLINE size_t find_crossings(const wd_grid *grid, wd_axes axes, const wd_batch *rows,
                                       const uint8_t *column, size_t size, crossing *found) {
    const uint64_t *keys = grid->keys;
    const wd_entity *entities = rows->entities;
    uint64_t slot_mask = grid->base.slot_mask;
    double cells_per_unit = grid->cells_per_unit;
    crossing *next = found;
    for (uint32_t first = 0; first < rows->count; first += 64) {
        for (uint64_t left = rows->mask[first / 64]; left; left &= left - 1) {
            size_t row = first + (size_t)__builtin_ctzll(left);
            crossing now = {entities[row] & slot_mask,
                            key_of(&axes, cells_per_unit, column + row * size)};
            if (WD_UNLIKELY(keys[now.slot] != now.key) && (keys[now.slot] || !grid->is_filled)) {
                *next++ = now;
            }
        }
    }
    return (size_t)(next - found);
}

static void put_rows(void *context, const wd_batch *rows, const void *column) {
    wd_grid *grid = context;
    size_t size = wd_schema_component(&grid->base.world->schema, grid->axes.component)->type->size;
    if (wd_bits_count(rows->mask, WD_BATCH_WORDS) <= WD_BATCH_ROWS / 16) {
        WD_EACH_ROW (row, rows) {
            put(context, rows->entities[row] & grid->base.slot_mask,
                (const uint8_t *)column + row * size);
        }
        return;
    }
    crossing found[WD_BATCH_ROWS];
    size_t count = wd_axes_are_flat(&grid->axes)
                       ? find_crossings(grid, wd_axes_flat(&grid->axes), rows, column, size, found)
                       : find_crossings(grid, grid->axes, rows, column, size, found);
    /* Asking first for the memory that all of them need overlaps the waits for it. */
    for (size_t i = 0; i < count; i++) {
        wd_map_prefetch(&grid->cells, grid->keys[found[i].slot]);
        wd_map_prefetch(&grid->cells, found[i].key);
    }
    for (size_t i = 0; i < count; i++) {
        move_to(grid, found[i].slot, found[i].key);
    }
    grid->epoch++;
}

static void free_cells(wd_grid *grid) {
    for (size_t i = 0; i < grid->cells.capacity; i++) {
        if (grid->cells.entries[i].key) {
            free(cell_at(&grid->cells.entries[i].value));
        }
    }
    wd_map_free(&grid->cells);
    wd_slab_free(grid->keys);
}

static void clear(wd_index *base) {
    wd_grid *grid = (wd_grid *)base;
    size_t slots = base->slot_mask + 1;
    free_cells(grid);
    grid->keys = wd_slab_zeroed(slots * (sizeof *grid->keys + sizeof *grid->seats));
    grid->seats = (uint32_t *)(grid->keys + slots);
    grid->is_filled = false;
}

static void free_grid(wd_index *base) {
    wd_grid *grid = (wd_grid *)base;
    free_cells(grid);
    free(grid->term_ids);
    wd_vector_free(&grid->visits);
}

static const wd_index_kind grid_kind = {true, free_grid, clear, put, put_rows};

/* Choosing a grid. */

static wd_grid *add_grid(wd_world *world, const wd_near *near, int width_log2) {
    wd_grid *grid = wd_index_add(world, &grid_kind, near->axes.component, sizeof *grid);
    grid->axes = near->axes;
    grid->kind = near->grid;
    grid->width_log2 = width_log2;
    grid->cells_per_unit = ldexp(1, -width_log2);
    return grid;
}

static inline wd_grid *as_grid(wd_index *index) {
    return index->kind == &grid_kind ? (wd_grid *)index : NULL;
}

static inline bool is_grid_of(const wd_grid *grid, const wd_near *near, wd_grid_kind kind) {
    return grid && grid->base.component == near->axes.component && grid->kind == kind;
}

/* ilogb of a positive length, with no call. */
static inline int log2_of(double length, int least) {
    uint64_t bits;
    memcpy(&bits, &length, sizeof bits);
    return WD_MAX((int)(bits >> 52 & 0x7ff) - 1023, least);
}

/* The fitted grid whose cells are about so wide. If there is none and `near` may have one, a new
 * one or else the nearest to that. */
static inline wd_grid *fitted_grid(wd_world *world, const wd_near *near, double width) {
    int wanted = log2_of(width, -10);
    wd_grid *best = NULL;
    int grids = 0, best_distance = INT32_MAX;
    for (size_t i = 0; i < world->indexes.count; i++) {
        wd_grid *each = as_grid(world->indexes.items[i]);
        if (is_grid_of(each, near, WD_GRID_FITTED)) {
            int distance = abs(each->width_log2 - wanted);
            grids++;
            best = distance < best_distance ? each : best;
            best_distance = WD_MIN(distance, best_distance);
        }
    }
    bool may_add = near->grid == WD_GRID_FITTED;
    if (best_distance <= 1 || (may_add && grids == MOST_GRIDS)) {
        return best;
    }
    return may_add ? add_grid(world, near, wanted) : NULL;
}

static inline bool terms_equal(wd_terms a, wd_terms b) {
    bool are_equal = a.count == b.count;
    for (size_t i = 0; are_equal && i < a.count; i++) {
        are_equal = a.ids[i] == b.ids[i];
    }
    return are_equal;
}

static inline bool has_terms_of(const wd_grid *grid, const wd_filter *filter) {
    return terms_equal(grid->among.all, filter->all) && terms_equal(grid->among.any, filter->any) &&
           terms_equal(grid->among.none, filter->none);
}

static void copy_terms(wd_grid *grid, const wd_filter *filter) {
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

static wd_grid *standard_grid(wd_world *world, const wd_filter *filter, double width) {
    const wd_near *near = filter->near;
    int wanted = log2_of(width * 0.8, FINEST_STANDARD);
    wanted = WD_MIN(wanted - (wanted % 2 == 0), COARSEST_STANDARD);
    bool has_terms = near->grid == WD_GRID_OF_TERMS;
    size_t grids_of_terms = 0;
    for (size_t i = 0; i < world->indexes.count; i++) {
        wd_grid *each = as_grid(world->indexes.items[i]);
        if (is_grid_of(each, near, near->grid) && each->width_log2 == wanted &&
            (!has_terms || has_terms_of(each, filter))) {
            return each;
        }
        grids_of_terms += each && each->kind == WD_GRID_OF_TERMS;
    }
    if (has_terms && grids_of_terms == MOST_GRIDS_OF_TERMS) {
        return NULL;
    }
    wd_grid *grid = add_grid(world, near, wanted);
    if (has_terms) {
        copy_terms(grid, filter);
    }
    return grid;
}

/* A fitted grid is lent to a standard search that it suits, but is not kept alive by one. */
static inline wd_grid *grid_for(wd_world *world, const wd_filter *filter, double width) {
    wd_grid_kind kind = filter->near->grid;
    wd_grid *grid = kind == WD_GRID_OF_TERMS ? NULL : fitted_grid(world, filter->near, width);
    grid = grid ? grid : standard_grid(world, filter, width);
    if (grid) {
        grid->base.age = grid->kind == kind ? 0 : grid->base.age;
        wd_index_catch_up(&grid->base);
    }
    return grid;
}

/* Grids of matches. */

static void retest(wd_index *tested, uint64_t slot, const void *value) {
    wd_grid *grid = (wd_grid *)((char *)tested - offsetof(wd_grid, tested));
    wd_place place = wd_place_in_slot(tested->world, slot);
    const wd_column *column = value ? wd_table_column(place.table, grid->axes.component) : NULL;
    put(&grid->base, slot, column ? wd_column_at(column, place.row) : NULL);
}

static void retest_rows(void *context, const wd_batch *rows, const void *column) {
    wd_index *tested = context;
    WD_EACH_ROW (row, rows) {
        retest(tested, rows->entities[row] & tested->slot_mask, column);
    }
}

static void keep_members(wd_index *tested) {
    (void)tested;
}

static const wd_index_kind tested_kind = {.clear = keep_members, retest, retest_rows};

static inline bool has_condition_of(const wd_grid *grid, const wd_filter *part) {
    const wd_condition *own = grid->among.where, *other = part->where;
    return !own || !other ? own == other
                          : own->number == other->number && own->op == other->op &&
                                own->path.component == other->path.component &&
                                own->path.offset == other->path.offset;
}

/* NULL if `part` has not earned one, or no longer pays for it. */
static inline wd_grid *grid_of_matches(wd_world *world, const wd_filter *part, double width) {
    int wanted = log2_of(width, -10);
    for (size_t i = 0; i < world->indexes.count; i++) {
        wd_grid *grid = as_grid(world->indexes.items[i]);
        if (!is_grid_of(grid, part->near, WD_GRID_OF_MATCHES) ||
            abs(grid->width_log2 - wanted) > 1 || !has_condition_of(grid, part) ||
            !has_terms_of(grid, part)) {
            continue;
        }
        if (!wd_demand_lasts(world, part, &grid->demand)) {
            wd_index_drop(&grid->base);
            return NULL;
        }
        grid->base.age = 0;
        wd_index_catch_up(&grid->base);
        grid->is_filled = true;
        if (part->where) {
            wd_index_catch_up(&grid->tested);
        }
        return grid;
    }
    return NULL;
}

WD_SLOW_PATH static void add_grid_of_matches(wd_world *world, const wd_filter *part, double width,
                                             wd_demand demand) {
    size_t grids = 0;
    for (size_t i = 0; i < world->indexes.count; i++) {
        const wd_grid *each = as_grid(world->indexes.items[i]);
        grids += each && each->kind == WD_GRID_OF_MATCHES;
    }
    if (grids == MOST_GRIDS_OF_MATCHES) {
        return;
    }
    wd_grid *grid = add_grid(world, part->near, log2_of(width, -10));
    grid->kind = WD_GRID_OF_MATCHES;
    grid->demand = demand;
    copy_terms(grid, part);
    if (part->where) {
        wd_path path = part->where->path;
        path.type = wd_type_builtin(path.type->kind);
        grid->condition = (wd_condition){path, part->where->op, .number = part->where->number};
        grid->among.where = &grid->condition;
        grid->among.where_count = 1;
        grid->base.also_reads = path.component;
        grid->tested =
            (wd_index){.kind = &tested_kind, .world = world, .component = path.component};
        wd_stamps_keep_recent(&world->stamps, path.component);
    }
}

/* Searching within a radius. */

/* A cell costs a search as much as many members do, so a radius of a few members' spacing is best
 * served by cells that are wider than it. */
#define WIDTH_PER_RADIUS 2

/* More than rounding to floats can add to a distance of this length. */
static inline double slack_of(double length) {
    return (length + 2) * 0x1p-19;
}

/* Each step waits on memory for the one before, so each is taken for many members at a time. */
WD_ALWAYS_INLINE void reread_with(const wd_grid *grid, wd_axes axes, cell *stale) {
    enum { AT_A_TIME = 64 };
    const void *positions[AT_A_TIME];
    double cells_per_unit = grid->cells_per_unit;
    for (uint32_t first = 0; first < stale->count; first += AT_A_TIME) {
        uint32_t count = WD_MIN(stale->count - first, AT_A_TIME);
        for (uint32_t i = 0; i < count; i++) {
            __builtin_prefetch(&grid->base.world->slots.items[*slot_in(stale, first + i)]);
        }
        for (uint32_t i = 0; i < count; i++) {
            positions[i] = position_in_slot(grid, *slot_in(stale, first + i));
            __builtin_prefetch(positions[i]);
        }
        for (uint32_t i = 0; i < count; i++) {
            write_offset(&axes, cells_per_unit, stale, first + i, positions[i]);
        }
    }
}

WD_SLOW_PATH static void reread_offsets(const wd_grid *grid, cell *stale) {
    if (wd_axes_are_flat(&grid->axes)) {
        reread_with(grid, wd_axes_flat(&grid->axes), stale);
    } else {
        reread_with(grid, grid->axes, stale);
    }
    stale->epoch = grid->epoch;
}

static inline const quad *quads_of(const wd_grid *grid, cell *in, const quad **end) {
    if (WD_UNLIKELY(in->epoch != grid->epoch)) {
        reread_offsets(grid, in);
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

WD_ALWAYS_INLINE bool find_cells(wd_grid *grid, double radius, bool has_z) {
    double scale = grid->cells_per_unit, slack = slack_of(radius), reach = radius + slack;
    double x = grid->centre[0] * scale, y = grid->centre[1] * scale,
           z = has_z ? grid->centre[2] * scale : 0;
    double farthest = fabs(x) + fabs(y) + fabs(z) + reach;
    uint64_t low_x = cell_of(x - reach, 1), high_x = cell_of(x + reach, 1);
    uint64_t low_y = cell_of(y - reach, 1), high_y = cell_of(y + reach, 1);
    uint64_t low_z = has_z ? cell_of(z - reach, 1) : 0, high_z = has_z ? cell_of(z + reach, 1) : 0;
    /* The first test keeps the product from overflowing. */
    size_t cells = (high_x - low_x + 1) * (high_y - low_y + 1) * (high_z - low_z + 1);
    if (!(farthest < FARTHEST_CELL && reach < 1 << (CELL_BITS - 2)) ||
        cells > grid->cells.count + 27) {
        return false;
    }
    bool is_sure = radius > slack && farthest < FARTHEST_OWN_KEY;
    grid->surely_in = is_sure ? (float)((radius - slack) * (radius - slack)) : -1;
    grid->maybe_in = (float)(reach * reach);
    grid->visits.count = 0;
    wd_vector_reserve(&grid->visits, cells);
    visit *next = grid->visits.items;
    const wd_map map = grid->cells;
    for (uint64_t at_x = low_x, at_y = low_y, at_z = low_z; cells; cells--) {
        const uint64_t *entry = wd_map_find(&map, key_of_cell(at_x, at_y, at_z));
        if (entry) {
            *next++ = (visit){cell_at(entry),
                              {(float)(x - centre_of(at_x)), (float)(y - centre_of(at_y)),
                               has_z ? (float)(z - centre_of(at_z)) : 0}};
            __builtin_prefetch(cell_at(entry)->quads + 1);
        }
        /* One loop, as an odometer: the ends of nested ones are not predicted. */
        bool z_wraps = at_z == high_z, y_wraps = z_wraps & (at_y == high_y);
        at_z = z_wraps ? low_z : at_z + 1;
        at_y += z_wraps - (-(uint64_t)y_wraps & (high_y - low_y + 1));
        at_x += y_wraps;
    }
    grid->visits.count = (size_t)(next - grid->visits.items);
    return true;
}

wd_grid *wd_grid_find(wd_world *world, const wd_filter *filter, const double centre[3],
                      size_t *rows) {
    double radius = filter->near->radius;
    wd_grid *grid =
        radius >= 0 && radius < 0x1p60 ? grid_for(world, filter, radius * WIDTH_PER_RADIUS) : NULL;
    if (!grid) {
        return NULL;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        grid->centre[axis] = centre[axis];
    }
    grid->squared_radius = radius * radius;
    radius *= grid->cells_per_unit;
    if (!(grid->axes.count > 2 ? find_cells(grid, radius, true)
                               : find_cells(grid, radius, false))) {
        return NULL;
    }
    size_t sum = 0;
    for (size_t i = 0; i < grid->visits.count; i++) {
        sum += grid->visits.items[i].cell->count;
    }
    *rows = grid->rows = sum;
    return grid;
}

/* Clears the bits of those lanes whose stored position is not near. */
WD_SLOW_PATH static unsigned test_exactly(const wd_grid *grid, const quad *four, unsigned bits) {
    for (unsigned left = bits; left; left &= left - 1) {
        const void *position = position_in_slot(grid, four->slots[__builtin_ctz(left)]);
        if (!(wd_distance_squared(&grid->axes, position, grid->centre) <= grid->squared_radius)) {
            bits &= ~(left & -left);
        }
    }
    return bits;
}

void wd_grid_offer(wd_grid *grid, wd_ids *places) {
    wd_world *world = grid->base.world;
    world->indexes.examined += grid->rows;
    wd_vector_reserve(places, grid->rows + LANES);
    uint64_t *first = places->items + places->count, *next = first;
    for (size_t i = 0; i < grid->visits.count; i++) {
        const visit at = grid->visits.items[i];
        const quad *end, *four = quads_of(grid, at.cell, &end);
        float surely_in = at.cell->has_aliases ? -1 : grid->surely_in;
        for (; four < end; four++) {
            lanes squared = squared_distances(four, at.centre);
            unsigned bits = bits_of(squared <= grid->maybe_in);
            if (WD_UNLIKELY(bits != bits_of(squared <= surely_in))) {
                bits = test_exactly(grid, four, bits);
            }
#pragma GCC unroll 4
            for (unsigned lane = 0; lane < LANES; lane++) {
                *next = four->slots[lane];
                next += bits >> lane & 1;
            }
        }
    }
    for (uint64_t *slot = first; slot < next; slot++) {
        *slot = wd_place_pack_slot(world, *slot);
    }
    places->count += (size_t)(next - first);
}

size_t wd_grid_count(wd_grid *grid) {
    wd_indexes *indexes = &grid->base.world->indexes;
    lane_flags maybe = {0}, surely = {0};
    bool has_aliases = false;
    for (size_t i = 0; i < grid->visits.count; i++) {
        const visit at = grid->visits.items[i];
        for (const quad *end, *four = quads_of(grid, at.cell, &end); four < end; four++) {
            lanes squared = squared_distances(four, at.centre);
            maybe -= squared <= grid->maybe_in;
            surely -= squared <= grid->surely_in;
        }
        has_aliases |= at.cell->has_aliases;
    }
    if (WD_UNLIKELY(has_aliases || bits_of(maybe != surely))) {
        indexes->scratch.count = 0;
        wd_grid_offer(grid, &indexes->scratch);
        return indexes->scratch.count;
    }
    indexes->examined += grid->rows;
    return (size_t)surely[0] + (size_t)surely[1] + (size_t)surely[2] + (size_t)surely[3];
}

/* Searching for the nearest. */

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
    wd_grid *earned = may_earn ? grid_of_matches(world, &part, width) : NULL;
    search.grid = earned ? earned : grid_for(world, nearest->filter, width);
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
        add_grid_of_matches(world, &part, width, demand);
    }
    return is_done;
}
