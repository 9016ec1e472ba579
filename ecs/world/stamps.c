#include "stamps.h"

#include "world.h"

#define REBASE_AT (UINT64_C(1) << 31)

/* Row stamps have 32 bits, so now and then their base moves up. Those that it passes become zero.
 */
static void rebase(wd_world *world) {
    uint64_t rise = world->stamps.now - world->stamps.base - REBASE_AT / 2;
    world->stamps.base += rise;
    for (size_t i = 0; world->stamps.exact && i < world->archetypes.sorted.count; i++) {
        const wd_table *table = world->archetypes.sorted.items[i];
        WD_EACH_COLUMN (column, table) {
            for (uint32_t row = 0; row < table->count; row++) {
                if (!wd_block_of(column, row)->is_whole) {
                    uint32_t *stamp = &column->row_stamps[row];
                    *stamp = *stamp > rise ? (uint32_t)(*stamp - rise) : 0;
                }
            }
        }
    }
}

void wd_stamp_advance(wd_world *world) {
    /* The undo log holds row stamps too, so this waits for it to be empty. */
    if (WD_UNLIKELY(++world->stamps.now - world->stamps.base >= REBASE_AT) &&
        !wd_undo_is_on(&world->undo)) {
        rebase(world);
    }
}

wd_component_stamps *wd_stamps_of(wd_stamps *stamps, wd_component component) {
    while (stamps->components.count <= component) {
        wd_vector_push(&stamps->components, (wd_component_stamps){0});
    }
    return &stamps->components.items[component];
}

void wd_block_split_whole(const wd_stamps *stamps, wd_column *column, uint32_t row) {
    uint32_t stamp = wd_row_stamp(stamps, column, row);
    uint32_t *rows = column->row_stamps + (row - row % WD_BLOCK_ROWS);
    for (uint32_t i = 0; i < WD_BLOCK_ROWS; i++) {
        rows[i] = stamp;
    }
    wd_block_of(column, row)->is_whole = false;
}

void wd_column_unlist(wd_stamps *stamps, wd_column *column) {
    if (!column->stamp) {
        return;
    }
    wd_component_stamps *component = &stamps->components.items[column->component];
    *(column->newer ? &column->newer->older : &component->newest) = column->older;
    if (column->older) {
        column->older->newer = column->newer;
    }
}

void wd_column_promote(wd_stamps *stamps, wd_column *column) {
    wd_component_stamps *component = &stamps->components.items[column->component];
    wd_column_unlist(stamps, column);
    column->stamp = component->stamp;
    column->newer = NULL;
    column->older = component->newest;
    if (column->older) {
        column->older->newer = column;
    }
    component->newest = column;
}

void wd_stamps_keep_recent(wd_stamps *stamps, wd_component component) {
    wd_component_stamps *of = wd_stamps_of(stamps, component);
    of->recent = of->recent ? of->recent : wd_alloc(WD_RECENT_WRITES * sizeof *of->recent);
}

void wd_stamps_free(wd_stamps *stamps) {
    for (size_t i = 0; i < stamps->components.count; i++) {
        free(stamps->components.items[i].recent);
    }
    wd_vector_free(&stamps->components);
}
