#include "protocol/message.h"

static bool malformed(wd_error *error) {
    return wd_fail(error, WD_BAD_REQUEST,
                   "a message must be [0, id, method, [args]] or [2, method, [args]]");
}

static bool read_call(const msgpack_object *method_and_args, wd_message *message, wd_error *error) {
    if (!wd_object_text(&method_and_args[0], &message->method)) {
        return wd_fail(error, WD_BAD_REQUEST, "the method must be a string, not %s",
                       wd_object_kind(&method_and_args[0]));
    }
    message->args = &method_and_args[1];
    if (message->args->type == MSGPACK_OBJECT_ARRAY && message->args->via.array.size) {
        wd_object_text(message->args->via.array.ptr, &message->first_text);
    }
    return message->args->type == MSGPACK_OBJECT_ARRAY ||
           wd_fail(error, WD_BAD_REQUEST, "the arguments must be a list, not %s",
                   wd_object_kind(message->args));
}

bool wd_message_read(const msgpack_object *object, wd_message *message, wd_error *error) {
    *message = (wd_message){0};
    if (object->type != MSGPACK_OBJECT_ARRAY || object->via.array.size < 2) {
        return malformed(error);
    }
    const msgpack_object *parts = object->via.array.ptr;
    size_t count = object->via.array.size;
    if (parts[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER || parts[0].via.u64 > WD_NOTIFICATION) {
        return malformed(error);
    }
    message->kind = (wd_message_kind)parts[0].via.u64;
    if (message->kind == WD_NOTIFICATION) {
        return count == 3 ? read_call(&parts[1], message, error) : malformed(error);
    }
    message->has_id = parts[1].type == MSGPACK_OBJECT_POSITIVE_INTEGER;
    message->id = message->has_id ? parts[1].via.u64 : 0;
    if (!message->has_id || count != 4) {
        return malformed(error);
    }
    if (message->kind == WD_REQUEST) {
        return read_call(&parts[2], message, error);
    }
    message->error = &parts[2];
    message->result = &parts[3];
    return true;
}

/* A family of formats: one that holds a small number in its first byte, then ones in which 1, 2, 4
 * or 8 more bytes hold it. */
typedef struct family {
    uint8_t first_small, last_small, first_sized, last_sized, smallest_width;
} family;

static const family arrays = {0x90, 0x9f, 0xdc, 0xdd, 2};
static const family unsigned_integers = {0x00, 0x7f, 0xcc, 0xcf, 1};
static const family signed_integers = {1, 0, 0xd0, 0xd3, 1};
static const family strings = {0xa0, 0xbf, 0xd9, 0xdb, 1};
static const family binaries = {1, 0, 0xc4, 0xc6, 1};

static bool take_number(wd_bytes *rest, family formats, uint64_t *number) {
    const uint8_t *at = rest->data;
    size_t width = 0;
    if (rest->size == 0) {
        return false;
    }
    if (at[0] >= formats.first_small && at[0] <= formats.last_small) {
        *number = at[0] - formats.first_small;
    } else if (at[0] >= formats.first_sized && at[0] <= formats.last_sized) {
        width = (size_t)formats.smallest_width << (at[0] - formats.first_sized);
        *number = 0;
    } else {
        return false;
    }
    if (rest->size <= width) {
        return false;
    }
    for (size_t i = 1; i <= width; i++) {
        *number = *number << 8 | at[i];
    }
    *rest = (wd_bytes){at + 1 + width, rest->size - 1 - width};
    return true;
}

static bool take_integer(wd_bytes *rest, uint64_t *number) {
    bool negative = rest->size > 1 && ((const uint8_t *)rest->data)[1] >= 0x80;
    return take_number(rest, unsigned_integers, number) ||
           (!negative && take_number(rest, signed_integers, number));
}

static bool take_text(wd_bytes *rest, wd_bytes *text) {
    uint64_t length;
    if (!(take_number(rest, strings, &length) || take_number(rest, binaries, &length)) ||
        length > rest->size) {
        return false;
    }
    *text = (wd_bytes){rest->data, length};
    *rest = (wd_bytes){(const uint8_t *)rest->data + length, rest->size - length};
    return true;
}

bool wd_message_peek(wd_bytes packed, wd_message *message) {
    *message = (wd_message){0};
    uint64_t count, kind;
    if (!take_number(&packed, arrays, &count) || count < 2 || !take_integer(&packed, &kind) ||
        (kind != WD_REQUEST && kind != WD_NOTIFICATION)) {
        return false;
    }
    message->kind = (wd_message_kind)kind;
    message->has_id = kind == WD_REQUEST && take_integer(&packed, &message->id);
    if (kind == WD_REQUEST && !message->has_id) {
        return false;
    }
    if (!take_text(&packed, &message->method)) {
        return false;
    }
    if (take_number(&packed, arrays, &count) && count) {
        take_text(&packed, &message->first_text);
    }
    return true;
}

void wd_pack_request_head(wd_buffer *out, uint64_t id, const char *method) {
    wd_pack_array(out, 4);
    wd_pack_uint(out, WD_REQUEST);
    wd_pack_uint(out, id);
    wd_pack_text(out, method);
}

void wd_pack_notification_head(wd_buffer *out, const char *method) {
    wd_pack_array(out, 3);
    wd_pack_uint(out, WD_NOTIFICATION);
    wd_pack_text(out, method);
}

void wd_pack_response_head(wd_buffer *out, uint64_t id) {
    wd_pack_array(out, 4);
    wd_pack_uint(out, WD_RESPONSE);
    wd_pack_uint(out, id);
}

void wd_pack_result_head(wd_buffer *out, uint64_t id) {
    wd_pack_response_head(out, id);
    wd_pack_nil(out);
}

static void pack_code_and_message(wd_buffer *out, const char *code, const char *message,
                                  size_t extra_keys) {
    wd_pack_map(out, 2 + extra_keys);
    wd_pack_text(out, "code");
    wd_pack_text(out, code);
    wd_pack_text(out, "message");
    wd_pack_text(out, message);
}

void wd_pack_error(wd_buffer *out, const wd_error *error, size_t extra_keys) {
    for (wd_error_field field = 0; field < (int)WD_ERROR_FIELD_COUNT; field++) {
        extra_keys += !wd_error_has(error, field, "");
    }
    pack_code_and_message(out, wd_code_name(error->code), error->message, extra_keys);
    for (wd_error_field field = 0; field < (int)WD_ERROR_FIELD_COUNT; field++) {
        if (wd_error_has(error, field, "")) {
            continue;
        }
        wd_pack_text(out, wd_error_field_name(field));
        if (wd_error_field_is_number(field)) {
            wd_pack_uint(out, wd_error_number(error, field));
        } else {
            wd_pack_text(out, wd_error_text(error, field));
        }
    }
}

wd_error wd_error_from_object(const msgpack_object *map, wd_code otherwise) {
    wd_code code = otherwise;
    for (wd_code known = WD_BAD_REQUEST; known <= WD_KICKED; known++) {
        if (wd_object_equals_text(wd_object_get(map, "code"), wd_code_name(known))) {
            code = known;
        }
    }
    wd_bytes text = wd_bytes_of("no reason given");
    wd_object_text(wd_object_get(map, "message"), &text);
    wd_error error;
    wd_fail(&error, code, "%.*s", (int)WD_MIN(text.size, sizeof error.message),
            (const char *)text.data);
    for (wd_error_field field = 0; field < (int)WD_ERROR_FIELD_COUNT; field++) {
        const msgpack_object *value = wd_object_get(map, wd_error_field_name(field));
        uint64_t number;
        if (wd_object_uint(value, &number)) {
            wd_error_add_number(&error, field, number);
        } else if (wd_object_text(value, &text)) {
            wd_error_add_text(&error, field, text);
        }
    }
    return error;
}

void wd_pack_error_response(wd_buffer *out, uint64_t id, const wd_error *error) {
    wd_pack_response_head(out, id);
    wd_pack_error(out, error, 0);
    wd_pack_nil(out);
}

void wd_pack_error_notification(wd_buffer *out, const char *method, const wd_error *error,
                                size_t extra_keys) {
    wd_pack_notification_head(out, "error");
    wd_pack_array(out, 1);
    wd_pack_error(out, error, 1 + extra_keys);
    wd_pack_text(out, "method");
    wd_pack_text(out, method);
}

void wd_pack_closing(wd_buffer *out, const char *code, const char *message) {
    wd_pack_notification_head(out, "closing");
    wd_pack_array(out, 1);
    pack_code_and_message(out, code, message, 0);
}

/* One byte was left for the head; a longer one moves the items along. */
static void close_container(wd_buffer *out, size_t head, size_t count,
                            void (*pack_head)(wd_buffer *, size_t)) {
    size_t end = out->size;
    pack_head(out, count);
    uint8_t packed[5];
    size_t head_bytes = out->size - end;
    memcpy(packed, out->data + end, head_bytes);
    if (head_bytes > 1) {
        memmove(out->data + head + head_bytes, out->data + head + 1, end - head - 1);
    }
    memcpy(out->data + head, packed, head_bytes);
    out->size--;
}

void wd_pack_close_array(wd_buffer *out, size_t head, size_t count) {
    close_container(out, head, count, wd_pack_array);
}

void wd_pack_close_map(wd_buffer *out, size_t head, size_t count) {
    close_container(out, head, count, wd_pack_map);
}
