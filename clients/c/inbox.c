#include "inbox.h"

#include "base/error_fields.h"
#include "connection.h"
#include "protocol/limits.h"
#include "requests.h"
#include "subscriptions.h"

enum { KEPT_INPUT_BYTES = 1024 * 1024 };

static const wd_frame_limits frame_limits = {
    .message_bytes = WD_GIB,
    .message_depth = WD_DEEPEST_MESSAGE,
    .message_elements = 128 * WD_MIB,
};

static void deliver_event(const wd_client *client, const msgpack_object *body) {
    if (client->def.on_event) {
        wd_data *event = wd_data_from_object(body);
        client->def.on_event(client->def.user, wd_data_text(wd_data_get(event, "name")),
                             wd_data_get(event, "payload"),
                             wd_data_uint(wd_data_get(event, "tick")));
        wd_data_free(event);
    }
}

static void deliver_notify_failure(const wd_client *client, const msgpack_object *body) {
    if (client->def.on_notify_failed) {
        wd_error error = wd_error_from_object(body, WD_REJECTED);
        wd_data *method = wd_data_from_object(wd_object_get(body, "method"));
        client->def.on_notify_failed(client->def.user, wd_data_text(method), &error);
        wd_data_free(method);
    }
}

/* Before `join` is answered, "bad_request" means the wrong kind of port, not a caller's mistake. */
static void note_farewell(wd_client *client, const msgpack_object *body) {
    bool ready = client->state == WD_CLIENT_READY;
    client->farewell = wd_error_from_object(body, ready ? WD_CONNECTION_LOST : WD_UNREACHABLE);
    if (!ready && client->farewell.code == WD_BAD_REQUEST) {
        client->farewell.code = WD_UNREACHABLE;
    }
}

static bool is_named(const wd_message *message, const char *name) {
    return wd_bytes_equal(message->method, wd_bytes_of(name));
}

/* False if it is malformed. One that this library does not know is ignored. */
static bool deliver_notification(wd_client *client, const wd_message *message) {
    const msgpack_object *body =
        message->args->via.array.size ? message->args->via.array.ptr : NULL;
    if (client->tap.on_delta && (is_named(message, "packed") || is_named(message, "delta"))) {
        return wd_tap_delta(&client->tap, body);
    }
    if (is_named(message, "packed")) {
        return wd_subscriptions_on_packed(client, body);
    }
    if (is_named(message, "delta")) {
        return wd_subscriptions_on_plain(client, body);
    }
    if (is_named(message, "event")) {
        deliver_event(client, body);
    } else if (is_named(message, "error")) {
        deliver_notify_failure(client, body);
    } else if (is_named(message, "closing")) {
        note_farewell(client, body);
    }
    return true;
}

static bool deliver(wd_client *client, wd_bytes packed) {
    msgpack_object object;
    wd_message message;
    if (!wd_object_unpack(packed, &client->zone, &object) ||
        !wd_message_read(&object, &message, NULL) || message.kind == WD_REQUEST) {
        return false;
    }
    if (client->tap.on_message) {
        client->tap.on_message(client->tap.user, packed.size,
                               message.kind == WD_NOTIFICATION && is_named(&message, "event"));
    }
    if (message.kind == WD_NOTIFICATION) {
        return deliver_notification(client, &message);
    }
    if (client->state == WD_CLIENT_READY) {
        wd_requests_on_reply(client, &message);
    } else if (message.id == WD_JOIN_ID) {
        wd_connection_on_join(client, &message);
    }
    return true;
}

static void refuse_stream(wd_client *client, const char *cause) {
    wd_error why;
    wd_fail_named(&why, client->state == WD_CLIENT_READY ? WD_CONNECTION_LOST : WD_UNREACHABLE,
                  "protocol", (wd_bytes){0}, "cannot read what %s sent: %s", client->address.text,
                  cause);
    wd_connection_give_up(client, &why);
}

void wd_inbox_deliver(wd_client *client) {
    wd_buffer *input = &client->input;
    size_t used_bytes = 0, size_bytes;
    double deadline = wd_client_now() + client->def.poll_budget_seconds;
    client->has_backlog = false;
    while (client->link && !client->close_wanted && used_bytes < input->size) {
        if (used_bytes && wd_client_now() >= deadline) {
            client->has_backlog = true;
            break;
        }
        wd_bytes rest = {input->data + used_bytes, input->size - used_bytes};
        wd_error cause;
        wd_scan scan = wd_frame_scan(&client->scanner, rest, &frame_limits, &size_bytes, &cause);
        if (scan == WD_SCAN_MORE) {
            break;
        }
        if (scan == WD_SCAN_FAILED) {
            refuse_stream(client, cause.message);
            break;
        }
        if (!deliver(client, (wd_bytes){rest.data, size_bytes})) {
            refuse_stream(client, "it is not worldd's protocol");
        }
        msgpack_zone_clear(&client->zone);
        used_bytes += size_bytes;
    }
    wd_buffer_consume(input, used_bytes);
    if (input->size == 0) {
        wd_buffer_reset(input, KEPT_INPUT_BYTES);
    }
}

void wd_inbox_clear(wd_client *client) {
    wd_buffer_reset(&client->input, KEPT_INPUT_BYTES);
    client->scanner = (wd_scanner){0};
}
