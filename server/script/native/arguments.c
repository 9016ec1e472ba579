/* Names and typed values, on their way between a module and the engine. */
#include "base/text.h"
#include "native/module_state.h"
#include "schema/value.h"

bool wd_native_name(const wd_ops *ops, const char *text, const char *what, wd_bytes *name,
                    wd_error *error) {
    *name = wd_bytes_of(text ? text : "");
    uint64_t most = ops->state->limits.name_bytes;
    if (name->size > most) {
        return wd_fail_limit(error, WD_TOO_LARGE, "name_bytes", "%s is over %" PRIu64 " bytes",
                             what, most);
    }
    return (name->size && wd_text_is_utf8(*name)) ||
           wd_fail(error, WD_BAD_REQUEST, "%s must be a UTF-8 string that is not empty", what);
}

bool wd_native_optional_name(const wd_ops *ops, const char *text, const char *what, wd_bytes *name,
                             wd_error *error) {
    return !text || wd_native_name(ops, text, what, name, error);
}

/* Free the zone even if this fails. */
static bool unpack(wd_bytes packed, const char *what, msgpack_zone *zone, msgpack_object *object,
                   wd_error *error) {
    WD_CHECK(msgpack_zone_init(zone, 512));
    return wd_object_unpack(packed, zone, object) ||
           wd_fail(error, WD_BAD_VALUE, "%s is nested too deep", what);
}

static bool pack_value(const wd_state *state, const wd_type *type, const void *value,
                       wd_buffer *out, wd_error *error) {
    wd_buffer encoded = {0};
    wd_encode_value(&encoded, type, value);
    msgpack_zone zone;
    msgpack_object object;
    bool ok = unpack(wd_buffer_bytes(&encoded), "the payload", &zone, &object, error) &&
              wd_decode_any(&state->script_decoder, &object, "the payload", 0, out, error) &&
              WD_WITHIN(&state->limits, payload_bytes, out->size, WD_TOO_LARGE,
                        "the size of the payload", error);
    msgpack_zone_destroy(&zone);
    wd_buffer_free(&encoded);
    return ok;
}

bool wd_native_pack(const wd_ops *ops, wd_payload payload, wd_buffer *out, wd_error *error) {
    if (!payload.type || !payload.data) {
        return (!payload.type && !payload.data) ||
               wd_fail(error, WD_BAD_REQUEST, "a payload needs both a type and data, or neither");
    }
    wd_arena arena = {0};
    const wd_type *type =
        wd_schema_type(ops->state->schema, &arena, wd_bytes_of(payload.type), error);
    bool ok = type && pack_value(ops->state, type, payload.data, out, error);
    wd_arena_free(&arena);
    return ok;
}

/* A list remembers the type of its items, and one made for a callback would not outlast it. */
bool wd_native_check_type(const char *type, const char *what, wd_error *error) {
    return !type || strchr(type, '[') == strrchr(type, '[') ||
           wd_fail(error, WD_BAD_REQUEST, "%s %s must be a field of a declared type", what, type);
}

bool wd_native_unpack(const wd_module *module, const char *type, wd_bytes packed, const char *what,
                      bool must_be_complete, wd_native_value *value, wd_error *error) {
    if (!type) {
        return true;
    }
    const wd_decoder *decoder = wd_runtime_script_decoder(module->runtime);
    value->type = wd_schema_type(decoder->schema, &value->arena, wd_bytes_of(type), error);
    if (!value->type) {
        return false;
    }
    value->data = wd_arena_alloc(&value->arena, value->type->size + 1);
    msgpack_zone zone;
    msgpack_object object;
    bool ok =
        unpack(packed, what, &zone, &object, error) &&
        wd_decode_value(decoder, value->type, &object, what, value->data, NULL, error) &&
        (!must_be_complete || wd_decode_check_complete(value->type, &object, NULL, what, error));
    msgpack_zone_destroy(&zone);
    return ok;
}

void wd_native_value_free(wd_native_value *value) {
    if (value->type) {
        wd_value_release(value->type, value->data, 1);
    }
    wd_arena_free(&value->arena);
}
