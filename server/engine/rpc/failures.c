/* failures, retry_failures and drop_failures. */
#include "game/machines.h"
#include "game/messages.h"
#include "game/parents.h"
#include "game/watchers.h"
#include "rpc/request.h"

bool wd_method_failures(wd_request *request) {
    wd_call *call = &request->call;
    wd_rpc *rpc = request->rpc;
    uint64_t limit = UINT64_MAX, after = 0;
    if (!wd_call_uint(call, wd_call_option(call, "limit"), "limit", &limit) ||
        !wd_call_uint(call, wd_call_option(call, "after"), "after", &after)) {
        return false;
    }
    wd_buffer *out = call->out;
    wd_entries entries = wd_records_list(&rpc->state->records, WD_NAMESPACE_FAILURES);
    size_t head = wd_pack_open(out), count = 0;
    for (size_t i = 0; i < entries.count && count < limit &&
                       out->size - head < rpc->state->limits.reply_bytes / 2;
         i++) {
        if (entries.items[i]->is.order > after) {
            wd_failure failure = wd_failure_of(entries.items[i]);
            wd_pack_map(out, 2 + WD_FAILURE_KEYS);
            wd_pack_uint(wd_pack_key(out, "id"), failure.id);
            wd_pack_str(wd_pack_key(out, "kind"), wd_word_at(WD_FAILURE_KINDS, failure.kind));
            wd_failure_pack_keys(out, &failure);
            count++;
        }
    }
    wd_pack_close_array(out, head, count);
    wd_vector_free(&entries);
    return true;
}

static const wd_entry *find(const wd_call *call, const uint64_t *id) {
    return wd_records_get(&call->state->records, WD_NAMESPACE_FAILURES, (wd_bytes){id, sizeof *id});
}

/* Sorted, so that what failed first is tried first. */
static bool read_ids(wd_call *call, wd_ids *ids) {
    if (wd_object_equals_text(wd_call_arg(call, 0), "all")) {
        wd_entries entries = wd_records_list(&call->state->records, WD_NAMESPACE_FAILURES);
        for (size_t i = 0; i < entries.count; i++) {
            wd_vector_push(ids, entries.items[i]->is.order);
        }
        wd_vector_free(&entries);
        return true;
    }
    msgpack_object_array list = {1, call->args.ptr};
    if (wd_object_is(wd_call_arg(call, 0), MSGPACK_OBJECT_ARRAY)) {
        list = call->args.ptr[0].via.array;
    }
    for (size_t i = 0; i < list.size; i++) {
        uint64_t id = 0;
        if (!wd_call_uint(call, &list.ptr[i], "a failure's id", &id)) {
            return false;
        }
        if (!find(call, &id)) {
            return wd_fail(call->error, WD_NOT_FOUND,
                           "no failure has the id %" PRIu64 ": see failures", id);
        }
        wd_vector_push(ids, id);
    }
    wd_ids_sort(ids);
    return true;
}

/* Each of these notes the failure again unless it succeeds. */
static bool retry(wd_rpc *rpc, const wd_failure *failure) {
    switch (failure->kind) {
    case WD_FAILED_MESSAGE:
    case WD_FAILED_TIMER: return wd_message_handle(rpc->runtime, failure);
    case WD_FAILED_LEAVE: return wd_players_leave(rpc->runtime, failure);
    case WD_FAILED_WATCH: return wd_watcher_retry(rpc->runtime, failure);
    case WD_FAILED_PARENT: return wd_parents_tell(rpc->runtime, failure);
    case WD_FAILED_MACHINE: return wd_machine_retry(rpc->runtime, failure);
    case WD_FAILED_MAIL:
    case WD_FAILED_RETURNED: return wd_mail_retry(rpc->mail, failure);
    }
    return false;
}

bool wd_method_retry_failures(wd_request *request) {
    wd_call *call = &request->call;
    wd_rpc *rpc = request->rpc;
    wd_ids ids = {0};
    bool ok = read_ids(call, &ids);
    uint64_t overruns = rpc->state->counters.overruns, start_ns = wd_state_stopwatch_ns(rpc->state);
    size_t handled = 0;
    for (size_t i = 0; ok && i < ids.count && wd_state_may_overrun(rpc->state, overruns); i++) {
        /* The entry's memory lasts until the request ends. */
        const wd_entry *entry = find(call, &ids.items[i]);
        if (entry) {
            wd_failure failure = wd_failure_of(entry);
            wd_records_remove(&rpc->state->records, WD_NAMESPACE_FAILURES, entry->is.key);
            handled += retry(rpc, &failure);
        }
    }
    rpc->state->work_ns += wd_state_stopwatch_ns(rpc->state) - start_ns;
    wd_pack_uint(call->out, handled);
    wd_vector_free(&ids);
    return ok;
}

bool wd_method_drop_failures(wd_request *request) {
    wd_call *call = &request->call;
    wd_ids ids = {0};
    bool ok = read_ids(call, &ids);
    for (size_t i = 0; ok && i < ids.count; i++) {
        wd_records_remove(&call->state->records, WD_NAMESPACE_FAILURES,
                          (wd_bytes){&ids.items[i], sizeof(uint64_t)});
    }
    wd_pack_uint(call->out, ids.count);
    wd_vector_free(&ids);
    return ok;
}
