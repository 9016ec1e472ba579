#include "requests/call.h"

#include "requests/session.h"

wd_call wd_call_from(wd_engine *engine, wd_session *session, wd_buffer *out, wd_error *error) {
    wd_call call = wd_call_of_game(&engine->ops, out, error);
    call.engine = engine;
    call.session = session;
    call.viewer = wd_session_viewer(session);
    call.is_clients = session != NULL;
    call.decoder.from_script = !session;
    call.decoder.from_player = call.viewer != NULL;
    call.page_bytes =
        session ? WD_MIN(call.page_bytes, wd_session_hard_bytes(session) / 2) : call.page_bytes;
    return call;
}

bool wd_call_run(wd_call *call, const wd_method *method, const msgpack_object *args) {
#define HANDLER(name) wd_method_##name,
    static bool (*const handlers[])(wd_call *) = {WD_METHODS(HANDLER) WD_GAME_METHODS(HANDLER)};
    if (!wd_method_check_args(method, args, call->error)) {
        return false;
    }
    call->method = method;
    call->args = args->via.array;
    wd_arena_mark start = wd_arena_now(&call->state->scratch);
    bool ok = handlers[method->id](call);
    wd_arena_rewind(&call->state->scratch, start);
    return ok;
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

bool wd_runtime_invoke(wd_engine *engine, const wd_method *method, const msgpack_object *args,
                       wd_buffer *result, wd_error *error) {
    wd_call call = wd_call_from(engine, NULL, result, error);
    size_t start = result->size;
    /* A visitor may only read. If it writes, that is refused where it happens. */
    bool writes = method->kind != WD_READ &&
                  !(method->id == WD_METHOD_visit && engine->state.moment.is_read_only);
    if (writes) {
        if (!wd_state_check_writable(&engine->state, method->name, error)) {
            return false;
        }
        wd_state_begin(&engine->state);
    }
    bool ok = wd_call_run(&call, method, args);
    result->size = ok ? result->size : start;
    return writes ? wd_state_end(&engine->state, ok) : ok;
}
