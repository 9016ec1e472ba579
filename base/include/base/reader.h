/* Reading stored bytes. The first read past the end sets `failed`, which is checked once. */
#ifndef BASE_READER_H
#define BASE_READER_H

#include "base/buffer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored numbers are copied as they are");

typedef struct wd_reader {
    const uint8_t *at;
    size_t left;
    bool failed;
} wd_reader;

static inline wd_reader wd_reader_of(wd_bytes bytes) {
    return (wd_reader){bytes.data, bytes.size, false};
}

/* No bytes if it has failed. */
static inline wd_bytes wd_read_bytes(wd_reader *in, size_t size_bytes) {
    if (in->failed || size_bytes > in->left) {
        in->failed = true;
        return (wd_bytes){"", 0};
    }
    in->at += size_bytes;
    in->left -= size_bytes;
    return (wd_bytes){in->at - size_bytes, size_bytes};
}

/* Leaves `to` as it was if it has failed. */
static inline void wd_read_into(wd_reader *in, void *to, size_t size_bytes) {
    wd_bytes bytes = wd_read_bytes(in, size_bytes);
    if (bytes.size) {
        memcpy(to, bytes.data, bytes.size);
    }
}

static inline uint32_t wd_read_u32(wd_reader *in) {
    uint32_t number = 0;
    wd_read_into(in, &number, sizeof number);
    return number;
}

static inline uint64_t wd_read_u64(wd_reader *in) {
    uint64_t number = 0;
    wd_read_into(in, &number, sizeof number);
    return number;
}

static inline wd_bytes wd_read_sized(wd_reader *in) {
    return wd_read_bytes(in, wd_read_u32(in));
}

static inline void wd_write_u32(wd_buffer *out, uint32_t number) {
    wd_buffer_append(out, &number, sizeof number);
}

static inline void wd_write_u64(wd_buffer *out, uint64_t number) {
    wd_buffer_append(out, &number, sizeof number);
}

static inline void wd_write_sized(wd_buffer *out, wd_bytes bytes) {
    wd_write_u32(out, (uint32_t)bytes.size);
    wd_buffer_append(out, bytes.data, bytes.size);
}

#endif
