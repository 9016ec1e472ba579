#include "schema/value.h"

struct wd_blob {
    wd_heap *heap;
    const wd_type *element; /* only if the elements hold blobs of their own */
    size_t references;
    uint32_t size_bytes;
    bool is_object;
    _Alignas(8) uint8_t data[];
};

typedef struct held_object {
    void *object;
    void (*drop)(void *object);
} held_object;

static size_t footprint(size_t size_bytes) {
    return sizeof(wd_blob) + size_bytes + 1;
}

wd_blob *wd_blob_alloc(wd_heap *heap, size_t size_bytes, const wd_type *element) {
    if (size_bytes == 0) {
        return NULL;
    }
    WD_CHECK(size_bytes <= UINT32_MAX);
    wd_blob *blob = wd_alloc_zeroed(1, footprint(size_bytes));
    blob->heap = heap;
    blob->element = element && element->has_blobs ? element : NULL;
    blob->references = 1;
    blob->size_bytes = (uint32_t)size_bytes;
    heap->bytes += footprint(size_bytes);
    return blob;
}

wd_blob *wd_blob_copy(wd_heap *heap, wd_bytes bytes) {
    wd_blob *blob = wd_blob_alloc(heap, bytes.size, NULL);
    if (blob) {
        memcpy(blob->data, bytes.data, bytes.size);
    }
    return blob;
}

wd_blob *wd_blob_wrap(wd_heap *heap, void *object, void (*drop)(void *object)) {
    held_object held = {object, drop};
    wd_blob *blob = wd_blob_copy(heap, (wd_bytes){&held, sizeof held});
    blob->is_object = true;
    heap->objects++;
    return blob;
}

wd_blob *wd_blob_resize(wd_heap *heap, wd_blob *blob, size_t size_bytes, const wd_type *element) {
    size_t old_bytes = wd_blob_size_bytes(blob), kept_bytes = WD_MIN(old_bytes, size_bytes);
    if (kept_bytes == 0 || blob->references > 1) {
        wd_blob *copy = wd_blob_alloc(heap, size_bytes, element);
        if (kept_bytes) {
            memcpy(copy->data, blob->data, kept_bytes);
            wd_value_retain(element, copy->data, kept_bytes / element->size);
        }
        if (blob && blob->references == 1) {
            blob->element = NULL;
        }
        wd_blob_release(blob);
        return copy;
    }
    if (size_bytes != old_bytes) {
        WD_CHECK(size_bytes <= UINT32_MAX);
        blob = wd_realloc(blob, footprint(size_bytes));
        memset(blob->data + kept_bytes, 0, size_bytes + 1 - kept_bytes);
        blob->heap->bytes += size_bytes - old_bytes;
        blob->size_bytes = (uint32_t)size_bytes;
    }
    return blob;
}

void *wd_blob_storage(wd_blob *blob) {
    return blob ? blob->data : NULL;
}

const void *wd_blob_data(const wd_blob *blob) {
    static const uint64_t nothing;
    return blob ? (const void *)blob->data : &nothing;
}

size_t wd_blob_size_bytes(const wd_blob *blob) {
    return blob ? blob->size_bytes : 0;
}

static held_object held_by(const wd_blob *blob) {
    held_object held = {0};
    if (blob && blob->is_object) {
        memcpy(&held, blob->data, sizeof held);
    }
    return held;
}

void *wd_blob_object(const wd_blob *blob) {
    return held_by(blob).object;
}

wd_blob *wd_blob_retain(wd_blob *blob) {
    if (blob) {
        blob->references++;
    }
    return blob;
}

void wd_blob_release(wd_blob *blob) {
    if (!blob || --blob->references) {
        return;
    }
    held_object held = held_by(blob);
    if (held.drop) {
        held.drop(held.object);
    }
    if (blob->element) {
        wd_value_release_blobs(blob->element, blob->data, blob->size_bytes / blob->element->size);
    }
    blob->heap->objects -= blob->is_object;
    blob->heap->bytes -= footprint(blob->size_bytes);
    free(blob);
}
