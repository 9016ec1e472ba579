#include "wire/websocket.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <wslay/wslay.h>

#include "base/text.h"

/* IANA has added these to the statuses of RFC 6455. */
enum { SERVICE_RESTART = 1012, TRY_AGAIN_LATER = 1013, BAD_GATEWAY = 1014 };

enum { KEY_CHARACTERS = 24, LONGEST_CONTROL_BYTES = 125 };

/* wslay's frame layer does the reading, since its event layer copies and queues every message.
 * Sending needs no state, so a tick's output touches none of this. */
struct wd_websocket {
    wslay_frame_context_ptr codec;
    uint16_t close_status; /* zero until a fault or the peer's own close decides it */
    bool ended;

    bool in_message; /* a binary message has begun, and not had its last frame */
    bool in_frame;
    uint64_t frame_bytes; /* seen so far */
    uint8_t control[LONGEST_CONTROL_BYTES];

    wd_bytes input; /* what the codec's callback reads, during a call */
};

bool wd_websocket_accept(const char *key, char accept[WD_WEBSOCKET_ACCEPT_BYTES]) {
    uint8_t nonce[KEY_CHARACTERS], digest[EVP_MAX_MD_SIZE];
    if (strlen(key) != KEY_CHARACTERS || strcmp(key + KEY_CHARACTERS - 2, "==") != 0 ||
        EVP_DecodeBlock(nonce, (const uint8_t *)key, KEY_CHARACTERS) < 0) {
        return false;
    }
    char text[64];
    int length = snprintf(text, sizeof text, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    unsigned digest_bytes = 0;
    WD_CHECK(EVP_Digest(text, (size_t)length, digest, &digest_bytes, EVP_sha1(), NULL));
    EVP_EncodeBlock((uint8_t *)accept, digest, (int)digest_bytes);
    return true;
}

static ssize_t take_input(uint8_t *to, size_t room, int flags, void *context) {
    (void)flags;
    wd_websocket *socket = context;
    size_t size = WD_MIN(room, socket->input.size);
    if (size == 0) {
        return -1;
    }
    memcpy(to, socket->input.data, size);
    socket->input =
        (wd_bytes){(const uint8_t *)socket->input.data + size, socket->input.size - size};
    return (ssize_t)size;
}

wd_websocket *wd_websocket_create(void) {
    static const struct wslay_frame_callbacks callbacks = {.recv_callback = take_input};
    wd_websocket *socket = WD_NEW(wd_websocket);
    WD_CHECK(wslay_frame_context_init(&socket->codec, &callbacks, socket) == 0);
    return socket;
}

void wd_websocket_destroy(wd_websocket *socket) {
    if (socket) {
        wslay_frame_context_free(socket->codec);
        free(socket);
    }
}

static void add_frame(uint8_t opcode, wd_bytes payload, wd_buffer *frames) {
    size_t length_bytes = payload.size < 126 ? 0 : payload.size <= UINT16_MAX ? 2 : 8;
    uint8_t *head = wd_buffer_extend(frames, 2 + length_bytes);
    head[0] = 0x80 | opcode;
    head[1] = length_bytes == 0 ? (uint8_t)payload.size : length_bytes == 2 ? 126 : 127;
    for (size_t i = 0; i < length_bytes; i++) {
        head[2 + i] = (uint8_t)((uint64_t)payload.size >> 8 * (length_bytes - 1 - i));
    }
    wd_buffer_append(frames, payload.data, payload.size);
}

static bool violation(wd_websocket *socket, const char *what, wd_error *error) {
    socket->close_status = WSLAY_CODE_PROTOCOL_ERROR;
    return wd_fail(error, WD_BAD_REQUEST, "a WebSocket frame %s", what);
}

static bool begin_data_frame(wd_websocket *socket, const struct wslay_frame_iocb *frame,
                             wd_error *error) {
    if (socket->in_message != (frame->opcode == WSLAY_CONTINUATION_FRAME)) {
        return violation(socket, "is out of order", error);
    }
    socket->in_message = !frame->fin;
    return true;
}

static bool begin_frame(wd_websocket *socket, const struct wslay_frame_iocb *frame,
                        wd_error *error) {
    socket->frame_bytes = 0;
    if (!frame->mask || frame->rsv) {
        return violation(socket, "must be masked, and use no extension", error);
    }
    switch (frame->opcode) {
    case WSLAY_BINARY_FRAME:
    case WSLAY_CONTINUATION_FRAME: return begin_data_frame(socket, frame, error);
    case WSLAY_PING:
    case WSLAY_PONG:
    case WSLAY_CONNECTION_CLOSE: return true;
    case WSLAY_TEXT_FRAME:
        socket->close_status = WSLAY_CODE_UNSUPPORTED_DATA;
        return wd_fail(error, WD_BAD_REQUEST, "WebSocket messages must be binary, not text");
    default: return violation(socket, "has an unknown opcode", error);
    }
}

/* RFC 6455, 7.4: the others are reserved, or only for reporting within a program. */
static bool may_be_sent(unsigned status) {
    return (status >= WSLAY_CODE_NORMAL_CLOSURE && status <= WSLAY_CODE_UNSUPPORTED_DATA) ||
           (status >= WSLAY_CODE_INVALID_FRAME_PAYLOAD_DATA && status <= BAD_GATEWAY) ||
           (status >= 3000 && status <= 4999);
}

static bool take_close(wd_websocket *socket, wd_error *error) {
    size_t size = socket->frame_bytes;
    unsigned status =
        size ? (unsigned)socket->control[0] << 8 | socket->control[1] : WSLAY_CODE_NORMAL_CLOSURE;
    if (size == 1 || !may_be_sent(status)) {
        return violation(socket, "closes with a status that may not be sent", error);
    }
    if (size > 2 && !wd_text_is_utf8((wd_bytes){socket->control + 2, size - 2})) {
        socket->close_status = WSLAY_CODE_INVALID_FRAME_PAYLOAD_DATA;
        return wd_fail(error, WD_BAD_REQUEST, "a WebSocket's reason for closing must be UTF-8");
    }
    socket->close_status = (uint16_t)status;
    socket->ended = true;
    return true;
}

static bool take_piece(wd_websocket *socket, const struct wslay_frame_iocb *frame,
                       wd_buffer *payload, wd_buffer *frames, wd_error *error) {
    if (!wslay_is_ctrl_frame(frame->opcode)) {
        wd_buffer_append(payload, frame->data, frame->data_length);
    } else if (frame->data_length) {
        WD_CHECK(socket->frame_bytes + frame->data_length <= sizeof socket->control);
        memcpy(socket->control + socket->frame_bytes, frame->data, frame->data_length);
    }
    socket->frame_bytes += frame->data_length;
    socket->in_frame = socket->frame_bytes < frame->payload_length;
    if (!socket->in_frame && frame->opcode == WSLAY_PING) {
        add_frame(WSLAY_PONG, (wd_bytes){socket->control, socket->frame_bytes}, frames);
    }
    return socket->in_frame || frame->opcode != WSLAY_CONNECTION_CLOSE || take_close(socket, error);
}

bool wd_websocket_receive(wd_websocket *socket, wd_bytes input, wd_buffer *payload,
                          wd_buffer *frames, wd_error *error) {
    socket->input = input;
    while (!socket->ended) {
        struct wslay_frame_iocb frame;
        ssize_t status = wslay_frame_recv(socket->codec, &frame);
        if (status == WSLAY_ERR_WANT_READ) {
            if (socket->input.size == 0) {
                break;
            }
            continue;
        }
        if (status < 0) {
            return violation(socket, "is malformed", error);
        }
        if ((!socket->in_frame && !begin_frame(socket, &frame, error)) ||
            !take_piece(socket, &frame, payload, frames, error)) {
            return false;
        }
    }
    return true;
}

bool wd_websocket_ended(const wd_websocket *socket) {
    return socket->ended;
}

void wd_websocket_frame(wd_bytes payload, wd_buffer *frames) {
    add_frame(WSLAY_BINARY_FRAME, payload, frames);
}

void wd_websocket_ping(wd_buffer *frames) {
    add_frame(WSLAY_PING, (wd_bytes){0}, frames);
}

static uint16_t status_for(const char *code) {
    static const struct {
        const char *code;
        uint16_t status;
    } statuses[] = {
        {"", WSLAY_CODE_NORMAL_CLOSURE},
        {"shutdown", WSLAY_CODE_GOING_AWAY},
        {"too_large", WSLAY_CODE_MESSAGE_TOO_BIG},
        {"storage_error", WSLAY_CODE_INTERNAL_SERVER_ERROR},
        {"connection_lost", WSLAY_CODE_INTERNAL_SERVER_ERROR},
        {"reopening", SERVICE_RESTART},
        {"redirect", SERVICE_RESTART},
        {"overloaded", TRY_AGAIN_LATER},
    };
    for (size_t i = 0; i < WD_COUNT(statuses); i++) {
        if (strcmp(code, statuses[i].code) == 0) {
            return statuses[i].status;
        }
    }
    return WSLAY_CODE_POLICY_VIOLATION;
}

void wd_websocket_close(const wd_websocket *socket, const char *code, wd_buffer *frames) {
    uint16_t status = socket->close_status ? socket->close_status : status_for(code);
    const uint8_t bytes[] = {(uint8_t)(status >> 8), (uint8_t)status};
    add_frame(WSLAY_CONNECTION_CLOSE, (wd_bytes){bytes, sizeof bytes}, frames);
}
