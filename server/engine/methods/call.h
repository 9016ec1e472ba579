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
    bool is_clients;     /* else it is a game's */
    wd_viewer *viewer;   /* NULL unless it is a player's */
    uint64_t page_bytes; /* the most that its reply may take */
    wd_decoder decoder;
    bool is_import; /* it may declare what otherwise only native code can */
    wd_buffer *out;
    wd_error *error;

    const wd_method *method;
    msgpack_object_array args;

    wd_entity made;   /* out: by a `create` without `count` */
    size_t failed_op; /* out: of a batch or an import, plus one */
} wd_call;

wd_call wd_call_of_game(wd_ops *ops, wd_buffer *out, wd_error *error);
wd_call wd_call_of_client(wd_ops *ops, wd_viewer *viewer, wd_buffer *out, wd_error *error);

/* One that only reads what a game gave, and runs no operation. */
wd_call wd_call_to_read(wd_state *state, wd_error *error);

/* The methods that need only the world. See also game/invoke.h and rpc/request.h. */
/* clang-format off */
#define WD_WORLD_METHODS(X) \
    X(add) X(attach) X(cancel) X(close) X(count) X(create) \
    X(destroy) X(detach) X(emit) X(expect) X(family) X(forget_player) \
    X(get) X(has) X(hash) X(kick) X(logs) X(post) \
    X(query) X(remove) X(send) X(set) X(set_groups) X(set_sight)
/* clang-format on */

#define WD_DECLARE_HANDLER(name) bool wd_method_##name(wd_call *call);
WD_WORLD_METHODS(WD_DECLARE_HANDLER)
#undef WD_DECLARE_HANDLER

/* Checks the number of arguments and the keys of the options, and gives them to the call. */
static inline bool wd_call_prepare(wd_call *call, const wd_method *method,
                                   const msgpack_object *args) {
    if (!wd_method_check_args(method, args, call->error)) {
        return false;
    }
    call->method = method;
    call->args = args->via.array;
    return true;
}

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

/* The ids of the components in a list, in `arena`. */
bool wd_call_terms(wd_call *call, msgpack_object_array list, wd_arena *arena, wd_terms *components);

/* Any value within `payload_bytes`, appended in its one form. */
bool wd_call_payload(wd_call *call, const msgpack_object *object, const char *what, wd_buffer *out);

static inline bool wd_call_done(wd_call *call) {
    wd_pack_nil(call->out);
    return true;
}

#endif
