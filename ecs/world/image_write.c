#include "records.h"
#include "schema/stored.h"
#include "world.h"
#include "world/image.h"

/* Some of a table's rows: a run of them, or those at these packed places. */
typedef struct selection {
    const wd_table *table;
    const uint64_t *places;
    uint32_t first, count;
} selection;

static uint32_t row_at(const selection *rows, uint32_t i) {
    return rows->places ? (uint32_t)rows->places[rows->first + i] : rows->first + i;
}

static bool is_saved(const wd_image *image, const wd_world *world, const wd_column *column) {
    return image->keeps_unsaved ||
           wd_schema_component(&world->schema, column->component)->policy.save != WD_SAVE_NEVER;
}

static void write_ids_record(wd_image *image, const wd_world *world) {
    wd_buffer *out = wd_image_open_record(image, WD_RECORD_IDS);
    wd_write_u64(out, world->slots.next_id);
    wd_write_u64(out, world->families.next_sibling);
    wd_write_u32(out, world->slots.bits);
    wd_image_close_record(image);
}

static void write_values(wd_buffer *out, const wd_type *type, const void *column,
                         const selection *rows) {
    if (!rows->places) {
        wd_stored_write(out, type, (const uint8_t *)column + (size_t)rows->first * type->size,
                        rows->count);
    }
    for (uint32_t i = 0; rows->places && i < rows->count; i++) {
        wd_stored_write(out, type, (const uint8_t *)column + (size_t)row_at(rows, i) * type->size,
                        1);
    }
}

static void write_ids(wd_buffer *out, const wd_entity *column, const selection *rows) {
    wd_entity gathered[WD_IDS_TOGETHER];
    for (uint32_t done = 0; done < rows->count; done += WD_IDS_TOGETHER) {
        uint32_t count = WD_MIN(rows->count - done, WD_IDS_TOGETHER);
        for (uint32_t i = 0; rows->places && i < count; i++) {
            gathered[i] = column[row_at(rows, done + i)];
        }
        wd_image_write_ids(out, rows->places ? gathered : column + rows->first + done, count);
    }
}

static void write_tag(wd_buffer *out, const wd_tag *tag, const selection *rows) {
    wd_write_u32(out, tag->component);
    for (uint32_t first = 0; first < rows->count; first += 64) {
        uint32_t count = WD_MIN(rows->count - first, 64);
        bool is_whole_word = !rows->places && rows->first % 64 == 0 && count == 64;
        uint64_t word = is_whole_word ? tag->bits[(rows->first + first) / 64] : 0;
        for (uint32_t i = 0; !is_whole_word && i < count; i++) {
            word |= (uint64_t)wd_bits_get(tag->bits, row_at(rows, first + i)) << i;
        }
        wd_write_u64(out, word);
    }
}

static void write_rows_record(wd_image *image, const wd_world *world, const selection *rows) {
    const wd_table *table = rows->table;
    uint32_t tag_count = 0;
    for (size_t i = 0; i < table->tags.count; i++) {
        tag_count += table->tags.items[i].holders > 0;
    }
    wd_buffer *out = wd_image_open_record(image, WD_RECORD_ROWS);
    wd_write_u32(out, table->column_count);
    wd_write_u32(out, tag_count);
    wd_write_u32(out, rows->count);
    WD_EACH_COLUMN (column, table) {
        wd_write_u32(out, column->component + (is_saved(image, world, column) ? 0 : WD_UNSAVED));
    }
    write_ids(out, table->ids, rows);
    WD_EACH_COLUMN (column, table) {
        if (is_saved(image, world, column)) {
            write_values(out, column->type, column->data, rows);
        }
    }
    for (size_t i = 0; i < table->tags.count; i++) {
        if (table->tags.items[i].holders) {
            write_tag(out, &table->tags.items[i], rows);
        }
    }
    wd_image_close_record(image);
}

/* How many of the leading rows fill a part. */
static uint32_t rows_for_a_part(const selection *rows) {
    const size_t room_bytes = WD_PART_BYTES * 15 / 16;
    size_t fixed_bytes = sizeof(wd_entity) + rows->table->tags.count / 8;
    bool has_blobs = false;
    WD_EACH_COLUMN (column, rows->table) {
        fixed_bytes += column->type->has_blobs ? 0 : column->size;
        has_blobs |= column->type->has_blobs;
    }
    if (!has_blobs) {
        size_t fitting = room_bytes / fixed_bytes;
        return (uint32_t)WD_MIN(rows->count, fitting >= 64 ? fitting / 64 * 64 : fitting + 1);
    }
    uint32_t count = 0;
    for (size_t bytes = 0; count < rows->count && bytes < room_bytes; count++) {
        bytes += fixed_bytes;
        WD_EACH_COLUMN (column, rows->table) {
            bytes += column->type->has_blobs
                         ? wd_stored_size(column->type, wd_column_at(column, row_at(rows, count)))
                         : 0;
        }
    }
    return count;
}

static void write_rows(wd_image *image, const wd_world *world, selection rest) {
    while (rest.count) {
        selection part = rest;
        part.count = rows_for_a_part(&rest);
        write_rows_record(image, world, &part);
        rest.first += part.count;
        rest.count -= part.count;
    }
}

void wd_image_write_world(wd_image *image, wd_world *world) {
    WD_CHECK(world->iters.depth == 0);
    write_ids_record(image, world);
    for (size_t i = 0; i < world->archetypes.sorted.count; i++) {
        const wd_table *table = world->archetypes.sorted.items[i];
        write_rows(image, world, (selection){.table = table, .count = table->count});
    }
}

size_t wd_image_estimate(const wd_world *world) {
    size_t size_bytes = 0;
    for (size_t i = 0; i < world->archetypes.sorted.count; i++) {
        const wd_table *table = world->archetypes.sorted.items[i];
        if (table->count == 0) {
            continue;
        }
        bool ids_may_count_up = table->ids[table->count - 1] - table->ids[0] == table->count - 1;
        size_t row_bytes = ids_may_count_up ? 0 : sizeof(uint32_t);
        WD_EACH_COLUMN (column, table) {
            row_bytes += column->size;
        }
        size_bytes += table->count * row_bytes + table->count * table->tags.count / 8;
    }
    return size_bytes;
}

/* The dead go first: the living may have their slots. */
static void write_entities(wd_image *image, const wd_world *world, wd_ids *entities) {
    wd_buffer *gone = NULL;
    size_t living = 0;
    for (size_t i = 0; i < entities->count; i++) {
        wd_place place = wd_place_of(world, entities->items[i]);
        if (place.table) {
            entities->items[living++] = wd_place_pack(world, place);
            continue;
        }
        gone = gone ? gone : wd_image_open_record(image, WD_RECORD_GONE);
        wd_write_u64(gone, entities->items[i]);
        wd_image_close_record(image);
        gone = wd_image_record_is_full(image) ? NULL : gone;
    }
    entities->count = living;
    wd_ids_sort(entities);
    for (uint32_t first = 0, end = 0; first < living; first = end) {
        while (end < living && entities->items[end] >> 32 == entities->items[first] >> 32) {
            end++;
        }
        const wd_table *table = wd_place_unpack(world, entities->items[first]).table;
        write_rows(image, world, (selection){table, entities->items, first, end - first});
    }
}

_Static_assert((int)WD_BATCH_ROWS <= WD_IDS_TOGETHER, "a run of values has one list of ids");

typedef struct value_writer {
    wd_image *image;
    const wd_registration *registration;
    wd_buffer *out; /* NULL between records */
} value_writer;

static void write_value_run(value_writer *writer, const wd_entity *ids, const void *column,
                            const selection *rows) {
    if (!writer->out) {
        writer->out = wd_image_open_record(writer->image, WD_RECORD_VALUES);
        wd_write_u32(writer->out, writer->registration->id);
    }
    wd_write_u32(writer->out, rows->count);
    write_ids(writer->out, ids, rows);
    write_values(writer->out, writer->registration->type, column, rows);
    wd_image_close_record(writer->image);
    writer->out = wd_image_record_is_full(writer->image) ? NULL : writer->out;
}

static void write_changed(void *context, const wd_batch *batch, const void *column) {
    value_writer *writer = context;
    const wd_type *type = writer->registration->type;
    if (batch->dense && !type->has_blobs) {
        write_value_run(writer, batch->entities, column, &(selection){.count = batch->count});
        return;
    }
    uint64_t rows[WD_BATCH_ROWS];
    uint32_t count = 0;
    WD_EACH_ROW (row, batch) {
        rows[count++] = row;
    }
    /* One at a time where each may be large, so that a part stays near its size. */
    uint32_t run = type->has_blobs ? 1 : count;
    for (uint32_t first = 0; first < count; first += run) {
        write_value_run(writer, batch->entities, column,
                        &(selection){.places = rows, .first = first, .count = run});
    }
}

bool wd_image_write_changes(wd_image *image, wd_world *world, wd_cursor since,
                            const wd_ids *whole) {
    WD_CHECK(world->iters.depth == 0);
    const wd_entity *reshaped;
    size_t count;
    if (!wd_changes_reshaped(world, since, &reshaped, &count)) {
        return false;
    }
    write_ids_record(image, world);
    wd_ids entities = {0};
    wd_ids_append(&entities, reshaped, count);
    if (whole) {
        wd_ids_append(&entities, whole->items, whole->count);
    }
    wd_ids_sort(&entities);
    write_entities(image, world, &entities);
    wd_vector_free(&entities);

    for (size_t id = 1; id < world->schema.by_id.count; id++) {
        value_writer writer = {image, world->schema.by_id.items[id], NULL};
        if (writer.registration && writer.registration->policy.save == WD_SAVE_COMMIT) {
            wd_changes_values(world, (wd_component)id, since.mark, write_changed, &writer);
        }
    }
    return true;
}
