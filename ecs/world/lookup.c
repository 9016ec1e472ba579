/* Reading one entity. */
#include "rows.h"
#include "world/entity.h"
#include "world/family.h"

bool wd_entity_alive(const wd_world *world, wd_entity entity) {
    return wd_place_of(world, entity).table != NULL;
}

bool wd_entity_exists(const wd_world *world, wd_entity entity) {
    return wd_place_any(world, entity).table != NULL;
}

bool wd_entity_has(const wd_world *world, wd_entity entity, const wd_component *components,
                   size_t count) {
    wd_place place = wd_place_of(world, entity);
    for (size_t i = 0; place.table && i < count; i++) {
        if (!wd_table_has(place.table, place.row, components[i])) {
            return false;
        }
    }
    return place.table != NULL;
}

static inline const void *value_at(wd_place place, wd_component component) {
    const wd_column *column = wd_table_column(place.table, component);
    if (WD_UNLIKELY(!column)) {
        return wd_table_has(place.table, place.row, component) ? wd_blob_data(NULL) : NULL;
    }
    return wd_column_at(column, place.row);
}

_Static_assert(offsetof(wd_slot, table) == 4 && offsetof(wd_slot, lap) == 6 &&
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "wd_entity_get reads a slot as one word");

WD_SLOW_PATH static const void *get_any(const wd_world *world, wd_entity entity,
                                        wd_component component) {
    wd_place place = wd_place_any(world, entity);
    return place.table ? value_at(place, component) : NULL;
}

/* A random get waits twice for memory, and the processor overlaps only as many calls as it has room
 * for their loads. So this makes few: one for the slot, and one for the column. */
const void *wd_entity_get(const wd_world *world, wd_entity entity, wd_component component) {
    uint64_t mask = world->slots.mask, slot;
    memcpy(&slot, &world->slots.items[entity & mask], sizeof slot);
    uint64_t number = (uint16_t)(slot >> 32), lap = (entity >> __builtin_ctzll(~mask)) + 1;
    if (WD_LIKELY(component < world->archetypes.holdings.count && number < WD_DIRECT_TABLES &&
                  slot >> 48 == lap)) {
        uint64_t direct = world->archetypes.holdings.items[component].direct[number];
        if (WD_LIKELY(direct)) {
            return (const uint8_t *)(uintptr_t)(direct >> WD_DIRECT_SIZE_BITS) +
                   (uint32_t)slot * (uint64_t)(uint16_t)direct;
        }
    }
    return get_any(world, entity, component);
}

/* Each step waits on memory for the one before, so each is taken for many entities at a time. */
void wd_entity_get_many(const wd_world *world, const wd_entity *entities, size_t count,
                        wd_component component, const void **values) {
    enum { SLOTS_AHEAD = 48 };
    for (size_t i = 0; i < WD_MIN(count, SLOTS_AHEAD); i++) {
        __builtin_prefetch(wd_slot_of(&world->slots, entities[i]));
    }
    for (size_t i = 0; i < count; i++) {
        if (i + SLOTS_AHEAD < count) {
            __builtin_prefetch(wd_slot_of(&world->slots, entities[i + SLOTS_AHEAD]));
        }
        wd_place place = wd_place_any(world, entities[i]);
        values[i] = place.table ? value_at(place, component) : NULL;
        __builtin_prefetch(values[i]);
    }
}

void *wd_entity_ref(wd_world *world, wd_entity entity, wd_component component) {
    wd_place place = wd_place_any(world, entity);
    wd_column *column = place.table ? wd_table_column(place.table, component) : NULL;
    if (!column || component == WD_PARENT) {
        return column ? NULL : (void *)wd_entity_get(world, entity, component);
    }
    void *value = wd_column_at(column, place.row);
    if (!wd_borrows_cover(world, column, place.row)) {
        wd_row_touch(world, place, column, value);
    }
    return value;
}

static int compare_components(const void *a, const void *b) {
    return (int)*(const wd_component *)a - (int)*(const wd_component *)b;
}

void wd_components_sort(wd_component *components, size_t count) {
    wd_sort(components, count, sizeof *components, compare_components);
}

size_t wd_entity_type(const wd_world *world, wd_entity entity, wd_component *components,
                      size_t capacity) {
    wd_place place = wd_place_of(world, entity);
    if (!place.table) {
        return 0;
    }
    const wd_table *table = place.table;
    size_t count = table->column_count;
    for (size_t i = 0; i < table->tags.count; i++) {
        count += wd_bits_get(table->tags.items[i].bits, place.row);
    }
    if (count > capacity) {
        return count;
    }
    size_t stored = 0;
    WD_EACH_COLUMN (column, table) {
        components[stored++] = column->component;
    }
    for (size_t i = 0; i < table->tags.count; i++) {
        if (wd_bits_get(table->tags.items[i].bits, place.row)) {
            components[stored++] = table->tags.items[i].component;
        }
    }
    if (count > table->column_count) {
        wd_components_sort(components, count);
    }
    return count;
}
