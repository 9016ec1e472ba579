#include "requests.h"

#include <math.h>

#include "base/error_fields.h"
#include "format.h"
#include "protocol/limits.h"
#include "protocol/methods.h"

enum { MOST_SENDINGS = 8, DEFAULT_KEY_SECONDS = 600 };

static const size_t MOST_WAITING_BYTES = 64 * WD_MIB;

typedef struct wd_pending {
    struct wd_pending *next;
    uint64_t id;
    wd_reply_fn *on_reply;
    void *user;

    bool own, reads, slow;
    double key_seconds; /* how long the daemon keeps its key; zero without one */
    unsigned sendings;
    double first_sent;
    double waiting_since; /* for a connection; never earlier than that of the one before it */

    size_t size_bytes;
    uint8_t packed[];
} wd_pending;

static double key_seconds_of(const wd_method *method, const msgpack_object *args) {
    msgpack_object_array items = args->via.array;
    if (!method->options || items.size != method->most_args ||
        !wd_object_get(&items.ptr[items.size - 1], "key")) {
        return 0;
    }
    long double seconds = DEFAULT_KEY_SECONDS;
    wd_object_number(wd_object_get(&items.ptr[items.size - 1], "key_seconds"), &seconds);
    return (double)seconds;
}

/* A method that this library does not know is taken for a write with no key. */
static void classify(wd_pending *request, const char *name, const msgpack_object *args) {
    const wd_method *method = wd_method_find(wd_bytes_of(name), NULL);
    if (method) {
        request->reads = method->kind == WD_READ && !(method->flags & (WD_SESSION | WD_PAGED));
        request->slow = method->kind == WD_BETWEEN;
        request->key_seconds = key_seconds_of(method, args);
    }
}

static wd_pending *make_request(wd_client *client, const char *format, va_list *arguments,
                                bool wants_reply, wd_error *error) {
    wd_arena arena = {0};
    const char *method;
    msgpack_object args;
    wd_pending *request = NULL;
    if (wd_format_request(&arena, format, arguments, &method, &args, error)) {
        wd_buffer out = {0};
        wd_buffer_extend(&out, sizeof *request);
        if (wants_reply) {
            wd_pack_request_head(&out, ++client->last_id, method);
        } else {
            wd_pack_notification_head(&out, method);
        }
        wd_pack_object(&out, &args);
        request = (wd_pending *)out.data;
        *request = (wd_pending){.id = client->last_id, .size_bytes = out.size - sizeof *request};
        classify(request, method, &args);
    }
    wd_arena_free(&arena);
    return request;
}

static void transmit(wd_client *client, wd_pending *request) {
    if (request->sendings++ == 0) {
        request->first_sent = wd_client_now();
    }
    wd_link_write(client->link, (wd_bytes){request->packed, request->size_bytes});
}

static void append(wd_client *client, wd_pending *request) {
    request->next = NULL;
    *(client->first ? &client->last->next : &client->first) = request;
    client->last = request;
    client->pending_bytes += sizeof *request + request->size_bytes;
}

static void submit(wd_client *client, wd_pending *request, wd_reply_fn *on_reply, void *user) {
    request->on_reply = on_reply;
    request->user = user;
    request->waiting_since = wd_client_now();
    if (client->state == WD_CLIENT_READY) {
        if (!client->first) {
            client->silent_since = request->waiting_since;
        }
        transmit(client, request);
    }
    append(client, request);
}

static bool check_room(const wd_client *client, wd_error *error) {
    if (client->state == WD_CLIENT_CLOSED) {
        return wd_fail_from(error, WD_UNREACHABLE, &client->failure, "the client is closed: %s",
                            client->failure.message);
    }
    size_t unsent_bytes = client->link ? wd_link_unsent_bytes(client->link) : 0;
    return WD_MAX(client->pending_bytes, unsent_bytes) < MOST_WAITING_BYTES ||
           wd_fail(error, WD_OVERLOADED, "over %zu bytes of requests are waiting: poll first",
                   MOST_WAITING_BYTES);
}

bool wd_requests_send(wd_client *client, wd_reply_fn *on_reply, void *user, const char *format,
                      va_list *arguments, wd_error *error) {
    wd_pending *request =
        check_room(client, error) ? make_request(client, format, arguments, true, error) : NULL;
    if (request) {
        submit(client, request, on_reply, user);
    }
    return request != NULL;
}

void wd_requests_send_own(wd_client *client, wd_reply_fn *on_reply, void *user, const char *format,
                          ...) {
    va_list arguments;
    va_start(arguments, format);
    wd_pending *request = make_request(client, format, &arguments, true, NULL);
    va_end(arguments);
    WD_CHECK(request && client->state == WD_CLIENT_READY);
    request->own = true;
    submit(client, request, on_reply, user);
}

bool wd_client_send(wd_client *client, wd_reply_fn *on_reply, void *user, wd_error *error,
                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool sent = wd_requests_send(client, on_reply, user, format, &arguments, error);
    va_end(arguments);
    return sent;
}

bool wd_client_notify(wd_client *client, wd_error *error, const char *format, ...) {
    if (!check_room(client, error)) {
        return false;
    }
    if (client->state != WD_CLIENT_READY) {
        return wd_fail(error, WD_UNREACHABLE, "not connected to %s", client->address.text);
    }
    va_list arguments;
    va_start(arguments, format);
    wd_pending *request = make_request(client, format, &arguments, false, error);
    va_end(arguments);
    if (!request) {
        return false;
    }
    transmit(client, request);
    free(request);
    return true;
}

/* The request is already out of the queue, so its callback may add to that. */
static void finish(wd_client *client, wd_pending *request, const wd_data *result,
                   const wd_error *error, const msgpack_object *refusal) {
    if (!request->own) {
        wd_data_free(client->refusal);
        client->refusal = refusal ? wd_data_from_object(refusal) : NULL;
    }
    if (request->on_reply) {
        request->on_reply(request->user, result, error);
    }
    free(request);
}

static wd_pending *take(wd_client *client, uint64_t id) {
    wd_pending *before = NULL, *request = client->first;
    for (; request && request->id != id; request = request->next) {
        before = request;
    }
    if (request) {
        *(before ? &before->next : &client->first) = request->next;
        client->last = request == client->last ? before : client->last;
        client->pending_bytes -= sizeof *request + request->size_bytes;
    }
    return request;
}

void wd_requests_on_reply(wd_client *client, const wd_message *reply) {
    wd_pending *request = take(client, reply->id);
    if (!request) {
        return;
    }
    if (wd_object_is_nil(reply->error)) {
        wd_data *result = request->on_reply ? wd_data_from_object(reply->result) : NULL;
        finish(client, request, result, NULL, NULL);
        wd_data_free(result);
    } else {
        wd_error error = wd_error_from_object(reply->error, WD_REJECTED);
        finish(client, request, NULL, &error, reply->error);
    }
}

/* Says whether it may have taken effect, whatever it was that ended the connection. */
static void fail_unanswered(wd_client *client, wd_pending *request) {
    const wd_error *cause = &client->failure;
    wd_error error = *cause;
    if (request->sendings) {
        wd_fail_from(&error, WD_CONNECTION_LOST, cause, "%s%s", cause->message,
                     request->reads ? "" : "; the request may or may not have taken effect");
    } else if (cause->code == WD_OK) {
        wd_fail(&error, WD_UNREACHABLE, "cannot reach %s: no answer in %g s", client->address.text,
                client->def.timeout_seconds);
    } else if (cause->code == WD_CONNECTION_LOST || cause->code == WD_STORAGE_ERROR) {
        error.code = WD_UNREACHABLE;
    }
    finish(client, request, NULL, &error, NULL);
}

/* Sorts the whole queue before any callback runs, so that new requests come after the old. */
static void sift(wd_client *client, bool (*keeps)(const wd_client *, wd_pending *, double now)) {
    double now = wd_client_now();
    wd_pending *request = client->first, *failed = NULL, **failed_end = &failed;
    client->first = client->last = NULL;
    client->pending_bytes = 0;
    for (wd_pending *next; request; request = next) {
        next = request->next;
        if (request->own) {
            free(request);
        } else if (keeps(client, request, now)) {
            append(client, request);
        } else {
            request->next = NULL;
            *failed_end = request;
            failed_end = &request->next;
        }
    }
    for (wd_pending *next; failed; failed = next) {
        next = failed->next;
        fail_unanswered(client, failed);
    }
}

/* Half of a key's time is left as a margin for the journey and the daemon's queue. */
static bool may_repeat(const wd_pending *request, double now) {
    return request->sendings < MOST_SENDINGS &&
           (request->reads || now - request->first_sent < request->key_seconds / 2);
}

static bool may_wait(const wd_client *client, wd_pending *request, double now) {
    return client->state != WD_CLIENT_CLOSED &&
           now < request->waiting_since + client->def.timeout_seconds &&
           (request->sendings == 0 || may_repeat(request, now));
}

static bool may_wait_as_another(const wd_client *client, wd_pending *request, double now) {
    return may_wait(client, request, now) && (request->sendings == 0 || request->reads);
}

static bool begins_to_wait(const wd_client *client, wd_pending *request, double now) {
    request->waiting_since = now;
    return may_wait(client, request, now);
}

void wd_requests_cut_off(wd_client *client, bool was_ready) {
    sift(client, was_ready ? begins_to_wait : may_wait);
}

void wd_requests_expire(wd_client *client, bool new_identity) {
    sift(client, new_identity ? may_wait_as_another : may_wait);
}

double wd_requests_deadline(const wd_client *client) {
    return client->state == WD_CLIENT_CONNECTING && client->first
               ? client->first->waiting_since + client->def.timeout_seconds
               : INFINITY;
}

void wd_requests_resume(wd_client *client) {
    for (wd_pending *request = client->first; request; request = request->next) {
        transmit(client, request);
    }
}

bool wd_requests_may_take_long(const wd_client *client) {
    return client->first && client->first->slow;
}

const wd_data *wd_client_refusal(const wd_client *client) {
    return client->refusal;
}
