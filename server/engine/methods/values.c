#include "methods/values.h"

static bool read_link(wd_call *call, const wd_registration *registration,
                      const msgpack_object *object, wd_values *values) {
    wd_parent given = {0};
    bool ok = wd_decode_value(&call->decoder, registration->type, object, registration->name,
                              &values->link, (uint8_t *)&given, call->error);
    values->has_link = true;
    values->link_has_parent |= given.entity != 0;
    values->link_has_name |= given.name != NULL;
    return ok;
}

static bool read_one(wd_call *call, const msgpack_object *key, const msgpack_object *object,
                     size_t first_new, wd_values *values) {
    const wd_registration *registration = wd_call_component(call, key);
    if (!registration) {
        return false;
    }
    /* In Lua {"Position", Health = {}} has the key 1, which is the id of @parent. */
    if (call->decoder.from_script && object && key->type != MSGPACK_OBJECT_STR &&
        wd_registration_is_builtin(registration)) {
        return wd_fail(
            call->error, WD_BAD_REQUEST,
            "values are either a list of components or a table of their values, not both");
    }
    /* Before its value is looked at, or the refusal would tell its fields. */
    if (wd_is_closed(call->viewer, registration)) {
        return wd_fail(call->error, WD_FORBIDDEN, "a player may not set %s", registration->name);
    }
    if (registration->id == WD_PARENT) {
        return read_link(call, registration, object, values);
    }
    size_t count = values->count, at = wd_values_place(values, registration);
    if (object && at >= first_new && at < count) {
        return wd_fail(call->error, WD_BAD_REQUEST, "%s is given twice", registration->name);
    }
    void *value = (void *)values->items[at].data;
    return wd_decode_value(&call->decoder, registration->type, object, registration->name, value,
                           values->parts[at].mask, call->error);
}

bool wd_values_read(wd_call *call, const msgpack_object *object, wd_values *values) {
    bool is_map = wd_object_is(object, MSGPACK_OBJECT_MAP);
    if (object && !is_map && object->type != MSGPACK_OBJECT_ARRAY) {
        return wd_fail(
            call->error, WD_BAD_REQUEST,
            "values must be a map from component to value, or a list of components, not %s",
            wd_object_kind(object));
    }
    size_t given = !object  ? 0
                   : is_map ? object->via.map.size
                            : object->via.array.size,
           first_new = values->count;
    for (size_t i = 0; i < given; i++) {
        if (!read_one(call, is_map ? &object->via.map.ptr[i].key : &object->via.array.ptr[i],
                      is_map ? &object->via.map.ptr[i].val : NULL, first_new, values)) {
            return false;
        }
    }
    return true;
}

bool wd_values_unpack(wd_state *state, wd_bytes packed, wd_values *values, wd_error *error) {
    wd_call call = wd_call_to_read(state, error);
    wd_unpacked unpacked;
    const msgpack_object *object = wd_unpack(&unpacked, packed);
    bool ok = wd_values_read(&call, wd_object_is_nil(object) ? NULL : object, values);
    wd_unpacked_free(&unpacked);
    return ok;
}
