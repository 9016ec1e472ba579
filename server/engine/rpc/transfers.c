/* The methods export and import, which take many requests of one session. */
#include "commit/transfer.h"
#include "rpc/host_requests.h"

void wd_transfer_end(wd_session *session) {
    if (session->transfer) {
        wd_transfer_free(session->transfer);
        session->transfer = NULL;
        session->rpc->transfers--;
    }
}

/* The request's own: a new one without the option `after`, else the one that it goes on from. */
static wd_transfer *transfer_for(wd_request *request, bool is_import) {
    wd_call *call = &request->call;
    wd_rpc *rpc = request->rpc;
    wd_transfer *transfer = request->session->transfer;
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
    wd_transfer_end(request->session);
    if (!WD_WITHIN(&rpc->state->limits, transfers, rpc->transfers + 1, WD_OVERLOADED,
                   "the number of exports and imports in progress", call->error)) {
        return NULL;
    }
    rpc->transfers++;
    return request->session->transfer = wd_transfer_create(call->state, is_import);
}

bool wd_method_export(wd_request *request) {
    wd_transfer *transfer = transfer_for(request, false);
    if (transfer && wd_export_page(transfer, &request->call)) {
        wd_transfer_end(request->session);
    }
    return transfer != NULL;
}

/* Has the host make the world `name` from `source`, in its first commit. `game` may be NULL. */
static bool create_from(wd_request *request, const msgpack_object *name, const msgpack_object *game,
                        wd_state *source) {
    wd_queued_request *queued = wd_request_queue_for_host(request, false);
    queued->bytes.size = 0;
    wd_pack_array(&queued->bytes, 2);
    wd_pack_object(&queued->bytes, name);
    wd_pack_map(&queued->bytes, game != NULL);
    if (game) {
        wd_pack_object(wd_pack_key(&queued->bytes, "game"), game);
    }
    queued->request.method = WD_METHOD_create_world;
    queued->request.bytes = wd_buffer_bytes(&queued->bytes);
    wd_side_image_make(&queued->image, source);
    queued->request.image = &queued->image.commit;
    return true;
}

static bool finish(wd_request *request, wd_transfer *transfer, bool is_forced) {
    wd_call *call = &request->call;
    const msgpack_object *name = wd_call_option(call, "create"),
                         *game = wd_call_option(call, "game");
    if (name) {
        return create_from(request, name, game, &transfer->side);
    }
    bool reuses_ids = false;
    bool ids_are_unseen = !request->rpc->saver->restored && !request->rpc->has_shown_ids;
    return (!game || wd_fail(call->error, WD_BAD_REQUEST, "the option game goes with create")) &&
           (is_forced || wd_import_check(transfer, call, ids_are_unseen, &reuses_ids)) &&
           wd_request_replace_world(request, &transfer->side, true, reuses_ids);
}

bool wd_method_import(wd_request *request) {
    wd_call *call = &request->call;
    msgpack_object_array records;
    bool has_more = false, is_forced = false;
    if (!wd_decode_list(&call->decoder, wd_call_arg(call, 0), &records)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "records must be a list, not %s",
                       wd_object_kind(wd_call_arg(call, 0)));
    }
    wd_transfer *transfer =
        wd_call_bool(call, wd_call_option(call, "more"), "more", &has_more) &&
                wd_call_bool(call, wd_call_option(call, "force"), "force", &is_forced)
            ? transfer_for(request, true)
            : NULL;
    bool ok = transfer && wd_import_records(transfer, call, records);
    if (ok && has_more) {
        return wd_call_done(call);
    }
    ok = ok &&
         (transfer->has_ended ||
          wd_fail(call->error, WD_BAD_REQUEST,
                  "the export is cut short: it lacks its last record, of the kind end")) &&
         finish(request, transfer, is_forced);
    wd_transfer_end(request->session);
    return ok;
}
