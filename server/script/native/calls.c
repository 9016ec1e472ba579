/* What a module's callback is told, and what becomes of its answer. */
#include "native/module_state.h"
#include "world/entity.h"

static _Thread_local wd_native_call *running;

void wd_native_begin(wd_native_call *call, wd_module *module, void *context, wd_buffer *result) {
    const wd_moment *moment = wd_runtime_moment(module->runtime);
    wd_world *world = wd_runtime_world(module->runtime);
    *call = (wd_native_call){
        .told = {world, context, moment->dt_seconds, moment->time_seconds, moment->unix_seconds,
                 moment->tick, NULL, 0},
        .module = module,
        .outer = running,
        .result = result,
        .result_start = result ? result->size : 0,
        .open_iterations = wd_world_open_iterations(world),
    };
    running = call;
    if (moment->caller.data) {
        wd_buffer_append(&call->caller, moment->caller.data, moment->caller.size);
        wd_buffer_append(&call->caller, "", 1);
        call->told.caller = (const char *)call->caller.data;
    }
}

bool wd_native_end(wd_native_call *call, bool ok, wd_error *error) {
    const wd_module *module = call->module;
    running = call->outer;
    wd_buffer_free(&call->caller);
    if (ok && wd_world_open_iterations(call->told.world) != call->open_iterations) {
        ok = wd_fail(&call->error, WD_SCRIPT_ERROR, "a wd_iter_begin has no wd_iter_end");
    }
    if (ok) {
        return true;
    }
    if (call->error.code == WD_REJECTED) {
        wd_runtime_set_rejection(module->runtime, (wd_bytes){0});
    }
    wd_game_word_failure(module->file, call->told.culprit, &call->error);
    return wd_fail_from(error, call->error.code, &call->error, "%s", call->error.message);
}

/* A call that a module has kept is gone, so only its address is looked at. */
wd_ops *wd_native_ops(const wd_module_call *call, const char *function, wd_error *error) {
    if (running && call == &running->told) {
        return wd_runtime_ops(running->module->runtime);
    }
    wd_fail(error, WD_BAD_REQUEST,
            "%s needs the call of the callback that is running, and neither the entry point nor a "
            "parallel system has one",
            function);
    return NULL;
}

double wd_module_random(wd_module_call *call) {
    return wd_runtime_random(((wd_native_call *)call)->module->runtime);
}

bool wd_module_result(wd_module_call *call, const char *type, const void *value, wd_error *error) {
    const wd_native_call *whole = (wd_native_call *)call;
    if (!whole->result) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "only a command or a visitor's callback has a result");
    }
    wd_arena arena = {0};
    const wd_type *found =
        wd_schema_type(wd_world_schema(call->world), &arena, wd_bytes_of(type), error);
    if (found) {
        whole->result->size = whole->result_start;
        wd_encode_value(whole->result, found, value);
    }
    wd_arena_free(&arena);
    return found != NULL;
}
