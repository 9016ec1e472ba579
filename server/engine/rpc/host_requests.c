#include "rpc/host_requests.h"

#include "rpc/queues.h"
#include "rpc/replies.h"

wd_queued_request *wd_host_requests_add(wd_rpc *rpc) {
    wd_queued_request *queued = WD_NEW(wd_queued_request);
    queued->request.kind = WD_HOST_REQUEST_METHOD;
    wd_vector_push(&rpc->host_requests, queued);
    return queued;
}

static void free_queued(wd_queued_request *queued) {
    wd_buffer_free(&queued->bytes);
    wd_buffer_free(&queued->label);
    wd_buffer_free(&queued->claims);
    wd_side_image_free(&queued->image);
    wd_handover_free(&queued->handover);
    free(queued);
}

void wd_host_requests_free(wd_rpc *rpc) {
    for (size_t i = 0; i < rpc->host_requests.count; i++) {
        free_queued(rpc->host_requests.items[i]);
    }
    wd_vector_free(&rpc->host_requests);
}

bool wd_host_requests_are_replacing(const wd_rpc *rpc) {
    bool any = false;
    for (size_t i = 0; i < rpc->host_requests.count; i++) {
        any |=
            rpc->host_requests.items[i]->is_taken && rpc->host_requests.items[i]->request.present;
    }
    return any;
}

wd_queued_request *wd_request_queue_for_host(wd_request *request, bool with_args) {
    wd_call *call = &request->call;
    wd_queued_request *queued = wd_host_requests_add(request->rpc);
    wd_pack_object(&queued->bytes, &(msgpack_object){.type = MSGPACK_OBJECT_ARRAY,
                                                     .via.array = {with_args ? call->args.size : 0,
                                                                   call->args.ptr}});
    wd_buffer_append(&queued->claims, request->session->claims.data, request->session->claims.size);
    queued->request.claims = wd_buffer_bytes(&queued->claims);
    queued->request.method = call->method->id;
    queued->request.bytes = wd_buffer_bytes(&queued->bytes);
    queued->after_version =
        request->rpc->state->status.read_only ? 0 : request->rpc->state->versions.awaited;
    queued->session = request->session;
    return request->session->host_request = queued;
}

bool wd_request_hand_on(wd_request *request) {
    return wd_request_queue_for_host(request, true) != NULL;
}

const wd_host_request *wd_host_requests_take(wd_rpc *rpc) {

    for (size_t i = 0; i < rpc->host_requests.count; i++) {
        wd_queued_request *queued = rpc->host_requests.items[i];
        if (!queued->is_taken && queued->after_version <= rpc->state->versions.durable &&
            (!queued->request.present || rpc->saver->stage == WD_NO_COMMIT)) {
            queued->is_taken = true;
            return &queued->request;
        }
    }
    return NULL;
}

void wd_host_requests_finish(wd_rpc *rpc, const wd_host_request *request, wd_bytes result,
                             const wd_error *error) {
    wd_queued_request *queued = (wd_queued_request *)request;
    size_t kept = 0;
    for (size_t i = 0; i < rpc->host_requests.count; i++) {
        if (rpc->host_requests.items[i] != queued) {
            rpc->host_requests.items[kept++] = rpc->host_requests.items[i];
        }
    }
    rpc->host_requests.count = kept;

    if (request->label && !error) {
        wd_records_remove(&rpc->state->records, WD_NAMESPACE_LABELS,
                          wd_buffer_bytes(&queued->label));
        wd_saver_commit_now(rpc->saver);
    }
    wd_session *session = queued->session;
    if (session) {
        wd_session_disown_host_request(session);
        wd_reply_to_deferred(session, result, error, false);
        wd_reply_release(session);
        wd_requests_schedule(session);
    }

    free_queued(queued);
}
