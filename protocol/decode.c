#include <math.h>
#include <stdio.h>

#include "base/bits.h"
#include "base/error_fields.h"
#include "base/text.h"
#include "protocol/codec.h"
#include "schema/stored.h"

enum { MOST_FIELDS = 4096 };

/* Where in a value the decoder is. It becomes text only when something is wrong. */
typedef struct trail {
    const struct trail *outer;
    const char *name; /* NULL for an element */
    size_t index;
} trail;

typedef struct trail_text {
    char text[200];
} trail_text;

static size_t spell(const trail *at, trail_text *into) {
    size_t used = at->outer ? spell(at->outer, into) : 0, room = sizeof into->text - used;
    int length = at->name
                     ? snprintf(into->text + used, room, "%s%s", at->outer ? "." : "", at->name)
                     : snprintf(into->text + used, room, "[%zu]", at->index);
    return WD_MIN(used + (size_t)length, sizeof into->text - 1);
}

static const char *text_of(const trail *at, trail_text *into) {
    spell(at, into);
    return into->text;
}

#define PLACE(at) text_of(at, &(trail_text){{0}})

static bool mismatch(const trail *at, const wd_type *type, const msgpack_object *object,
                     wd_error *error) {
    return wd_fail(error, WD_BAD_VALUE, "%s must be %s, not %s", PLACE(at), type->name,
                   wd_object_kind(object));
}

static bool decode_integer(const wd_decoder *decoder, const wd_type *type,
                           const msgpack_object *object, const trail *at, void *value,
                           wd_error *error) {
    long double number, lowest, highest;
    if (!wd_object_number(object, &number)) {
        return mismatch(at, type, object, error);
    }
    bool is_float = object->type != MSGPACK_OBJECT_POSITIVE_INTEGER &&
                    object->type != MSGPACK_OBJECT_NEGATIVE_INTEGER;
    if (is_float && object->via.f64 != floor(object->via.f64)) {
        return wd_fail(error, WD_BAD_VALUE, "%s must be a whole number (%s), not %g", PLACE(at),
                       type->name, object->via.f64);
    }
    wd_kind_range(type->kind, &lowest, &highest);
    if (number < lowest || number > highest) {
        return wd_fail(error, WD_BAD_VALUE,
                       "%s is %.20Lg, outside the range of %s (%.0Lf to %.0Lf)", PLACE(at), number,
                       type->name, lowest, highest);
    }
    if (is_float && decoder->from_script && fabs(object->via.f64) >= 0x1p53) {
        return wd_fail(
            error, WD_BAD_VALUE,
            "%s is 2^53 or more, where a Lua number is not exact: write it with LL or ULL",
            PLACE(at));
    }
    wd_value_put_number(type->kind, value, number);
    return true;
}

static bool decode_float(const wd_decoder *decoder, const wd_type *type,
                         const msgpack_object *object, const trail *at, void *value,
                         wd_error *error) {
    double number;
    switch (object->type) {
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: number = object->via.f64; break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER: number = (double)object->via.u64; break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: number = (double)object->via.i64; break;
    default: return mismatch(at, type, object, error);
    }
    if (!decoder->from_script && !isfinite(type->kind == WD_F32 ? (float)number : number)) {
        return wd_fail(error, WD_BAD_VALUE, "%s must be a finite %s, not %g", PLACE(at), type->name,
                       number);
    }
    if (type->kind == WD_F32) {
        *(float *)value = (float)number;
    } else {
        *(double *)value = number;
    }
    return true;
}

static bool check_size(const wd_decoder *decoder, size_t size_bytes, const trail *at,
                       wd_error *error) {
    const wd_limits *limits = decoder->limits;
    bool as_player = decoder->from_player && limits->player_value_bytes < limits->value_bytes;
    uint64_t most = as_player ? limits->player_value_bytes : limits->value_bytes;
    return size_bytes <= most ||
           wd_fail_limit(error, WD_TOO_LARGE, as_player ? "player_value_bytes" : "value_bytes",
                         "%s is over %" PRIu64 " bytes", PLACE(at), most);
}

static bool put_bytes(const wd_decoder *decoder, wd_bytes bytes, const trail *at, void *value,
                      wd_error *error) {
    if (!check_size(decoder, bytes.size, at, error)) {
        return false;
    }
    wd_value_put_blob(value, wd_blob_copy(&decoder->schema->heap, bytes));
    return true;
}

static bool decode_text(const wd_decoder *decoder, const wd_type *type,
                        const msgpack_object *object, const trail *at, void *value,
                        wd_error *error) {
    wd_bytes bytes;
    bool is_string = type->kind == WD_STRING;
    if (!wd_object_text(object, &bytes) ||
        (!decoder->from_script && is_string != (object->type == MSGPACK_OBJECT_STR))) {
        return mismatch(at, type, object, error);
    }
    if (is_string && !wd_text_is_utf8(bytes)) {
        return wd_fail(error, WD_BAD_VALUE, "%s is not valid UTF-8", PLACE(at));
    }
    return put_bytes(decoder, bytes, at, value, error);
}

static bool decode_any(const wd_decoder *decoder, const msgpack_object *object, const trail *at,
                       void *value, wd_error *error) {
    size_t depth = decoder->depth;
    const trail *top = at;
    for (; top->outer; top = top->outer) {
        depth++;
    }
    wd_buffer packed = {0};
    bool ok = wd_decode_any(decoder, object, top->name, depth, &packed, error) &&
              put_bytes(decoder, wd_buffer_bytes(&packed), at, value, error);
    wd_buffer_free(&packed);
    return ok;
}

static bool decode(const wd_decoder *decoder, const wd_type *type, const msgpack_object *object,
                   const trail *at, uint8_t *value, uint8_t *mask, wd_error *error);

static bool decode_elements(const wd_decoder *decoder, const wd_type *element,
                            msgpack_object_array list, const trail *at, uint8_t *values,
                            uint8_t *mask, wd_error *error) {
    for (size_t i = 0; i < list.size; i++) {
        size_t offset = i * element->size;
        if (!decode(decoder, element, &list.ptr[i], &(trail){at, NULL, i}, values + offset,
                    mask ? mask + offset : NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool decode_array(const wd_decoder *decoder, const wd_type *type,
                         const msgpack_object *object, const trail *at, uint8_t *value,
                         uint8_t *mask, wd_error *error) {
    msgpack_object_array list;
    if (!wd_decode_list(decoder, object, &list)) {
        return mismatch(at, type, object, error);
    }
    if (list.size != type->length) {
        return wd_fail(error, WD_BAD_VALUE, "%s must have %u elements, not %u", PLACE(at),
                       type->length, list.size);
    }
    return decode_elements(decoder, type->element, list, at, value, mask, error);
}

static bool decode_list(const wd_decoder *decoder, const wd_type *type,
                        const msgpack_object *object, const trail *at, uint8_t *value,
                        wd_error *error) {
    msgpack_object_array list;
    if (!wd_decode_list(decoder, object, &list)) {
        return mismatch(at, type, object, error);
    }
    /* The limit is on the stored form, in which a blob's pointer is half as long. */
    size_t size_bytes = (size_t)list.size * type->element->size;
    if (!check_size(decoder, type->element->has_blobs ? size_bytes / 2 : size_bytes, at, error)) {
        return false;
    }
    wd_blob *blob = wd_blob_alloc(&decoder->schema->heap, size_bytes, type->element);
    wd_value_put_blob(value, blob);
    return decode_elements(decoder, type->element, list, at, wd_blob_storage(blob), NULL, error) &&
           check_size(decoder, wd_stored_size(type, value) - sizeof(uint32_t), at, error);
}

static bool decode_struct(const wd_decoder *decoder, const wd_type *type,
                          const msgpack_object *object, const trail *at, uint8_t *value,
                          uint8_t *mask, wd_error *error) {
    bool is_true = object->type == MSGPACK_OBJECT_BOOLEAN && object->via.boolean;
    if ((is_true && wd_type_is_tag(type)) ||
        (object->type == MSGPACK_OBJECT_ARRAY && object->via.array.size == 0 &&
         decoder->from_script)) {
        return true;
    }
    if (object->type != MSGPACK_OBJECT_MAP) {
        return wd_fail(error, WD_BAD_VALUE,
                       wd_type_is_tag(type) ? "%s is a tag, and takes true, not %s"
                                            : "%s must be a map of its fields, not %s",
                       PLACE(at),
                       object->type == MSGPACK_OBJECT_BOOLEAN && !is_true ? "false"
                                                                          : wd_object_kind(object));
    }
    uint64_t seen[2 * MOST_FIELDS / 64];
    for (size_t i = 0; i <= type->field_count / 64; i++) {
        seen[i] = 0;
    }
    for (uint32_t i = 0; i < object->via.map.size; i++) {
        const msgpack_object_kv *pair = &object->via.map.ptr[i];
        wd_bytes name;
        if (!wd_object_text(&pair->key, &name)) {
            return wd_fail(error, WD_BAD_VALUE, "a field of %s is named by %s", PLACE(at),
                           wd_object_kind(&pair->key));
        }
        const wd_field *field = wd_type_find_field(type, name);
        if (!field) {
            return wd_type_no_field(type, PLACE(at), name, WD_BAD_VALUE, error);
        }
        if (wd_bits_get(seen, (size_t)(field - type->fields))) {
            return wd_fail(error, WD_BAD_VALUE, "%s.%s is given twice", PLACE(at), field->name);
        }
        wd_bits_put(seen, (size_t)(field - type->fields), true);
        if (!decode(decoder, field->type, &pair->val, &(trail){at, field->name, 0},
                    value + field->offset, mask ? mask + field->offset : NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool decode(const wd_decoder *decoder, const wd_type *type, const msgpack_object *object,
                   const trail *at, uint8_t *value, uint8_t *mask, wd_error *error) {
    if (object->type == MSGPACK_OBJECT_NIL && type->kind != WD_ENTITY && type->kind != WD_ANY) {
        return true;
    }
    for (size_t i = 0; mask && type->kind < WD_ARRAY && i < type->size; i++) {
        mask[i] = UINT8_MAX;
    }
    switch (type->kind) {
    case WD_BOOL:
        if (object->type != MSGPACK_OBJECT_BOOLEAN) {
            return mismatch(at, type, object, error);
        }
        *value = object->via.boolean;
        return true;
    case WD_F32:
    case WD_F64: return decode_float(decoder, type, object, at, value, error);
    case WD_ENTITY:
        return wd_decode_entity(decoder, object, "", WD_BAD_VALUE, (wd_entity *)value, NULL) ||
               wd_decode_entity(decoder, object, PLACE(at), WD_BAD_VALUE, (wd_entity *)value,
                                error);
    case WD_STRING:
    case WD_BYTES: return decode_text(decoder, type, object, at, value, error);
    case WD_ANY: return decode_any(decoder, object, at, value, error);
    case WD_OBJECT:
        return wd_fail(error, WD_BAD_VALUE, "%s is an object, which only C can write", PLACE(at));
    case WD_LIST: return decode_list(decoder, type, object, at, value, error);
    case WD_ARRAY: return decode_array(decoder, type, object, at, value, mask, error);
    case WD_STRUCT: return decode_struct(decoder, type, object, at, value, mask, error);
    default: return decode_integer(decoder, type, object, at, value, error);
    }
}

bool wd_decode_value(const wd_decoder *decoder, const wd_type *type, const msgpack_object *object,
                     const char *name, void *value, uint8_t *mask, wd_error *error) {
    return !object || decode(decoder, type, object, &(trail){.name = name}, value, mask, error);
}

static bool check_complete(const wd_type *type, const msgpack_object *object,
                           const msgpack_object *defaults, const trail *at, wd_error *error) {
    if (type->kind == WD_ENTITY || type->kind == WD_ANY || type->kind == WD_OBJECT) {
        return true;
    }
    bool is_left_out = wd_object_is_nil(object);
    if (is_left_out && wd_object_is_nil(defaults) && at->outer) {
        return wd_fail(error, WD_BAD_VALUE, "%s is missing: it must be %s", PLACE(at), type->name);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const wd_field *field = &type->fields[i];
        if (!field->hidden && !check_complete(field->type, wd_object_get(object, field->name),
                                              wd_object_get(defaults, field->name),
                                              &(trail){at, field->name, 0}, error)) {
            return false;
        }
    }
    for (uint32_t i = 0; wd_object_is(object, MSGPACK_OBJECT_ARRAY) && i < object->via.array.size;
         i++) {
        if (!check_complete(type->element, &object->via.array.ptr[i], NULL, &(trail){at, NULL, i},
                            error)) {
            return false;
        }
    }
    return true;
}

bool wd_decode_check_complete(const wd_type *type, const msgpack_object *object,
                              const msgpack_object *defaults, const char *name, wd_error *error) {
    return check_complete(type, object, defaults, &(trail){.name = name}, error);
}

bool wd_decode_entity(const wd_decoder *decoder, const msgpack_object *object, const char *name,
                      wd_code code, wd_entity *entity, wd_error *error) {
    uint64_t id = 0;
    if (wd_object_is_nil(object) || (wd_object_uint(object, &id) && id < UINT64_C(1) << 53)) {
        *entity = id;
        return true;
    }
    long double number;
    if (!wd_object_number(object, &number)) {
        return wd_fail(error, code, "%s must be an entity id, not %s", name,
                       wd_object_kind(object));
    }
    if (number < 0 && -number <= (long double)decoder->created_count && number == (int64_t)number) {
        *entity = decoder->created[(size_t)-number - 1];
        return true;
    }
    if (number < 0 && decoder->created) {
        return wd_fail(error, code, "%s is %.20Lg, but the batch has made only %zu so far", name,
                       number, decoder->created_count);
    }
    return wd_fail(error, code,
                   "%s must be an entity id, a whole number from 1 to 2^53 - 1, not %.20Lg", name,
                   number);
}

const wd_registration *wd_decode_component(const wd_schema *schema, const msgpack_object *object,
                                           wd_error *error) {
    wd_bytes name;
    uint64_t id;
    if (wd_object_text(object, &name)) {
        return wd_schema_by_name(schema, name, error);
    }
    if (wd_object_uint(object, &id)) {
        return wd_schema_by_id(schema, id, error);
    }
    if (wd_object_text(wd_object_get(object, "type"), &name) && object->via.map.size == 1) {
        return wd_schema_by_type(schema, name, error);
    }
    bool is_id = wd_object_is(object, MSGPACK_OBJECT_NEGATIVE_INTEGER);
    wd_fail(error, is_id ? WD_NO_SUCH_COMPONENT : WD_BAD_REQUEST,
            "a component is named by its name, its id or {type: NAME}, not by %s",
            wd_object_kind(object));
    return NULL;
}

bool wd_decode_list(const wd_decoder *decoder, const msgpack_object *object,
                    msgpack_object_array *list) {
    bool is_list = wd_object_is(object, MSGPACK_OBJECT_ARRAY);
    *list = is_list ? object->via.array : (msgpack_object_array){0};
    return is_list || (decoder->from_script && wd_object_is(object, MSGPACK_OBJECT_MAP) &&
                       object->via.map.size == 0);
}
