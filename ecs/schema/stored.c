#include "schema/stored.h"

static bool is_stored_as_it_lies(const wd_type *type) {
    return type->size == 0 ||
           (!type->has_blobs && type->span_count == 1 && type->spans[0].size == type->size);
}

static void write_blob(wd_buffer *out, const wd_type *type, const wd_blob *blob) {
    wd_bytes bytes = wd_blob_bytes(type->kind == WD_OBJECT ? NULL : blob);
    if (type->kind == WD_LIST) {
        size_t count = bytes.size / type->element->size;
        wd_write_u32(out, (uint32_t)count);
        wd_stored_write(out, type->element, bytes.data, count);
    } else {
        wd_write_sized(out, bytes);
    }
}

void wd_stored_write(wd_buffer *out, const wd_type *type, const void *values, size_t count) {
    if (is_stored_as_it_lies(type)) {
        wd_buffer_append(out, values, count * type->size);
        return;
    }
    for (const uint8_t *value = values; count--; value += type->size) {
        for (const wd_span *span = type->spans; span < type->spans + type->span_count; span++) {
            if (span->blob) {
                write_blob(out, span->blob, wd_value_blob(value + span->offset));
            } else {
                wd_buffer_append(out, value + span->offset, span->size);
            }
        }
    }
}

static wd_blob *read_blob(wd_reader *in, wd_heap *heap, const wd_type *type) {
    if (type->kind != WD_LIST) {
        return wd_blob_copy(heap, wd_read_sized(in));
    }
    size_t count = wd_read_u32(in);
    if (count > in->left || count * type->element->size > UINT32_MAX) {
        in->failed = true;
        return NULL;
    }
    wd_blob *list = wd_blob_alloc(heap, count * type->element->size, type->element);
    wd_stored_read(in, heap, type->element, wd_blob_storage(list), count);
    return list;
}

void wd_stored_read(wd_reader *in, wd_heap *heap, const wd_type *type, void *values, size_t count) {
    if (is_stored_as_it_lies(type)) {
        wd_read_into(in, values, count * type->size);
        return;
    }
    for (uint8_t *value = values; count--; value += type->size) {
        for (const wd_span *span = type->spans; span < type->spans + type->span_count; span++) {
            if (span->blob) {
                wd_value_put_blob(value + span->offset, read_blob(in, heap, span->blob));
            } else {
                wd_read_into(in, value + span->offset, span->size);
            }
        }
    }
}

size_t wd_stored_size(const wd_type *type, const void *value) {
    size_t size_bytes = 0;
    for (const wd_span *span = type->spans; span < type->spans + type->span_count; span++) {
        wd_bytes held =
            wd_blob_bytes(span->blob ? wd_value_blob((const char *)value + span->offset) : NULL);
        const wd_type *element = span->blob ? span->blob->element : NULL;
        size_bytes += span->blob ? sizeof(uint32_t) : span->size;
        if (!element || is_stored_as_it_lies(element)) {
            size_bytes += held.size;
            continue;
        }
        for (size_t at = 0; at < held.size; at += element->size) {
            size_bytes += wd_stored_size(element, (const char *)held.data + at);
        }
    }
    return size_bytes;
}
