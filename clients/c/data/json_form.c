#include "data/json_form.h"

#include <math.h>
#include <openssl/evp.h>
#include <pthread.h>

static locale_t plain_locale;

static void make_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t wd_json_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return plain_locale;
}

static bool read_base64(const msgpack_object *object, wd_arena *arena, msgpack_object_bin *bytes) {
    wd_bytes text;
    if (!wd_object_text(object, &text) || text.size % 4 != 0 || text.size > INT32_MAX) {
        return false;
    }
    const char *letters = wd_arena_copy(arena, text.data, text.size);
    size_t digits =
        strspn(letters, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    size_t padding = strspn(letters + digits, "=");
    if (digits + padding != text.size || padding > 2) {
        return false;
    }
    unsigned char *decoded = wd_arena_alloc(arena, text.size + 1);
    int size = EVP_DecodeBlock(decoded, (const unsigned char *)letters, (int)text.size);
    *bytes = (msgpack_object_bin){(uint32_t)((size_t)size - padding), (const char *)decoded};
    return size >= 0;
}

static bool read_bytes(const msgpack_object *body, wd_arena *arena, msgpack_object *value) {
    value->type = MSGPACK_OBJECT_BIN;
    return read_base64(body, arena, &value->via.bin);
}

static bool read_float(const msgpack_object *body, wd_arena *arena, msgpack_object *value) {
    (void)arena;
    *value = wd_object_of_double(wd_object_equals_text(body, "nan")    ? NAN
                                 : wd_object_equals_text(body, "inf")  ? INFINITY
                                 : wd_object_equals_text(body, "-inf") ? -INFINITY
                                                                       : 0);
    return value->via.f64 != 0;
}

static bool read_extension(const msgpack_object *body, wd_arena *arena, msgpack_object *value) {
    msgpack_object_array parts = wd_object_items(body);
    long double type;
    msgpack_object_bin bytes;
    if (parts.size != 2 || !wd_object_number(&parts.ptr[0], &type) ||
        !(type >= INT8_MIN && type <= INT8_MAX) || (int8_t)type != type ||
        !read_base64(&parts.ptr[1], arena, &bytes)) {
        return false;
    }
    *value = (msgpack_object){MSGPACK_OBJECT_EXT, .via.ext = {(int8_t)type, bytes.size, bytes.ptr}};
    return true;
}

static bool read_pairs(const msgpack_object *body, wd_arena *arena, msgpack_object *value) {
    msgpack_object_array items = wd_object_items(body);
    msgpack_object_kv *pairs = WD_ARENA_NEW(arena, msgpack_object_kv, items.size);
    for (size_t i = 0; i < items.size; i++) {
        msgpack_object_array pair = wd_object_items(&items.ptr[i]);
        if (pair.size != 2) {
            return false;
        }
        pairs[i] = (msgpack_object_kv){pair.ptr[0], pair.ptr[1]};
    }
    *value = (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {items.size, pairs}};
    return body->type == MSGPACK_OBJECT_ARRAY;
}

typedef struct form {
    const char *key;
    bool (*read)(const msgpack_object *body, wd_arena *arena, msgpack_object *value);
    const char *wanted;
} form;

static const form forms[] = {
    {"$bytes", read_bytes, "base64 for $bytes"},
    {"$float", read_float, "\"nan\", \"inf\" or \"-inf\" for $float"},
    {"$ext", read_extension, "[type, base64] for $ext"},
    {"$map", read_pairs, "[[key, value], ...] for $map"},
};

static const form *form_of(const msgpack_object *map) {
    msgpack_object_map pairs = wd_object_pairs(map);
    for (size_t i = 0; pairs.size == 1 && i < WD_COUNT(forms); i++) {
        if (wd_object_equals_text(&pairs.ptr[0].key, forms[i].key)) {
            return &forms[i];
        }
    }
    return NULL;
}

bool wd_json_is_form(const msgpack_object *map) {
    return form_of(map) != NULL;
}

const char *wd_json_read_form(msgpack_object *map, wd_arena *arena) {
    const form *found = form_of(map);
    return !found || found->read(&map->via.map.ptr[0].val, arena, map) ? NULL : found->wanted;
}
