/* An image's parts, and the records in them. */
#include "world/image.h"

#include "records.h"

static wd_buffer *last_part(const wd_image *image) {
    return &image->parts.items[image->part_count - 1];
}

wd_buffer *wd_image_open_record(wd_image *image, uint32_t kind) {
    if (image->part_count == 0 || last_part(image)->size >= WD_PART_BYTES * 3 / 4) {
        if (image->part_count++ == image->parts.count) {
            wd_vector_push(&image->parts, (wd_buffer){0});
        }
    }
    wd_buffer *part = last_part(image);
    wd_write_u32(part, kind);
    wd_write_u32(part, 0);
    image->record_start = part->size;
    return part;
}

void wd_image_close_record(wd_image *image) {
    wd_buffer *part = last_part(image);
    WD_CHECK(part->size - image->record_start <= UINT32_MAX);
    uint32_t size_bytes = (uint32_t)(part->size - image->record_start);
    memcpy(part->data + image->record_start - sizeof size_bytes, &size_bytes, sizeof size_bytes);
}

bool wd_image_record_is_full(const wd_image *image) {
    return last_part(image)->size >= WD_PART_BYTES * 7 / 8;
}

size_t wd_image_bytes(const wd_image *image) {
    size_t bytes = 0;
    for (size_t i = 0; i < image->part_count; i++) {
        bytes += image->parts.items[i].size;
    }
    return bytes;
}

void wd_image_reset(wd_image *image, size_t keep_parts) {
    for (size_t i = 0; i < image->parts.count; i++) {
        wd_buffer_reset(&image->parts.items[i], i < keep_parts ? 2 * WD_PART_BYTES : 0);
    }
    image->part_count = 0;
}

void wd_image_free(wd_image *image) {
    wd_image_reset(image, 0);
    wd_vector_free(&image->parts);
}
