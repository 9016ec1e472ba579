/* A world's limits, and the memory that counts against them. */
#include <inttypes.h>

#include "base/error_fields.h"
#include "world.h"
#include "world/edit.h"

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

size_t wd_world_bytes(const wd_world *world) {
    return world->schema.heap.bytes + world->schema.arena.total_bytes;
}

bool wd_world_has_room(const wd_world *world, size_t extra_bytes, wd_error *error) {
    return wd_world_bytes(world) + extra_bytes <= world->limits.world_bytes ||
           wd_fail_limit(error, WD_OVERLOADED, "world_bytes",
                         "a world may take %" PRIu64 " bytes of memory", world->limits.world_bytes);
}
