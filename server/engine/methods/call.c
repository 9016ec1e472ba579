#include "methods/call.h"

#include <math.h>

#include "base/text.h"
#include "methods/access.h"
#include "requests/session.h"

wd_call wd_call_from(wd_engine *engine, wd_session *session, wd_buffer *out, wd_error *error) {
    struct wd_player *viewer = wd_session_viewer(session);
    wd_decoder decoder = {engine->schema, &engine->limits, .from_script = !session,
                          .from_player = viewer != NULL};
    return (wd_call){.engine = engine,
                     .world = engine->world,
                     .session = session,
                     .viewer = viewer,
                     .decoder = decoder,
                     .out = out,
                     .error = error};
}

bool wd_call_run(wd_call *call, const wd_method *method, const msgpack_object *args) {
#define HANDLER(name) wd_method_##name,
    static bool (*const handlers[])(wd_call *) = {WD_METHODS(HANDLER) WD_GAME_METHODS(HANDLER)};
    if (!wd_method_check_args(method, args, call->error)) {
        return false;
    }
    call->method = method;
    call->args = args->via.array;
    wd_arena_mark start = wd_arena_now(&call->engine->scratch);
    bool ok = handlers[method->id](call);
    wd_arena_rewind(&call->engine->scratch, start);
    return ok;
}

const wd_method *wd_engine_script_method(size_t index) {
    for (const wd_method *method = wd_methods; method < wd_methods + WD_COUNT(wd_methods);
         method++) {
        if ((method->flags & WD_IN_LUA) && index-- == 0) {
            return method;
        }
    }
    return NULL;
}

bool wd_engine_invoke(wd_engine *engine, const wd_method *method, const msgpack_object *args,
                      wd_buffer *result, wd_error *error) {
    wd_call call = wd_call_from(engine, NULL, result, error);
    size_t start = result->size;
    /* A visitor may only read. If it writes, that is refused where it happens. */
    bool writes =
        method->kind != WD_READ && !(method->id == WD_METHOD_visit && engine->moment.is_read_only);
    if (writes) {
        if (!wd_engine_check_writable(engine, method->name, error)) {
            return false;
        }
        wd_engine_begin(engine);
    }
    bool ok = wd_call_run(&call, method, args);
    result->size = ok ? result->size : start;
    return writes ? wd_engine_end(engine, ok) : ok;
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
    if (text->size > call->engine->limits.name_bytes) {
        return wd_fail_limit(call->error, WD_TOO_LARGE, "name_bytes",
                             "%s is over %" PRIu64 " bytes", what, call->engine->limits.name_bytes);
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

wd_bytes wd_word_at(const char *words, size_t index) {
    wd_bytes word;
    while (wd_next_word(&words, &word) && index--) {
    }
    return word;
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
           ((wd_entity_exists(call->world, *entity) &&
             (!call->viewer || wd_can_see(call->viewer, *entity))) ||
            wd_entity_missing(*entity, call->error));
}

bool wd_call_component_list(wd_call *call, const msgpack_object *object, const char *what,
                            msgpack_object_array *list) {
    if (!wd_decode_list(&call->decoder, object, list)) {
        *list = (msgpack_object_array){1, (msgpack_object *)object};
        return (object && call->decoder.from_script) ||
               refuse(call, object, what, "a list of components");
    }
    size_t beyond_builtins = list->size > WD_MACHINE ? list->size - WD_MACHINE : 0;
    return WD_WITHIN(&call->engine->limits, schema_components, beyond_builtins, WD_TOO_LARGE,
                     "the length of a list of components", call->error);
}

bool wd_call_components(wd_call *call, const msgpack_object *object, const char *what,
                        wd_terms *components) {
    msgpack_object_array list;
    if (!wd_call_component_list(call, object, what, &list)) {
        return false;
    }
    wd_component *ids = WD_ARENA_NEW(&call->engine->scratch, wd_component, list.size);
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
           (out->size - start <= call->engine->limits.payload_bytes ||
            wd_fail_limit(call->error, WD_TOO_LARGE, "payload_bytes",
                          "%s is over %" PRIu64 " bytes", what,
                          call->engine->limits.payload_bytes));
}

bool wd_fail_unknown(wd_error *error, const char *what, wd_bytes name, const wd_names *known) {
    wd_hint hint = {.wrong = name};
    wd_names_hint(known, &hint);
    return wd_fail_named(error, WD_NOT_FOUND, what, name, "there is no %s '%.*s'%s", what,
                         WD_SHOW(name), wd_hint_words(&hint));
}
