#include <math.h>

#include "index_state.h"
#include "world/edit.h"
#include "world/family.h"

enum { OLDEST_GRID = 16 };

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

static uint64_t key_of_value(const wd_index *index, const void *value) {
    const wd_parent *link = value;
    if (index->kind == WD_BY_CELL) {
        return wd_grid_key(index, value);
    }
    if (index->kind == WD_BY_PARENT) {
        return link->entity;
    }
    if (index->kind == WD_BY_PARENT_AND_NAME) {
        return link->name ? key_of_bytes(index, wd_blob_bytes(link->name), link->entity) : 0;
    }
    const uint8_t *field = (const uint8_t *)value + index->path.offset;
    wd_kind kind = index->path.type->kind;
    return kind <= WD_ENTITY ? key_of_number(wd_value_number(kind, field))
                             : key_of_bytes(index, wd_blob_bytes(wd_value_blob(field)), 0);
}

static void unlink_slot(wd_index *index, uint64_t slot) {
    uint32_t next = index->next[slot], previous = index->previous[slot];
    if (next) {
        index->previous[next - 1] = previous;
    }
    if (previous) {
        index->next[previous - 1] = next;
    } else if (next) {
        *wd_map_find(&index->heads, index->keys[slot]) = next;
    } else {
        wd_map_remove(&index->heads, index->keys[slot]);
    }
}

void wd_index_put(wd_index *index, uint64_t slot, uint64_t key) {
    if (index->keys[slot] == key) {
        return;
    }
    if (index->keys[slot]) {
        unlink_slot(index, slot);
    }
    index->keys[slot] = key;
    if (key) {
        uint64_t *head = wd_map_insert(&index->heads, key);
        if (*head) {
            index->previous[*head - 1] = (uint32_t)slot + 1;
        }
        index->next[slot] = (uint32_t)*head;
        index->previous[slot] = 0;
        *head = slot + 1;
    }
}

static void put_rows(void *context, const wd_batch *rows, const void *column) {
    wd_index *index = context;
    size_t size = wd_schema_component(&index->world->schema, index->path.component)->type->size;
    WD_EACH_ROW (row, rows) {
        wd_index_put(index, rows->entities[row] & index->slot_mask,
                     key_of_value(index, (const uint8_t *)column + row * size));
    }
}

/* Whoever has the slot now, if anyone. */
static void look_again(wd_index *index, uint64_t slot) {
    wd_slot now = index->world->slots.items[slot];
    const wd_table *table = index->world->archetypes.by_number.items[now.table];
    const wd_column *column = table ? wd_table_column(table, index->path.component) : NULL;
    bool is_in = column && wd_grid_admits(index, slot);
    wd_index_put(index, slot, is_in ? key_of_value(index, wd_column_at(column, now.row)) : 0);
}

static void start_over(wd_index *index) {
    size_t slots = index->world->slots.mask + 1;
    wd_slab_free(index->keys);
    index->keys = wd_slab_zeroed(slots * (sizeof(uint64_t) + 2 * sizeof(uint32_t)));
    index->next = (uint32_t *)(index->keys + slots);
    index->previous = index->next + slots;
    index->slot_mask = slots - 1;
    wd_map_free(&index->heads);
}

void wd_index_catch_up(wd_index *index) {
    wd_world *world = index->world;
    const wd_entity *reshaped;
    size_t count;
    wd_mark since = index->cursor.mark;
    if (!wd_changes_reshaped(world, index->cursor, &reshaped, &count) || !index->keys ||
        index->slot_mask != world->slots.mask) {
        start_over(index);
        since = count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        look_again(index, reshaped[i] & index->slot_mask);
    }
    /* Every change to a family link is in the log. */
    bool reads_stamps = since == 0 || (index->kind <= WD_BY_CELL &&
                                       wd_changes_touched(world, index->path.component, since));
    if (reads_stamps) {
        wd_changes_values(world, index->path.component, since,
                          index->kind == WD_BY_CELL ? wd_grid_put_rows : put_rows, index);
    }
    if (reads_stamps || count) {
        index->cursor = wd_changes_now_quietly(world);
    }
}

wd_index *wd_index_add(wd_world *world, wd_index draft) {
    wd_index *index = WD_NEW(wd_index);
    *index = draft;
    index->world = world;
    wd_stamps_of(&world->stamps, draft.path.component)->indexed = true;
    wd_vector_push(&world->indexes, index);
    return index;
}

static wd_index *current_index(wd_world *world, wd_index_kind kind, wd_path path) {
    wd_index *index = NULL;
    for (size_t i = 0; !index && i < world->indexes.count; i++) {
        wd_index *each = world->indexes.items[i];
        if (each->kind == kind && each->path.component == path.component &&
            each->path.offset == path.offset) {
            index = each;
        }
    }
    index = index ? index : wd_index_add(world, (wd_index){.kind = kind, .path = path});
    wd_index_catch_up(index);
    return index;
}

/* Walks the lists side by side, so that their waits for memory overlap. */
void wd_index_offer_keys(const wd_index *index, uint64_t *keys, size_t count, wd_ids *places) {
    const wd_world *world = index->world;
    uint64_t *links = keys;
    size_t lists = 0, first = places->count;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *head = wd_map_find(&index->heads, keys[i]);
        if (head) {
            links[lists++] = *head;
        }
    }
    while (lists) {
        size_t unfinished = 0;
        wd_vector_reserve(places, lists);
        uint64_t *slots = places->items + places->count;
        places->count += lists;
        for (size_t i = 0; i < lists; i++) {
            slots[i] = links[i] - 1;
            __builtin_prefetch(&index->next[slots[i]]);
            __builtin_prefetch(&world->slots.items[slots[i]]);
        }
        for (size_t i = 0; i < lists; i++) {
            uint32_t next = index->next[slots[i]];
            links[unfinished] = next;
            unfinished += next != 0;
        }
        lists = unfinished;
    }
    for (size_t i = first, end = places->count; i < end; i++) {
        wd_slot slot = world->slots.items[places->items[i]];
        places->items[i] = wd_place_pack(
            world, (wd_place){world->archetypes.by_number.items[slot.table], slot.row});
    }
}

static void offer_key(const wd_index *index, uint64_t key, wd_ids *places) {
    wd_index_offer_keys(index, &key, 1, places);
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
    const wd_index *index = current_index(world, WD_BY_FIELD, condition->path);
    offer_key(index,
              condition->path.type->kind <= WD_ENTITY
                  ? key_of_number(condition->number)
                  : key_of_bytes(index, wd_blob_bytes(wd_value_blob(condition->value)), 0),
              places);
}

bool wd_index_offer(wd_world *world, const wd_filter *filter, const double centre[3],
                    wd_ids *places) {
    for (size_t i = 0; i < filter->where_count; i++) {
        if (filter->where[i].op == WD_EQUAL && is_declared(world, &filter->where[i].path)) {
            offer_equal(world, &filter->where[i], places);
            return true;
        }
    }
    return filter->near && wd_grid_offer(world, filter, centre, places);
}

void wd_index_offer_children(wd_world *world, wd_entity parent, wd_bytes name, wd_ids *places) {
    const wd_index *index = current_index(world, name.size ? WD_BY_PARENT_AND_NAME : WD_BY_PARENT,
                                          (wd_path){.component = WD_PARENT});
    offer_key(index, name.size ? key_of_bytes(index, name, parent) : parent, places);
}

bool wd_index_has_children(wd_world *world, wd_entity parent) {
    return wd_map_find(
               &current_index(world, WD_BY_PARENT, (wd_path){.component = WD_PARENT})->heads,
               parent) != NULL;
}

static void drop_at(wd_world *world, size_t at) {
    wd_index *index = world->indexes.items[at];
    world->indexes.items[at] = world->indexes.items[--world->indexes.count];
    wd_map_free(&index->heads);
    wd_slab_free(index->keys);
    free(index->term_ids);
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
        if (index->kind == WD_BY_CELL && ++index->age > OLDEST_GRID) {
            drop_at(world, i);
        }
    }
}
