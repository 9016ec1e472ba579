/* The envelopes of MessagePack-RPC.
 *
 *     [0, id, method, args]    [1, id, error, result]    [2, method, args] */
#ifndef PROTOCOL_MESSAGE_H
#define PROTOCOL_MESSAGE_H

#include "base/error_fields.h"
#include "protocol/object.h"
#include "protocol/pack.h"

enum { WD_PROTOCOL_VERSION = 1 };

typedef enum wd_message_kind { WD_REQUEST, WD_RESPONSE, WD_NOTIFICATION } wd_message_kind;

/* It points into the object that it was read from. */
typedef struct wd_message {
    wd_message_kind kind;
    bool has_id; /* set even if the rest is malformed, so that an error can be a reply */
    uint64_t id;
    wd_bytes method;
    wd_bytes first_text;        /* the first argument, if that is a string */
    const msgpack_object *args; /* a list */
    const msgpack_object *error, *result;
} wd_message;

bool wd_message_read(const msgpack_object *object, wd_message *message, wd_error *error);

/* Reads the kind, id, method and first text of a request or notification from its first bytes,
 * without unpacking it. False if they are not all there or not well formed; `has_id` may still be
 * set. */
bool wd_message_peek(wd_bytes packed, wd_message *message);

/* Each leaves the last element for the caller to pack: the list of arguments, or the result. */
void wd_pack_request_head(wd_buffer *out, uint64_t id, const char *method);
void wd_pack_notification_head(wd_buffer *out, const char *method);
void wd_pack_result_head(wd_buffer *out, uint64_t id);

/* Leaves both the error and the result. */
void wd_pack_response_head(wd_buffer *out, uint64_t id);

/* `{code, message}` and the error's fields, leaving `extra_keys` more pairs for the caller. */
void wd_pack_error(wd_buffer *out, const wd_error *error, size_t extra_keys);

/* The opposite. A code that this version lacks is `otherwise`. */
wd_error wd_error_from_object(const msgpack_object *map, wd_code otherwise);

/* The same within the notification that a notification failed. */
void wd_pack_error_notification(wd_buffer *out, const char *method, const wd_error *error,
                                size_t extra_keys);

/* Whole messages. */
void wd_pack_error_response(wd_buffer *out, uint64_t id, const wd_error *error);
void wd_pack_closing(wd_buffer *out, const char *code, const char *message);

#endif
