#include "index.h"

#include "world.h"

enum { OLDEST = 16 };

void *wd_index_add(wd_world *world, const wd_index_kind *kind, wd_component component,
                   size_t size_bytes) {
    wd_index *index = wd_alloc_zeroed(1, size_bytes);
    *index = (wd_index){.kind = kind, .world = world, .component = component};
    wd_stamps_keep_recent(&world->stamps, component);
    wd_vector_push(&world->indexes, index);
    return index;
}

/* It looks at whichever entity has this one's slot now. */
static void look_again(wd_index *index, wd_entity entity) {
    uint64_t slot = entity & index->slot_mask;
    wd_place place = wd_place_in_slot(index->world, slot);
    const wd_column *column = place.table ? wd_table_column(place.table, index->component) : NULL;
    index->kind->put(index, slot, column ? wd_column_at(column, place.row) : NULL);
}

WD_SLOW_PATH static void read_stamps(wd_index *index, wd_mark since) {
    wd_changes_values(index->world, index->component, since, index->kind->put_rows, index);
    index->cursor = wd_changes_now_quietly(index->world);
}

WD_SLOW_PATH static void read_log(wd_index *index) {
    wd_world *world = index->world;
    const wd_entity *reshaped;
    size_t count;
    if (index->slot_mask != world->slots.mask ||
        !wd_changes_reshaped(world, index->cursor, &reshaped, &count)) {
        index->slot_mask = world->slots.mask;
        index->kind->clear(index);
        read_stamps(index, 0);
        index->writes = world->stamps.components.items[index->component].writes;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        look_again(index, reshaped[i]);
    }
    index->cursor.log_position = wd_reshape_log_follow(&world->reshaped);
}

void wd_index_catch_up(wd_index *index) {
    wd_world *world = index->world;
    if (world->borrows.count) {
        wd_borrows_settle_component(world, index->component);
    }
    if (index->slot_mask != world->slots.mask ||
        index->cursor.log_position != wd_reshape_log_end(&world->reshaped)) {
        read_log(index);
    }
    const wd_component_stamps *stamps = &world->stamps.components.items[index->component];
    if (stamps->writes - index->writes > WD_RECENT_WRITES) {
        read_stamps(index, index->cursor.mark);
        index->writes = stamps->writes;
    }
    for (; index->writes < stamps->writes; index->writes++) {
        look_again(index, stamps->recent[index->writes % WD_RECENT_WRITES]);
    }
}

static void drop_at(wd_indexes *indexes, size_t at) {
    wd_index *index = indexes->items[at];
    indexes->items[at] = indexes->items[--indexes->count];
    index->kind->free(index);
    free(index);
}

void wd_index_drop(wd_index *index) {
    wd_indexes *indexes = &index->world->indexes;
    size_t at = 0;
    while (indexes->items[at] != index) {
        at++;
    }
    drop_at(indexes, at);
}

void wd_indexes_drop(wd_world *world, wd_component component) {
    for (size_t i = world->indexes.count; i--;) {
        const wd_index *index = world->indexes.items[i];
        if (!component || !index->component || index->component == component ||
            index->also_reads == component) {
            drop_at(&world->indexes, i);
        }
    }
}

void wd_indexes_age(wd_world *world) {
    for (size_t i = world->indexes.count; i--;) {
        wd_index *index = world->indexes.items[i];
        if (index->kind->expires && ++index->age > OLDEST) {
            drop_at(&world->indexes, i);
        }
    }
}
