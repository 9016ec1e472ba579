/* Finding changes, for the world's own parts. */
#ifndef WORLD_CHANGES_PRIVATE_H
#define WORLD_CHANGES_PRIVATE_H

#include "table.h"
#include "world/changes.h"

/* A cursor for an index, which learns of undone writes from the log instead of their stamps. */
wd_cursor wd_changes_now_quietly(wd_world *world);

/* The rows among these, all in one block, whose value may have changed. */
bool wd_column_changes(const wd_world *world, const wd_column *column, uint32_t first_row,
                       uint32_t rows, wd_mark since, uint64_t *mask);

#endif
