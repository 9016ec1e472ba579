/* Values go by way of msgpack objects, so that no Lua error is raised while C holds memory. */
#include "vm/json.h"

#include <float.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "vm/call.h"
#include "vm/json_parser.h"
#include "vm/values.h"

/* json_decode(text, what): `what` names the text in an error. */
static int native_json_decode(lua_State *lua) {
    wd_frame *frame = wd_vm_frame(wd_vm_of(lua));
    wd_bytes text = wd_lua_check_bytes(lua, 1);
    const char *what = luaL_optstring(lua, 2, "the text");
    wd_arena_rewind(&frame->arena, (wd_arena_mark){0});
    msgpack_object value;
    wd_error error;
    if (!wd_json_parse(text, &frame->arena, &value, &error)) {
        wd_fail_from(&error, WD_SCRIPT_ERROR, &error, "%s is bad JSON %s", what, error.message);
        wd_lua_raise(lua, &error);
    }
    wd_lua_push_object(lua, &value);
    wd_lua_checkpoint(lua);
    return 1;
}

typedef struct encoder {
    int digits; /* enough for every float so far to be read back the same */
    wd_error error;
} encoder;

static json_t *make_json(encoder *encode, const msgpack_object *object);

static json_t *refuse(encoder *encode, const char *what) {
    wd_fail(&encode->error, WD_SCRIPT_ERROR, "JSON cannot hold %s", what);
    return NULL;
}

static json_t *make_real(encoder *encode, double number) {
    if (!isfinite(number)) {
        return refuse(encode, "NaN or infinity");
    }
    for (char text[32]; encode->digits < DBL_DECIMAL_DIG; encode->digits++) {
        snprintf(text, sizeof text, "%.*g", encode->digits, number);
        if (strtod(text, NULL) == number) {
            break;
        }
    }
    return json_real(number);
}

static json_t *make_array(encoder *encode, const msgpack_object_array *items) {
    json_t *array = json_array();
    for (size_t i = 0; i < items->size; i++) {
        if (json_array_append_new(array, make_json(encode, &items->ptr[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

static bool put_member(encoder *encode, json_t *object, const msgpack_object_kv *pair) {
    char digits[24];
    wd_bytes key = {digits, 0};
    if (pair->key.type == MSGPACK_OBJECT_STR) {
        wd_object_text(&pair->key, &key);
    } else if (pair->key.type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        key.size = (size_t)snprintf(digits, sizeof digits, "%" PRIu64, pair->key.via.u64);
    } else if (pair->key.type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        key.size = (size_t)snprintf(digits, sizeof digits, "%" PRId64, pair->key.via.i64);
    } else {
        return refuse(encode, "a key that is neither text nor an integer");
    }
    if (json_object_getn(object, key.data, key.size)) {
        return refuse(encode, "the same key as a number and as text");
    }
    return json_object_setn_new(object, key.data, key.size, make_json(encode, &pair->val)) == 0;
}

static json_t *make_object(encoder *encode, const msgpack_object_map *map) {
    json_t *object = json_object();
    for (size_t i = 0; i < map->size; i++) {
        if (!put_member(encode, object, &map->ptr[i])) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static json_t *make_json(encoder *encode, const msgpack_object *object) {
    switch (object->type) {
    case MSGPACK_OBJECT_NIL: return json_null();
    case MSGPACK_OBJECT_BOOLEAN: return json_boolean(object->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return object->via.u64 <= INT64_MAX ? json_integer(object->via.i64)
                                            : refuse(encode, "an integer of 2^63 or more");
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return json_integer(object->via.i64);
    case MSGPACK_OBJECT_FLOAT64: return make_real(encode, object->via.f64);
    case MSGPACK_OBJECT_STR: return json_stringn(object->via.str.ptr, object->via.str.size);
    case MSGPACK_OBJECT_ARRAY: return make_array(encode, &object->via.array);
    case MSGPACK_OBJECT_MAP: return make_object(encode, &object->via.map);
    default: return refuse(encode, "bytes that are not UTF-8 text");
    }
}

static int native_json_encode(lua_State *lua) {
    msgpack_object object = wd_lua_to_object(lua, 1);
    encoder encode = {.digits = DBL_DIG, .error = {WD_SCRIPT_ERROR, "JSON cannot hold this"}};
    json_t *json = make_json(&encode, &object);
    if (!json) {
        wd_lua_raise(lua, &encode.error);
    }
    wd_buffer *text = &wd_vm_frame(wd_vm_of(lua))->buffer;
    char *dumped =
        json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(encode.digits));
    WD_CHECK(dumped);
    text->size = 0;
    wd_buffer_append(text, dumped, strlen(dumped));
    free(dumped);
    json_decref(json);
    wd_lua_push_bytes(lua, wd_buffer_bytes(text));
    wd_lua_checkpoint(lua);
    return 1;
}

void wd_json_open(lua_State *lua) {
    static const luaL_Reg natives[] = {
        {"json_decode", native_json_decode},
        {"json_encode", native_json_encode},
        {0},
    };
    wd_vm_add_natives(lua, natives, NULL);
}
