/* The stored form of values: fields in order of name, little-endian and without padding, with each
 * blob as a 32-bit count and its bytes or elements. It does not depend on the layout in memory. */
#ifndef SCHEMA_STORED_H
#define SCHEMA_STORED_H

#include "base/reader.h"
#include "schema/value.h"

void wd_stored_write(wd_buffer *out, const wd_type *type, const void *values, size_t count);

size_t wd_stored_size(const wd_type *type, const void *value);

/* `values` must be zeroed or valid. They are valid afterwards, even if the reader has failed. */
void wd_stored_read(wd_reader *in, wd_heap *heap, const wd_type *type, void *values, size_t count);

#endif
