#include "share.h"

#include "base/random.h"

enum { KEPT_BYTES = 4096, CACHED_BYTES = 1 << 15 };

void wd_share_refuse(wd_share *share, const char *format, const char *name) {
    if (!share->failed) {
        share->failed = true;
        wd_fail(&share->error, WD_SCRIPT_ERROR, format, name ? name : "NULL");
    }
}

/* The caller will use what it is given, so it gets memory that is large enough and harmless. */
static void *decoy(wd_share *share, const char *format, const char *name) {
    wd_share_refuse(share, format, name);
    if (!share->decoy) {
        share->decoy = wd_alloc_zeroed(WD_BLOCK_ROWS, share->world->limits.type_bytes);
    }
    return share->decoy;
}

static wd_component find(const wd_registration *const *declared, size_t count, const char *name) {
    for (size_t i = 0; name && i < count; i++) {
        if (strcmp(declared[i]->name, name) == 0) {
            return declared[i]->id;
        }
    }
    return 0;
}

static wd_component readable(const wd_share *share, const char *name) {
    return find(share->pass->access.reads, share->pass->access.read_count, name);
}

static wd_component writable(const wd_share *share, const char *name) {
    return find(share->pass->access.writes, share->pass->access.write_count, name);
}

const void *wd_share_read(wd_share *share, const char *component) {
    wd_component id = readable(share, component);
    id = id ? id : writable(share, component);
    if (!id) {
        return decoy(share, "it reads %s, which is not in its reads", component);
    }
    const wd_column *column = wd_table_column(share->piece->place.table, id);
    return column ? wd_column_at(column, share->piece->place.row) : NULL;
}

const void *wd_share_get(wd_share *share, wd_entity entity, const char *component) {
    wd_component id = readable(share, component);
    if (id) {
        return wd_entity_get(share->world, entity, id);
    }
    return decoy(share,
                 writable(share, component)
                     ? "it gets an entity's %s, which another of its threads may be writing"
                     : "it gets an entity's %s, which is not in its reads",
                 component);
}

static size_t bytes_of(const wd_overwrite *overwrite) {
    return (size_t)overwrite->rows * overwrite->column->size;
}

static void *values_of(const wd_overwrite *overwrite) {
    return wd_column_at(overwrite->column, overwrite->first_row);
}

void *wd_share_write(wd_share *share, const char *component) {
    wd_component id = writable(share, component);
    if (!id) {
        return decoy(share, "it writes %s, which is not in its writes", component);
    }
    wd_place place = share->piece->place;
    wd_overwrite loan = {place.table, wd_table_column(place.table, id), place.row,
                         share->piece->batch.count, .saved_at = share->baselines.size};
    if (!loan.column) {
        return NULL;
    }
    for (size_t i = 0; i < share->lent.count; i++) {
        if (share->lent.items[i].column == loan.column) {
            return values_of(&loan);
        }
    }
    wd_vector_push(&share->lent, loan);
    wd_buffer_append(&share->baselines, values_of(&loan), bytes_of(&loan));
    return values_of(&loan);
}

/* Each entity has a stream of its own, so that none depends on how the rows lie or are shared. */
double wd_share_random(wd_share *share, uint32_t row) {
    if (row >= share->piece->batch.count) {
        wd_share_refuse(share, "it draws a random number for a row %s", "past the batch's end");
        return 0;
    }
    if (!share->has_drawn) {
        memset(share->draws, 0, sizeof share->draws);
        share->has_drawn = true;
    }
    uint64_t stream = wd_random_at(share->pass->seed, share->piece->batch.entities[row]);
    return wd_random_fraction(wd_random_at(stream, ++share->draws[row]));
}

static size_t stamp_bytes_of(const wd_overwrite *overwrite) {
    return overwrite->has_stamps ? overwrite->rows * sizeof(uint32_t) : 0;
}

static void save(wd_share *share, wd_overwrite loan) {
    const uint8_t *baseline = share->baselines.data + loan.saved_at;
    loan.saved_at = share->saved.size;
    wd_vector_push(&share->changed, loan);
    /* Many old values would push the columns out of the processor's cache. */
    const wd_kernels *kernels =
        share->saved.size > CACHED_BYTES ? share->world->kernels : &wd_kernels_portable;
    kernels->copy_aside(wd_buffer_extend(&share->saved, bytes_of(&loan)), baseline,
                        bytes_of(&loan));
    if (loan.has_stamps) {
        wd_buffer_append(&share->saved, loan.column->row_stamps + loan.first_row,
                         stamp_bytes_of(&loan));
    }
}

/* As borrow.c does, but for the stamps that other blocks share. */
static void settle(wd_share *share, wd_overwrite loan) {
    const wd_world *world = share->world;
    wd_column *column = loan.column;
    uint64_t mask[WD_BLOCK_WORDS];
    world->kernels->compare_rows(mask, share->baselines.data + loan.saved_at, values_of(&loan),
                                 column->size, loan.rows);
    if (!wd_bits_any(mask, WD_BLOCK_WORDS)) {
        return;
    }
    bool is_whole = column->row_stamps && wd_bits_are_first(mask, WD_BLOCK_ROWS);
    wd_block *block = wd_block_of(column, loan.first_row);
    loan.block = *block;
    /* A whole block leaves its rows' stamps alone, but a queued change may split it again. */
    loan.has_stamps =
        column->row_stamps && !block->is_whole && (!is_whole || share->pass->access.queues);
    save(share, loan);
    if (column->row_stamps && !is_whole) {
        wd_block_split(world, column, loan.first_row);
        world->kernels->put_stamps(column->row_stamps + loan.first_row, mask,
                                   wd_row_stamp_now(world), loan.rows);
    }
    *block = (wd_block){world->stamp, is_whole};
}

void wd_share_run(wd_share *share) {
    const wd_pass *pass = share->pass;
    for (; share->piece < share->end && !share->failed; share->piece++) {
        wd_entity culprit = 0;
        wd_error error;
        error.code = WD_OK;
        share->has_drawn = false;
        if (!pass->each(pass->context, share, &share->piece->batch, &culprit, &error) &&
            !share->failed) {
            share->failed = true;
            share->culprit = culprit;
            share->error = error;
        }
        for (size_t i = 0; i < share->lent.count; i++) {
            settle(share, share->lent.items[i]);
        }
        share->lent.count = share->baselines.size = 0;
    }
    free(share->decoy);
    share->decoy = NULL;
}

void wd_share_stamp_columns(const wd_share *share) {
    wd_world *world = share->world;
    for (size_t i = 0; i < share->changed.count; i++) {
        wd_column *column = share->changed.items[i].column;
        wd_stamp_column(world, column);
    }
}

void wd_share_undo(const wd_share *share) {
    for (size_t i = 0; i < share->changed.count; i++) {
        const wd_overwrite *was = &share->changed.items[i];
        const uint8_t *saved = share->saved.data + was->saved_at;
        memcpy(values_of(was), saved, bytes_of(was));
        *wd_block_of(was->column, was->first_row) = was->block;
        if (was->has_stamps) {
            memcpy(was->column->row_stamps + was->first_row, saved + bytes_of(was),
                   stamp_bytes_of(was));
        }
    }
}

void wd_share_reset(wd_share *share) {
    share->changed.count = 0;
    share->failed = false;
    share->culprit = 0;
    share->peak_bytes = WD_MAX(share->peak_bytes, WD_MAX(share->saved.size, share->queue.size));
    share->saved.size = share->queue.size = 0;
}

void wd_share_trim(wd_share *share) {
    wd_buffer_reset(&share->saved, 4 * share->peak_bytes + KEPT_BYTES);
    wd_buffer_reset(&share->queue, 4 * share->peak_bytes + KEPT_BYTES);
    share->peak_bytes = 0;
}

void wd_share_free(wd_share *share) {
    wd_vector_free(&share->lent);
    wd_vector_free(&share->changed);
    wd_buffer_free(&share->baselines);
    wd_buffer_free(&share->saved);
    wd_buffer_free(&share->queue);
    free(share);
}
