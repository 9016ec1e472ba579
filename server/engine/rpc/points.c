/* The methods on kept points: snapshot, drop_label, restore and fork. */
#include "commit/labels.h"
#include "rpc/host_requests.h"

/* Has the host delete a labelled point, which takes no commit. */
static bool delete_point(wd_request *request, wd_bytes label) {
    wd_queued_request *queued = wd_request_queue_for_host(request, false);
    wd_buffer_printf(&queued->label, "%.*s", (int)label.size, (const char *)label.data);
    queued->request.label = (const char *)queued->label.data;
    return true;
}

bool wd_method_snapshot(wd_request *request) {
    wd_call *call = &request->call;
    wd_rpc *rpc = request->rpc;
    wd_bytes given = {0};
    bool all = false, replace = false;
    if ((wd_call_arg(call, 0) && !wd_call_name(call, wd_call_arg(call, 0), "the label", &given)) ||
        !wd_call_bool(call, wd_call_option(call, "all"), "all", &all) ||
        !wd_call_bool(call, wd_call_option(call, "replace"), "replace", &replace)) {
        return false;
    }
    if (given.size && memchr(given.data, 0, given.size)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "a label cannot hold a zero byte");
    }
    const char *label =
        given.size ? wd_arena_copy(&rpc->state->scratch, given.data, given.size) : NULL;
    if (!wd_labels_check_new(rpc->state, label, replace, call->error)) {
        return false;
    }
    if (all) {
        return wd_request_hand_on(request);
    }
    wd_saver_snapshot(rpc->saver, label, (wd_bytes){0});
    wd_pack_uint(call->out, rpc->state->moment.tick);
    return true;
}

bool wd_method_drop_label(wd_request *request) {
    wd_call *call = &request->call;
    wd_rpc *rpc = request->rpc;
    wd_bytes label;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the label", &label)) {
        return false;
    }
    if (!wd_records_get(&rpc->state->records, WD_NAMESPACE_LABELS, label)) {
        return wd_fail_named(call->error, WD_NOT_FOUND, "label", label,
                             "no kept point has the label '%.*s': see history", WD_SHOW(label));
    }
    if (rpc->state->status.read_only || rpc->saver->is_short_of_space) {
        return delete_point(request, label);
    }
    wd_records_remove(&rpc->state->records, WD_NAMESPACE_LABELS, label);
    wd_saver_drop_label(rpc->saver, wd_arena_copy(&rpc->state->scratch, label.data, label.size));
    return wd_call_done(call);
}

static void begin(wd_rpc *rpc, wd_queued_request *queued, bool force, bool reuses_ids,
                  const wd_group_restore *group) {
    wd_handover_begin(&queued->handover, rpc->state, force, reuses_ids, group);
    queued->request.present = &queued->handover.present.commit;
    queued->request.carried_over = wd_buffer_bytes(&queued->handover.carried_over);
    queued->after_version = rpc->state->versions.made;
}

bool wd_request_replace_world(wd_request *request, wd_state *source, bool force, bool reuses_ids) {
    wd_rpc *rpc = request->rpc;
    if (!wd_labels_have_room(rpc->state, wd_bytes_of(""), request->call.error)) {
        return false;
    }
    wd_queued_request *queued = wd_request_queue_for_host(request, !source);
    wd_labels_choose_for_undo(rpc->state, request->call.method->id, &queued->handover.label);
    if (source) {
        wd_side_image_make(&queued->image, source);
        queued->request.image = &queued->image.commit;
    }
    begin(rpc, queued, force, reuses_ids, NULL);
    return true;
}

bool wd_method_restore(wd_request *request) {
    wd_call *call = &request->call;
    bool all = false, force = false;
    if (!wd_call_bool(call, wd_call_option(call, "all"), "all", &all) ||
        !wd_call_bool(call, wd_call_option(call, "force"), "force", &force)) {
        return false;
    }
    if (!wd_call_option(call, "label") == !wd_call_option(call, "tick")) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "restore needs either the option label or the option tick");
    }
    if (all && wd_call_option(call, "tick")) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "the option all needs a label, since each world counts its own ticks");
    }
    return all ? wd_labels_have_room(call->state, (wd_bytes){0}, call->error) &&
                     wd_request_hand_on(request)
               : wd_request_replace_world(request, NULL, force, false);
}

const wd_host_request *wd_rpc_begin_restore(wd_rpc *rpc, const wd_group_restore *restore,
                                            wd_error *error) {
    if (!wd_labels_check_new(rpc->state, restore->undo_label, false, error)) {
        return NULL;
    }
    wd_queued_request *queued = wd_host_requests_add(rpc);
    wd_pack_array(&queued->bytes, 1);
    wd_pack_map(&queued->bytes, 1);
    wd_pack_text(wd_pack_key(&queued->bytes, "label"), restore->label);
    queued->request.method = WD_METHOD_restore;
    queued->request.bytes = wd_buffer_bytes(&queued->bytes);
    queued->is_taken = true;
    wd_buffer_printf(&queued->handover.label, "%s", restore->undo_label);
    begin(rpc, queued, restore->force, false, restore);
    return &queued->request;
}

bool wd_method_fork(wd_request *request) {
    wd_call *call = &request->call;
    wd_queued_request *queued = wd_request_queue_for_host(request, true);
    if (!wd_call_option(call, "label") && !wd_call_option(call, "tick")) {
        wd_side_image_make(&queued->image, call->state);
        queued->request.image = &queued->image.commit;
    }
    return true;
}
