#include "worldd/cache.h"

#include "ops.h"
#include "rows.h"

/* Stand-ins lie above every id. */
#define STAND_IN (UINT64_C(1) << 63)

struct wd_cache {
    wd_world *world;
    wd_buffer ops;
    size_t count;
    bool holds_blobs;
    wd_ids created; /* by stand-in */
};

wd_cache *wd_cache_make(wd_world *world) {
    wd_cache *cache = WD_NEW(wd_cache);
    cache->world = world;
    return cache;
}

void wd_cache_free(wd_cache *cache) {
    if (cache) {
        wd_cache_clear(cache);
        wd_buffer_free(&cache->ops);
        wd_vector_free(&cache->created);
        free(cache);
    }
}

void wd_cache_clear(wd_cache *cache) {
    if (cache->holds_blobs) {
        wd_ops_truncate(&cache->ops, 0);
    }
    cache->holds_blobs = false;
    cache->ops.size = cache->count = cache->created.count = 0;
}

size_t wd_cache_count(const wd_cache *cache) {
    return cache->count;
}

static inline void record(wd_cache *cache, wd_op_kind kind, wd_entity entity,
                          const wd_registration *registration, const void *value) {
    wd_ops_record(&cache->ops, kind, entity, registration, value);
    cache->count++;
}

wd_entity wd_cache_create(wd_cache *cache) {
    wd_entity stand_in = STAND_IN + cache->created.count;
    wd_vector_push(&cache->created, 0);
    record(cache, WD_OP_CREATE, stand_in, NULL, NULL);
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
    cache->holds_blobs |= registration->type->has_blobs;
    record(cache, WD_OP_SET, entity, registration, value);
    return true;
}

bool wd_cache_unset(wd_cache *cache, wd_entity entity, wd_component component, wd_error *error) {
    const wd_registration *registration = wd_schema_by_id(&cache->world->schema, component, error);
    if (registration) {
        record(cache, WD_OP_REMOVE, entity, registration, NULL);
    }
    return registration != NULL;
}

void wd_cache_destroy(wd_cache *cache, wd_entity entity) {
    record(cache, WD_OP_DESTROY, entity, NULL, NULL);
}

static bool apply_set(wd_world *world, wd_entity entity, const wd_recorded_op *op,
                      wd_error *error) {
    const wd_registration *registration = wd_schema_component(&world->schema, op->component);
    if (registration && op->type && op->type != registration->type &&
        !wd_type_equal(op->type, registration->type)) {
        return wd_fail(error, WD_SCHEMA_CONFLICT, "%s was migrated after the cache took its value",
                       registration->name);
    }
    return wd_entity_set(world, entity, &(wd_value){op->component, op->type ? op->value : NULL}, 1,
                         error);
}

static bool apply_op(wd_cache *cache, const wd_recorded_op *op, size_t *skipped, wd_error *error) {
    wd_world *world = cache->world;
    if (op->kind == WD_OP_CREATE) {
        wd_entity *created = &cache->created.items[op->entity - STAND_IN];
        *created = wd_entity_create(world, NULL, 0, error);
        return *created != 0;
    }
    wd_entity entity = op->entity >= STAND_IN ? wd_cache_created(cache, op->entity) : op->entity;
    if (!wd_place_any(world, entity).table) {
        ++*skipped;
        return true;
    }
    if (op->kind == WD_OP_SET) {
        return apply_set(world, entity, op, error);
    }
    return op->kind == WD_OP_REMOVE
               ? wd_entity_remove(world, entity, &(wd_component){op->component}, 1, error)
               : wd_entity_destroy(world, entity, error);
}

static void forget_created(wd_cache *cache) {
    for (size_t i = 0; i < cache->created.count; i++) {
        cache->created.items[i] = 0;
    }
}

/* The column, if the op only overwrites a plain value that is there. That cannot fail. */
static inline wd_column *overwritten_by(const wd_recorded_op *op, wd_place place) {
    wd_column *column = place.table ? wd_table_column(place.table, op->component) : NULL;
    return column && column->is_plain && column->type == op->type ? column : NULL;
}

static bool only_overwrites(const wd_cache *cache) {
    WD_EACH_OP (op, &cache->ops, 0) {
        if (!overwritten_by(op, wd_place_any(cache->world, op->entity))) {
            return false;
        }
    }
    return true;
}

static void overwrite_all(const wd_cache *cache) {
    WD_EACH_OP (op, &cache->ops, 0) {
        wd_place place = wd_place_any(cache->world, op->entity);
        WD_CHECK(place.table);
        wd_row_write(cache->world, place, wd_table_column(place.table, op->component), op->value);
    }
}

static bool apply_all(wd_cache *cache, size_t *skipped, wd_error *error) {
    wd_world_begin(cache->world);
    WD_EACH_OP (op, &cache->ops, 0) {
        if (!apply_op(cache, op, skipped, error)) {
            wd_world_undo(cache->world);
            forget_created(cache);
            return false;
        }
    }
    wd_world_commit(cache->world);
    return true;
}

bool wd_cache_apply(wd_cache *cache, size_t *skipped, wd_error *error) {
    size_t skips = 0;
    forget_created(cache);
    /* Looking ahead costs much less than logging for an undo that cannot come. */
    if (!cache->world->iter_depth && only_overwrites(cache)) {
        overwrite_all(cache);
    } else if (!apply_all(cache, &skips, error)) {
        return false;
    }
    if (skipped) {
        *skipped = skips;
    }
    return true;
}
