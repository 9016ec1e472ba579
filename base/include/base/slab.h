/* Memory for an array that may grow very large, such as a column.
 *
 * A small one comes from malloc. A large one is mapped in huge pages where the system has them,
 * which makes filling it and reaching into it at random several times cheaper. */
#ifndef BASE_SLAB_H
#define BASE_SLAB_H

#include <stddef.h>

/* As realloc: `slab` may be NULL, and new bytes are not set. */
void *wd_slab_resize(void *slab, size_t size_bytes) __attribute__((returns_nonnull));
void *wd_slab_zeroed(size_t size_bytes) __attribute__((returns_nonnull));
void wd_slab_free(void *slab);

#endif
