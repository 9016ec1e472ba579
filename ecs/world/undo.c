/* Savepoints: `begin`, `commit` and `undo`. */
#include "world/undo.h"

#include "world.h"

static void unwind(wd_world *world, size_t to_bytes, bool undone) {
    while (world->undo.entries.size > to_bytes) {
        wd_entry_tail tail =
            *(wd_entry_tail *)(world->undo.entries.data + world->undo.entries.size - sizeof tail);
        world->undo.entries.size -= sizeof tail + tail.size_bytes;
        if (undone || tail.owns) {
            tail.fn(world, world->undo.entries.data + world->undo.entries.size, undone);
        }
    }
}

void wd_world_begin(wd_world *world) {
    if (world->borrows.count) {
        wd_borrows_settle(world);
        if (!world->stamps.exact && !wd_undo_is_on(&world->undo)) {
            wd_borrows_refresh(world);
        }
    }
    wd_stamp_advance(world);
    wd_vector_push(
        &world->undo.savepoints,
        (wd_savepoint){world->undo.entries.size, world->queue.ops.size, world->iters.depth});
}

void wd_world_commit(wd_world *world) {
    WD_CHECK(world->undo.savepoints.count > 0);
    if (--world->undo.savepoints.count > 0) {
        return;
    }
    world->undo.peak_bytes = WD_MAX(world->undo.peak_bytes, world->undo.entries.size);
    if (world->undo.owns) {
        unwind(world, 0, false);
    }
    world->undo.entries.size = world->undo.marked_bytes = 0;
    world->undo.owns = false;
}

void wd_world_undo(wd_world *world) {
    WD_CHECK(world->undo.savepoints.count > 0);
    wd_savepoint point = world->undo.savepoints.items[world->undo.savepoints.count - 1];
    wd_borrows_settle(world);
    wd_iters_abandon(world, point.iter_depth);
    wd_queue_truncate(world, point.queue_bytes);
    if (world->undo.entries.size > point.undo_bytes) {
        unwind(world, point.undo_bytes, true);
        wd_borrows_refresh(world);
        world->undo.marked_bytes = WD_MIN(world->undo.marked_bytes, point.undo_bytes);
        /* Rows stamped just now have no entry, and must not pass for logged. */
        wd_stamp_advance(world);
    }
    world->undo.savepoints.count--;
}

static void run_pushed(wd_world *world, void *entry, bool undone) {
    (void)world;
    wd_undo_fn **fn = entry;
    (*fn)(fn + 1, undone);
}

void wd_undo_push(wd_world *world, wd_undo_fn *fn, void *saved, size_t size_bytes) {
    if (!wd_undo_is_on(&world->undo)) {
        fn(saved, false);
        return;
    }
    wd_undo_fn **entry = wd_undo_add(&world->undo, run_pushed, sizeof fn + size_bytes, true);
    *entry = fn;
    memcpy(entry + 1, saved, size_bytes);
}

size_t wd_undo_position(const wd_world *world) {
    return world->undo.entries.size + world->queue.ops.size;
}

typedef struct kept {
    void *variable;
    size_t size_bytes;
} kept;

static void undo_keep(wd_world *world, void *entry, bool undone) {
    (void)world;
    (void)undone;
    const kept *was = entry;
    memcpy(was->variable, was + 1, was->size_bytes);
}

void wd_undo_keep(wd_world *world, void *variable, size_t size_bytes) {
    if (wd_undo_is_on(&world->undo)) {
        kept *entry = wd_undo_add(&world->undo, undo_keep, sizeof *entry + size_bytes, false);
        *entry = (kept){variable, size_bytes};
        memcpy(entry + 1, variable, size_bytes);
    }
}
