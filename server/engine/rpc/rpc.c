#include "rpc/rpc.h"

#include "rpc/host_requests.h"
#include "rpc/identities.h"
#include "rpc/queues.h"
#include "rpc/replies.h"
#include "rpc/request.h"

enum { ZONE_BYTES = 8192 };

void wd_rpc_init(wd_rpc *rpc, wd_runtime *runtime, wd_publisher *publisher, wd_saver *saver,
                 wd_mail *mail) {
    *rpc = (wd_rpc){.state = runtime->state,
                    .runtime = runtime,
                    .publisher = publisher,
                    .saver = saver,
                    .mail = mail};
    WD_CHECK(msgpack_zone_init(&rpc->zone, ZONE_BYTES));
}

wd_session *wd_rpc_open_session(wd_rpc *rpc, void *user, const wd_credentials *credentials) {
    wd_session *session = WD_NEW(wd_session);
    *session = (wd_session){.rpc = rpc,
                            .user = user,
                            .id = ++rpc->last_session_id,
                            .index = rpc->sessions.count,
                            .role = WD_ADMIN,
                            .wanted_input = true};
    if (credentials) {
        session->has_credentials = session->must_join = true;
        session->role = credentials->role;
        wd_buffer_append(&session->identity, credentials->identity.data,
                         credentials->identity.size);
        wd_buffer_append(&session->claims, credentials->claims.data, credentials->claims.size);
        wd_buffer_append(&session->token, credentials->token,
                         credentials->token ? strlen(credentials->token) : 0);
    }
    wd_subscriber_init(&session->subscriber, rpc->publisher);
    wd_vector_push(&rpc->sessions, session);
    return session;
}

wd_session *wd_rpc_take_ready(wd_rpc *rpc) {
    wd_session *session;
    while ((session = (wd_session *)wd_publisher_take_ready(rpc->publisher))) {
        session->wanted_input = wd_session_wants_input(session);
        if (!session->released) {
            break;
        }
    }
    return session;
}

void wd_session_set_unsent(wd_session *session, size_t unsent_bytes) {
    session->subscriber.unsent_bytes = unsent_bytes;
    if (!session->closing) {
        wd_subscriptions_note_room(&session->subscriber);
        wd_requests_schedule(session);
    }
}

void wd_session_release(wd_session *session) {
    session->released = session->input_ended = true;
    wd_session_drop_replies(session);
    wd_subscriber_close(&session->subscriber);
    wd_requests_schedule(session);
}

static void free_session(wd_session *session) {
    wd_sessions *all = &session->rpc->sessions;
    all->items[session->index] = all->items[--all->count];
    all->items[session->index]->index = session->index;
    wd_subscriber_free(&session->subscriber);
    wd_session_disown_host_request(session);
    wd_transfer_end(session);
    wd_identity_remove(session);
    wd_buffer *buffers[] = {&session->identity, &session->claims, &session->token,
                            &session->nodes,    &session->input,  &session->held,
                            &session->farewell};
    for (size_t i = 0; i < WD_COUNT(buffers); i++) {
        wd_buffer_free(buffers[i]);
    }
    wd_vector_free(&session->sizes);
    wd_vector_free(&session->replies);
    free(session);
}

static void strike_ended(wd_sessions *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!(list->items[i]->lists & WD_IN_ENDED)) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
}

void wd_rpc_free_ended(wd_rpc *rpc) {
    if (rpc->ended.count == 0) {
        return;
    }
    strike_ended(&rpc->writers);
    strike_ended(&rpc->runnable);
    strike_ended(&rpc->throttled);
    strike_ended(&rpc->holders);
    while (rpc->ended.count) {
        free_session(rpc->ended.items[--rpc->ended.count]);
    }
}

void wd_rpc_close_sessions(wd_rpc *rpc, const char *code, const char *message) {
    for (size_t i = 0; i < rpc->sessions.count; i++) {
        wd_session_close(rpc->sessions.items[i], code, message);
    }
}

void wd_rpc_withhold_output(wd_rpc *rpc) {
    for (size_t i = 0; i < rpc->sessions.count; i++) {
        wd_session *session = rpc->sessions.items[i];
        if (!session->closing) {
            wd_session_output(session)->size = 0;
        }
    }
}

void wd_rpc_abandon(wd_rpc *rpc, const char *cause) {
    wd_error error;
    wd_fail(&error, WD_STORAGE_ERROR, "%s", cause);
    for (size_t i = 0; i < rpc->sessions.count; i++) {
        wd_session *session = rpc->sessions.items[i];
        if (!session->released && !session->closing) {
            wd_replies_fail_writes(session, &error);
            wd_session_close(session, "reopening", error.message);
        }
    }
}

void wd_rpc_free(wd_rpc *rpc) {
    while (rpc->sessions.count) {
        free_session(rpc->sessions.items[rpc->sessions.count - 1]);
    }
    wd_sessions *lists[] = {&rpc->sessions, &rpc->writers, &rpc->runnable,
                            &rpc->holders,  &rpc->ended,   &rpc->throttled};
    for (size_t i = 0; i < WD_COUNT(lists); i++) {
        wd_vector_free(lists[i]);
    }
    wd_string_map_free(&rpc->by_identity);
    wd_host_requests_free(rpc);
    msgpack_zone_destroy(&rpc->zone);
}
