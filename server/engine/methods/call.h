/* One use of a method, from the wire or from a game, and reading its arguments. */
#ifndef ENGINE_CALL_H
#define ENGINE_CALL_H

#include "engine/ops.h"
#include "methods/unpacked.h"
#include "protocol/methods.h"
#include "protocol/pack.h"

typedef struct wd_call {
    wd_state *state;
    wd_ops *ops;
    wd_world *world;
    wd_engine *engine;
    struct wd_session *session; /* NULL from a game */
    bool is_clients;
    wd_viewer *viewer;   /* NULL unless it is a player's */
    uint64_t page_bytes; /* the most that its reply may take */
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

wd_call wd_call_of_game(wd_ops *ops, wd_buffer *out, wd_error *error);

/* One that only reads what a game gave, and runs no operation. */
wd_call wd_call_to_read(wd_state *state, wd_error *error);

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

/* The component that an argument names. A player can name a closed one only by its exact name. */
const wd_registration *wd_call_component(wd_call *call, const msgpack_object *object);

/* A list of components or, from a game, just one: as given, or as ids in the scratch arena. */
bool wd_call_component_list(wd_call *call, const msgpack_object *object, const char *what,
                            msgpack_object_array *list);
bool wd_call_components(wd_call *call, const msgpack_object *object, const char *what,
                        wd_terms *components);

/* Any value within `payload_bytes`, appended in its one form. */
bool wd_call_payload(wd_call *call, const msgpack_object *object, const char *what, wd_buffer *out);

static inline bool wd_call_done(wd_call *call) {
    wd_pack_nil(call->out);
    return true;
}

#endif
