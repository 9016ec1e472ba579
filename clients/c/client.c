/* The public client: a session (core/) on a TCP transport (transport/), and the calls that wait. */
#include <math.h>
#include <stdio.h>

#include "base/error_fields.h"
#include "client/load.h"
#include "core/session.h"
#include "transport/tcp.h"

enum { LONGEST_WAIT_MS = 60 * 1000 };

struct wd_client {
    wd_tcp *tcp;
    wd_client_session *session;
    const wd_client_status *status; /* the session's */
    bool in_callbacks;
    char key[33];
};

/* It takes `tcp` over, which may be NULL after a failure. */
static wd_client *create(const wd_client_def *def, const wd_tap *tap, wd_tcp *tcp,
                         wd_error *error) {
    if (!tcp) {
        return NULL;
    }
    wd_client *client = WD_NEW(wd_client);
    client->tcp = tcp;
    client->session = wd_client_session_create(def, tap, wd_tcp_transport(tcp), client, error);
    if (!client->session) {
        wd_tcp_destroy(tcp);
        free(client);
        return NULL;
    }
    client->status = wd_client_session_status(client->session);
    return client;
}

wd_client *wd_client_open(const wd_client_def *def, wd_error *error) {
    static const wd_client_def defaults = {0};
    def = def ? def : &defaults;
    return create(def, NULL, wd_tcp_create(def->tls || def->ca_file, def->ca_file, error), error);
}

wd_client *wd_client_open_beside(const wd_client *first, wd_client_def def, const wd_tap *tap) {
    def.server = first->status->address.text;
    wd_client *client = create(&def, tap, wd_tcp_create_like(first->tcp), NULL);
    WD_CHECK(client);
    return client;
}

/* From a callback it only begins, and the poll that ran the callback calls it again. */
void wd_client_close(wd_client *client) {
    if (!client) {
        return;
    }
    wd_client_session_begin_closing(client->session);
    if (!client->in_callbacks) {
        client->in_callbacks = true;
        wd_client_session_destroy(client->session);
        wd_tcp_destroy(client->tcp);
        free(client);
    }
}

struct pollfd wd_client_interest(const wd_client *client, double *wait_seconds) {
    double until = wd_client_session_deadline(client->session);
    struct pollfd interest = wd_tcp_interest(client->tcp, &until);
    *wait_seconds = fmax(until - wd_tcp_transport(client->tcp)->now(), 0);
    return interest;
}

static void wait_for_work(const wd_client *client, int wait_ms) {
    double wait_seconds;
    struct pollfd interest = wd_client_interest(client, &wait_seconds);
    double due_ms = ceil(wait_seconds * 1000);
    (void)poll(&interest, 1, (int)fmin(due_ms, wait_ms < 0 ? LONGEST_WAIT_MS : wait_ms));
}

static void advance(wd_client *client, int wait_ms) {
    if (wait_ms) {
        wait_for_work(client, wait_ms);
    }
    client->in_callbacks = true;
    wd_client_session_advance(client->session);
    client->in_callbacks = false;
}

wd_client_state wd_client_poll(wd_client *client, int wait_ms) {
    if (client->in_callbacks || client->status->state == WD_CLIENT_CLOSED) {
        return client->status->state;
    }
    advance(client, wait_ms);
    if (client->status->is_closing) {
        wd_client_close(client);
        return WD_CLIENT_CLOSED;
    }
    wd_copies_sweep(wd_client_session_copies(client->session));
    return client->status->state;
}

wd_client *wd_client_connect(const wd_client_def *def, wd_error *error) {
    wd_client *client = wd_client_open(def, error);
    if (!client) {
        return NULL;
    }
    while (!client->status->joined && client->status->failure.code == WD_OK) {
        advance(client, -1);
    }
    if (client->status->joined && !client->status->is_closing) {
        return client;
    }
    if (client->status->joined) {
        wd_fail(error, WD_UNREACHABLE, "a callback closed the client");
    } else {
        wd_fail_from(error, client->status->failure.code, &client->status->failure, "%s",
                     client->status->failure.message);
    }
    wd_client_close(client);
    return NULL;
}

static bool check_not_closed(const wd_client *client, wd_error *error) {
    const wd_error *failure = &client->status->failure;
    return client->status->state != WD_CLIENT_CLOSED ||
           wd_fail_from(error, WD_UNREACHABLE, failure, "the client is closed: %s",
                        failure->message);
}

static bool send_request(wd_client *client, wd_reply_fn *on_reply, void *user, const char *format,
                         va_list *arguments, wd_error *error) {
    return check_not_closed(client, error) &&
           wd_request_queue_send(wd_client_session_requests(client->session), on_reply, user,
                                 format, arguments, error);
}

bool wd_client_send(wd_client *client, wd_reply_fn *on_reply, void *user, wd_error *error,
                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool sent = send_request(client, on_reply, user, format, &arguments, error);
    va_end(arguments);
    return sent;
}

typedef struct outcome {
    bool known;
    wd_data *result;
    wd_error *error;
} outcome;

static void note_outcome(void *user, const wd_data *result, const wd_error *error) {
    outcome *awaited = user;
    awaited->known = true;
    if (error) {
        wd_fail_from(awaited->error, error->code, error, "%s", error->message);
    } else {
        awaited->result = wd_data_copy(result);
    }
}

wd_data *wd_client_call(wd_client *client, wd_error *error, const char *format, ...) {
    if (client->in_callbacks) {
        wd_fail(error, WD_CONFLICT, "a callback cannot wait for a reply: use wd_client_send");
        return NULL;
    }
    outcome awaited = {.error = error};
    va_list arguments;
    va_start(arguments, format);
    bool sent = send_request(client, note_outcome, &awaited, format, &arguments, error);
    va_end(arguments);
    /* A client that closes has ended every request, and may be gone. */
    while (sent && !awaited.known && wd_client_poll(client, -1) != WD_CLIENT_CLOSED) {
    }
    return awaited.result;
}

bool wd_client_notify(wd_client *client, wd_error *error, const char *format, ...) {
    if (client->status->state == WD_CLIENT_CONNECTING) {
        return wd_fail(error, WD_UNREACHABLE, "not connected to %s", client->status->address.text);
    }
    va_list arguments;
    va_start(arguments, format);
    bool sent = check_not_closed(client, error) &&
                wd_request_queue_notify(wd_client_session_requests(client->session), format,
                                        &arguments, error);
    va_end(arguments);
    return sent;
}

wd_copy *wd_client_subscribe(wd_client *client, const wd_copy_def *def, wd_error *error,
                             const char *format, ...) {
    if (!check_not_closed(client, error)) {
        return NULL;
    }
    va_list arguments;
    va_start(arguments, format);
    wd_copy *copy =
        wd_copies_add(wd_client_session_copies(client->session), def, format, &arguments, error);
    va_end(arguments);
    return copy;
}

const wd_data *wd_client_joined(const wd_client *client) {
    return client->status->joined;
}

const wd_data *wd_client_refusal(const wd_client *client) {
    return wd_request_queue_refusal(wd_client_session_requests(client->session));
}

void wd_client_set_token(wd_client *client, const char *token) {
    wd_client_session_set_token(client->session, token);
}

const char *wd_client_key(wd_client *client) {
    uint64_t halves[2];
    wd_tcp_transport(client->tcp)->random(halves, sizeof halves);
    (void)snprintf(client->key, sizeof client->key, "%016" PRIx64 "%016" PRIx64, halves[0],
                   halves[1]);
    return client->key;
}
