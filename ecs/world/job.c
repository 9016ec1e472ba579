#include "job.h"

#include "base/random.h"

enum { KEPT_BYTES = 4096, CACHED_BYTES = 1 << 15 };

void wd_job_refuse(wd_job *job, const char *format, const char *name) {
    if (!job->failed) {
        job->failed = true;
        wd_fail(&job->error, WD_SCRIPT_ERROR, format, name ? name : "NULL");
    }
}

/* The caller will use what it is given, so it gets memory that is large enough and harmless. */
static void *decoy(wd_job *job, const char *format, const char *name) {
    wd_job_refuse(job, format, name);
    if (!job->decoy) {
        job->decoy = wd_alloc_zeroed(WD_BLOCK_ROWS, job->world->limits.type_bytes);
    }
    return job->decoy;
}

static wd_component find(const wd_registration *const *declared, size_t count, const char *name) {
    for (size_t i = 0; name && i < count; i++) {
        if (strcmp(declared[i]->name, name) == 0) {
            return declared[i]->id;
        }
    }
    return 0;
}

static wd_component readable(const wd_job *job, const char *name) {
    return find(job->loop->access.reads, job->loop->access.read_count, name);
}

static wd_component writable(const wd_job *job, const char *name) {
    return find(job->loop->access.writes, job->loop->access.write_count, name);
}

const void *wd_job_read(wd_job *job, const char *component) {
    wd_component id = readable(job, component);
    id = id ? id : writable(job, component);
    if (!id) {
        return decoy(job, "it reads %s, which is not in its reads", component);
    }
    const wd_column *column = wd_table_column(job->piece->place.table, id);
    return column ? wd_column_at(column, job->piece->place.row) : NULL;
}

const void *wd_job_get(wd_job *job, wd_entity entity, const char *component) {
    wd_component id = readable(job, component);
    if (id) {
        return wd_entity_get(job->world, entity, id);
    }
    return decoy(job,
                 writable(job, component)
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

void *wd_job_write(wd_job *job, const char *component) {
    wd_component id = writable(job, component);
    if (!id) {
        return decoy(job, "it writes %s, which is not in its writes", component);
    }
    wd_place place = job->piece->place;
    wd_overwrite loan = {place.table, wd_table_column(place.table, id), place.row,
                         job->piece->batch.count, .saved_at = job->baselines.size};
    if (!loan.column) {
        return NULL;
    }
    for (size_t i = 0; i < job->lent.count; i++) {
        if (job->lent.items[i].column == loan.column) {
            return values_of(&loan);
        }
    }
    wd_vector_push(&job->lent, loan);
    wd_buffer_append(&job->baselines, values_of(&loan), bytes_of(&loan));
    return values_of(&loan);
}

/* Each entity has a stream of its own, so that none depends on how the rows lie or are divided. */
double wd_job_random(wd_job *job, uint32_t row) {
    if (row >= job->piece->batch.count) {
        wd_job_refuse(job, "it draws a random number for a row %s", "past the batch's end");
        return 0;
    }
    if (!job->has_drawn) {
        memset(job->draws, 0, sizeof job->draws);
        job->has_drawn = true;
    }
    uint64_t stream = wd_random_at(job->loop->seed, job->piece->batch.entities[row]);
    return wd_random_fraction(wd_random_at(stream, ++job->draws[row]));
}

static size_t stamp_bytes_of(const wd_overwrite *overwrite) {
    return overwrite->has_stamps ? overwrite->rows * sizeof(uint32_t) : 0;
}

static void save(wd_job *job, wd_overwrite loan) {
    const uint8_t *baseline = job->baselines.data + loan.saved_at;
    loan.saved_at = job->saved.size;
    wd_vector_push(&job->changed, loan);
    /* Many old values would push the columns out of the processor's cache. */
    const wd_kernels *kernels =
        job->saved.size > CACHED_BYTES ? job->world->kernels : &wd_kernels_portable;
    kernels->copy_aside(wd_buffer_extend(&job->saved, bytes_of(&loan)), baseline, bytes_of(&loan));
    if (loan.has_stamps) {
        wd_buffer_append(&job->saved, loan.column->row_stamps + loan.first_row,
                         stamp_bytes_of(&loan));
    }
}

/* As borrow.c does, but for the stamps that blocks have in common. */
static void settle(wd_job *job, wd_overwrite loan) {
    const wd_world *world = job->world;
    wd_column *column = loan.column;
    uint64_t mask[WD_BLOCK_WORDS];
    world->kernels->compare_rows(mask, job->baselines.data + loan.saved_at, values_of(&loan),
                                 column->size, loan.rows);
    if (!wd_bits_any(mask, WD_BLOCK_WORDS)) {
        return;
    }
    bool is_whole = column->row_stamps && wd_bits_are_first(mask, WD_BLOCK_ROWS);
    wd_block *block = wd_block_of(column, loan.first_row);
    loan.block = *block;
    /* A whole block leaves its rows' stamps alone, but a queued change may split it again. */
    loan.has_stamps =
        column->row_stamps && !block->is_whole && (!is_whole || job->loop->access.queues);
    save(job, loan);
    if (column->row_stamps && !is_whole) {
        wd_block_split(&world->stamps, column, loan.first_row);
        world->kernels->put_stamps(column->row_stamps + loan.first_row, mask,
                                   wd_row_stamp_now(&world->stamps), loan.rows);
    }
    *block = (wd_block){world->stamps.now, is_whole};
}

void wd_job_run(wd_job *job) {
    const wd_parallel_for *loop = job->loop;
    for (; job->piece < job->end && !job->failed; job->piece++) {
        wd_entity culprit = 0;
        wd_error error;
        error.code = WD_OK;
        job->has_drawn = false;
        if (!loop->each(loop->context, job, &job->piece->batch, &culprit, &error) && !job->failed) {
            job->failed = true;
            job->culprit = culprit;
            job->error = error;
        }
        for (size_t i = 0; i < job->lent.count; i++) {
            settle(job, job->lent.items[i]);
        }
        job->lent.count = job->baselines.size = 0;
    }
    free(job->decoy);
    job->decoy = NULL;
}

void wd_job_stamp_columns(const wd_job *job) {
    wd_world *world = job->world;
    for (size_t i = 0; i < job->changed.count; i++) {
        wd_column *column = job->changed.items[i].column;
        wd_stamp_column(&world->stamps, column);
        wd_note_many_writes(&world->stamps, column);
    }
}

void wd_job_undo(const wd_job *job) {
    for (size_t i = 0; i < job->changed.count; i++) {
        const wd_overwrite *was = &job->changed.items[i];
        const uint8_t *saved = job->saved.data + was->saved_at;
        memcpy(values_of(was), saved, bytes_of(was));
        *wd_block_of(was->column, was->first_row) = was->block;
        if (was->has_stamps) {
            memcpy(was->column->row_stamps + was->first_row, saved + bytes_of(was),
                   stamp_bytes_of(was));
        }
    }
}

void wd_job_reset(wd_job *job) {
    job->changed.count = 0;
    job->failed = false;
    job->culprit = 0;
    job->peak_bytes = WD_MAX(job->peak_bytes, WD_MAX(job->saved.size, job->queue.size));
    job->saved.size = job->queue.size = 0;
}

void wd_job_trim(wd_job *job) {
    wd_buffer_reset(&job->saved, 4 * job->peak_bytes + KEPT_BYTES);
    wd_buffer_reset(&job->queue, 4 * job->peak_bytes + KEPT_BYTES);
    job->peak_bytes = 0;
}

void wd_job_free(wd_job *job) {
    wd_vector_free(&job->lent);
    wd_vector_free(&job->changed);
    wd_buffer_free(&job->baselines);
    wd_buffer_free(&job->saved);
    wd_buffer_free(&job->queue);
    free(job);
}

/* A job's structural changes. They hold no blobs, whose counts only one thread may touch. */
typedef struct record {
    wd_job_op op;
    wd_component component;
    wd_entity entity;
    size_t value_bytes; /* zero for the default */
    _Alignas(8) uint8_t value[];
} record;

static size_t size_of(size_t value_bytes) {
    return sizeof(record) + wd_align_up(value_bytes, 8);
}

void wd_job_queue(wd_job *job, wd_job_op op, wd_entity entity, const char *component,
                  const void *value) {
    bool names_one = op != WD_JOB_CREATE && op != WD_JOB_DESTROY;
    const wd_registration *found =
        component ? wd_string_map_find(&job->world->schema.components, wd_bytes_of(component))
                  : NULL;
    if (!job->loop->access.queues) {
        wd_job_refuse(job, "it queues a change, but does not declare %s", "queues");
    } else if (names_one && !found) {
        wd_job_refuse(job, "it queues a change of %s, but there is no such component", component);
    } else if (found && value && found->type->has_blobs) {
        wd_job_refuse(job, "it queues a value of %s, which is not of a fixed size", component);
    } else {
        size_t value_bytes = found && value ? found->type->size : 0;
        record *added = (record *)wd_buffer_extend(&job->queue, size_of(value_bytes));
        *added = (record){op, found ? found->id : 0, entity, value_bytes};
        if (value_bytes) {
            memcpy(added->value, value, value_bytes);
        }
    }
}

typedef WD_VECTOR(wd_value) values;

static bool apply(wd_world *world, const record *change, values *gathered, wd_error *error) {
    wd_value value = {change->component, change->value_bytes ? change->value : NULL};
    if (change->op == WD_JOB_WITH) {
        wd_vector_push(gathered, value);
        return true;
    }
    if (change->op == WD_JOB_CREATE) {
        size_t count = gathered->count;
        gathered->count = 0;
        return wd_entity_create(world, gathered->items, count, error) != 0;
    }
    if (!wd_entity_alive(world, change->entity)) {
        return true;
    }
    switch (change->op) {
    case WD_JOB_SET: return wd_entity_set(world, change->entity, &value, 1, error);
    case WD_JOB_REMOVE: return wd_entity_remove(world, change->entity, &value.component, 1, error);
    default: return wd_entity_destroy(world, change->entity, error);
    }
}

bool wd_job_apply(const wd_job *job, wd_error *error) {
    values gathered = {0};
    bool ok = true;
    for (size_t at = 0; ok && at < job->queue.size;) {
        const record *change = (const record *)(job->queue.data + at);
        ok = apply(job->world, change, &gathered, error);
        at += size_of(change->value_bytes);
    }
    wd_vector_free(&gathered);
    return ok;
}
