/* Ids in an image. Neighbouring rows were mostly made together, so an id is stored as its
 * difference, by xor, from the one that would go on counting from the first. */
#include "records.h"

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
