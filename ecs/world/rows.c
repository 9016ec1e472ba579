#include "rows.h"

/* Copies a value with its stamps, but takes no reference to its blobs. */
static inline void carry(wd_world *world, wd_column *to, uint32_t to_row, const wd_column *from,
                         uint32_t from_row) {
    if (world->stamps.exact) {
        wd_block_split(&world->stamps, to, to_row);
        to->row_stamps[to_row] = wd_row_stamp(&world->stamps, from, from_row);
    }
    wd_block *block = wd_block_of(to, to_row);
    if (block->stamp < from->stamp) {
        block->stamp = WD_MAX(block->stamp, wd_block_of(from, from_row)->stamp);
        if (to->stamp < block->stamp) {
            wd_column_promote(&world->stamps, to);
        }
    }
    wd_value_move(wd_column_at(to, to_row), wd_column_at(from, from_row), to->size);
}

/* Overwrites a row of the same table, and leaves the old one without tags. */
__attribute__((always_inline)) static inline void shift_row(wd_world *world, wd_table *table,
                                                            uint32_t to, uint32_t from) {
    for (size_t i = 0; i < table->tags.count; i++) {
        wd_tag *tag = &table->tags.items[i];
        bool on = to != from && wd_bits_get(tag->bits, from);
        wd_tag_put(tag, to, on);
        wd_tag_put(tag, from, false);
    }
    if (to == from) {
        return;
    }
    table->ids[to] = table->ids[from];
    wd_slot_of(&world->slots, table->ids[from])->row = to;
    WD_EACH_COLUMN (column, table) {
        carry(world, column, to, column, from);
    }
}

typedef struct appended {
    wd_table *table;
    uint32_t count;
} appended;

static void undo_append(wd_world *world, void *entry, bool undone) {
    (void)undone;
    wd_table *table = ((appended *)entry)->table;
    for (uint32_t left = ((appended *)entry)->count; left; left--) {
        uint32_t row = --table->count;
        wd_slot *slot = wd_slot_of(&world->slots, table->ids[row]);
        /* If it came from another table, it is back there already. */
        if (slot->table == table->number) {
            *slot = (wd_slot){0};
        }
        WD_EACH_COLUMN (column, table) {
            wd_value_release(column->type, wd_column_at(column, row), 1);
        }
        shift_row(world, table, row, row);
        world->slots.entity_count--;
        wd_note_reshaped(world, table->ids[row]);
    }
}

void wd_rows_log_append(wd_world *world, wd_table *table, uint32_t count) {
    *(appended *)wd_undo_add(&world->undo, undo_append, sizeof(appended), false) =
        (appended){table, count};
}

void wd_rows_stamp(wd_world *world, wd_column *column, uint32_t first_row, uint32_t count) {
    for (uint32_t row = first_row, end = first_row + count; row < end;) {
        if (row % WD_BLOCK_ROWS == 0 && end - row >= WD_BLOCK_ROWS) {
            wd_stamp_whole_block(&world->stamps, column, row);
            row += WD_BLOCK_ROWS;
        } else {
            wd_stamp_row(&world->stamps, column, row++);
        }
    }
}

/* It is followed by a saved_value for each column, and then the tags. */
typedef struct removed {
    wd_place place;
    wd_entity entity;
    uint32_t column_count, tag_count;
} removed;

typedef struct saved_value {
    const wd_type *type; /* by the time of a commit, its column's may be another */
    uint32_t row_stamp;
    _Alignas(8) uint8_t bytes[];
} saved_value;

static size_t saved_bytes(const wd_type *type) {
    return sizeof(saved_value) + wd_align_up(type->size, 8);
}

static void save_value(const wd_world *world, saved_value *saved, const wd_column *column,
                       uint32_t row, const void *value) {
    saved->type = column->type;
    saved->row_stamp = wd_row_stamp(&world->stamps, column, row);
    wd_value_move(saved->bytes, value, column->size);
}

static void restore_value(wd_world *world, wd_column *column, uint32_t row,
                          const saved_value *saved) {
    wd_value_move(wd_column_at(column, row), saved->bytes, column->size);
    wd_stamp_undone(world, column, row, saved->row_stamp);
}

static void undo_remove(wd_world *world, void *entry, bool undone) {
    const removed *was = entry;
    wd_table *table = was->place.table;
    uint32_t row = was->place.row;
    if (undone) {
        shift_row(world, table, table->count++, row);
        table->ids[row] = was->entity;
        wd_slot_point(&world->slots, was->entity, table, row);
        world->slots.entity_count++;
        wd_note_reshaped(world, was->entity);
    }
    const uint8_t *at = (const uint8_t *)(was + 1);
    for (uint32_t i = 0; i < was->column_count; i++) {
        const saved_value *saved = (const saved_value *)at;
        if (undone) {
            restore_value(world, &table->columns[i], row, saved);
        } else {
            wd_value_release(saved->type, saved->bytes, 1);
        }
        at += saved_bytes(saved->type);
    }
    for (uint32_t i = 0; undone && i < was->tag_count; i++) {
        wd_tag_put(wd_table_tag(table, ((const wd_component *)at)[i]), row, true);
    }
}

static void log_remove(wd_world *world, wd_place place) {
    const wd_table *table = place.table;
    removed head = {place, table->ids[place.row], table->column_count, 0};
    for (size_t i = 0; i < table->tags.count; i++) {
        head.tag_count += wd_bits_get(table->tags.items[i].bits, place.row);
    }
    size_t size_bytes = sizeof head + head.tag_count * sizeof(wd_component);
    bool owns = false;
    WD_EACH_COLUMN (column, table) {
        size_bytes += saved_bytes(column->type);
        owns |= column->type->has_blobs;
    }
    uint8_t *at = wd_undo_add(&world->undo, undo_remove, size_bytes, owns);
    *(removed *)at = head;
    at += sizeof head;
    WD_EACH_COLUMN (column, table) {
        save_value(world, (saved_value *)at, column, place.row, wd_column_at(column, place.row));
        at += saved_bytes(column->type);
    }
    wd_component *tags = (wd_component *)at;
    for (size_t i = 0; i < table->tags.count; i++) {
        if (wd_bits_get(table->tags.items[i].bits, place.row)) {
            *tags++ = table->tags.items[i].component;
        }
    }
}

__attribute__((always_inline)) static inline void remove_row(wd_world *world, wd_place place) {
    wd_table *table = place.table;
    if (world->reshaped.seen) {
        wd_reshaped_append(world, table->ids[place.row]);
    }
    if (wd_undo_is_on(&world->undo)) {
        log_remove(world, place);
    } else {
        WD_EACH_COLUMN (column, table) {
            if (!column->is_plain) {
                wd_value_release(column->type, wd_column_at(column, place.row), 1);
            }
        }
    }
    shift_row(world, table, place.row, --table->count);
    world->slots.entity_count--;
}

void wd_row_destroy(wd_world *world, wd_entity entity, wd_place place) {
    *wd_slot_of(&world->slots, entity) = (wd_slot){0};
    remove_row(world, place);
}

uint32_t wd_row_move(wd_world *world, wd_place from, wd_table *to) {
    uint32_t row = wd_rows_append(world, to, 1);
    wd_slot *slot = wd_slot_of(&world->slots, to->ids[row] = from.table->ids[from.row]);
    *slot = (wd_slot){row, to->number, slot->lap};
    WD_EACH_COLUMN (source, from.table) {
        wd_column *column = wd_table_column(to, source->component);
        if (column) {
            carry(world, column, row, source, from.row);
            if (WD_UNLIKELY(!column->is_plain)) {
                wd_value_retain(column->type, wd_column_at(column, row), 1);
            }
        }
    }
    for (size_t i = 0; i < from.table->tags.count; i++) {
        const wd_tag *tag = &from.table->tags.items[i];
        if (wd_bits_get(tag->bits, from.row)) {
            wd_tag_put(wd_table_add_tag(world, to, tag->component), row, true);
        }
    }
    remove_row(world, from);
    return row;
}

typedef struct toggled {
    wd_place place;
    wd_component tag;
    bool on;
} toggled;

static void undo_toggle(wd_world *world, void *entry, bool undone) {
    (void)undone;
    const toggled *was = entry;
    wd_tag_put(wd_table_tag(was->place.table, was->tag), was->place.row, !was->on);
    wd_note_reshaped(world, was->place.table->ids[was->place.row]);
}

void wd_row_log_toggle(wd_world *world, wd_place place, wd_component tag, bool on) {
    wd_note_reshaped(world, place.table->ids[place.row]);
    if (wd_undo_is_on(&world->undo)) {
        *(toggled *)wd_undo_add(&world->undo, undo_toggle, sizeof(toggled), false) =
            (toggled){place, tag, on};
    }
}

void wd_row_put_tag(wd_world *world, wd_place place, wd_component tag, bool on) {
    wd_tag *bitset = wd_table_tag(place.table, tag);
    if (bitset || on) {
        wd_row_toggle(world, place, bitset ? bitset : wd_table_add_tag(world, place.table, tag),
                      on);
    }
}

typedef struct written {
    wd_place place;
    wd_column *column;
} written;

static void undo_write(wd_world *world, void *entry, bool undone) {
    const written *was = entry;
    const saved_value *saved = (const saved_value *)(was + 1);
    if (!undone) {
        wd_value_release(saved->type, saved->bytes, 1);
        return;
    }
    wd_value_release(saved->type, wd_column_at(was->column, was->place.row), 1);
    restore_value(world, was->column, was->place.row, saved);
    /* Its stamp is old again, so an index that saw the new value has to be told. */
    if (wd_is_indexed(&world->stamps, was->column->component)) {
        wd_note_reshaped(world, was->place.table->ids[was->place.row]);
    }
}

static inline void touch(wd_world *world, wd_place place, wd_column *column, const void *old) {
    /* Every `begin` moves the stamp on, so a row that has this one is logged already. */
    bool is_logged = column->row_stamps && wd_row_stamp(&world->stamps, column, place.row) ==
                                               wd_row_stamp_now(&world->stamps);
    if (wd_undo_is_on(&world->undo) && !is_logged) {
        written *entry =
            wd_undo_add(&world->undo, undo_write, sizeof *entry + saved_bytes(column->type),
                        column->type->has_blobs);
        *entry = (written){place, column};
        save_value(world, (saved_value *)(entry + 1), column, place.row, old);
        wd_value_retain(column->type, old, 1);
    }
    wd_stamp_row(&world->stamps, column, place.row);
    wd_note_write(&world->stamps, column, place.row);
}

void wd_row_touch(wd_world *world, wd_place place, wd_column *column, const void *old) {
    touch(world, place, column, old);
}

static inline bool is_stored_equal(const wd_column *column, const void *stored, const void *value) {
    if (column->is_plain && column->type->spans[0].size == column->size) {
        switch (column->size) {
        case 4: return memcmp(stored, value, 4) == 0;
        case 8: return memcmp(stored, value, 8) == 0;
        default: break;
        }
    }
    return wd_value_equal(column->type, stored, value);
}

void wd_row_write(wd_world *world, wd_place place, wd_column *column, const void *value) {
    const wd_type *type = column->type;
    void *stored = wd_column_at(column, place.row);
    if (is_stored_equal(column, stored, value)) {
        return;
    }
    bool is_borrowed = world->borrows.count && wd_borrows_cover(world, column, place.row);
    if (is_borrowed && !type->has_blobs) {
        wd_value_move(stored, value, column->size);
        return;
    }
    /* A borrow counts no references, so it must not see a blob change. */
    if (is_borrowed) {
        wd_borrows_settle(world);
    }
    touch(world, place, column, stored);
    wd_value_retain(type, value, 1);
    wd_value_release(type, stored, 1);
    wd_value_move(stored, value, column->size);
    if (is_borrowed) {
        wd_borrows_refresh(world);
    }
}
