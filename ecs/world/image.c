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

/* Neighbouring rows were mostly made together, so an id is stored as its difference, by xor, from
 * the one that would go on counting from the first. */
static uint64_t surprise(const wd_entity *ids, uint32_t i) {
    return ids[i] ^ (ids[0] + i);
}

void wd_image_write_ids(wd_buffer *out, const wd_entity *ids, uint32_t count) {
    uint64_t all = 0;
    for (uint32_t i = 0; i < count; i++) {
        all |= surprise(ids, i);
    }
    uint8_t width = all > UINT32_MAX ? sizeof(uint64_t) : all ? sizeof(uint32_t) : 0;
    wd_write_u64(out, ids[0]);
    wd_buffer_append(out, &width, 1);
    /* Each is written whole, and the next overwrites its high half if that is not wanted. */
    uint8_t *at = wd_buffer_reserve(out, count * sizeof(uint64_t));
    for (uint32_t i = 1; width && i < count; i++, at += width) {
        memcpy(at, &(uint64_t){surprise(ids, i)}, sizeof(uint64_t));
    }
    out->size += (size_t)(count - 1) * width;
}

bool wd_image_read_ids(wd_reader *in, wd_entity *ids, uint32_t count) {
    wd_entity first = wd_read_u64(in);
    uint8_t width = 0;
    wd_read_into(in, &width, 1);
    if (count == 0 || count > WD_IDS_TOGETHER || (width != 0 && width != 4 && width != 8)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = first + i;
    }
    for (uint32_t i = 1; width && i < count; i++) {
        ids[i] ^= width == 4 ? wd_read_u32(in) : wd_read_u64(in);
    }
    return !in->failed;
}
