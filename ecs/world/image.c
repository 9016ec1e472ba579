/* An image's parts, and the records in them. */
#include "world/image.h"

#include "records.h"

static size_t last_part_bytes(const wd_image *image) {
    return image->bytes.size - image->part_start;
}

wd_buffer *wd_image_open_record(wd_image *image, uint32_t kind) {
    if (last_part_bytes(image) >= WD_PART_BYTES * 3 / 4) {
        wd_vector_push(&image->part_ends, image->part_start = image->bytes.size);
    }
    /* The world stands still while it is copied, and small pages would make that five times as
     * long. */
    image->bytes.is_slab = true;
    wd_write_u32(&image->bytes, kind);
    wd_write_u32(&image->bytes, 0);
    image->record_start = image->bytes.size;
    return &image->bytes;
}

void wd_image_close_record(wd_image *image) {
    WD_CHECK(image->bytes.size - image->record_start <= UINT32_MAX);
    uint32_t size = (uint32_t)(image->bytes.size - image->record_start);
    memcpy(image->bytes.data + image->record_start - sizeof size, &size, sizeof size);
}

bool wd_image_record_is_full(const wd_image *image) {
    return last_part_bytes(image) >= WD_PART_BYTES * 7 / 8;
}

size_t wd_image_part_count(const wd_image *image) {
    return image->part_ends.count + (last_part_bytes(image) > 0);
}

wd_bytes wd_image_part(const wd_image *image, size_t index) {
    size_t start = index ? image->part_ends.items[index - 1] : 0;
    size_t end = index < image->part_ends.count ? image->part_ends.items[index] : image->bytes.size;
    return (wd_bytes){image->bytes.data + start, end - start};
}

void wd_image_reset(wd_image *image, size_t keep_bytes) {
    size_t used_bytes = WD_MAX(image->warm_bytes, image->bytes.size);
    wd_buffer_reset(&image->bytes, keep_bytes);
    image->warm_bytes = image->bytes.data ? used_bytes : 0;
    image->part_ends.count = image->part_start = 0;
}

bool wd_image_warm(wd_image *image, size_t size_bytes) {
    enum { SLICE_BYTES = 1 << 20, PAGE_BYTES = 4096 };
    if (size_bytes <= image->warm_bytes + SLICE_BYTES) {
        return true;
    }
    image->bytes.is_slab = true;
    uint8_t *room = wd_buffer_reserve(&image->bytes, size_bytes);
    for (size_t at = 0; at < SLICE_BYTES; at += PAGE_BYTES) {
        room[image->warm_bytes + at] = 0;
    }
    image->warm_bytes += SLICE_BYTES;
    return false;
}

void wd_image_free(wd_image *image) {
    wd_image_reset(image, 0);
    wd_vector_free(&image->part_ends);
}
