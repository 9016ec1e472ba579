#include "queue.h"

#include "entity.h"
#include "rows.h"
#include "world/entity.h"
#include "world/family.h"

#define EACH_OP(op, ops, from_bytes)                                                               \
    for (wd_recorded_op *op = op_at(ops, from_bytes); op;                                          \
         (op) = op_at(ops, (size_t)((uint8_t *)(op) - (ops)->data) + (op)->size_bytes))

static inline wd_recorded_op *op_at(const wd_buffer *ops, size_t at) {
    return at < ops->size ? (wd_recorded_op *)(ops->data + at) : NULL;
}

/* `registration` and `value` may be NULL. The op lasts until the next is recorded. */
static wd_recorded_op *record(wd_buffer *ops, wd_op_kind kind, wd_entity entity,
                              const wd_registration *registration, const void *value) {
    const wd_type *type =
        value && registration && registration->type->size ? registration->type : NULL;
    size_t value_bytes = type ? type->size : 0;
    size_t size_bytes = sizeof(wd_recorded_op) + wd_align_up(value_bytes, 8);
    wd_recorded_op *op = (wd_recorded_op *)wd_buffer_extend(ops, size_bytes);
    *op = (wd_recorded_op){.entity = entity,
                           .type = type,
                           .size_bytes = (uint32_t)size_bytes,
                           .component = registration ? (uint16_t)registration->id : 0,
                           .kind = (uint8_t)kind};
    if (type) {
        wd_value_move(op->value, value, type->size);
        wd_value_retain(type, value, 1);
    }
    return op;
}

static void truncate_ops(wd_buffer *ops, size_t size_bytes) {
    EACH_OP (op, ops, size_bytes) {
        if (op->type) {
            wd_value_release(op->type, op->value, 1);
        }
    }
    ops->size = WD_MIN(ops->size, size_bytes);
}

wd_recorded_op *wd_queue_op(wd_world *world, wd_op_kind kind, wd_entity entity,
                            wd_component component, const void *value) {
    if (!wd_map_find(&world->queue.first_ops, entity)) {
        *wd_map_insert(&world->queue.first_ops, entity) = world->queue.ops.size;
    }
    wd_recorded_op *op = record(&world->queue.ops, kind, entity,
                                wd_schema_component(&world->schema, component), value);
    return op;
}

void wd_queue_values(wd_world *world, wd_op_kind kind, wd_entity entity, const wd_value *values,
                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        wd_queue_op(world, kind, entity, values[i].component, values[i].data)->continued =
            i + 1 < count;
    }
    if (count == 0) {
        wd_queue_op(world, kind, entity, 0, NULL);
    }
}

void wd_queue_truncate(wd_world *world, size_t size_bytes) {
    EACH_OP (op, &world->queue.ops, size_bytes) {
        const uint64_t *first = wd_map_find(&world->queue.first_ops, op->entity);
        if (first && *first >= size_bytes) {
            wd_map_remove(&world->queue.first_ops, op->entity);
        }
    }
    truncate_ops(&world->queue.ops, size_bytes);
}

static bool apply_link(wd_world *world, const wd_recorded_op *op, wd_error *error) {
    const wd_parent *link = (const wd_parent *)op->value;
    if (wd_entity_alive(world, link->entity)) {
        return wd_family_attach(world, op->entity, link->entity, wd_blob_bytes(link->name),
                                WD_CHILD_OLD, error);
    }
    return link->order == WD_CHILD_OLD || wd_entity_destroy(world, op->entity, error);
}

static bool apply_call(wd_world *world, const wd_recorded_op *op, const wd_value *values,
                       size_t count, wd_error *error) {
    if (op->kind == WD_OP_CREATE) {
        return wd_entity_bear(world, op->entity, values, count, error);
    }
    if (!wd_entity_alive(world, op->entity)) {
        return true;
    }
    wd_component component = op->component;
    switch (op->kind) {
    case WD_OP_ADD: return wd_entity_add(world, op->entity, values, count, error);
    case WD_OP_SET: return wd_entity_set(world, op->entity, values, count, error);
    case WD_OP_REMOVE: return wd_entity_remove(world, op->entity, &component, 1, error);
    case WD_OP_ATTACH: return apply_link(world, op, error);
    default: return wd_entity_destroy(world, op->entity, error);
    }
}

static bool apply_all(wd_world *world, const wd_buffer *ops, wd_error *error) {
    WD_VECTOR(wd_value) values = {0};
    bool ok = true;
    EACH_OP (op, ops, 0) {
        if (op->component) {
            wd_vector_push(&values, (wd_value){op->component, op->type ? op->value : NULL});
        }
        if (!op->continued) {
            ok = apply_call(world, op, values.items, values.count, error);
            values.count = 0;
        }
        if (!ok) {
            break;
        }
    }
    wd_vector_free(&values);
    return ok;
}

bool wd_queue_apply(wd_world *world, wd_error *error) {
    wd_buffer ops = world->queue.ops;
    world->queue.ops = (wd_buffer){0};
    wd_map_free(&world->queue.first_ops);

    wd_world_begin(world);
    bool ok = apply_all(world, &ops, error);
    (ok ? wd_world_commit : wd_world_undo)(world);

    for (wd_table *unborn = world->archetypes.by_number.items[WD_UNBORN_TABLE]; unborn->count;) {
        uint32_t last = unborn->count - 1;
        wd_row_destroy(world, unborn->ids[last], (wd_place){unborn, last});
    }
    truncate_ops(&ops, 0);
    world->queue.ops = ops;
    return ok;
}

bool wd_world_iterating(const wd_world *world) {
    return world->iters.depth > 0;
}

bool wd_entity_queued(const wd_world *world, wd_entity entity) {
    return wd_map_find(&world->queue.first_ops, entity) != NULL;
}
