/* Writing MessagePack to a buffer. */
#ifndef PROTOCOL_PACK_H
#define PROTOCOL_PACK_H

#include <math.h>
#include <msgpack.h>

#include "base/buffer.h"

static inline int wd_pack_write(void *buffer, const char *data, size_t size_bytes) {
    wd_buffer_append(buffer, data, size_bytes);
    return 0;
}

#define WD_PACKER(buffer) (&(msgpack_packer){(buffer), wd_pack_write})

static inline void wd_pack_nil(wd_buffer *out) {
    msgpack_pack_nil(WD_PACKER(out));
}

static inline void wd_pack_bool(wd_buffer *out, bool value) {
    (value ? msgpack_pack_true : msgpack_pack_false)(WD_PACKER(out));
}

static inline void wd_pack_uint(wd_buffer *out, uint64_t value) {
    msgpack_pack_uint64(WD_PACKER(out), value);
}

static inline void wd_pack_int(wd_buffer *out, int64_t value) {
    msgpack_pack_int64(WD_PACKER(out), value);
}

/* All NaNs are sent as one, whose bits neither the processor nor a trip through JSON can change. */
static inline void wd_pack_f32(wd_buffer *out, float value) {
    msgpack_pack_float(WD_PACKER(out), isnan(value) ? NAN : value);
}

static inline void wd_pack_f64(wd_buffer *out, double value) {
    msgpack_pack_double(WD_PACKER(out), isnan(value) ? (double)NAN : value);
}

static inline void wd_pack_array(wd_buffer *out, size_t count) {
    msgpack_pack_array(WD_PACKER(out), count);
}

static inline void wd_pack_map(wd_buffer *out, size_t count) {
    msgpack_pack_map(WD_PACKER(out), count);
}

static inline void wd_pack_str(wd_buffer *out, wd_bytes text) {
    msgpack_pack_str(WD_PACKER(out), text.size);
    wd_buffer_append(out, text.data, text.size);
}

static inline void wd_pack_bin(wd_buffer *out, wd_bytes bytes) {
    msgpack_pack_bin(WD_PACKER(out), bytes.size);
    wd_buffer_append(out, bytes.data, bytes.size);
}

/* NULL packs as nil. */
static inline void wd_pack_text(wd_buffer *out, const char *text) {
    if (text) {
        wd_pack_str(out, wd_bytes_of(text));
    } else {
        wd_pack_nil(out);
    }
}

/* Packs a map's key, for its value to follow: wd_pack_uint(wd_pack_key(out, "tick"), tick). */
static inline wd_buffer *wd_pack_key(wd_buffer *out, const char *key) {
    wd_pack_str(out, wd_bytes_of(key));
    return out;
}

/* Zero packs as nil. */
static inline void wd_pack_entity(wd_buffer *out, uint64_t entity) {
    if (entity) {
        wd_pack_uint(out, entity);
    } else {
        wd_pack_nil(out);
    }
}

/* Copies a value that is already packed; no bytes pack as nil. */
static inline void wd_pack_packed(wd_buffer *out, wd_bytes packed) {
    if (packed.size) {
        wd_buffer_append(out, packed.data, packed.size);
    } else {
        wd_pack_nil(out);
    }
}

static inline void wd_pack_object(wd_buffer *out, const msgpack_object *object) {
    msgpack_pack_object(WD_PACKER(out), *object);
}

/* For an array or map whose length is known only at its end: `open` returns where its head lies,
 * and `close` writes the count there. */
static inline size_t wd_pack_open(wd_buffer *out) {
    wd_buffer_extend(out, 1);
    return out->size - 1;
}

void wd_pack_close_array(wd_buffer *out, size_t head, size_t count);
void wd_pack_close_map(wd_buffer *out, size_t head, size_t count);

#endif
