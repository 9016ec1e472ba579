/* The world's records in an image. Numbers are little-endian, and values in their stored form. */
#ifndef WORLD_RECORDS_H
#define WORLD_RECORDS_H

#include "base/reader.h"
#include "worldd/world.h"

enum {
    /* u64 next id, u64 next sibling order, u32 slot bits */
    WD_RECORD_IDS = 1,

    /* u64 for each entity that is destroyed, if it is there */
    WD_RECORD_GONE,

    /* Whole entities of one table, in place of any with their ids: u32 columns, u32 tags, u32 rows;
     * u32 for each column's component, plus WD_UNSAVED if it has no values here; the ids, in lists
     * of WD_IDS_TOGETHER; each column's values; then for each tag its u32 component and a u64 for
     * each 64 rows. */
    WD_RECORD_ROWS,

    /* u32 component, then any number of: u32 count, a list of ids, their values */
    WD_RECORD_VALUES,
};

enum { WD_UNSAVED = 1 << 30, WD_PART_BYTES = 1 << 20, WD_IDS_TOGETHER = 512 };

/* A list of 1 to WD_IDS_TOGETHER ids: u64 the first; u8 a width of 0, 4 or 8; and in that many
 * bytes, for each later one, its xor with the first plus its index. */
void wd_image_write_ids(wd_buffer *out, const wd_entity *ids, uint32_t count);
bool wd_image_read_ids(wd_reader *in, wd_entity *ids, uint32_t count);

#endif
