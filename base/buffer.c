#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/slab.h"

int wd_bytes_compare(wd_bytes a, wd_bytes b) {
    size_t shared = WD_MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

void wd_buffer_grow(wd_buffer *buffer, size_t extra_bytes) {
    WD_CHECK(extra_bytes < SIZE_MAX / 4);
    buffer->capacity = WD_MAX(WD_MAX(buffer->capacity * 2, buffer->size + extra_bytes + 1), 64);
    buffer->data = (buffer->is_slab ? wd_slab_resize : wd_realloc)(buffer->data, buffer->capacity);
}

void wd_buffer_printf(wd_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    WD_CHECK(length >= 0);

    char *end = (char *)wd_buffer_reserve(buffer, (size_t)length + 1);
    va_start(arguments, format);
    (void)vsnprintf(end, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)length;
}

void wd_buffer_consume(wd_buffer *buffer, size_t size_bytes) {
    WD_CHECK(size_bytes <= buffer->size);
    buffer->size -= size_bytes;
    if (size_bytes && buffer->size) {
        memmove(buffer->data, buffer->data + size_bytes, buffer->size);
    }
}

void wd_buffer_reset(wd_buffer *buffer, size_t keep_bytes) {
    buffer->size = 0;
    if (buffer->capacity > keep_bytes) {
        wd_buffer_free(buffer);
    }
}

void wd_buffer_free(wd_buffer *buffer) {
    (buffer->is_slab ? wd_slab_free : free)(buffer->data);
    *buffer = (wd_buffer){.is_slab = buffer->is_slab};
}
