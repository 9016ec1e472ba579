/* Making, tidying and freeing a world. */
#include "world.h"

#include "world/edit.h"
#include "world/entity.h"

enum { FIRST_SLOT_BITS = 6, SPARE_SCRATCH_BYTES = 1 << 16 };

wd_world *wd_world_create(const wd_world_def *def) {
    def = def ? def : &(const wd_world_def){0};
    wd_world *world = WD_NEW(wd_world);
    const wd_kernels *fast = def->portable ? NULL : wd_kernels_avx2();
    world->kernels = fast ? fast : &wd_kernels_portable;
    world->stamps.exact = def->exact_changes;
    world->stamps.now = world->slots.next_id = 1;
    world->slots.id_ceiling = WD_HIGHEST_ENTITY;
    world->undo.entries.is_slab = true;
    wd_world_lift_limits(world);
    wd_schema_init(&world->schema, &world->limits);

    wd_table *unborn = wd_table_make(world, NULL, 0);
    unborn->number = WD_UNBORN_TABLE;
    wd_vector_push(&world->archetypes.by_number, NULL);
    wd_vector_push(&world->archetypes.by_number, unborn);
    wd_slots_resize(world, FIRST_SLOT_BITS);
    wd_family_install(world);
    wd_world_set_limits(world, &def->limits);
    return world;
}

void wd_world_destroy(wd_world *world) {
    if (!world) {
        return;
    }
    while (world->undo.savepoints.count) {
        wd_world_commit(world);
    }
    while (world->queries) {
        wd_query_destroy(world->queries);
    }
    wd_queue_truncate(world, 0);
    wd_indexes_drop(world, 0);
    wd_iters_free(world);
    wd_bindings_free(&world->bindings);
    wd_archetypes_free(world);
    wd_schema_free(&world->schema);
    wd_slab_free(world->slots.items);
    wd_stamps_free(&world->stamps);
    wd_vector_free(&world->reshaped.entities);
    wd_buffer_free(&world->undo.entries);
    wd_vector_free(&world->undo.savepoints);
    wd_vector_free(&world->borrows);
    wd_buffer_free(&world->borrows.baselines);
    wd_buffer_free(&world->queue.ops);
    wd_map_free(&world->queue.first_ops);
    wd_vector_free(&world->indexes);
    wd_vector_free(&world->indexes.scratch);
    wd_map_free(&world->families.depths);
    wd_arena_free(&world->rescued);
    free(world);
}

void wd_world_tidy(wd_world *world) {
    WD_CHECK(world->iters.depth == 0 && !wd_undo_is_on(&world->undo));
    wd_archetype_reclaim(world);
    for (size_t i = 0; i < world->archetypes.by_number.count; i++) {
        if (world->archetypes.by_number.items[i]) {
            wd_table_shrink(world, world->archetypes.by_number.items[i]);
        }
    }
    wd_indexes_age(world);
    wd_buffer_reset(&world->queue.ops, SPARE_SCRATCH_BYTES);
    /* A log that is in use would only be faulted in again by the next tick. */
    wd_buffer_reset(&world->undo.entries, SPARE_SCRATCH_BYTES + 2 * world->undo.peak_bytes);
    world->undo.peak_bytes = 0;
}

size_t wd_world_entity_count(const wd_world *world) {
    return world->slots.entity_count - world->archetypes.by_number.items[WD_UNBORN_TABLE]->count;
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
