/* Bytes: a view of someone else's, and a growable run of one's own. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

typedef struct wd_bytes {
    const void *data;
    size_t size;
} wd_bytes;

static inline wd_bytes wd_bytes_of(const char *text) {
    return (wd_bytes){text, strlen(text)};
}

static inline bool wd_bytes_equal(wd_bytes a, wd_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

int wd_bytes_compare(wd_bytes a, wd_bytes b);

/* For printf's "%.*s": at most as much of the text as a message has room for. */
#define WD_SHOW(bytes)                                                                             \
    (int)WD_MIN((bytes).size, 255), ((bytes).size ? (const char *)(bytes).data : "")

/* All zero is an empty buffer. */
typedef struct wd_buffer {
    uint8_t *data;
    size_t size, capacity;
    bool is_slab; /* for one that may grow very large; set it while there is no `data` */
} wd_buffer;

void wd_buffer_grow(wd_buffer *buffer, size_t extra_bytes);

/* Makes room past the end and returns it, without changing the size. */
static inline uint8_t *wd_buffer_reserve(wd_buffer *buffer, size_t extra_bytes) {
    if (WD_UNLIKELY(extra_bytes >= buffer->capacity - buffer->size)) {
        wd_buffer_grow(buffer, extra_bytes);
    }
    return buffer->data + buffer->size;
}

/* Adds bytes for the caller to fill in. */
static inline uint8_t *wd_buffer_extend(wd_buffer *buffer, size_t size_bytes) {
    uint8_t *end = wd_buffer_reserve(buffer, size_bytes);
    buffer->size += size_bytes;
    return end;
}

static inline void wd_buffer_append(wd_buffer *buffer, const void *data, size_t size_bytes) {
    if (size_bytes) {
        memcpy(wd_buffer_extend(buffer, size_bytes), data, size_bytes);
    }
}

static inline wd_bytes wd_buffer_bytes(const wd_buffer *buffer) {
    return (wd_bytes){buffer->data, buffer->size};
}

/* Appends text, and keeps a zero byte after the end. */
void wd_buffer_printf(wd_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Removes bytes from the front. */
void wd_buffer_consume(wd_buffer *buffer, size_t size_bytes);

/* Empties it, and gives its memory back if that is more than `keep_bytes`. */
void wd_buffer_reset(wd_buffer *buffer, size_t keep_bytes);
void wd_buffer_free(wd_buffer *buffer);

#endif
