/* set_sight, set_groups, forget_player and kick. */
#include "methods/preparing.h"

/* Checks a query, and packs it in the scratch arena. */
static bool read_part(wd_call *call, const msgpack_object *query, wd_bytes *part) {
    wd_prepared_query prepared;
    bool ok = wd_prepared_query_read(call, query, &call->state->scratch, &prepared);
    wd_prepared_query_release(&prepared);
    wd_buffer packed = {0};
    wd_pack_object(&packed, query);
    *part = wd_arena_copy_bytes(&call->state->scratch, wd_buffer_bytes(&packed));
    wd_buffer_free(&packed);
    return ok;
}

bool wd_method_set_sight(wd_call *call) {
    const msgpack_object *given = &call->args.ptr[1];
    wd_bytes identity;
    msgpack_object_array queries;
    if (!wd_decode_list(&call->decoder, given, &queries)) {
        queries = (msgpack_object_array){1, (msgpack_object *)given};
    }
    bool ok = wd_call_name(call, wd_call_arg(call, 0), "the identity", &identity) &&
              WD_WITHIN(&call->state->limits, query_terms, queries.size, WD_TOO_LARGE,
                        "the number of queries in a sight", call->error);
    wd_bytes *parts = WD_ARENA_NEW(&call->state->scratch, wd_bytes, queries.size);
    for (size_t i = 0; ok && i < queries.size; i++) {
        ok = read_part(call, &queries.ptr[i], &parts[i]);
    }
    return ok && wd_op_set_sight(call->ops, identity, parts, queries.size, call->error) &&
           wd_call_done(call);
}

bool wd_method_set_groups(wd_call *call) {
    wd_bytes identity;
    msgpack_object_array given = {0};
    bool ok = wd_call_name(call, wd_call_arg(call, 0), "the identity", &identity) &&
              (wd_decode_list(&call->decoder, wd_call_arg(call, 1), &given) ||
               wd_fail(call->error, WD_BAD_REQUEST, "names must be a list of groups"));
    wd_bytes *names = WD_ARENA_NEW(&call->state->scratch, wd_bytes, given.size);
    for (size_t i = 0; ok && i < given.size; i++) {
        ok = wd_call_name(call, &given.ptr[i], "a group", &names[i]);
    }
    return ok && wd_op_set_groups(call->ops, identity, names, given.size, call->error) &&
           wd_call_done(call);
}

bool wd_method_forget_player(wd_call *call) {
    wd_bytes identity;
    return wd_call_name(call, wd_call_arg(call, 0), "the identity", &identity) &&
           wd_op_forget_player(call->ops, identity, call->error) && wd_call_done(call);
}

bool wd_method_kick(wd_call *call) {
    wd_bytes identity, reason = wd_bytes_of("kicked");
    size_t closed = 0;
    bool ok = wd_call_name(call, wd_call_arg(call, 0), "the identity", &identity) &&
              wd_call_text(call, wd_call_arg(call, 1), "the reason", &reason) &&
              wd_op_kick(call->ops, identity, reason, &closed, call->error);
    wd_pack_uint(call->out, closed);
    return ok;
}
