#include "world.h"
#include "world/edit.h"
#include "world/family.h"

static void validate_tags(const wd_table *table) {
    size_t words = wd_blocks_for(table->capacity) * WD_BLOCK_WORDS;
    for (size_t i = 0; i < table->tags.count; i++) {
        const wd_tag *tag = &table->tags.items[i];
        WD_CHECK(wd_table_tag(table, tag->component) == tag);
        WD_CHECK(wd_bits_count(tag->bits, words) == tag->holders);
        WD_CHECK(wd_bits_seek(tag->bits, table->count, (uint32_t)words * 64) == words * 64);
    }
}

static void validate_column(const wd_world *world, const wd_table *table, const wd_column *column) {
    const wd_registration *registration = wd_schema_component(&world->schema, column->component);
    WD_CHECK(registration && wd_type_equal(registration->type, column->type));
    WD_CHECK(wd_table_column(table, column->component) == column &&
             column->size == column->type->size);
    const wd_component_stamps *component = &world->stamps.components.items[column->component];
    WD_CHECK(column->stamp <= (column->newer ? column->newer->stamp : component->stamp));
    WD_CHECK(column == (column->newer ? column->newer->older : component->newest));
    for (uint32_t row = 0; row < table->count; row++) {
        uint64_t block = wd_block_of(column, row)->stamp;
        uint32_t own = wd_row_stamp(&world->stamps, column, row);
        WD_CHECK(!wd_block_of(column, row)->is_whole ||
                 (row | (WD_BLOCK_ROWS - 1)) < table->capacity);
        WD_CHECK(block > 0 && block <= column->stamp &&
                 (own == 0 || world->stamps.base + own <= block));
        if (column->component == WD_PARENT) {
            WD_CHECK(
                wd_entity_alive(world, ((const wd_parent *)wd_column_at(column, row))->entity));
        }
    }
}

static void validate_table(const wd_world *world, const wd_table *table) {
    WD_CHECK(table->count <= table->capacity);
    WD_CHECK(table->number == WD_UNBORN_TABLE ||
             world->archetypes.sorted.items[world->archetypes.ranks.items[table->number]] == table);
    for (uint32_t row = 0; row < table->count; row++) {
        wd_place place = wd_place_any(world, table->ids[row]);
        WD_CHECK(place.table == table && place.row == row &&
                 table->ids[row] < world->slots.next_id);
    }
    for (uint32_t i = 0; table->count && i < table->column_count; i++) {
        validate_column(world, table, &table->columns[i]);
    }
    validate_tags(table);
}

void wd_world_validate(const wd_world *world) {
    size_t rows = 0, slots = 0;
    for (size_t number = 0; number < world->archetypes.by_number.count; number++) {
        const wd_table *table = world->archetypes.by_number.items[number];
        if (table) {
            WD_CHECK(table->number == number);
            validate_table(world, table);
            rows += table->count;
        }
    }
    for (size_t slot = 0; slot <= world->slots.mask; slot++) {
        slots += world->slots.items[slot].table != 0;
    }
    WD_CHECK(rows == world->slots.entity_count && slots == rows);
}
