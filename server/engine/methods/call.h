/* One use of a method, from the wire or from a game, and reading its arguments. */
#ifndef ENGINE_CALL_H
#define ENGINE_CALL_H

#include "core/state.h"

/* What a call is charged for each row that it changes or encodes, and that it only looks at. */
enum { WD_TOUCHED_ROW_NS = 60, WD_EXAMINED_ROW_NS = 2 };

typedef struct wd_call {
    wd_engine *engine;
    wd_world *world;
    wd_session *session;      /* NULL from a game */
    struct wd_player *viewer; /* NULL unless it is a player's */
    wd_decoder decoder;
    bool is_import; /* it may declare what otherwise only native code can */
    wd_buffer *out;
    wd_error *error;

    const wd_method *method;
    msgpack_object_array args;

    wd_entity made;        /* out: by a `create` without `count` */
    size_t failed_op;      /* out: of a batch or an import, plus one */
    uint32_t subscription; /* out: that it made */
} wd_call;

wd_call wd_call_from(wd_engine *engine, wd_session *session, wd_buffer *out, wd_error *error);

/* Checks the arguments and packs the result. The caller undoes it if it fails. */
bool wd_call_run(wd_call *call, const wd_method *method, const msgpack_object *args);

#define WD_DECLARE_HANDLER(name) bool wd_method_##name(wd_call *call);
WD_METHODS(WD_DECLARE_HANDLER)
WD_GAME_METHODS(WD_DECLARE_HANDLER)

/* NULL if it is left out or nil. */
static inline const msgpack_object *wd_call_arg(const wd_call *call, size_t index) {
    return index < call->args.size && !wd_object_is_nil(&call->args.ptr[index])
               ? &call->args.ptr[index]
               : NULL;
}

static inline const msgpack_object *wd_call_option(const wd_call *call, const char *key) {
    return wd_object_get(wd_call_arg(call, call->method->most_args - 1U), key);
}

/* Each of these leaves its result as it was if `object` is NULL. `what` names it in a message. */
bool wd_call_uint(wd_call *call, const msgpack_object *object, const char *what, uint64_t *number);
bool wd_call_bool(wd_call *call, const msgpack_object *object, const char *what, bool *value);

/* Finite, and not negative. */
bool wd_call_amount(wd_call *call, const msgpack_object *object, const char *what, double *amount);

/* UTF-8, within `name_bytes`. */
bool wd_call_text(wd_call *call, const msgpack_object *object, const char *what, wd_bytes *text);

/* The same, but it must be given, and not empty. */
bool wd_call_name(wd_call *call, const msgpack_object *object, const char *what, wd_bytes *name);

/* The index of one of these words, which are separated by spaces. */
bool wd_call_choice(wd_call *call, const msgpack_object *object, const char *what,
                    const char *words, unsigned *index);

/* An id, which need not be alive. */
bool wd_call_id(wd_call *call, const msgpack_object *object, const char *what, wd_entity *entity);

/* One that exists, and that the caller can see. */
bool wd_call_entity(wd_call *call, const msgpack_object *object, const char *what,
                    wd_entity *entity);

/* A list of components or, from a game, just one: as given, or as ids in the scratch arena. */
bool wd_call_component_list(wd_call *call, const msgpack_object *object, const char *what,
                            msgpack_object_array *list);
bool wd_call_components(wd_call *call, const msgpack_object *object, const char *what,
                        wd_terms *components);

/* Any value within `payload_bytes`, appended in its one form. */
bool wd_call_payload(wd_call *call, const msgpack_object *object, const char *what, wd_buffer *out);

/* Reports the failure of a game's callback, unless a game made this call and so is told of it. */
static inline void wd_call_report(wd_call *call, const char *what, const char *name) {
    if (call->session && call->error->code == WD_SCRIPT_ERROR) {
        wd_engine_report(call->engine, what, name, call->error);
    }
}

/* The opposite of wd_call_choice. */
wd_bytes wd_word_at(const char *words, size_t index);

/* Fails with WD_NOT_FOUND, suggesting the nearest of these. */
bool wd_fail_unknown(wd_error *error, const char *what, wd_bytes name, const wd_names *known);

/* Packs a map's key, for its value to follow: wd_pack_uint(wd_key(out, "tick"), tick). */
static inline wd_buffer *wd_key(wd_buffer *out, const char *key) {
    wd_pack_str(out, wd_bytes_of(key));
    return out;
}

static inline bool wd_call_done(wd_call *call) {
    wd_pack_nil(call->out);
    return true;
}

#endif
