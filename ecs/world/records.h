/* The world's records in an image. Numbers are little-endian, and values in their stored form. */
#ifndef WORLD_RECORDS_H
#define WORLD_RECORDS_H

enum {
    /* u64 next id, u64 next sibling order, u32 slot bits */
    WD_RECORD_IDS = 1,

    /* u64 for each entity that is destroyed, if it is there */
    WD_RECORD_GONE,

    /* Whole entities of one table, in place of any with their ids: u32 columns, u32 tags, u32 rows;
     * u32 for each column's component, plus WD_UNSAVED if it has no values here; the ids; each
     * column's values; then for each tag its u32 component and a u64 for each 64 rows. */
    WD_RECORD_ROWS,

    /* u32 component, then any number of: u32 count, the ids, their values */
    WD_RECORD_VALUES,
};

enum { WD_UNSAVED = 1 << 30, WD_PART_BYTES = 1 << 20 };

#endif
