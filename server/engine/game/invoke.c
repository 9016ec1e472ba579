#include "game/invoke.h"

#include "game/commands.h"
#include "methods/sending.h"

/* clang-format off */
#define OF_WORLD(name) case WD_METHOD_##name: return wd_method_##name(call);
#define OF_RUNTIME(name) case WD_METHOD_##name: return wd_method_##name(runtime, call);
/* clang-format on */

bool wd_runtime_dispatch(wd_runtime *runtime, wd_call *call) {
    switch (call->method->id) {
        WD_WORLD_METHODS(OF_WORLD)
        WD_RUNTIME_METHODS(OF_RUNTIME)
    /* A client's call of either of these needs its session, and does not come here. */
    case WD_METHOD_call: return wd_command_call(runtime, call, NULL);
    case WD_METHOD_create_world: return wd_method_create_world_by_mail(call);
    default: return wd_fail(call->error, WD_FORBIDDEN, "a game may not use %s", call->method->name);
    }
}

const wd_method *wd_runtime_script_method(size_t index) {
    for (const wd_method *method = wd_methods; method < wd_methods + WD_COUNT(wd_methods);
         method++) {
        if ((method->flags & WD_IN_LUA) && index-- == 0) {
            return method;
        }
    }
    return NULL;
}

bool wd_runtime_invoke(wd_runtime *runtime, const wd_method *method, const msgpack_object *args,
                       wd_buffer *result, wd_error *error) {
    wd_call call = wd_call_of_game(runtime->ops, result, error);
    size_t start = result->size;
    /* A visitor may only read. If it writes, that is refused where it happens. */
    bool writes = method->kind != WD_READ &&
                  !(method->id == WD_METHOD_visit && runtime->state->moment.is_read_only);
    if (writes) {
        if (!wd_state_check_writable(runtime->state, method->name, error)) {
            return false;
        }
        wd_state_begin(runtime->state);
    }
    wd_arena_mark scratch = wd_arena_now(&call.state->scratch);
    bool ok = wd_call_prepare(&call, method, args) && wd_runtime_dispatch(runtime, &call);
    wd_arena_rewind(&call.state->scratch, scratch);
    result->size = ok ? result->size : start;
    return writes ? wd_state_end(runtime->state, ok) : ok;
}
