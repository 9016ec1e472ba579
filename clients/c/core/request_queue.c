#include "core/request_queue.h"

#include <math.h>

#include "base/error_fields.h"
#include "data/format.h"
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

struct wd_request_queue {
    wd_transport *transport;
    double timeout_seconds;
    bool is_connected, is_closed;
    wd_pending *first, *last;
    size_t pending_bytes;
    uint64_t last_id;
    double busy_since;
    wd_data *refusal;
};

wd_request_queue *wd_request_queue_create(wd_transport *transport, double timeout_seconds) {
    wd_request_queue *queue = WD_NEW(wd_request_queue);
    queue->transport = transport;
    queue->timeout_seconds = timeout_seconds;
    return queue;
}

void wd_request_queue_destroy(wd_request_queue *queue) {
    WD_CHECK(!queue->first);
    wd_data_free(queue->refusal);
    free(queue);
}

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

static wd_pending *make_request(wd_request_queue *queue, const char *format, va_list *arguments,
                                bool wants_reply, wd_error *error) {
    wd_arena arena = {0};
    const char *method;
    msgpack_object args;
    wd_pending *request = NULL;
    if (wd_format_request(&arena, format, arguments, &method, &args, error)) {
        wd_buffer out = {0};
        wd_buffer_extend(&out, sizeof *request);
        if (wants_reply) {
            wd_pack_request_head(&out, ++queue->last_id, method);
        } else {
            wd_pack_notification_head(&out, method);
        }
        wd_pack_object(&out, &args);
        request = (wd_pending *)out.data;
        *request = (wd_pending){.id = queue->last_id, .size_bytes = out.size - sizeof *request};
        classify(request, method, &args);
    }
    wd_arena_free(&arena);
    return request;
}

static void transmit(wd_request_queue *queue, wd_pending *request) {
    if (request->sendings++ == 0) {
        request->first_sent = queue->transport->now();
    }
    queue->transport->write(queue->transport, (wd_bytes){request->packed, request->size_bytes});
}

static void append(wd_request_queue *queue, wd_pending *request) {
    request->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = request;
    queue->last = request;
    queue->pending_bytes += sizeof *request + request->size_bytes;
}

static void submit(wd_request_queue *queue, wd_pending *request, wd_reply_fn *on_reply,
                   void *user) {
    request->on_reply = on_reply;
    request->user = user;
    request->waiting_since = queue->transport->now();
    if (queue->is_connected) {
        if (!queue->first) {
            queue->busy_since = request->waiting_since;
        }
        transmit(queue, request);
    }
    append(queue, request);
}

static bool check_room(const wd_request_queue *queue, wd_error *error) {
    size_t unsent_bytes = queue->transport->unsent_bytes(queue->transport);
    return WD_MAX(queue->pending_bytes, unsent_bytes) < MOST_WAITING_BYTES ||
           wd_fail(error, WD_OVERLOADED, "over %zu bytes of requests are waiting: poll first",
                   MOST_WAITING_BYTES);
}

bool wd_request_queue_send(wd_request_queue *queue, wd_reply_fn *on_reply, void *user,
                           const char *format, va_list *arguments, wd_error *error) {
    wd_pending *request =
        check_room(queue, error) ? make_request(queue, format, arguments, true, error) : NULL;
    if (request) {
        submit(queue, request, on_reply, user);
    }
    return request != NULL;
}

void wd_request_queue_send_own(wd_request_queue *queue, wd_reply_fn *on_reply, void *user,
                               const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wd_pending *request = make_request(queue, format, &arguments, true, NULL);
    va_end(arguments);
    WD_CHECK(request && queue->is_connected);
    request->own = true;
    submit(queue, request, on_reply, user);
}

bool wd_request_queue_notify(wd_request_queue *queue, const char *format, va_list *arguments,
                             wd_error *error) {
    wd_pending *request =
        check_room(queue, error) ? make_request(queue, format, arguments, false, error) : NULL;
    if (!request) {
        return false;
    }
    transmit(queue, request);
    free(request);
    return true;
}

/* The request is already out of the queue, so its callback may add to that. */
static void finish(wd_request_queue *queue, wd_pending *request, const wd_data *result,
                   const wd_error *error, const msgpack_object *refusal) {
    if (!request->own) {
        wd_data_free(queue->refusal);
        queue->refusal = refusal ? wd_data_from_object(refusal) : NULL;
    }
    if (request->on_reply) {
        request->on_reply(request->user, result, error);
    }
    free(request);
}

static wd_pending *take(wd_request_queue *queue, uint64_t id) {
    wd_pending *before = NULL, *request = queue->first;
    for (; request && request->id != id; request = request->next) {
        before = request;
    }
    if (request) {
        *(before ? &before->next : &queue->first) = request->next;
        queue->last = request == queue->last ? before : queue->last;
        queue->pending_bytes -= sizeof *request + request->size_bytes;
    }
    return request;
}

void wd_request_queue_on_reply(wd_request_queue *queue, const wd_message *reply) {
    wd_pending *request = take(queue, reply->id);
    if (!request) {
        return;
    }
    if (wd_object_is_nil(reply->error)) {
        wd_data *result = request->on_reply ? wd_data_from_object(reply->result) : NULL;
        finish(queue, request, result, NULL, NULL);
        wd_data_free(result);
    } else {
        wd_error error = wd_error_from_object(reply->error, WD_REJECTED);
        finish(queue, request, NULL, &error, reply->error);
    }
}

/* Says whether it may have taken effect, whatever it was that ended the connection. */
static void fail_unanswered(wd_request_queue *queue, wd_pending *request, const wd_error *cause) {
    wd_error error = *cause;
    if (request->sendings) {
        wd_fail_from(&error, WD_CONNECTION_LOST, cause, "%s%s", cause->message,
                     request->reads ? "" : "; the request may or may not have taken effect");
    } else if (cause->code == WD_CONNECTION_LOST || cause->code == WD_STORAGE_ERROR) {
        error.code = WD_UNREACHABLE;
    }
    finish(queue, request, NULL, &error, NULL);
}

/* Sorts the whole queue before any callback runs, so that new requests come after the old. */
static void keep_or_fail(wd_request_queue *queue, const wd_error *cause,
                         bool (*keeps)(const wd_request_queue *, wd_pending *, double now)) {
    double now = queue->transport->now();
    wd_pending *request = queue->first, *failed = NULL, **failed_end = &failed;
    queue->first = queue->last = NULL;
    queue->pending_bytes = 0;
    for (wd_pending *next; request; request = next) {
        next = request->next;
        if (request->own) {
            free(request);
        } else if (keeps(queue, request, now)) {
            append(queue, request);
        } else {
            request->next = NULL;
            *failed_end = request;
            failed_end = &request->next;
        }
    }
    for (wd_pending *next; failed; failed = next) {
        next = failed->next;
        fail_unanswered(queue, failed, cause);
    }
}

/* Half of a key's time is left as a margin for the journey and the daemon's queue. */
static bool may_repeat(const wd_pending *request, double now) {
    return request->sendings < MOST_SENDINGS &&
           (request->reads || now - request->first_sent < request->key_seconds / 2);
}

static bool may_wait(const wd_request_queue *queue, wd_pending *request, double now) {
    return !queue->is_closed && now < request->waiting_since + queue->timeout_seconds &&
           (request->sendings == 0 || may_repeat(request, now));
}

static bool may_wait_as_another(const wd_request_queue *queue, wd_pending *request, double now) {
    return may_wait(queue, request, now) && (request->sendings == 0 || request->reads);
}

static bool begins_to_wait(const wd_request_queue *queue, wd_pending *request, double now) {
    request->waiting_since = now;
    return may_wait(queue, request, now);
}

void wd_request_queue_cut_off(wd_request_queue *queue, const wd_error *cause, bool for_good) {
    bool was_connected = queue->is_connected;
    queue->is_connected = false;
    queue->is_closed = for_good;
    keep_or_fail(queue, cause, was_connected ? begins_to_wait : may_wait);
}

void wd_request_queue_expire(wd_request_queue *queue, const wd_error *cause, bool new_identity) {
    keep_or_fail(queue, cause, new_identity ? may_wait_as_another : may_wait);
}

double wd_request_queue_deadline(const wd_request_queue *queue) {
    return !queue->is_connected && queue->first
               ? queue->first->waiting_since + queue->timeout_seconds
               : INFINITY;
}

void wd_request_queue_resume(wd_request_queue *queue) {
    queue->is_connected = true;
    for (wd_pending *request = queue->first; request; request = request->next) {
        transmit(queue, request);
    }
}

bool wd_request_queue_is_empty(const wd_request_queue *queue) {
    return !queue->first;
}

double wd_request_queue_busy_since(const wd_request_queue *queue) {
    return queue->busy_since;
}

bool wd_request_queue_may_take_long(const wd_request_queue *queue) {
    return queue->first && queue->first->slow;
}

const wd_data *wd_request_queue_refusal(const wd_request_queue *queue) {
    return queue->refusal;
}
