#include "world.h"

enum { FEWEST_ROWS = 8 };

static size_t bytes_at(const wd_world *world, const wd_table *table, size_t capacity) {
    size_t row_bytes = sizeof(wd_entity);
    WD_EACH_COLUMN (column, table) {
        row_bytes += column->size + (world->stamps.exact ? sizeof(uint32_t) : 0);
    }
    size_t block_bytes =
        table->column_count * sizeof(wd_block) + table->tags.count * WD_BLOCK_ROWS / 8;
    return sizeof *table + table->column_count * sizeof(wd_column) +
           table->slot_count * sizeof(uint16_t) + capacity * row_bytes +
           wd_blocks_for(capacity) * block_bytes;
}

static void set_direct(wd_world *world, const wd_table *table, bool is_alive) {
    if (table->number <= WD_UNBORN_TABLE || table->number >= WD_DIRECT_TABLES) {
        return;
    }
    WD_EACH_COLUMN (column, table) {
        uint64_t address = (uintptr_t)column->data;
        bool fits =
            !(address >> (64 - WD_DIRECT_SIZE_BITS)) && !(column->size >> WD_DIRECT_SIZE_BITS);
        world->archetypes.holdings.items[column->component].direct[table->number] =
            is_alive && fits ? address << WD_DIRECT_SIZE_BITS | column->size : 0;
    }
}

void wd_table_recount(wd_world *world, wd_table *table) {
    set_direct(world, table, true);
    world->schema.heap.bytes -= table->bytes;
    table->bytes = bytes_at(world, table, table->capacity);
    world->schema.heap.bytes += table->bytes;
}

static void *resize_zeroed(void *memory, size_t old_bytes, size_t new_bytes) {
    uint8_t *resized = wd_realloc(memory, WD_MAX(new_bytes, 1));
    if (new_bytes > old_bytes) {
        memset(resized + old_bytes, 0, new_bytes - old_bytes);
    }
    return resized;
}

static void resize(wd_world *world, wd_table *table, uint32_t capacity) {
    size_t old_blocks = wd_blocks_for(table->capacity), blocks = wd_blocks_for(capacity);
    table->ids = wd_slab_resize(table->ids, capacity * sizeof(wd_entity));
    WD_EACH_COLUMN (column, table) {
        column->data = wd_slab_resize(column->data, (size_t)capacity * column->size);
        if (capacity < table->capacity) {
            /* A whole block needs room for all of its rows' stamps. */
            wd_block_split(&world->stamps, column, capacity);
        }
        column->blocks =
            resize_zeroed(column->blocks, old_blocks * sizeof(wd_block), blocks * sizeof(wd_block));
        if (world->stamps.exact) {
            column->row_stamps = wd_slab_resize(column->row_stamps, capacity * sizeof(uint32_t));
        }
    }
    for (size_t i = 0; i < table->tags.count; i++) {
        wd_tag *tag = &table->tags.items[i];
        tag->bits =
            resize_zeroed(tag->bits, old_blocks * WD_BLOCK_ROWS / 8, blocks * WD_BLOCK_ROWS / 8);
    }
    table->capacity = capacity;
    wd_table_recount(world, table);
}

static void put_slot(wd_table *table, wd_component component, size_t slot) {
    if (component >= table->slot_count) {
        table->slot_of = resize_zeroed(table->slot_of, table->slot_count * sizeof(uint16_t),
                                       (component + 1) * sizeof(uint16_t));
        table->slot_count = component + 1;
    }
    table->slot_of[component] = (uint16_t)slot;
}

static bool is_plain(const wd_world *world, wd_component component, bool as_tag) {
    const wd_registration *registration = wd_schema_component(&world->schema, component);
    return registration && !registration->unique && !registration->type->has_blobs &&
           wd_type_is_tag(registration->type) == as_tag;
}

void wd_table_review(wd_world *world, wd_table *table) {
    wd_transition_forget(&world->archetypes);
    WD_EACH_COLUMN (column, table) {
        column->is_plain = is_plain(world, column->component, false);
    }
    for (size_t i = 0; i < table->tags.count; i++) {
        table->tags.items[i].is_plain = is_plain(world, table->tags.items[i].component, true);
    }
}

wd_table *wd_table_make(wd_world *world, const wd_component *components, size_t count) {
    wd_table *table = wd_alloc_zeroed(1, sizeof *table + count * sizeof(wd_column));
    table->column_count = (uint32_t)count;
    for (size_t i = count; i--;) {
        const wd_type *type = wd_schema_component(&world->schema, components[i])->type;
        table->columns[i] = (wd_column){
            .size = type->size, .component = components[i], .type = type, .table = table};
        put_slot(table, components[i], i + 1);
        wd_stamps_of(&world->stamps, components[i]);
    }
    wd_table_review(world, table);
    resize(world, table, 1);
    return table;
}

void wd_table_free(wd_world *world, wd_table *table) {
    set_direct(world, table, false);
    WD_EACH_COLUMN (column, table) {
        wd_column_unlist(&world->stamps, column);
        wd_value_release(column->type, column->data, table->count);
        wd_slab_free(column->data);
        free(column->blocks);
        wd_slab_free(column->row_stamps);
    }
    for (size_t i = 0; i < table->tags.count; i++) {
        free(table->tags.items[i].bits);
    }
    world->schema.heap.bytes -= table->bytes;
    wd_vector_free(&table->tags);
    free(table->slot_of);
    wd_slab_free(table->ids);
    free(table);
}

bool wd_table_grow(wd_world *world, wd_table *table, size_t extra_rows, bool regardless,
                   wd_error *error) {
    size_t needed = table->count + extra_rows;
    size_t capacity = WD_MAX(needed, WD_MAX((size_t)table->capacity * 2, FEWEST_ROWS));
    /* Near the limit it takes smaller steps, so that the last of the memory can be used. */
    while (capacity > needed &&
           !wd_world_has_room(world, bytes_at(world, table, capacity) - table->bytes, NULL)) {
        capacity = needed + (capacity - needed) / 4;
    }
    if (!regardless &&
        !wd_world_has_room(world, bytes_at(world, table, capacity) - table->bytes, error)) {
        return false;
    }
    resize(world, table, (uint32_t)capacity);
    return true;
}

wd_tag *wd_table_add_tag(wd_world *world, wd_table *table, wd_component component) {
    if (!(wd_table_slot(table, component) & WD_TAG_SLOT)) {
        wd_transition_forget(&world->archetypes);
        wd_holding_of(world, component)->was_ever_a_tag = true;
        put_slot(table, component, WD_TAG_SLOT + table->tags.count);
        uint64_t *bits = wd_alloc_zeroed(wd_blocks_for(table->capacity), WD_BLOCK_ROWS / 8);
        wd_vector_push(&table->tags,
                       (wd_tag){component, 0, is_plain(world, component, true), bits});
        wd_table_recount(world, table);
    }
    return wd_table_tag(table, component);
}

void wd_table_shrink(wd_world *world, wd_table *table) {
    size_t kept = 0;
    for (size_t i = 0; i < table->tags.count; i++) {
        wd_tag tag = table->tags.items[i];
        table->slot_of[tag.component] = tag.holders ? (uint16_t)(WD_TAG_SLOT + kept) : 0;
        if (tag.holders) {
            table->tags.items[kept++] = tag;
        } else {
            free(tag.bits);
        }
    }
    table->tags.count = kept;
    wd_transition_forget(&world->archetypes);
    if (table->capacity > FEWEST_ROWS && table->count < table->capacity / 4) {
        resize(world, table, WD_MAX(table->count * 2, FEWEST_ROWS));
    }
    wd_table_recount(world, table);
}
