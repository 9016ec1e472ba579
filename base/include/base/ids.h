/* Lists of 64-bit ids. */
#ifndef BASE_IDS_H
#define BASE_IDS_H

#include "base/buffer.h"

typedef WD_VECTOR(uint64_t) wd_ids;

void wd_ids_append(wd_ids *ids, const uint64_t *items, size_t count);

/* Sorts them, in linear time, and drops repeats. */
void wd_ids_sort(wd_ids *ids);

#endif
