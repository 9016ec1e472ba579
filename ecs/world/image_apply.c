#include "records.h"
#include "rows.h"
#include "schema/stored.h"
#include "world/entity.h"
#include "world/image.h"

static bool apply_ids(wd_world *world, wd_reader *in) {
    wd_world_skip_ids(world, wd_read_u64(in));
    world->families.next_sibling = wd_read_u64(in);
    uint32_t slot_bits = wd_read_u32(in);
    if (slot_bits > world->slots.bits && slot_bits <= WD_MOST_SLOT_BITS) {
        wd_slots_resize(world, slot_bits);
    }
    return slot_bits <= WD_MOST_SLOT_BITS;
}

static inline void drop_if_there(wd_world *world, wd_entity entity) {
    wd_place place = wd_place_of(world, entity);
    if (place.table) {
        wd_row_destroy(world, entity, place);
    }
}

static bool apply_gone(wd_world *world, wd_reader *in) {
    while (in->left && !in->failed) {
        drop_if_there(world, wd_read_u64(in));
    }
    return true;
}

static wd_table *read_signature(wd_world *world, wd_reader in, uint32_t column_count) {
    wd_components *signature = &world->archetypes.signature;
    signature->count = 0;
    for (wd_component previous = 0; signature->count < column_count;) {
        wd_component component = wd_read_u32(&in) & ~(uint32_t)WD_UNSAVED;
        const wd_registration *registration = wd_schema_component(&world->schema, component);
        if (!registration || wd_type_is_tag(registration->type) || component <= previous) {
            return NULL;
        }
        wd_vector_push(signature, previous = component);
    }
    return wd_archetype_find(world, signature->items, signature->count, NULL);
}

static void read_column(wd_world *world, wd_reader *in, wd_column *column, bool is_saved,
                        uint32_t first, uint32_t rows) {
    const wd_type *type = column->type;
    wd_rows_stamp(world, column, first, rows);
    if (is_saved) {
        if (type->span_count > 1 || type->has_blobs || type->spans[0].size < type->size) {
            memset(wd_column_at(column, first), 0, (size_t)rows * type->size);
        }
        wd_stored_read(in, &world->schema.heap, type, wd_column_at(column, first), rows);
        return;
    }
    const void *usual = wd_schema_component(&world->schema, column->component)->default_value;
    for (uint32_t row = first; row < first + rows; row++) {
        wd_value_retain(type, memcpy(wd_column_at(column, row), usual, type->size), 1);
    }
}

static bool read_tag(wd_world *world, wd_reader *in, wd_table *table, uint32_t first,
                     uint32_t rows) {
    const wd_registration *registration = wd_schema_component(&world->schema, wd_read_u32(in));
    if (!registration || !wd_type_is_tag(registration->type) ||
        wd_table_column(table, registration->id)) {
        return false;
    }
    wd_tag *tag = wd_table_add_tag(world, table, registration->id);
    for (uint32_t done = 0; done < rows; done += 64) {
        uint64_t word = wd_read_u64(in);
        WD_EACH_BIT (bit, &word, WD_MIN(rows - done, 64)) {
            wd_tag_put(tag, first + done + bit, true);
        }
    }
    return true;
}

static bool claim_slots(wd_world *world, const wd_table *table, uint32_t first) {
    for (uint32_t row = first; row < table->count; row++) {
        wd_entity entity = table->ids[row];
        if (entity == 0 || entity >= world->slots.next_id ||
            wd_slot_of(&world->slots, entity)->table) {
            return false;
        }
        wd_slot_point(&world->slots, entity, table, row);
        wd_note_reshaped(world, entity);
    }
    return true;
}

static bool drop_those_there(wd_world *world, wd_reader *in, uint32_t rows) {
    wd_entity ids[WD_IDS_TOGETHER];
    for (uint32_t count; rows; rows -= count) {
        count = WD_MIN(rows, WD_IDS_TOGETHER);
        if (!wd_image_read_ids(in, ids, count)) {
            return false;
        }
        for (uint32_t i = 0; i < count; i++) {
            drop_if_there(world, ids[i]);
        }
    }
    return true;
}

static bool apply_rows(wd_world *world, wd_reader *in) {
    uint32_t column_count = wd_read_u32(in), tag_count = wd_read_u32(in), rows = wd_read_u32(in);
    wd_reader components = wd_reader_of(wd_read_bytes(in, (size_t)column_count * sizeof(uint32_t)));
    wd_reader ids = *in;
    wd_table *table = in->failed ? NULL : read_signature(world, components, column_count);
    if (!table || rows > WD_PART_BYTES / sizeof(wd_entity) || !drop_those_there(world, in, rows)) {
        return false;
    }
    wd_table_reserve(world, table, rows, true, NULL);
    uint32_t first = wd_rows_append(world, table, rows);
    for (uint32_t done = 0; done < rows; done += WD_IDS_TOGETHER) {
        wd_image_read_ids(&ids, table->ids + first + done, WD_MIN(rows - done, WD_IDS_TOGETHER));
    }
    WD_EACH_COLUMN (column, table) {
        read_column(world, in, column, !(wd_read_u32(&components) & WD_UNSAVED), first, rows);
    }
    bool ok = claim_slots(world, table, first);
    for (uint32_t i = 0; ok && i < tag_count; i++) {
        ok = read_tag(world, in, table, first, rows);
    }
    return ok;
}

static bool apply_values(wd_world *world, wd_reader *in) {
    wd_component component = wd_read_u32(in);
    while (in->left && !in->failed) {
        wd_entity ids[WD_IDS_TOGETHER];
        uint32_t count = wd_read_u32(in);
        if (!wd_image_read_ids(in, ids, count)) {
            return false;
        }
        for (uint32_t i = 0; i < count; i++) {
            wd_place place = wd_place_of(world, ids[i]);
            wd_column *column = place.table ? wd_table_column(place.table, component) : NULL;
            if (!column) {
                return false;
            }
            /* Reading a blob releases the one that was there. */
            wd_stored_read(in, &world->schema.heap, column->type, wd_column_at(column, place.row),
                           1);
            wd_stamp_row(&world->stamps, column, place.row);
            wd_note_write(&world->stamps, column, place.row);
        }
    }
    return true;
}

bool wd_image_apply(wd_world *world, uint32_t kind, wd_reader *record) {
    WD_CHECK(world->iters.depth == 0 && !wd_undo_is_on(&world->undo));
    wd_family_forget_depths(world);
    bool ok = (kind == WD_RECORD_IDS && apply_ids(world, record)) ||
              (kind == WD_RECORD_GONE && apply_gone(world, record)) ||
              (kind == WD_RECORD_ROWS && apply_rows(world, record)) ||
              (kind == WD_RECORD_VALUES && apply_values(world, record));
    return ok && !record->failed && record->left == 0;
}
