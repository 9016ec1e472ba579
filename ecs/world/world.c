/* Making and freeing a world, its limits, and its memory. */
#include <inttypes.h>

#include "index.h"
#include "queue.h"
#include "world/edit.h"
#include "world/entity.h"

enum { FIRST_SLOT_BITS = 6, SPARE_SCRATCH_BYTES = 1 << 16 };

static uint64_t choose(uint64_t asked, uint64_t usual, uint64_t highest) {
    return asked ? WD_MIN(asked, highest) : usual;
}

void wd_world_set_limits(wd_world *world, const wd_world_limits *limits) {
    world->limits = (wd_world_limits){
        .world_entities = choose(limits->world_entities, 16000000, 1 << 25),
        .world_bytes = choose(limits->world_bytes, UINT64_C(4) << 30, UINT64_C(1) << 60),
        .schema_types = choose(limits->schema_types, 4096, 1 << 20),
        .schema_components = choose(limits->schema_components, 4096, 32767),
        .entity_components = choose(limits->entity_components, 256, 4096),
        .type_fields = choose(limits->type_fields, 256, 4096),
        .type_bytes = choose(limits->type_bytes, 1 << 16, 1 << 20),
        .type_depth = choose(limits->type_depth, 24, 256),
        .archetypes = choose(limits->archetypes, 16384, 65000),
        .name_bytes = choose(limits->name_bytes, 255, 1 << 16),
        .family_depth = choose(limits->family_depth, 1024, 1 << 25),
        .query_terms = choose(limits->query_terms, 128, 1 << 16),
    };
}

void wd_world_lift_limits(wd_world *world) {
    wd_world_limits highest;
    memset(&highest, 0xff, sizeof highest);
    wd_world_set_limits(world, &highest);
}

wd_world *wd_world_create(const wd_world_def *def) {
    def = def ? def : &(const wd_world_def){0};
    wd_world *world = WD_NEW(wd_world);
    const wd_kernels *fast = def->portable ? NULL : wd_kernels_avx2();
    world->kernels = fast ? fast : &wd_kernels_portable;
    world->exact_changes = def->exact_changes;
    world->stamp = world->next_id = 1;
    world->id_ceiling = WD_HIGHEST_ENTITY;
    world->undo.is_slab = true;
    wd_world_lift_limits(world);
    wd_schema_init(&world->schema, &world->limits);

    wd_table *unborn = wd_table_make(world, NULL, 0);
    unborn->number = WD_UNBORN_TABLE;
    wd_vector_push(&world->tables, NULL);
    wd_vector_push(&world->tables, unborn);
    wd_slots_resize(world, FIRST_SLOT_BITS);
    wd_family_install(world);
    wd_world_set_limits(world, &def->limits);
    return world;
}

void wd_world_destroy(wd_world *world) {
    if (!world) {
        return;
    }
    while (world->savepoints.count) {
        wd_world_commit(world);
    }
    while (world->queries) {
        wd_query_destroy(world->queries);
    }
    wd_queue_truncate(world, 0);
    wd_indexes_drop(world, 0);
    wd_iters_free(world);
    wd_bindings_free(world);
    for (size_t i = 0; i < world->tables.count; i++) {
        if (world->tables.items[i]) {
            wd_table_free(world, world->tables.items[i]);
        }
    }
    for (size_t i = 0; i < world->holdings.count; i++) {
        wd_vector_free(&world->holdings.items[i].tables);
    }
    wd_schema_free(&world->schema);
    void *arrays[] = {world->tables.items,   world->sorted_tables.items, world->signature.items,
                      world->holdings.items, world->reshaped.items,      world->savepoints.items,
                      world->borrows.items,  world->baselines.data,      world->queue.data,
                      world->indexes.items,  world->ranks.items};
    for (size_t i = 0; i < WD_COUNT(arrays); i++) {
        free(arrays[i]);
    }
    wd_buffer_free(&world->undo);
    wd_slab_free(world->slots);
    wd_arena_free(&world->rescued);
    wd_map_free(&world->edges);
    wd_map_free(&world->queued);
    wd_map_free(&world->depths);
    free(world);
}

void wd_world_tidy(wd_world *world) {
    WD_CHECK(world->iter_depth == 0 && !wd_undo_is_on(world));
    wd_archetype_reclaim(world);
    for (size_t i = 0; i < world->tables.count; i++) {
        if (world->tables.items[i]) {
            wd_table_shrink(world, world->tables.items[i]);
        }
    }
    wd_indexes_age(world);
    wd_buffer_reset(&world->queue, SPARE_SCRATCH_BYTES);
    /* A log that is in use would only be faulted in again by the next tick. */
    wd_buffer_reset(&world->undo, SPARE_SCRATCH_BYTES + 2 * world->undo_peak_bytes);
    world->undo_peak_bytes = 0;
}

size_t wd_world_entity_count(const wd_world *world) {
    return world->entity_count - world->tables.items[WD_UNBORN_TABLE]->count;
}

size_t wd_world_holders(const wd_world *world, wd_component component) {
    if (component >= world->holdings.count) {
        return 0;
    }
    const wd_holding *holding = &world->holdings.items[component];
    size_t holders = 0;
    for (size_t i = 0; i < holding->tables.count; i++) {
        holders += holding->tables.items[i]->count;
    }
    for (size_t i = 0; holding->was_ever_a_tag && i < world->sorted_tables.count; i++) {
        const wd_tag *tag = wd_table_tag(world->sorted_tables.items[i], component);
        holders += tag ? tag->holders : 0;
    }
    return holders;
}

size_t wd_world_archetype_count(const wd_world *world) {
    return world->sorted_tables.count;
}

size_t wd_world_bytes(const wd_world *world) {
    return world->schema.heap.bytes + world->schema.arena.total_bytes;
}

bool wd_world_has_room(const wd_world *world, size_t extra_bytes, wd_error *error) {
    return wd_world_bytes(world) + extra_bytes <= world->limits.world_bytes ||
           wd_fail(error, WD_OVERLOADED,
                   "a world may take %" PRIu64 " bytes of memory (limit world_bytes)",
                   world->limits.world_bytes);
}

const char *wd_world_kernels(const wd_world *world) {
    return world->kernels->name;
}

wd_blob *wd_blob_make(wd_world *world, const void *data, size_t size_bytes) {
    return wd_blob_copy(&world->schema.heap, (wd_bytes){data, size_bytes});
}

wd_blob *wd_blob_make_list(wd_world *world, const wd_type *list, const void *items, size_t count) {
    WD_CHECK(list->kind == WD_LIST);
    wd_blob *blob = wd_blob_alloc(&world->schema.heap, count * list->element->size, list->element);
    if (blob) {
        memcpy(wd_blob_storage(blob), items, count * list->element->size);
        wd_value_retain(list->element, items, count);
    }
    return blob;
}

wd_blob *wd_blob_make_object(wd_world *world, void *object, void (*drop)(void *object)) {
    return wd_blob_wrap(&world->schema.heap, object, drop);
}
