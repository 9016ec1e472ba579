/* Values of a type that is known only at run time. A value owns a reference to each of its blobs.
 */
#ifndef SCHEMA_VALUE_H
#define SCHEMA_VALUE_H

#include "schema/type.h"

/* Counts the memory that a world's tables and blobs take. */
typedef struct wd_heap {
    size_t bytes;
    size_t objects; /* blobs that hold one, and so may need the code that made it */
} wd_heap;

/* Zeroed, for the caller to fill in before it is shared; NULL for no bytes. With `element`, the
 * bytes are values of that type, which the blob owns. */
wd_blob *wd_blob_alloc(wd_heap *heap, size_t size_bytes, const wd_type *element);
wd_blob *wd_blob_copy(wd_heap *heap, wd_bytes bytes);
wd_blob *wd_blob_wrap(wd_heap *heap, void *object, void (*drop)(void *object));

/* Trades a reference for one to a blob of this size that nothing else shares, and that may thus be
 * written. New bytes are zero. Bytes that are cut off must own nothing. */
wd_blob *wd_blob_resize(wd_heap *heap, wd_blob *blob, size_t size_bytes, const wd_type *element);
void *wd_blob_storage(wd_blob *blob);

static inline wd_bytes wd_blob_bytes(const wd_blob *blob) {
    return (wd_bytes){wd_blob_data(blob), wd_blob_size_bytes(blob)};
}

/* The blob in a field. */
static inline wd_blob *wd_value_blob(const void *value) {
    wd_blob *blob;
    memcpy(&blob, value, sizeof(wd_blob *));
    return blob;
}

/* Releases the blob in a field, and hands it this one. */
void wd_value_put_blob(void *value, wd_blob *blob);

void wd_value_retain_blobs(const wd_type *type, const void *values, size_t count);
void wd_value_release_blobs(const wd_type *type, const void *values, size_t count);

static inline void wd_value_retain(const wd_type *type, const void *values, size_t count) {
    if (type->has_blobs) {
        wd_value_retain_blobs(type, values, count);
    }
}

static inline void wd_value_release(const wd_type *type, const void *values, size_t count) {
    if (type->has_blobs) {
        wd_value_release_blobs(type, values, count);
    }
}

/* memcpy, without the call for the commonest sizes of a value. */
static inline void wd_value_move(void *to, const void *from, size_t size_bytes) {
    switch (__builtin_expect((long)size_bytes, 8)) {
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 16: memcpy(to, from, 16); break;
    default: memcpy(to, from, size_bytes); break;
    }
}

/* Bit for bit, but for padding and by the contents of blobs: so NaN equals itself. */
bool wd_value_equal(const wd_type *type, const void *a, const void *b);

/* For a kind up to WD_ENTITY. A number that is put must fit. */
long double wd_value_number(wd_kind kind, const void *value);
void wd_value_put_number(wd_kind kind, void *value, long double number);

typedef struct wd_tally {
    long double lowest, highest, sum;
} wd_tally;

/* Adds the number that lies at `offset` in each of these values. */
void wd_value_tally(wd_kind kind, const void *const *values, size_t count, size_t offset,
                    wd_tally *tally);

/* For bool, integer and entity kinds. */
void wd_kind_range(wd_kind kind, long double *lowest, long double *highest);

#endif
