/* An index from a hash of a field, or of a family link, to the entities that have it. Hashes may
 * collide, so what it offers must be checked. */
#ifndef WORLD_HASH_INDEX_H
#define WORLD_HASH_INDEX_H

#include "base/ids.h"
#include "world/filter.h"

/* The entities whose field may equal a condition's value. It lasts until the world changes. */
typedef struct wd_bucket {
    struct wd_hash_index *index;
    uint64_t key;
    size_t rows;
} wd_bucket;

/* False unless the condition is an equality on a field that has a declared index. */
bool wd_bucket_find(wd_world *world, const wd_condition *condition, wd_bucket *bucket);

/* Appends their packed places. */
void wd_bucket_offer(const wd_bucket *bucket, wd_ids *places);

/* How many of them pass the condition. It examines one row if the bucket has not changed. */
size_t wd_bucket_count(const wd_bucket *bucket, const wd_condition *condition);

/* Appends the packed places of an entity's children or, with a name, of those that may have it. */
void wd_hash_index_children(wd_world *world, wd_entity parent, wd_bytes name, wd_ids *places);
bool wd_hash_index_has_children(wd_world *world, wd_entity parent);

#endif
