/* Mutations that keep MessagePack well formed, and others for any bytes. */
#include "fuzz.h"
#include "packed.h"
#include "random.h"

typedef struct node {
    msgpack_object *object;
    const msgpack_object *key; /* in its map, if it is a value of one */
} node;

typedef WD_VECTOR(node) nodes;

static const uint64_t edges[] = {0,
                                 1,
                                 2,
                                 3,
                                 5,
                                 31,
                                 32,
                                 64,
                                 127,
                                 128,
                                 255,
                                 256,
                                 32767,
                                 65535,
                                 65536,
                                 INT32_MAX,
                                 UINT32_MAX,
                                 UINT64_C(1) << 32,
                                 (UINT64_C(1) << 53) - 1,
                                 UINT64_C(1) << 53,
                                 INT64_MAX,
                                 UINT64_C(1) << 63,
                                 UINT64_MAX - 1,
                                 UINT64_MAX,
                                 /* as doubles: */ 0x7ff0000000000000,
                                 0xfff0000000000000,
                                 0x7ff8000000000000,
                                 0x7fefffffffffffff,
                                 0xffefffffffffffff,
                                 0x47efffffe0000000,
                                 0x3fe0000000000000,
                                 0xbff0000000000000,
                                 0x43f0000000000000,
                                 0x41e0000000000000};

#define PICK(random, items, count) ((items)[random_below(random, count)])

static void splice(wd_buffer *input, size_t at, size_t removed_bytes, wd_bytes added) {
    wd_buffer result = {0};
    wd_buffer_append(&result, input->data, at);
    wd_buffer_append(&result, added.data, added.size);
    if (at + removed_bytes < input->size) {
        wd_buffer_append(&result, input->data + at + removed_bytes,
                         input->size - at - removed_bytes);
    }
    wd_buffer_free(input);
    *input = result;
}

void fuzz_mutate_bytes(wd_buffer *input, const fuzz_inputs *donors, uint64_t *random) {
    size_t at = random_below(random, input->size), left = input->size - at;
    size_t width = (size_t)1 << random_below(random, 4);
    uint64_t number = PICK(random, edges, WD_COUNT(edges));
    const wd_buffer *donor = &PICK(random, donors->items, donors->count);
    size_t from = random_below(random, donor->size), length = 1 + random_below(random, 24);
    wd_bytes part = {donor->data + from, WD_MIN(length, donor->size - from)};
    switch (left ? random_below(random, 6) : 0) {
    case 0: splice(input, at, 0, part); break;
    case 1: splice(input, at, WD_MIN(part.size, left), part); break;
    case 2: splice(input, at, WD_MIN(width, left), (wd_bytes){0}); break;
    case 3: memcpy(input->data + at, &number, WD_MIN(width, left)); break;
    case 4: input->data[at] ^= (uint8_t)(1 << random_below(random, 8)); break;
    default: input->data[at] += random_one_in(random, 2) ? 1 : 255; break;
    }
}

static void gather(nodes *all, msgpack_object *object, const msgpack_object *key) {
    wd_vector_push(all, (node){object, key});
    for (size_t i = 0; object->type == MSGPACK_OBJECT_ARRAY && i < object->via.array.size; i++) {
        gather(all, &object->via.array.ptr[i], NULL);
    }
    for (size_t i = 0; object->type == MSGPACK_OBJECT_MAP && i < object->via.map.size; i++) {
        msgpack_object_kv *pair = &object->via.map.ptr[i];
        gather(all, &pair->key, NULL);
        gather(all, &pair->val, &pair->key);
    }
}

/* The whole values at the front of `run`, as one list, which is the first node. */
static nodes read_nodes(wd_bytes *run, msgpack_zone *zone) {
    msgpack_object *list = msgpack_zone_malloc(zone, sizeof *list * (run->size + 1));
    *list = (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {0, list + 1}};
    for (wd_bytes value; packed_take(run, &value);) {
        list->via.array.ptr[list->via.array.size++] = *packed_read(value, zone);
    }
    nodes all = {0};
    gather(&all, list, NULL);
    return all;
}

static bool is_akin(node a, node b) {
    return a.key && b.key ? msgpack_object_equal(*a.key, *b.key)
                          : a.object->type == b.object->type && !a.key == !b.key;
}

static const msgpack_object *pick_akin(const nodes *others, node like, uint64_t *random) {
    node other = PICK(random, others->items, others->count);
    for (int tries = random_one_in(random, 4) ? 0 : 32; tries && !is_akin(like, other); tries--) {
        other = PICK(random, others->items, others->count);
    }
    return other.object;
}

static msgpack_object make_scalar(uint64_t *random) {
    msgpack_object scalar = {MSGPACK_OBJECT_POSITIVE_INTEGER,
                             .via.u64 = PICK(random, edges, WD_COUNT(edges))};
    switch (random_below(random, 8)) {
    case 0: scalar.type = MSGPACK_OBJECT_NIL; break;
    case 1: return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = scalar.via.u64 & 1};
    case 2: scalar.type = MSGPACK_OBJECT_FLOAT64; break;
    case 3:
        scalar.type = MSGPACK_OBJECT_NEGATIVE_INTEGER;
        scalar.via.u64 = ~(scalar.via.u64 >> 1);
        break;
    case 4:
    case 5: scalar.via.u64 = random_below(random, 24); break;
    default: break;
    }
    return scalar;
}

/* Adds an item of `other`, which is of the same kind, or takes one away. */
static void resize(msgpack_object *whole, const msgpack_object *other, msgpack_zone *zone,
                   uint64_t *random) {
    size_t stride = whole->type == MSGPACK_OBJECT_MAP ? 2 : 1;
    size_t count = whole->via.array.size, at = random_below(random, count + 1);
    bool adds = other->type == whole->type && other->via.array.size && !random_one_in(random, 3);
    size_t added = random_below(random, adds ? other->via.array.size : 1);
    msgpack_object *items = msgpack_zone_malloc(zone, sizeof *items * stride * (count + 1));
    uint32_t kept = 0;
    for (size_t i = 0; i <= count; i++) {
        if (i == at && adds) {
            memcpy(items + stride * kept++, other->via.array.ptr + stride * added,
                   sizeof *items * stride);
        }
        if (i < count && (i != at || adds)) {
            memcpy(items + stride * kept++, whole->via.array.ptr + stride * i,
                   sizeof *items * stride);
        }
    }
    whole->via.array = (msgpack_object_array){kept, items};
}

static void mutate_text(msgpack_object *text, wd_buffer *storage, const fuzz_inputs *donors,
                        uint64_t *random) {
    wd_buffer_append(storage, text->via.str.ptr, text->via.str.size);
    fuzz_mutate_bytes(storage, donors, random);
    text->via.str =
        (msgpack_object_str){(uint32_t)storage->size, storage->size ? (char *)storage->data : ""};
}

bool fuzz_mutate_values(wd_buffer *input, const fuzz_inputs *donors, uint64_t *random) {
    wd_bytes rest = wd_buffer_bytes(input);
    wd_bytes donor = wd_buffer_bytes(&PICK(random, donors->items, donors->count));
    msgpack_zone *zone = msgpack_zone_new(4096);
    nodes own = read_nodes(&rest, zone), others = read_nodes(&donor, zone);
    msgpack_object *list = own.items[0].object;

    /* Text reads as a long run of small integers. */
    bool is_packed = !rest.size && own.count > 2 * (size_t)list->via.array.size;
    node chosen = random_one_in(random, 5) ? own.items[0] : PICK(random, own.items, own.count);
    msgpack_object *object = chosen.object;
    wd_buffer text = {0}, result = {0};
    bool has_items = object->type == MSGPACK_OBJECT_ARRAY || object->type == MSGPACK_OBJECT_MAP;
    if (object == list) {
        resize(list, others.items[0].object, zone, random);
    } else if (has_items && random_one_in(random, 2)) {
        resize(object, pick_akin(&others, chosen, random), zone, random);
    } else if (object->type == MSGPACK_OBJECT_BIN ||
               (object->type == MSGPACK_OBJECT_STR && random_one_in(random, 5))) {
        mutate_text(object, &text, donors, random);
    } else if (random_one_in(random, 3)) {
        *object = make_scalar(random);
    } else {
        *object = *pick_akin(&others, chosen, random);
    }
    for (size_t i = 0; is_packed && i < list->via.array.size; i++) {
        wd_pack_object(&result, &list->via.array.ptr[i]);
    }
    if (is_packed) {
        splice(input, 0, input->size, wd_buffer_bytes(&result));
    }
    wd_buffer_free(&text);
    wd_buffer_free(&result);
    wd_vector_free(&own);
    wd_vector_free(&others);
    msgpack_zone_free(zone);
    return is_packed;
}
