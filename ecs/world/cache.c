#include "worldd/cache.h"

#include "rows.h"

/* Stand-ins lie above every id. */
#define STAND_IN (UINT64_C(1) << 63)

typedef enum op_kind { CREATE, SET, UNSET, DESTROY } op_kind;

/* Consecutive operations of one kind on one component, which is how they tend to come. */
typedef struct run {
    op_kind kind;
    wd_component component;
    const wd_type *type; /* of their values; NULL without any */
    size_t op_bytes, first_byte;
} run;

typedef struct op {
    wd_entity entity;
    _Alignas(8) uint8_t value[];
} op;

struct wd_cache {
    wd_world *world;
    WD_VECTOR(run) runs;
    wd_buffer ops;
    size_t count;
    wd_ids created; /* by stand-in */
};

#define EACH_RUN(each, cache)                                                                      \
    for (const run *each = (cache)->runs.items; (each) != runs_end(cache); (each)++)

#define EACH_OP(each, cache, its_run)                                                              \
    for (const op *each = op_at(cache, (its_run)->first_byte), *end_ = ops_end(cache, its_run);    \
         (each) != end_; (each) = (const op *)((const uint8_t *)(each) + (its_run)->op_bytes))

static const run *runs_end(const wd_cache *cache) {
    return cache->runs.count ? cache->runs.items + cache->runs.count : cache->runs.items;
}

static const op *op_at(const wd_cache *cache, size_t byte) {
    return (const op *)(cache->ops.data + byte);
}

static const op *ops_end(const wd_cache *cache, const run *its_run) {
    return op_at(cache, its_run + 1 == runs_end(cache) ? cache->ops.size : its_run[1].first_byte);
}

wd_cache *wd_cache_make(wd_world *world) {
    wd_cache *cache = WD_NEW(wd_cache);
    cache->world = world;
    return cache;
}

void wd_cache_free(wd_cache *cache) {
    if (cache) {
        wd_cache_clear(cache);
        wd_vector_free(&cache->runs);
        wd_buffer_free(&cache->ops);
        wd_vector_free(&cache->created);
        free(cache);
    }
}

void wd_cache_clear(wd_cache *cache) {
    EACH_RUN (ops, cache) {
        if (ops->type && ops->type->has_blobs) {
            EACH_OP (each, cache, ops) {
                wd_value_release(ops->type, each->value, 1);
            }
        }
    }
    cache->runs.count = cache->ops.size = cache->count = cache->created.count = 0;
}

size_t wd_cache_count(const wd_cache *cache) {
    return cache->count;
}

WD_SLOW_PATH static const run *begin_run(wd_cache *cache, op_kind kind, wd_component component,
                                         const wd_type *type) {
    size_t op_bytes = sizeof(op) + (type ? wd_align_up(type->size, 8) : 0);
    wd_vector_push(&cache->runs, (run){kind, component, type, op_bytes, cache->ops.size});
    return runs_end(cache) - 1;
}

static inline op *record(wd_cache *cache, op_kind kind, wd_entity entity, wd_component component,
                         const wd_type *type) {
    const run *last = cache->runs.count ? runs_end(cache) - 1 : NULL;
    if (!cache->runs.count || last->kind != kind || last->component != component ||
        last->type != type) {
        last = begin_run(cache, kind, component, type);
    }
    op *recorded = (op *)wd_buffer_extend(&cache->ops, last->op_bytes);
    recorded->entity = entity;
    cache->count++;
    return recorded;
}

wd_entity wd_cache_create(wd_cache *cache) {
    wd_entity stand_in = STAND_IN + cache->created.count;
    wd_vector_push(&cache->created, 0);
    record(cache, CREATE, stand_in, 0, NULL);
    return stand_in;
}

wd_entity wd_cache_created(const wd_cache *cache, wd_entity stand_in) {
    return stand_in - STAND_IN < cache->created.count ? cache->created.items[stand_in - STAND_IN]
                                                      : 0;
}

bool wd_cache_set(wd_cache *cache, wd_entity entity, wd_component component, const void *value,
                  wd_error *error) {
    const wd_registration *registration = wd_schema_component(&cache->world->schema, component);
    if (!registration) {
        return wd_schema_by_id(&cache->world->schema, component, error) != NULL;
    }
    const wd_type *type = value && registration->type->size ? registration->type : NULL;
    op *recorded = record(cache, SET, entity, component, type);
    if (type) {
        wd_value_move(recorded->value, value, type->size);
        wd_value_retain(type, value, 1);
    }
    return true;
}

bool wd_cache_unset(wd_cache *cache, wd_entity entity, wd_component component, wd_error *error) {
    const wd_registration *registration = wd_schema_by_id(&cache->world->schema, component, error);
    if (registration) {
        record(cache, UNSET, entity, component, NULL);
    }
    return registration != NULL;
}

void wd_cache_destroy(wd_cache *cache, wd_entity entity) {
    record(cache, DESTROY, entity, 0, NULL);
}

static bool apply_set(wd_world *world, wd_entity entity, const run *ops, const op *set,
                      wd_error *error) {
    const wd_registration *registration = wd_schema_component(&world->schema, ops->component);
    if (registration && ops->type && ops->type != registration->type &&
        !wd_type_equal(ops->type, registration->type)) {
        return wd_fail(error, WD_SCHEMA_CONFLICT, "%s was migrated after the cache took its value",
                       registration->name);
    }
    wd_value value = {ops->component, ops->type ? set->value : NULL};
    return wd_entity_set(world, entity, &value, 1, error);
}

static bool apply_op(wd_cache *cache, const run *ops, const op *one, size_t *skipped,
                     wd_error *error) {
    wd_world *world = cache->world;
    if (ops->kind == CREATE) {
        wd_entity *created = &cache->created.items[one->entity - STAND_IN];
        *created = wd_entity_create(world, NULL, 0, error);
        return *created != 0;
    }
    wd_entity entity = one->entity >= STAND_IN ? wd_cache_created(cache, one->entity) : one->entity;
    if (!wd_place_any(world, entity).table) {
        ++*skipped;
        return true;
    }
    if (ops->kind == SET) {
        return apply_set(world, entity, ops, one, error);
    }
    return ops->kind == UNSET ? wd_entity_remove(world, entity, &ops->component, 1, error)
                              : wd_entity_destroy(world, entity, error);
}

static void forget_created(wd_cache *cache) {
    for (size_t i = 0; i < cache->created.count; i++) {
        cache->created.items[i] = 0;
    }
}

/* Whether its ops only overwrite plain values that are there, which cannot fail. */
static bool only_overwrites(const wd_cache *cache, const run *ops) {
    const wd_table *checked = NULL;
    EACH_OP (each, cache, ops) {
        const wd_table *table = wd_place_any(cache->world, each->entity).table;
        if (!table || table != checked) {
            const wd_column *column = table ? wd_table_column(table, ops->component) : NULL;
            if (!column || !column->is_plain || column->type != ops->type) {
                return false;
            }
            checked = table;
        }
    }
    return true;
}

static bool cannot_fail(const wd_cache *cache) {
    EACH_RUN (ops, cache) {
        if (!only_overwrites(cache, ops)) {
            return false;
        }
    }
    return true;
}

static void overwrite_all(const wd_cache *cache) {
    EACH_RUN (ops, cache) {
        const wd_table *table = NULL;
        wd_column *column = NULL;
        EACH_OP (each, cache, ops) {
            wd_place place = wd_place_any(cache->world, each->entity);
            WD_CHECK(place.table);
            if (WD_UNLIKELY(place.table != table)) {
                table = place.table;
                column = wd_table_column(table, ops->component);
            }
            wd_row_write(cache->world, place, column, each->value);
        }
    }
}

static bool apply_all(wd_cache *cache, size_t *skipped, wd_error *error) {
    wd_world_begin(cache->world);
    EACH_RUN (ops, cache) {
        EACH_OP (each, cache, ops) {
            if (!apply_op(cache, ops, each, skipped, error)) {
                wd_world_undo(cache->world);
                forget_created(cache);
                return false;
            }
        }
    }
    wd_world_commit(cache->world);
    return true;
}

bool wd_cache_apply(wd_cache *cache, size_t *skipped, wd_error *error) {
    size_t skips = 0;
    forget_created(cache);
    /* Looking ahead costs much less than logging for an undo that cannot come. */
    if (!cache->world->iters.depth && cannot_fail(cache)) {
        overwrite_all(cache);
    } else if (!apply_all(cache, &skips, error)) {
        return false;
    }
    if (skipped) {
        *skipped = skips;
    }
    return true;
}
