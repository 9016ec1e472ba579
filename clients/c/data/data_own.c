/* Making and freeing data. */
#include <stdalign.h>

#include "data/data.h"

/* Strings, bytes and extensions. */
static const char **payload_of(msgpack_object *object, size_t *size_bytes) {
    switch (object->type) {
    case MSGPACK_OBJECT_STR: *size_bytes = object->via.str.size; return &object->via.str.ptr;
    case MSGPACK_OBJECT_BIN: *size_bytes = object->via.bin.size; return &object->via.bin.ptr;
    case MSGPACK_OBJECT_EXT: *size_bytes = object->via.ext.size; return &object->via.ext.ptr;
    default: return NULL;
    }
}

static size_t padded_bytes(size_t payload_bytes) {
    return wd_align_up(payload_bytes + 1, alignof(msgpack_object));
}

static size_t parts_bytes(msgpack_object object) {
    size_t total = 0;
    if (payload_of(&object, &total)) {
        return padded_bytes(total);
    }
    msgpack_object_array items = wd_object_items(&object);
    for (size_t i = 0; i < items.size; i++) {
        total += sizeof *items.ptr + parts_bytes(items.ptr[i]);
    }
    msgpack_object_map pairs = wd_object_pairs(&object);
    for (size_t i = 0; i < pairs.size; i++) {
        total += sizeof *pairs.ptr + parts_bytes(pairs.ptr[i].key) + parts_bytes(pairs.ptr[i].val);
    }
    return total;
}

static void *place(char **room, const void *from, size_t size_bytes) {
    if (size_bytes == 0) {
        return NULL;
    }
    *room += size_bytes;
    return memcpy(*room - size_bytes, from, size_bytes);
}

/* What an object points to comes first in the room, so that pointer is the one to free. */
static void move_parts(msgpack_object *object, char **room) {
    size_t size_bytes;
    const char **payload = payload_of(object, &size_bytes);
    if (payload) {
        char *start = *room;
        place(room, *payload, size_bytes);
        start[size_bytes] = '\0';
        *payload = start;
        *room = start + padded_bytes(size_bytes);
    } else if (object->type == MSGPACK_OBJECT_ARRAY) {
        msgpack_object_array *items = &object->via.array;
        items->ptr = place(room, items->ptr, items->size * sizeof *items->ptr);
        for (size_t i = 0; items->ptr && i < items->size; i++) {
            move_parts(&items->ptr[i], room);
        }
    } else if (object->type == MSGPACK_OBJECT_MAP) {
        msgpack_object_map *pairs = &object->via.map;
        pairs->ptr = place(room, pairs->ptr, pairs->size * sizeof *pairs->ptr);
        for (size_t i = 0; pairs->ptr && i < pairs->size; i++) {
            move_parts(&pairs->ptr[i].key, room);
            move_parts(&pairs->ptr[i].val, room);
        }
    }
}

msgpack_object wd_object_own(const msgpack_object *object) {
    msgpack_object owned = *object;
    size_t size_bytes = parts_bytes(owned);
    if (size_bytes) {
        char *room = wd_alloc(size_bytes);
        move_parts(&owned, &room);
    } else if (owned.type == MSGPACK_OBJECT_ARRAY || owned.type == MSGPACK_OBJECT_MAP) {
        owned = (msgpack_object){.type = owned.type};
    }
    return owned;
}

void wd_object_disown(const msgpack_object *owned) {
    msgpack_object object = *owned;
    size_t size_bytes;
    const char **payload = payload_of(&object, &size_bytes);
    free(payload ? (void *)*payload : NULL);
    free(wd_object_items(owned).ptr);
    free(wd_object_pairs(owned).ptr);
}

wd_data *wd_data_from_object(const msgpack_object *object) {
    msgpack_object *root = WD_NEW(msgpack_object);
    if (object) {
        *root = wd_object_own(object);
    }
    return (wd_data *)root;
}

wd_data *wd_data_copy(const wd_data *data) {
    return wd_data_from_object(wd_data_object(data));
}

wd_data *wd_data_list(wd_data *const *items, size_t count) {
    msgpack_object *parts = wd_alloc_zeroed(count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        parts[i] = *wd_data_object(items[i]);
    }
    wd_data *list = wd_data_from_object(
        &(msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {(uint32_t)count, parts}});
    free(parts);
    return list;
}

wd_data *wd_data_map(const char *const *keys, wd_data *const *values, size_t count) {
    msgpack_object_kv *pairs = wd_alloc_zeroed(count, sizeof *pairs);
    for (size_t i = 0; i < count; i++) {
        pairs[i].key = wd_object_of_text(wd_bytes_of(keys[i]));
        pairs[i].val = *wd_data_object(values[i]);
    }
    wd_data *map = wd_data_from_object(
        &(msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {(uint32_t)count, pairs}});
    free(pairs);
    return map;
}

void wd_data_free(wd_data *data) {
    wd_object_disown(wd_data_object(data));
    free(data);
}
