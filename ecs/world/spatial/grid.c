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
#include "spatial/cells.h"
#include "world.h"

enum { MOST_GRIDS = 4, MOST_GRIDS_OF_MATCHES = 8 };

/* Standard cells are 2^-5, 2^-3, ... 2^13 wide. Past so many grids of terms, a search scans. */
enum { FINEST_STANDARD = -5, COARSEST_STANDARD = 13, MOST_GRIDS_OF_TERMS = 32 };

static inline uint64_t key_of(const wd_axes *axes, double cells_per_unit, const void *value) {
    return key_of_cell(cell_of(wd_axis_read(axes, 0, value), cells_per_unit),
                       cell_of(wd_axis_read(axes, 1, value), cells_per_unit),
                       axes->count > 2 ? cell_of(wd_axis_read(axes, 2, value), cells_per_unit) : 0);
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

wd_grid *wd_grid_for(wd_world *world, const wd_filter *filter, double width) {
    return grid_for(world, filter, width);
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

wd_grid *wd_grid_of_matches(wd_world *world, const wd_filter *part, double width) {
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

WD_SLOW_PATH void wd_grid_add_of_matches(wd_world *world, const wd_filter *part, double width,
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

WD_SLOW_PATH void wd_grid_reread_offsets(const wd_grid *grid, cell *stale) {
    if (wd_axes_are_flat(&grid->axes)) {
        reread_with(grid, wd_axes_flat(&grid->axes), stale);
    } else {
        reread_with(grid, grid->axes, stale);
    }
    stale->epoch = grid->epoch;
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
