#include "protocol/codec.h"
#include "protocol/pack.h"

static void encode_elements(wd_buffer *out, const wd_type *element, const uint8_t *values,
                            size_t count) {
    wd_pack_array(out, count);
    for (size_t i = 0; i < count; i++) {
        wd_encode_value(out, element, values + i * element->size);
    }
}

/* Encodes the fields of `value` or, without one, their types. */
static void encode_struct(wd_buffer *out, const wd_type *type, const uint8_t *value) {
    const wd_field *end = type->fields + type->field_count;
    size_t shown = 0;
    for (const wd_field *field = type->fields; field < end; field++) {
        shown += !field->hidden;
    }
    wd_pack_map(out, shown);
    for (const wd_field *field = type->fields; field < end; field++) {
        if (field->hidden) {
            continue;
        }
        wd_pack_str(out, (wd_bytes){field->name, field->name_bytes});
        if (value) {
            wd_encode_value(out, field->type, value + field->offset);
        } else {
            wd_pack_text(out, field->type->name);
        }
    }
}

void wd_encode_fields(wd_buffer *out, const wd_type *type) {
    encode_struct(out, type, NULL);
}

void wd_encode_value(wd_buffer *out, const wd_type *type, const void *value) {
    wd_bytes held = wd_blob_bytes(
        type->kind >= WD_STRING && type->kind <= WD_LIST ? wd_value_blob(value) : NULL);
    switch (type->kind) {
    case WD_BOOL: wd_pack_bool(out, *(const uint8_t *)value != 0); break;
    case WD_I8: wd_pack_int(out, *(const int8_t *)value); break;
    case WD_I16: wd_pack_int(out, *(const int16_t *)value); break;
    case WD_I32: wd_pack_int(out, *(const int32_t *)value); break;
    case WD_I64: wd_pack_int(out, *(const int64_t *)value); break;
    case WD_U8: wd_pack_uint(out, *(const uint8_t *)value); break;
    case WD_U16: wd_pack_uint(out, *(const uint16_t *)value); break;
    case WD_U32: wd_pack_uint(out, *(const uint32_t *)value); break;
    case WD_U64: wd_pack_uint(out, *(const uint64_t *)value); break;
    case WD_F32: wd_pack_f32(out, *(const float *)value); break;
    case WD_F64: wd_pack_f64(out, *(const double *)value); break;
    case WD_ENTITY: wd_pack_entity(out, *(const wd_entity *)value); break;
    case WD_STRING: wd_pack_str(out, held); break;
    case WD_BYTES: wd_pack_bin(out, held); break;
    case WD_ANY: wd_pack_packed(out, held); break;
    case WD_OBJECT: wd_pack_nil(out); break;
    case WD_LIST:
        encode_elements(out, type->element, held.data, held.size / type->element->size);
        break;
    case WD_ARRAY: encode_elements(out, type->element, value, type->length); break;
    case WD_STRUCT:
        if (wd_type_is_tag(type)) {
            wd_pack_bool(out, true);
        } else {
            encode_struct(out, type, value);
        }
        break;
    }
}
