#include "world/family.h"

#include <inttypes.h>

#include "base/error_fields.h"
#include "entity.h"
#include "hash_index.h"
#include "world.h"
#include "world/entity.h"

void wd_family_install(wd_world *world) {
    wd_schema *schema = &world->schema;
    const wd_field fields[] = {
        {.name = "entity",
         .type = wd_type_builtin(WD_ENTITY),
         .offset = offsetof(wd_parent, entity)},
        {.name = "name", .type = wd_type_builtin(WD_STRING), .offset = offsetof(wd_parent, name)},
        {.name = "order",
         .type = wd_type_builtin(WD_U64),
         .offset = offsetof(wd_parent, order),
         .hidden = true},
    };
    wd_field *kept = wd_arena_copy(&schema->arena, fields, sizeof fields);
    wd_schema_put_type(schema, wd_type_make_struct(&schema->arena, "@parent", kept,
                                                   WD_COUNT(fields), sizeof(wd_parent)));
    wd_registration_def def = {.component = {.name = "@parent", .type = "@parent"},
                               .id = WD_PARENT};
    WD_CHECK(wd_schema_register(schema, &def, NULL) == WD_PARENT);
    wd_holding_of(world, WD_PARENT);
    wd_stamps_keep_recent(&world->stamps, WD_PARENT);
}

wd_entity wd_entity_parent(const wd_world *world, wd_entity child) {
    const wd_parent *link = wd_entity_get(world, child, WD_PARENT);
    return link ? link->entity : 0;
}

static const wd_parent *link_at(const wd_world *world, uint64_t packed_place, wd_entity *child) {
    wd_place place = wd_place_unpack(world, packed_place);
    *child = place.table->ids[place.row];
    return wd_column_at(wd_table_column(place.table, WD_PARENT), place.row);
}

typedef struct sibling {
    uint64_t order;
    wd_entity entity;
} sibling;

static int compare_siblings(const void *a, const void *b) {
    uint64_t x = ((const sibling *)a)->order, y = ((const sibling *)b)->order;
    return (x > y) - (x < y);
}

void wd_family_children(wd_world *world, wd_entity parent, wd_ids *children) {
    size_t first = children->count;
    if (world->archetypes.holdings.items[WD_PARENT].tables.count) {
        wd_hash_index_children(world, parent, (wd_bytes){0}, children);
    }
    size_t count = children->count - first;
    if (count == 0) {
        return;
    }
    sibling *siblings = wd_alloc(count * sizeof *siblings);
    for (size_t i = 0; i < count; i++) {
        siblings[i].order = link_at(world, children->items[first + i], &siblings[i].entity)->order;
    }
    wd_sort(siblings, count, sizeof *siblings, compare_siblings);
    for (size_t i = 0; i < count; i++) {
        children->items[first + i] = siblings[i].entity;
    }
    free(siblings);
}

size_t wd_entity_children(wd_world *world, wd_entity parent, wd_entity *children, size_t capacity) {
    wd_ids found = {0};
    wd_family_children(world, parent, &found);
    size_t count = found.count;
    if (count && count <= capacity) {
        memcpy(children, found.items, count * sizeof *children);
    }
    wd_vector_free(&found);
    return count;
}

wd_entity wd_family_child_named(wd_world *world, wd_entity parent, wd_bytes name) {
    wd_ids places = {0};
    wd_entity found = 0;
    if (name.size) {
        wd_hash_index_children(world, parent, name, &places);
    }
    for (size_t i = 0; i < places.count; i++) {
        wd_entity child;
        const wd_parent *link = link_at(world, places.items[i], &child);
        found = link->entity == parent && wd_bytes_equal(wd_blob_bytes(link->name), name) ? child
                                                                                          : found;
    }
    wd_vector_free(&places);
    return found;
}

void wd_family_descend(wd_world *world, wd_ids *entities) {
    for (size_t i = 0; i < entities->count; i++) {
        wd_family_children(world, entities->items[i], entities);
    }
}

void wd_family_forget_depths(wd_world *world) {
    wd_map_free(&world->families.depths);
}

size_t wd_family_depth(wd_world *world, wd_entity entity) {
    if (world->families.depths.count > 2 * world->slots.entity_count + 1024) {
        wd_family_forget_depths(world);
    }
    size_t steps = 0;
    const uint64_t *known = NULL;
    for (wd_entity at = entity; !(known = wd_map_find(&world->families.depths, at)) &&
                                (at = wd_entity_parent(world, at));) {
        steps++;
    }
    size_t depth = steps + (known ? *known : 0);
    for (size_t i = 0; i < steps; i++, entity = wd_entity_parent(world, entity)) {
        *wd_map_insert(&world->families.depths, entity) = depth - i;
    }
    return depth;
}

static size_t height_of(wd_world *world, wd_entity entity) {
    wd_ids family = {0};
    wd_vector_push(&family, entity);
    wd_family_descend(world, &family);
    size_t height = 0;
    for (wd_entity at = family.items[family.count - 1]; at != entity;
         at = wd_entity_parent(world, at)) {
        height++;
    }
    wd_vector_free(&family);
    return height;
}

static bool check_link(wd_world *world, wd_entity child, wd_entity parent, wd_bytes name,
                       bool has_children, wd_error *error) {
    for (wd_entity at = parent; at; at = has_children ? wd_entity_parent(world, at) : 0) {
        if (at == child) {
            return wd_fail(error, WD_CONFLICT,
                           "attaching entity %" PRIu64 " to %" PRIu64 " would make a cycle", child,
                           parent);
        }
    }
    wd_entity namesake = wd_family_child_named(world, parent, name);
    if (namesake && namesake != child) {
        return wd_fail(error, WD_CONFLICT, "entity %" PRIu64 " has a child named '%.*s' already",
                       parent, WD_SHOW(name));
    }
    size_t depth = wd_family_depth(world, parent) + 1;
    if (depth <= wd_family_depth(world, child)) {
        return true;
    }
    return depth + (has_children ? height_of(world, child) : 0) <= world->limits.family_depth ||
           wd_fail_limit(error, WD_TOO_LARGE, "family_depth", "a family may be %" PRIu64 " deep",
                         world->limits.family_depth);
}

static void undo_link(wd_world *world, void *entry, bool undone) {
    (void)entry;
    (void)undone;
    wd_family_forget_depths(world);
}

static void note_new_depths(wd_world *world, wd_entity child, bool has_children) {
    if (has_children) {
        wd_family_forget_depths(world);
    } else {
        wd_map_remove(&world->families.depths, child);
    }
    if (wd_undo_is_on(&world->undo)) {
        wd_undo_add(&world->undo, undo_link, 0, false);
    }
}

void wd_family_unlinking(wd_world *world, wd_entity child) {
    note_new_depths(world, child, wd_hash_index_has_children(world, child));
}

static bool link_now(wd_world *world, wd_entity child, wd_parent *link, wd_error *error) {
    bool has_children = wd_hash_index_has_children(world, child);
    if (!check_link(world, child, link->entity, wd_blob_bytes(link->name), has_children, error)) {
        return false;
    }
    const wd_parent *old = wd_entity_get(world, child, WD_PARENT);
    link->order = old && old->entity == link->entity ? old->order : ++world->families.next_sibling;
    if (!wd_entity_gain(world, wd_place_of(world, child), &(wd_value){WD_PARENT, link}, 1, true,
                        error)) {
        return false;
    }
    wd_note_reshaped(world, child);
    note_new_depths(world, child, has_children);
    return true;
}

bool wd_family_attach(wd_world *world, wd_entity child, wd_entity parent, wd_bytes name,
                      wd_child_kind kind, wd_error *error) {
    if (!wd_entity_exists(world, child) || !wd_entity_exists(world, parent)) {
        return wd_entity_missing(wd_entity_exists(world, child) ? parent : child, error);
    }
    if (name.size > world->limits.name_bytes) {
        return wd_fail_limit(error, WD_TOO_LARGE, "name_bytes",
                             "a child's name is over %" PRIu64 " bytes", world->limits.name_bytes);
    }
    wd_parent link = {parent, wd_blob_copy(&world->schema.heap, name), kind};
    bool ok = true;
    if (world->iters.depth) {
        wd_queue_op(world, WD_OP_ATTACH, child, WD_PARENT, &link);
    } else {
        ok = link_now(world, child, &link, error);
    }
    wd_blob_release(link.name);
    return ok;
}

void wd_family_skip_to_order(wd_world *world, uint64_t order) {
    if (order > world->families.next_sibling && order <= WD_HIGHEST_ENTITY) {
        world->families.next_sibling = order - 1;
    }
}

bool wd_entity_attach(wd_world *world, wd_entity child, wd_entity parent, const char *name,
                      wd_error *error) {
    return wd_family_attach(world, child, parent, wd_bytes_of(name ? name : ""), WD_CHILD_OLD,
                            error);
}

bool wd_entity_detach(wd_world *world, wd_entity child, wd_error *error) {
    return wd_entity_remove(world, child, &(wd_component){WD_PARENT}, 1, error);
}
