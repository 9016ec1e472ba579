/* Running a method by its row in the table. */
#ifndef ENGINE_REQUESTS_CALL_H
#define ENGINE_REQUESTS_CALL_H

#include "core/engine_state.h"
#include "methods/call.h"

wd_call wd_call_from(wd_engine *engine, wd_session *session, wd_buffer *out, wd_error *error);

/* Checks the arguments and packs the result. The caller undoes it if it fails. */
bool wd_call_run(wd_call *call, const wd_method *method, const msgpack_object *args);

/* Reports the failure of a game's callback, unless a game made this call and so is told of it. */
static inline void wd_call_report(wd_call *call, const char *what, const char *name) {
    if (call->session && call->error->code == WD_SCRIPT_ERROR) {
        wd_engine_report(call->engine, what, name, call->error);
    }
}

#endif
