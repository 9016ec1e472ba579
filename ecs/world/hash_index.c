#include "hash_index.h"

#include <math.h>

#include "filter.h"
#include "world.h"

typedef enum key_kind { BY_FIELD, BY_PARENT, BY_PARENT_AND_NAME } key_kind;

/* What `heads` holds for a key. The entities with one key are a list, linked by slot plus one. */
typedef struct __attribute__((may_alias)) list {
    uint32_t first;
    uint32_t rows : 31;
    uint32_t is_uniform : 1; /* all were seen to have one value, and none has changed since */
} list;

typedef struct wd_hash_index {
    wd_index base;
    key_kind by;
    wd_path path;
    bool may_be_uniform; /* some list */

    /* By slot, and apart, since catching up reads only the keys and looking up only `next`. */
    uint64_t *keys; /* zero if the slot's entity is not in the index */
    uint32_t *next, *previous;
    wd_map heads;
} hash_index;

static uint64_t key_of_number(long double number) {
    double nearest = (double)number + 0.0; /* which makes -0 into 0 */
    uint64_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    /* Large integers that share a double differ in what is left over. */
    bool has_rest = number != nearest && isfinite(nearest);
    return (wd_hash_mix(bits) + (has_rest ? (uint64_t)(int64_t)fmodl(number - nearest, 4096) : 0)) |
           UINT64_C(1) << 63;
}

static uint64_t key_of_bytes(const hash_index *index, wd_bytes bytes, uint64_t salt) {
    return wd_hash_bytes(bytes, wd_hash_mix((uintptr_t)index + salt)) | 1;
}

static uint64_t key_of_value(const hash_index *index, const void *value) {
    const wd_parent *link = value;
    if (index->by == BY_PARENT) {
        return link->entity;
    }
    if (index->by == BY_PARENT_AND_NAME) {
        return link->name ? key_of_bytes(index, wd_blob_bytes(link->name), link->entity) : 0;
    }
    const uint8_t *field = (const uint8_t *)value + index->path.offset;
    wd_kind kind = index->path.type->kind;
    return kind <= WD_ENTITY ? key_of_number(wd_field_number(kind, field))
                             : key_of_bytes(index, wd_blob_bytes(wd_value_blob(field)), 0);
}

static list *list_of(const hash_index *index, uint64_t key) {
    return (list *)wd_map_find(&index->heads, key);
}

static void unlink_slot(hash_index *index, uint64_t slot) {
    uint32_t next = index->next[slot], previous = index->previous[slot];
    list *from = list_of(index, index->keys[slot]);
    if (next) {
        index->previous[next - 1] = previous;
    }
    *(previous ? &index->next[previous - 1] : &from->first) = next;
    if (--from->rows == 0) {
        wd_map_remove(&index->heads, index->keys[slot]);
    }
}

static void link_slot(hash_index *index, uint64_t slot) {
    list *to = (list *)wd_map_insert(&index->heads, index->keys[slot]);
    if (to->first) {
        index->previous[to->first - 1] = (uint32_t)slot + 1;
    }
    index->next[slot] = to->first;
    index->previous[slot] = 0;
    *to = (list){(uint32_t)slot + 1, to->rows + 1, false};
}

static void put(wd_index *base, uint64_t slot, const void *value) {
    hash_index *index = (hash_index *)base;
    uint64_t key = value ? key_of_value(index, value) : 0;
    if (index->keys[slot] == key) {
        /* It may be another value with the same hash. */
        if (key && index->may_be_uniform) {
            list_of(index, key)->is_uniform = false;
        }
        return;
    }
    if (index->keys[slot]) {
        unlink_slot(index, slot);
    }
    index->keys[slot] = key;
    if (key) {
        link_slot(index, slot);
    }
}

static void put_rows(void *context, const wd_batch *rows, const void *column) {
    wd_index *index = context;
    size_t size = wd_schema_component(&index->world->schema, index->component)->type->size;
    WD_EACH_ROW (row, rows) {
        put(index, rows->entities[row] & index->slot_mask, (const uint8_t *)column + row * size);
    }
}

static void free_lists(wd_index *base) {
    hash_index *index = (hash_index *)base;
    wd_slab_free(index->keys);
    wd_map_free(&index->heads);
}

static void clear(wd_index *base) {
    hash_index *index = (hash_index *)base;
    size_t slots = base->slot_mask + 1;
    free_lists(base);
    index->keys = wd_slab_zeroed(slots * (sizeof(uint64_t) + 2 * sizeof(uint32_t)));
    index->next = (uint32_t *)(index->keys + slots);
    index->previous = index->next + slots;
}

static const wd_index_kind hash_kind = {false, free_lists, clear, put, put_rows};

static bool is_declared(const wd_world *world, const wd_path *path) {
    const wd_registration *registration = wd_schema_component(&world->schema, path->component);
    for (size_t i = 0; registration && i < registration->policy.index_count; i++) {
        uint32_t offset;
        wd_bytes name = wd_bytes_of(registration->policy.index[i]);
        const wd_type *type = wd_type_follow(registration->type, "", name, &offset, NULL);
        if (type == path->type && offset == path->offset) {
            return true;
        }
    }
    return false;
}

/* NULL for a field that has no index. */
static hash_index *current_index(wd_world *world, key_kind by, const wd_path *path) {
    hash_index *index = NULL;
    for (size_t i = 0; !index && i < world->indexes.count; i++) {
        hash_index *each = (hash_index *)world->indexes.items[i];
        if (each->base.kind == &hash_kind && each->base.component == path->component &&
            each->by == by && each->path.offset == path->offset && each->path.type == path->type) {
            index = each;
        }
    }
    if (!index && (by != BY_FIELD || is_declared(world, path))) {
        index = wd_index_add(world, &hash_kind, path->component, sizeof *index);
        index->by = by;
        index->path = *path;
    }
    if (index) {
        wd_index_catch_up(&index->base);
    }
    return index;
}

static wd_bucket bucket_of(hash_index *index, uint64_t key) {
    const list *found = list_of(index, key);
    return (wd_bucket){index, key, found ? found->rows : 0};
}

bool wd_bucket_find(wd_world *world, const wd_condition *condition, wd_bucket *bucket) {
    hash_index *index =
        condition->op == WD_EQUAL ? current_index(world, BY_FIELD, &condition->path) : NULL;
    if (index) {
        *bucket = bucket_of(
            index, condition->path.type->kind <= WD_ENTITY
                       ? key_of_number(condition->number)
                       : key_of_bytes(index, wd_blob_bytes(wd_value_blob(condition->value)), 0));
    }
    return index != NULL;
}

void wd_bucket_offer(const wd_bucket *bucket, wd_ids *places) {
    const hash_index *index = bucket->index;
    if (bucket->rows == 0) {
        return;
    }
    wd_vector_reserve(places, bucket->rows);
    uint64_t *next = places->items + places->count;
    places->count += bucket->rows;
    for (uint32_t link = list_of(index, bucket->key)->first; link; link = index->next[link - 1]) {
        *next++ = wd_place_pack_slot(index->base.world, link - 1);
    }
}

static bool slot_passes(wd_world *world, uint64_t slot, const wd_condition *condition) {
    world->indexes.examined++;
    return wd_place_passes(&(wd_filter){.where = condition, .where_count = 1},
                           wd_place_in_slot(world, slot));
}

size_t wd_bucket_count(const wd_bucket *bucket, const wd_condition *condition) {
    hash_index *index = bucket->index;
    list *found = list_of(index, bucket->key);
    if (!found) {
        return 0;
    }
    if (found->is_uniform) {
        return slot_passes(index->base.world, found->first - 1, condition) ? found->rows : 0;
    }
    size_t count = 0;
    for (uint32_t link = found->first; link; link = index->next[link - 1]) {
        count += slot_passes(index->base.world, link - 1, condition);
    }
    found->is_uniform = count == found->rows;
    index->may_be_uniform = true;
    return count;
}

static wd_bucket children_of(wd_world *world, wd_entity parent, wd_bytes name) {
    hash_index *index = current_index(world, name.size ? BY_PARENT_AND_NAME : BY_PARENT,
                                      &(wd_path){.component = WD_PARENT});
    return bucket_of(index, name.size ? key_of_bytes(index, name, parent) : parent);
}

void wd_hash_index_children(wd_world *world, wd_entity parent, wd_bytes name, wd_ids *places) {
    wd_bucket children = children_of(world, parent, name);
    wd_bucket_offer(&children, places);
}

bool wd_hash_index_has_children(wd_world *world, wd_entity parent) {
    return children_of(world, parent, (wd_bytes){0}).rows > 0;
}
