#include "worlds/transfer.h"

#include "requests/session.h"

void wd_transfer_end(wd_session *session) {
    wd_transfer *transfer = session->transfer;
    if (!transfer) {
        return;
    }
    for (size_t i = 0; i < transfer->links.count; i++) {
        wd_blob_release(transfer->links.items[i].name);
    }
    wd_vector_free(&transfer->links);
    wd_vector_free(&transfer->entities);
    wd_vector_free(&transfer->entries);
    wd_engine_destroy(transfer->side);
    free(transfer);
    session->transfer = NULL;
    session->engine->transfers--;
}

wd_transfer *wd_transfer_for(wd_call *call, bool is_import) {
    wd_engine *engine = call->engine;
    wd_transfer *transfer = call->session->transfer;
    uint64_t after = 0;
    if (!wd_call_uint(call, wd_call_option(call, "after"), "after", &after)) {
        return NULL;
    }
    if (after) {
        bool goes_on = transfer && transfer->is_import == is_import && transfer->records == after;
        if (!goes_on) {
            wd_fail(call->error, WD_BAD_REQUEST,
                    "this connection has no %s that has reached record %" PRIu64 ": begin again",
                    call->method->name, after);
        }
        return goes_on ? transfer : NULL;
    }
    wd_transfer_end(call->session);
    if (!WD_WITHIN(&engine->state.limits, transfers, engine->transfers + 1, WD_OVERLOADED,
                   "the number of exports and imports in progress", call->error)) {
        return NULL;
    }
    engine->transfers++;
    transfer = call->session->transfer = WD_NEW(wd_transfer);
    transfer->is_import = is_import;
    transfer->side = wd_engine_create(&(wd_engine_def){
        .name = engine->state.name, .limits = engine->state.limits, .temporary = true});
    return transfer;
}
