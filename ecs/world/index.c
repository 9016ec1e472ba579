#include "index.h"

#include <math.h>

#include "world/edit.h"
#include "world/family.h"

enum { MOST_GRIDS = 4, FEWEST_ROWS_FOR_A_GRID = 64, OLDEST_GRID = 16, CELL_BITS = 21 };

typedef enum index_kind { BY_FIELD, BY_CELL, BY_PARENT, BY_PARENT_AND_NAME } index_kind;

/* The entities with one key are a list, linked by slot plus one. */
typedef struct entry {
    uint64_t key; /* zero if the slot's entity is not in the index */
    uint32_t next, previous;
} entry;

typedef struct wd_index {
    index_kind kind;
    wd_path path;
    wd_axes axes;
    double cell_size;

    wd_world *world;
    wd_cursor cursor;
    entry *entries; /* by slot */
    uint64_t slot_mask;
    wd_map heads;
    unsigned age;
} wd_index;

static uint64_t key_of_number(long double number) {
    double nearest = (double)number + 0.0; /* which makes -0 into 0 */
    uint64_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    /* Large integers that share a double differ in what is left over. */
    return (wd_hash_mix(bits) +
            (isfinite(nearest) ? (uint64_t)(int64_t)fmodl(number - nearest, 4096) : 0)) |
           UINT64_C(1) << 63;
}

static uint64_t key_of_bytes(const wd_index *index, wd_bytes bytes, uint64_t salt) {
    return wd_hash_bytes(bytes, wd_hash_mix((uintptr_t)index + salt)) | 1;
}

static int64_t cell_of(const wd_index *index, double coordinate) {
    double cell = coordinate / index->cell_size;
    cell = cell < -0x1p52 ? -0x1p52 : cell > 0x1p52 ? 0x1p52 : cell;
    return (int64_t)cell - (cell < (double)(int64_t)cell);
}

static uint64_t key_of_cell(int64_t x, int64_t y, int64_t z) {
    const uint64_t low = (1U << CELL_BITS) - 1;
    return UINT64_C(1) << 63 | ((uint64_t)x & low) << 2 * CELL_BITS |
           ((uint64_t)y & low) << CELL_BITS | ((uint64_t)z & low);
}

static uint64_t key_of_value(const wd_index *index, const void *value) {
    const wd_parent *link = value;
    if (index->kind == BY_CELL) {
        double at[3];
        wd_axes_read(&index->axes, value, at);
        return isnan(at[0]) || isnan(at[1]) || isnan(at[2])
                   ? 0
                   : key_of_cell(cell_of(index, at[0]), cell_of(index, at[1]),
                                 cell_of(index, at[2]));
    }
    if (index->kind == BY_PARENT) {
        return link->entity;
    }
    if (index->kind == BY_PARENT_AND_NAME) {
        return link->name ? key_of_bytes(index, wd_blob_bytes(link->name), link->entity) : 0;
    }
    const uint8_t *field = (const uint8_t *)value + index->path.offset;
    wd_kind kind = index->path.type->kind;
    return kind <= WD_ENTITY ? key_of_number(wd_value_number(kind, field))
                             : key_of_bytes(index, wd_blob_bytes(wd_value_blob(field)), 0);
}

static void unlink_slot(wd_index *index, const entry *old) {
    if (old->next) {
        index->entries[old->next - 1].previous = old->previous;
    }
    if (old->previous) {
        index->entries[old->previous - 1].next = old->next;
    } else if (old->next) {
        *wd_map_find(&index->heads, old->key) = old->next;
    } else {
        wd_map_remove(&index->heads, old->key);
    }
}

static void put(wd_index *index, uint64_t slot, uint64_t key) {
    entry *own = &index->entries[slot];
    if (own->key == key) {
        return;
    }
    if (own->key) {
        unlink_slot(index, own);
    }
    *own = (entry){.key = key};
    if (key) {
        uint64_t *head = wd_map_insert(&index->heads, key);
        own->next = (uint32_t)*head;
        *head = slot + 1;
        if (own->next) {
            index->entries[own->next - 1].previous = (uint32_t)slot + 1;
        }
    }
}

static void put_rows(void *context, const wd_batch *rows, const void *column) {
    wd_index *index = context;
    size_t size = wd_schema_component(&index->world->schema, index->path.component)->type->size;
    WD_EACH_ROW (row, rows) {
        put(index, rows->entities[row] & index->slot_mask,
            key_of_value(index, (const uint8_t *)column + row * size));
    }
}

/* Whoever has the slot now, if anyone. */
static void look_again(wd_index *index, uint64_t slot) {
    wd_slot now = index->world->slots[slot];
    const wd_table *table = index->world->tables.items[now.table];
    const wd_column *column = table ? wd_table_column(table, index->path.component) : NULL;
    put(index, slot, column ? key_of_value(index, wd_column_at(column, now.row)) : 0);
}

static void catch_up(wd_index *index) {
    wd_world *world = index->world;
    const wd_entity *reshaped;
    size_t count;
    wd_mark since = index->cursor.mark;
    index->age = 0;
    if (!wd_changes_reshaped(world, index->cursor, &reshaped, &count) || !index->entries ||
        index->slot_mask != world->slot_mask) {
        free(index->entries);
        index->entries = wd_alloc_zeroed(world->slot_mask + 1, sizeof(entry));
        index->slot_mask = world->slot_mask;
        wd_map_free(&index->heads);
        since = count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        look_again(index, reshaped[i] & index->slot_mask);
    }
    /* Every change to a family link is in the log. */
    bool reads_stamps = since == 0 || (index->kind <= BY_CELL &&
                                       wd_changes_touched(world, index->path.component, since));
    if (reads_stamps) {
        wd_changes_values(world, index->path.component, since, put_rows, index);
    }
    if (reads_stamps || count) {
        index->cursor = wd_changes_now_quietly(world);
    }
}

static wd_index *add_index(wd_world *world, wd_index draft) {
    wd_index *index = WD_NEW(wd_index);
    *index = draft;
    index->world = world;
    wd_holding_of(world, draft.path.component)->indexed = true;
    wd_vector_push(&world->indexes, index);
    return index;
}

static wd_index *current_index(wd_world *world, index_kind kind, wd_path path) {
    wd_index *index = NULL;
    for (size_t i = 0; !index && i < world->indexes.count; i++) {
        wd_index *each = world->indexes.items[i];
        if (each->kind == kind && each->path.component == path.component &&
            each->path.offset == path.offset) {
            index = each;
        }
    }
    index = index ? index : add_index(world, (wd_index){.kind = kind, .path = path});
    catch_up(index);
    return index;
}

static uint64_t head_of(const wd_index *index, uint64_t key) {
    const uint64_t *head = wd_map_find(&index->heads, key);
    return head ? *head : 0;
}

/* Walks the lists side by side, so that their waits for memory overlap. */
static void offer_lists(const wd_index *index, uint64_t *links, size_t count, wd_ids *places) {
    const wd_world *world = index->world;
    while (count) {
        size_t unfinished = 0;
        wd_vector_reserve(places, count);
        uint64_t *next_place = places->items + places->count;
        places->count += count;
        for (size_t i = 0; i < count; i++) {
            wd_slot slot = world->slots[links[i] - 1];
            *next_place++ = wd_place_pack((wd_place){world->tables.items[slot.table], slot.row});
            links[unfinished] = index->entries[links[i] - 1].next;
            unfinished += links[unfinished] != 0;
        }
        count = unfinished;
    }
}

static void offer_key(const wd_index *index, uint64_t key, wd_ids *places) {
    uint64_t head = head_of(index, key);
    offer_lists(index, &head, head != 0, places);
}

static bool is_declared(const wd_world *world, const wd_path *path) {
    const wd_registration *registration = wd_schema_component(&world->schema, path->component);
    for (size_t i = 0; registration && i < registration->policy.index_count; i++) {
        uint32_t offset;
        wd_bytes name = wd_bytes_of(registration->policy.index[i]);
        const wd_type *type = wd_type_follow(registration->type, "", name, &offset, NULL);
        if (type == path->type && offset == path->offset) {
            return true;
        }
    }
    return false;
}

static void offer_equal(wd_world *world, const wd_condition *condition, wd_ids *places) {
    const wd_index *index = current_index(world, BY_FIELD, condition->path);
    offer_key(index,
              condition->path.type->kind <= WD_ENTITY
                  ? key_of_number(condition->number)
                  : key_of_bytes(index, wd_blob_bytes(wd_value_blob(condition->value)), 0),
              places);
}

/* A grid whose cells are about the radius wide, or else the nearest to that. */
static wd_index *grid_for(wd_world *world, const wd_near *near) {
    int wanted = ilogb(fmax(near->radius, 0x1p-10));
    wd_index *best = NULL;
    int grids = 0, best_distance = INT32_MAX;
    for (size_t i = 0; i < world->indexes.count; i++) {
        wd_index *each = world->indexes.items[i];
        if (each->kind == BY_CELL && each->path.component == near->axes.component) {
            int distance = abs(ilogb(each->cell_size) - wanted);
            grids++;
            best = distance < best_distance ? each : best;
            best_distance = WD_MIN(distance, best_distance);
        }
    }
    if (!best || (best_distance > 1 && grids < MOST_GRIDS)) {
        best = add_index(world, (wd_index){.kind = BY_CELL,
                                           .path.component = near->axes.component,
                                           .axes = near->axes,
                                           .cell_size = ldexp(1, wanted)});
    }
    catch_up(best);
    return best;
}

static bool offer_near(wd_world *world, const wd_near *near, const double centre[3],
                       wd_ids *places) {
    if (!(near->radius < 0x1p60) || !isfinite(centre[0] + centre[1] + centre[2]) ||
        wd_world_holders(world, near->axes.component) < FEWEST_ROWS_FOR_A_GRID) {
        return false;
    }
    const wd_index *grid = grid_for(world, near);
    /* A little more, for what rounding lets into the circle. */
    double reach = near->radius * (1 + 0x1p-40), cells = 1;
    int64_t low[3] = {0}, high[3] = {0};
    for (uint32_t axis = 0; axis < near->axes.count && axis < 3; axis++) {
        low[axis] = cell_of(grid, centre[axis] - reach);
        high[axis] = cell_of(grid, centre[axis] + reach);
        cells *= (double)(high[axis] - low[axis] + 1);
    }
    if (cells > (double)grid->heads.count + 27 || cells >= 1 << CELL_BITS) {
        return false;
    }
    uint64_t heads[32];
    size_t count = 0;
    for (int64_t x = low[0]; x <= high[0]; x++) {
        for (int64_t y = low[1]; y <= high[1]; y++) {
            for (int64_t z = low[2]; z <= high[2]; z++) {
                heads[count] = head_of(grid, key_of_cell(x, y, z));
                if (heads[count] && ++count == WD_COUNT(heads)) {
                    offer_lists(grid, heads, count, places);
                    count = 0;
                }
            }
        }
    }
    offer_lists(grid, heads, count, places);
    return true;
}

bool wd_index_offer(wd_world *world, const wd_filter *filter, const double centre[3],
                    wd_ids *places) {
    for (size_t i = 0; i < filter->where_count; i++) {
        if (filter->where[i].op == WD_EQUAL && is_declared(world, &filter->where[i].path)) {
            offer_equal(world, &filter->where[i], places);
            return true;
        }
    }
    return filter->near && offer_near(world, filter->near, centre, places);
}

void wd_index_offer_children(wd_world *world, wd_entity parent, wd_bytes name, wd_ids *places) {
    const wd_index *index = current_index(world, name.size ? BY_PARENT_AND_NAME : BY_PARENT,
                                          (wd_path){.component = WD_PARENT});
    offer_key(index, name.size ? key_of_bytes(index, name, parent) : parent, places);
}

bool wd_index_has_children(wd_world *world, wd_entity parent) {
    return wd_map_find(&current_index(world, BY_PARENT, (wd_path){.component = WD_PARENT})->heads,
                       parent) != NULL;
}

static void drop_at(wd_world *world, size_t at) {
    wd_index *index = world->indexes.items[at];
    world->indexes.items[at] = world->indexes.items[--world->indexes.count];
    wd_map_free(&index->heads);
    free(index->entries);
    free(index);
}

void wd_indexes_drop(wd_world *world, wd_component component) {
    for (size_t i = world->indexes.count; i--;) {
        if (!component || world->indexes.items[i]->path.component == component) {
            drop_at(world, i);
        }
    }
}

void wd_indexes_age(wd_world *world) {
    for (size_t i = world->indexes.count; i--;) {
        wd_index *index = world->indexes.items[i];
        if (index->kind == BY_CELL && ++index->age > OLDEST_GRID) {
            drop_at(world, i);
        }
    }
}
