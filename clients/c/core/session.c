#include "core/session.h"

#include <math.h>

#include "base/arena.h"
#include "base/error_fields.h"
#include "core/delta.h"
#include "protocol/frame.h"
#include "protocol/limits.h"

enum { MOST_REDIRECTS = 8, KEPT_INPUT_BYTES = 1024 * 1024, ZONE_CHUNK_BYTES = 16 * 1024 };

static const wd_frame_limits frame_limits = {
    .message_bytes = WD_GIB,
    .message_depth = WD_DEEPEST_MESSAGE,
    .message_elements = 128 * WD_MIB,
};

static const double FIRST_BACKOFF_SECONDS = 0.1;

/* The others go on pointing at a node that has died for half of its lease, by default 3 s. */
static const double MISDIRECTION_SECONDS = 5, MISDIRECTION_PAUSE_SECONDS = 0.25;

struct wd_client_session {
    wd_client_def def; /* its strings lie in `strings` */
    wd_arena strings;
    char *token;
    wd_data *join_args;
    wd_tap tap; /* all zero for none */
    wd_client *handle;

    wd_transport *transport;
    wd_request_queue *requests;
    wd_copies *copies;
    wd_client_status status;

    wd_servers servers;
    unsigned redirects;
    double first_redirected; /* or zero */
    double ready_since, heard_at, next_attempt;
    double backoff_seconds;

    bool is_open;             /* the transport; false between attempts */
    wd_error closing_notice;  /* the daemon's `closing` notification, if there was one */
    wd_error transport_error; /* the connection is dropped for it once the backlog is handled */
    wd_buffer input;
    bool has_backlog; /* the last poll left messages in `input`, so no more is read yet */
    wd_scanner scanner;
    msgpack_zone zone;
};

static double now_of(const wd_client_session *session) {
    return session->transport->now();
}

static void announce(wd_client_session *session, const wd_error *why) {
    if (session->def.on_state && !session->status.is_closing) {
        session->def.on_state(session->def.user, session->handle, session->status.state, why);
    }
}

static void close_transport(wd_client_session *session) {
    session->transport->close(session->transport);
    session->is_open = false;
    session->closing_notice.code = session->transport_error.code = WD_OK;
    session->has_backlog = false;
}

/* The wait doubles, and is spread out so that a daemon's clients do not all come back at once. A
 * connection that fails as soon as it is made does not count as a success. */
static void back_off(wd_client_session *session, bool was_ready) {
    double now = now_of(session), longest = session->def.longest_backoff_seconds;
    if (was_ready && now - session->ready_since >= longest) {
        session->backoff_seconds = 0;
    }
    session->backoff_seconds =
        fmin(fmax(2 * session->backoff_seconds, FIRST_BACKOFF_SECONDS), longest);
    uint8_t jitter;
    session->transport->random(&jitter, sizeof jitter);
    session->next_attempt = now + session->backoff_seconds * (0.5 + 0.5 * jitter / UINT8_MAX);
}

/* A client that has joined before tries again in any case. */
static bool may_have_been_misdirected(const wd_client_session *session, const wd_error *why) {
    double patience_seconds = fmin(MISDIRECTION_SECONDS, session->def.timeout_seconds);
    return !session->status.joined && why->code == WD_UNREACHABLE &&
           session->first_redirected > 0 &&
           now_of(session) < session->first_redirected + patience_seconds;
}

static void end_connection(wd_client_session *session, const wd_error *why, bool for_good) {
    bool was_ready = session->status.state == WD_CLIENT_READY;
    bool has_other_server = wd_servers_rotate(&session->servers, &session->status.address);
    session->status.address = session->servers.all.items[session->servers.at];
    session->redirects = 0;
    close_transport(session);
    if (has_other_server && !was_ready && !for_good) {
        session->next_attempt = 0; /* an attempt has not failed until it has tried them all */
        return;
    }
    session->servers.tried_count = 0;
    if (!for_good && may_have_been_misdirected(session, why)) {
        session->next_attempt = now_of(session) + MISDIRECTION_PAUSE_SECONDS;
        return;
    }
    session->status.failure = *why;
    session->status.state =
        for_good || session->def.no_reconnect ? WD_CLIENT_CLOSED : WD_CLIENT_CONNECTING;
    back_off(session, was_ready);
    wd_copies_cut_off(session->copies);
    wd_request_queue_cut_off(session->requests, &session->status.failure,
                             session->status.state == WD_CLIENT_CLOSED);
    announce(session, &session->status.failure);
}

static void lose_connection(wd_client_session *session, const wd_error *cause) {
    wd_error why;
    bool untrusted = cause->code == WD_UNAUTHENTICATED;
    if (session->closing_notice.code != WD_OK) {
        wd_fail_from(&why, session->closing_notice.code, &session->closing_notice,
                     "%s closed the connection: %s", session->status.address.text,
                     session->closing_notice.message);
    } else if (session->status.state == WD_CLIENT_READY) {
        wd_fail_from(&why, WD_CONNECTION_LOST, cause, "lost the connection to %s: %s",
                     session->status.address.text, cause->message);
    } else {
        wd_fail_from(&why, WD_UNREACHABLE, cause, "cannot reach %s%s: %s",
                     session->status.address.text,
                     session->redirects ? ", to which a node redirected" : "", cause->message);
    }
    if (why.code == WD_UNREACHABLE) {
        const char *kind = session->transport_error.code == WD_CONNECTION_LOST ||
                                   session->closing_notice.code != WD_OK
                               ? "protocol"
                           : session->redirects ? "redirect"
                                                : "address";
        wd_error_add_text(&why, WD_ERROR_KIND, wd_bytes_of(kind));
    }
    end_connection(session, &why, untrusted || why.code == WD_KICKED);
}

static void pack_option(wd_buffer *out, size_t *count, const char *key, const char *text) {
    if (text) {
        wd_pack_text(out, key);
        wd_pack_text(out, text);
        ++*count;
    }
}

/* Nothing follows it until it is answered: after a refusal, that would reach the wrong world. */
static void send_join(wd_client_session *session) {
    wd_buffer out = {0};
    wd_pack_request_head(&out, WD_JOIN_ID, "join");
    wd_pack_array(&out, 2);
    wd_pack_text(&out, session->def.world);
    size_t head = wd_pack_open(&out), count = 0;
    pack_option(&out, &count, "token", session->token);
    pack_option(&out, &count, "identity", session->def.identity);
    pack_option(&out, &count, "role", session->def.role);
    pack_option(&out, &count, "ack", session->def.ack_applied ? "applied" : NULL);
    if (session->join_args) {
        wd_pack_text(&out, "args");
        wd_pack_object(&out, wd_data_object(session->join_args));
        count++;
    }
    wd_pack_close_map(&out, head, count);
    session->transport->write(session->transport, wd_buffer_bytes(&out));
    wd_buffer_free(&out);
}

static void begin_attempt(wd_client_session *session) {
    wd_error cause;
    wd_buffer_reset(&session->input, KEPT_INPUT_BYTES);
    session->scanner = (wd_scanner){0};
    session->heard_at = now_of(session);
    session->is_open =
        session->transport->open(session->transport, &session->status.address, &cause);
    if (session->is_open) {
        send_join(session);
    } else {
        lose_connection(session, &cause);
    }
}

static bool follow_redirect(wd_client_session *session, const msgpack_object *refusal) {
    wd_data *address = wd_data_from_object(wd_object_get(refusal, "address"));
    bool followed = session->redirects++ < MOST_REDIRECTS &&
                    wd_server_address_parse(wd_data_text(address), &session->status.address, NULL);
    wd_data_free(address);
    if (followed) {
        close_transport(session);
        session->next_attempt = 0;
        session->first_redirected =
            session->first_redirected > 0 ? session->first_redirected : now_of(session);
    }
    return followed;
}

static void on_join_refused(wd_client_session *session, const msgpack_object *refusal) {
    wd_error why = wd_error_from_object(refusal, WD_UNREACHABLE);
    if (why.code == WD_REDIRECT && follow_redirect(session, refusal)) {
        return;
    }
    bool may_pass = why.code == WD_OVERLOADED || why.code == WD_STORAGE_ERROR ||
                    why.code == WD_REDIRECT || why.code == WD_UNREACHABLE;
    end_connection(session, &why, !may_pass);
}

static void expire_requests(wd_client_session *session, bool new_identity) {
    wd_error cause = session->status.failure;
    if (cause.code == WD_OK) {
        wd_fail_named(&cause, WD_UNREACHABLE, "address", (wd_bytes){0},
                      "cannot reach %s: no answer in %g s", session->status.address.text,
                      session->def.timeout_seconds);
    }
    wd_request_queue_expire(session->requests, &cause, new_identity);
}

static bool same_in_both(const wd_data *a, const wd_data *b, const char *key) {
    return wd_data_equal(wd_data_get(a, key), wd_data_get(b, key));
}

static void on_join(wd_client_session *session, const wd_message *reply) {
    if (!wd_object_is_nil(reply->error)) {
        on_join_refused(session, reply->error);
        return;
    }
    wd_data *joined = wd_data_from_object(reply->result);
    if (wd_data_uint(wd_data_get(joined, "protocol")) != WD_PROTOCOL_VERSION) {
        wd_error why;
        wd_fail(&why, WD_UNREACHABLE, "%s does not speak version %d of worldd's protocol",
                session->status.address.text, WD_PROTOCOL_VERSION);
        wd_data_free(joined);
        end_connection(session, &why, true);
        return;
    }
    bool same_identity = same_in_both(joined, session->status.joined, "identity");
    bool same_epoch = same_in_both(joined, session->status.joined, "epoch");
    wd_data_free(session->status.joined);
    session->status.joined = joined;
    wd_servers_learn(&session->servers, wd_data_get(joined, "nodes"));
    if (wd_data_size_bytes(wd_data_get(joined, "token"))) {
        wd_client_session_set_token(session, wd_data_text(wd_data_get(joined, "token")));
    }

    /* These run callbacks, whose requests must queue behind the older ones. */
    expire_requests(session, !same_identity);
    if (!same_epoch) {
        wd_copies_empty(session->copies);
    }
    session->status.state = WD_CLIENT_READY;
    session->ready_since = now_of(session);
    wd_request_queue_resume(session->requests);
    wd_copies_resume(session->copies);
    announce(session, NULL);
}

static void deliver_event(const wd_client_session *session, const msgpack_object *body) {
    if (session->def.on_event) {
        wd_data *event = wd_data_from_object(body);
        session->def.on_event(session->def.user, wd_data_text(wd_data_get(event, "name")),
                              wd_data_get(event, "payload"),
                              wd_data_uint(wd_data_get(event, "tick")));
        wd_data_free(event);
    }
}

static void deliver_notify_failure(const wd_client_session *session, const msgpack_object *body) {
    if (session->def.on_notify_failed) {
        wd_error error = wd_error_from_object(body, WD_REJECTED);
        wd_data *method = wd_data_from_object(wd_object_get(body, "method"));
        session->def.on_notify_failed(session->def.user, wd_data_text(method), &error);
        wd_data_free(method);
    }
}

/* Before `join` is answered, "bad_request" means the wrong kind of port, not a caller's mistake. */
static void note_closing(wd_client_session *session, const msgpack_object *body) {
    bool ready = session->status.state == WD_CLIENT_READY;
    session->closing_notice =
        wd_error_from_object(body, ready ? WD_CONNECTION_LOST : WD_UNREACHABLE);
    if (!ready && session->closing_notice.code == WD_BAD_REQUEST) {
        session->closing_notice.code = WD_UNREACHABLE;
    }
}

static bool is_named(const wd_message *message, const char *name) {
    return wd_bytes_equal(message->method, wd_bytes_of(name));
}

static bool tap_delta(const wd_tap *tap, const msgpack_object *delta) {
    wd_copy_status status = {0};
    wd_bytes packed;
    if (!wd_object_text(delta, &packed)) {
        const msgpack_object *complete = wd_object_get(delta, "complete");
        status.complete = wd_object_is(complete, MSGPACK_OBJECT_BOOLEAN) && complete->via.boolean;
        wd_object_uint(wd_object_get(delta, "seq"), &status.seq);
    } else if (!wd_packed_status(packed, &status)) {
        return false;
    }
    tap->on_delta(tap->user, status.complete, status.seq);
    return true;
}

/* False if it is malformed. One that this library does not know is ignored. */
static bool deliver_notification(wd_client_session *session, const wd_message *message) {
    const msgpack_object *body =
        message->args->via.array.size ? message->args->via.array.ptr : NULL;
    if (session->tap.on_delta && (is_named(message, "packed") || is_named(message, "delta"))) {
        return tap_delta(&session->tap, body);
    }
    if (is_named(message, "packed")) {
        return wd_copies_on_packed(session->copies, body, &session->zone);
    }
    if (is_named(message, "delta")) {
        return wd_copies_on_plain(session->copies, body);
    }
    if (is_named(message, "event")) {
        deliver_event(session, body);
    } else if (is_named(message, "error")) {
        deliver_notify_failure(session, body);
    } else if (is_named(message, "closing")) {
        note_closing(session, body);
    }
    return true;
}

static bool deliver(wd_client_session *session, wd_bytes packed) {
    msgpack_object object;
    wd_message message;
    if (!wd_object_unpack(packed, &session->zone, &object) ||
        !wd_message_read(&object, &message, NULL) || message.kind == WD_REQUEST) {
        return false;
    }
    if (session->tap.on_message) {
        session->tap.on_message(session->tap.user, packed.size,
                                message.kind == WD_NOTIFICATION && is_named(&message, "event"));
    }
    if (message.kind == WD_NOTIFICATION) {
        return deliver_notification(session, &message);
    }
    if (session->status.state == WD_CLIENT_READY) {
        wd_request_queue_on_reply(session->requests, &message);
    } else if (message.id == WD_JOIN_ID) {
        on_join(session, &message);
    }
    return true;
}

static void refuse_stream(wd_client_session *session, const char *cause) {
    wd_error why;
    wd_fail_named(&why,
                  session->status.state == WD_CLIENT_READY ? WD_CONNECTION_LOST : WD_UNREACHABLE,
                  "protocol", (wd_bytes){0}, "cannot read what %s sent: %s",
                  session->status.address.text, cause);
    end_connection(session, &why, true);
}

/* Stops early if a message ends the connection, or the poll's budget is spent. */
static void deliver_input(wd_client_session *session) {
    wd_buffer *input = &session->input;
    size_t used_bytes = 0, size_bytes;
    double deadline = now_of(session) + session->def.poll_budget_seconds;
    session->has_backlog = false;
    while (session->is_open && !session->status.is_closing && used_bytes < input->size) {
        if (used_bytes && now_of(session) >= deadline) {
            session->has_backlog = true;
            break;
        }
        wd_bytes rest = {input->data + used_bytes, input->size - used_bytes};
        wd_error cause;
        wd_scan scan = wd_frame_scan(&session->scanner, rest, &frame_limits, &size_bytes, &cause);
        if (scan == WD_SCAN_MORE) {
            break;
        }
        if (scan == WD_SCAN_FAILED) {
            refuse_stream(session, cause.message);
            break;
        }
        if (!deliver(session, (wd_bytes){rest.data, size_bytes})) {
            refuse_stream(session, "it is not worldd's protocol");
        }
        msgpack_zone_clear(&session->zone);
        used_bytes += size_bytes;
    }
    wd_buffer_consume(input, used_bytes);
    if (input->size == 0) {
        wd_buffer_reset(input, KEPT_INPUT_BYTES);
    }
}

static bool is_idle(const wd_client_session *session) {
    return session->status.state == WD_CLIENT_READY && wd_request_queue_is_empty(session->requests);
}

static double silence_deadline(const wd_client_session *session) {
    if (session->status.state == WD_CLIENT_READY &&
        wd_request_queue_may_take_long(session->requests)) {
        return INFINITY;
    }
    double silent_since = fmax(session->heard_at, wd_request_queue_busy_since(session->requests));
    return silent_since + session->def.timeout_seconds * (is_idle(session) ? 0.5 : 1);
}

double wd_client_session_deadline(const wd_client_session *session) {
    if (session->status.state == WD_CLIENT_CLOSED) {
        return INFINITY;
    }
    if (session->has_backlog) {
        return 0;
    }
    double own = session->is_open ? silence_deadline(session) : session->next_attempt;
    return fmin(own, wd_request_queue_deadline(session->requests));
}

static void check_silence(wd_client_session *session) {
    if (now_of(session) < silence_deadline(session)) {
        return;
    }
    if (is_idle(session)) {
        wd_request_queue_send_own(session->requests, NULL, NULL, "ping()");
        return;
    }
    wd_error cause;
    wd_fail(&cause, WD_CONNECTION_LOST, "no answer in %g s", session->def.timeout_seconds);
    lose_connection(session, &cause);
}

/* Returns whether there was any sign of life. */
static bool move_bytes(wd_client_session *session) {
    size_t had_bytes = session->input.size,
           unsent_bytes = session->transport->unsent_bytes(session->transport);
    if (session->transport_error.code == WD_OK) {
        session->transport->advance(session->transport,
                                    session->has_backlog ? NULL : &session->input,
                                    &session->transport_error);
    }
    return session->has_backlog || session->input.size > had_bytes ||
           session->transport->unsent_bytes(session->transport) < unsent_bytes;
}

static void exchange(wd_client_session *session) {
    bool lively = move_bytes(session);
    if (lively) {
        session->heard_at = now_of(session);
    }
    deliver_input(session);
    if (!session->is_open || session->has_backlog) {
        return;
    }
    if (session->transport_error.code != WD_OK || session->closing_notice.code != WD_OK) {
        lose_connection(session, &session->transport_error);
    } else if (!lively) {
        check_silence(session);
    }
}

void wd_client_session_advance(wd_client_session *session) {
    if (!session->is_open && now_of(session) >= session->next_attempt) {
        begin_attempt(session);
    }
    if (session->is_open) {
        exchange(session);
    }
    if (now_of(session) >= wd_request_queue_deadline(session->requests)) {
        expire_requests(session, false);
    }
}

static const char *keep(wd_client_session *session, const char *text) {
    return text ? wd_arena_strdup(&session->strings, text) : NULL;
}

static void adopt(wd_client_session *session, const wd_client_def *def) {
    session->def = *def;
    session->def.world = keep(session, def->world ? def->world : "main");
    session->def.identity = keep(session, def->identity);
    session->def.role = keep(session, def->role);
    session->def.timeout_seconds = def->timeout_seconds > 0 ? def->timeout_seconds : 30;
    session->def.longest_backoff_seconds =
        def->longest_backoff_seconds > 0 ? def->longest_backoff_seconds : 5;
    session->def.poll_budget_seconds =
        def->poll_budget_seconds > 0 ? def->poll_budget_seconds : 0.004;
    session->join_args = def->join_args ? wd_data_copy(def->join_args) : NULL;
    wd_client_session_set_token(session, def->token);
}

wd_client_session *wd_client_session_create(const wd_client_def *def, const wd_tap *tap,
                                            wd_transport *transport, wd_client *handle,
                                            wd_error *error) {
    wd_servers servers = {0};
    if (!wd_servers_parse(&servers, def->server ? def->server : "127.0.0.1", error)) {
        wd_servers_free(&servers);
        return NULL;
    }
    wd_client_session *session = WD_NEW(wd_client_session);
    *session = (wd_client_session){.tap = tap ? *tap : (wd_tap){0},
                                   .handle = handle,
                                   .transport = transport,
                                   .servers = servers,
                                   .status.address = servers.all.items[0]};
    WD_CHECK(msgpack_zone_init(&session->zone, ZONE_CHUNK_BYTES));
    adopt(session, def);
    session->requests = wd_request_queue_create(transport, session->def.timeout_seconds);
    session->copies = wd_copies_create(session->requests);
    return session;
}

void wd_client_session_begin_closing(wd_client_session *session) {
    session->status.is_closing = true;
    wd_copies_silence(session->copies);
}

void wd_client_session_destroy(wd_client_session *session) {
    static const wd_error closed = {WD_UNREACHABLE, "the client was closed"};
    end_connection(session, &closed, true);
    wd_copies_destroy(session->copies);
    wd_request_queue_destroy(session->requests);
    msgpack_zone_destroy(&session->zone);
    wd_buffer_free(&session->input);
    wd_data_free(session->status.joined);
    wd_data_free(session->join_args);
    wd_servers_free(&session->servers);
    wd_arena_free(&session->strings);
    free(session->token);
    free(session);
}

const wd_client_status *wd_client_session_status(const wd_client_session *session) {
    return &session->status;
}

wd_request_queue *wd_client_session_requests(const wd_client_session *session) {
    return session->requests;
}

wd_copies *wd_client_session_copies(const wd_client_session *session) {
    return session->copies;
}

void wd_client_session_set_token(wd_client_session *session, const char *token) {
    char *old = session->token;
    session->token = token ? wd_strdup(token) : NULL;
    free(old);
}
