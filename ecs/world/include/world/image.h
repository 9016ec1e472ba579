/* Saving a world's entities, whole or as the net change since a moment, and putting them back.
 *
 * An image is a run of records, each a kind, a size and its bytes, cut into parts of about a
 * megabyte. The schema is not among them: it must be as it was before they are applied. */
#ifndef WORLD_IMAGE_H
#define WORLD_IMAGE_H

#include "base/ids.h"
#include "base/reader.h"
#include "world/changes.h"

/* Kinds below this are the world's; its owner may add records of the others. */
enum { WD_FIRST_OWNER_RECORD = 16 };

/* All zero is an empty image. */
typedef struct wd_image {
    wd_buffer bytes;
    WD_VECTOR(size_t) part_ends; /* of all but the last */
    size_t part_start, record_start;
    size_t warm_bytes;  /* of the buffer, whose pages are in memory */
    bool keeps_unsaved; /* a whole world is written with even the values that are never saved */
} wd_image;

/* Returns the buffer to write the record's bytes to. */
wd_buffer *wd_image_open_record(wd_image *image, uint32_t kind);
void wd_image_close_record(wd_image *image);
bool wd_image_record_is_full(const wd_image *image);

/* A part lasts until the image is next written to. */
size_t wd_image_part_count(const wd_image *image);
wd_bytes wd_image_part(const wd_image *image, size_t index);

/* Empties it, and gives its memory back if that is more than `keep_bytes`. */
void wd_image_reset(wd_image *image, size_t keep_bytes);
void wd_image_free(wd_image *image);

/* True if an empty image has this much room in pages that are in memory. Else it brings in a few.
 */
bool wd_image_warm(wd_image *image, size_t size_bytes);

/* About what wd_image_write_world would write, leaving out strings and lists. */
size_t wd_image_estimate(const wd_world *world);

/* Keeps the order of rows, so that a world put back iterates as it did. */
void wd_image_write_world(wd_image *image, wd_world *world);

/* Leaves out changed values that only snapshots save, except those of the entities in `whole`.
 * False, with nothing written, if only the whole world will do. */
bool wd_image_write_changes(wd_image *image, wd_world *world, wd_cursor since, const wd_ids *whole);

/* False if the record is damaged, after which the world is fit only to be destroyed. */
bool wd_image_apply(wd_world *world, uint32_t kind, wd_reader *record);

#endif
