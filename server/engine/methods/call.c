#include "methods/call.h"

#include <math.h>

#include "base/text.h"

wd_call wd_call_to_read(wd_state *state, wd_error *error) {
    return (wd_call){
        .state = state, .world = state->world, .decoder = state->script_decoder, .error = error};
}

wd_call wd_call_of_game(wd_ops *ops, wd_buffer *out, wd_error *error) {
    wd_call call = wd_call_to_read(ops->state, error);
    call.ops = ops;
    call.out = out;
    call.page_bytes = ops->state->limits.reply_bytes;
    return call;
}

wd_call wd_call_of_client(wd_ops *ops, wd_viewer *viewer, wd_buffer *out, wd_error *error) {
    wd_call call = wd_call_of_game(ops, out, error);
    call.viewer = viewer;
    call.is_clients = true;
    call.decoder.from_script = false;
    call.decoder.from_player = viewer != NULL;
    return call;
}

static bool refuse(wd_call *call, const msgpack_object *object, const char *what,
                   const char *wanted) {
    return wd_fail(call->error, WD_BAD_REQUEST, "%s must be %s, not %s", what, wanted,
                   wd_object_kind(object));
}

bool wd_call_uint(wd_call *call, const msgpack_object *object, const char *what, uint64_t *number) {
    return !object || wd_object_uint(object, number) ||
           refuse(call, object, what, "a whole number that is not negative");
}

bool wd_call_bool(wd_call *call, const msgpack_object *object, const char *what, bool *value) {
    if (wd_object_is(object, MSGPACK_OBJECT_BOOLEAN)) {
        *value = object->via.boolean;
        return true;
    }
    return !object || refuse(call, object, what, "true or false");
}

bool wd_call_amount(wd_call *call, const msgpack_object *object, const char *what, double *amount) {
    long double number = *amount;
    if (object && !wd_object_number(object, &number)) {
        return refuse(call, object, what, "a number");
    }
    *amount = (double)number;
    return !object || (*amount >= 0 && isfinite(*amount)) ||
           wd_fail(call->error, WD_BAD_REQUEST, "%s must be finite and not negative, not %g", what,
                   *amount);
}

bool wd_call_text(wd_call *call, const msgpack_object *object, const char *what, wd_bytes *text) {
    if (!object) {
        return true;
    }
    if (!wd_object_text(object, text)) {
        return refuse(call, object, what, "a string");
    }
    if (text->size > call->state->limits.name_bytes) {
        return wd_fail_limit(call->error, WD_TOO_LARGE, "name_bytes",
                             "%s is over %" PRIu64 " bytes", what, call->state->limits.name_bytes);
    }
    return wd_text_is_utf8(*text) ||
           wd_fail(call->error, WD_BAD_REQUEST, "%s is not valid UTF-8", what);
}

bool wd_call_name(wd_call *call, const msgpack_object *object, const char *what, wd_bytes *name) {
    *name = (wd_bytes){"", 0};
    return wd_call_text(call, object, what, name) &&
           (name->size ||
            wd_fail(call->error, WD_BAD_REQUEST, "%s must be a string that is not empty", what));
}

bool wd_call_choice(wd_call *call, const msgpack_object *object, const char *what,
                    const char *words, unsigned *index) {
    wd_bytes given = {0}, word;
    if (!object || !wd_call_text(call, object, what, &given)) {
        return !object;
    }
    unsigned position = 0;
    for (const char *rest = words; wd_next_word(&rest, &word); position++) {
        if (wd_bytes_equal(word, given)) {
            *index = position;
            return true;
        }
    }
    wd_hint hint = {.wrong = given};
    for (const char *rest = words; wd_next_word(&rest, &word);) {
        wd_hint_offer_bytes(&hint, word);
    }
    return wd_fail(call->error, WD_BAD_REQUEST, "%s cannot be '%.*s' (known: %s)%s", what,
                   WD_SHOW(given), words, wd_hint_words(&hint));
}

bool wd_call_id(wd_call *call, const msgpack_object *object, const char *what, wd_entity *entity) {
    if (wd_object_is_nil(object)) {
        return refuse(call, object, what, "an entity id");
    }
    return wd_decode_entity(&call->decoder, object, what, WD_BAD_REQUEST, entity, call->error);
}

bool wd_call_entity(wd_call *call, const msgpack_object *object, const char *what,
                    wd_entity *entity) {
    return wd_call_id(call, object, what, entity) &&
           wd_op_check_entity(call->ops, call->viewer, *entity, call->error);
}

/* Says what a world without closed components would say. */
static const wd_registration *find_open(wd_call *call, const msgpack_object *object) {
    const wd_schema *schema = call->state->schema;
    wd_bytes name, type = {0};
    uint64_t id;
    if (wd_object_uint(object, &id)) {
        wd_fail(call->error, WD_NO_SUCH_COMPONENT, "there is no component with the id %" PRIu64,
                id);
        return NULL;
    }
    bool is_by_name = wd_object_text(object, &name);
    wd_object_text(wd_object_get(object, "type"), &type);
    wd_hint hint = {.wrong = is_by_name ? name : type};
    for (size_t i = 1; i < schema->by_id.count; i++) {
        const wd_registration *each = schema->by_id.items[i];
        if (!each || wd_is_closed(call->viewer, each)) {
            continue;
        }
        if (is_by_name) {
            wd_hint_offer(&hint, each->name);
        } else if (i > WD_MACHINE && wd_bytes_equal(type, wd_bytes_of(each->type->name))) {
            return each;
        }
    }
    if (is_by_name) {
        wd_fail_named(call->error, WD_NO_SUCH_COMPONENT, "component", name,
                      "there is no component '%.*s'%s", WD_SHOW(name), wd_hint_words(&hint));
    } else {
        wd_fail(call->error, WD_NO_SUCH_COMPONENT, "no component has the type '%.*s'",
                WD_SHOW(type));
    }
    return NULL;
}

const wd_registration *wd_call_component(wd_call *call, const msgpack_object *object) {
    const wd_registration *found = wd_decode_component(call->state->schema, object, call->error);
    wd_bytes name;
    bool is_final = found ? !wd_is_closed(call->viewer, found) || wd_object_text(object, &name)
                          : !call->viewer || call->error->code != WD_NO_SUCH_COMPONENT ||
                                wd_object_is(object, MSGPACK_OBJECT_NEGATIVE_INTEGER);
    return is_final ? found : find_open(call, object);
}

bool wd_call_component_list(wd_call *call, const msgpack_object *object, const char *what,
                            msgpack_object_array *list) {
    if (!wd_decode_list(&call->decoder, object, list)) {
        *list = (msgpack_object_array){1, (msgpack_object *)object};
        return (object && call->decoder.from_script) ||
               refuse(call, object, what, "a list of components");
    }
    size_t beyond_builtins = list->size > WD_MACHINE ? list->size - WD_MACHINE : 0;
    return WD_WITHIN(&call->state->limits, schema_components, beyond_builtins, WD_TOO_LARGE,
                     "the length of a list of components", call->error);
}

bool wd_call_components(wd_call *call, const msgpack_object *object, const char *what,
                        wd_terms *components) {
    msgpack_object_array list;
    return wd_call_component_list(call, object, what, &list) &&
           wd_call_terms(call, list, &call->state->scratch, components);
}

bool wd_call_terms(wd_call *call, msgpack_object_array list, wd_arena *arena,
                   wd_terms *components) {
    wd_component *ids = WD_ARENA_NEW(arena, wd_component, list.size);
    for (size_t i = 0; i < list.size; i++) {
        const wd_registration *registration = wd_call_component(call, &list.ptr[i]);
        if (!registration) {
            return false;
        }
        ids[i] = registration->id;
    }
    *components = (wd_terms){ids, list.size};
    return true;
}

bool wd_call_payload(wd_call *call, const msgpack_object *object, const char *what,
                     wd_buffer *out) {
    size_t start = out->size;
    return wd_decode_any(&call->decoder, object, what, 0, out, call->error) &&
           (out->size - start <= call->state->limits.payload_bytes ||
            wd_fail_limit(call->error, WD_TOO_LARGE, "payload_bytes",
                          "%s is over %" PRIu64 " bytes", what, call->state->limits.payload_bytes));
}
