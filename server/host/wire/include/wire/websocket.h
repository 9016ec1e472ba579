/* The server's side of WebSocket framing.
 *
 * Binary messages are passed on as they arrive, never gathered: what they carry is a stream that
 * has its own framing and limits. Every call appends to the buffers that it is given. */
#ifndef WIRE_WEBSOCKET_H
#define WIRE_WEBSOCKET_H

#include "base/buffer.h"
#include "worldd/error.h"

typedef struct wd_websocket wd_websocket;

enum { WD_WEBSOCKET_ACCEPT_BYTES = 29 };

/* Makes the text of Sec-WebSocket-Accept. False if `key` is no Sec-WebSocket-Key. */
bool wd_websocket_accept(const char *key, char accept[WD_WEBSOCKET_ACCEPT_BYTES]);

wd_websocket *wd_websocket_create(void);
void wd_websocket_destroy(wd_websocket *socket);

/* `frames` gets the answers to pings. After a failure, only send and close. */
bool wd_websocket_receive(wd_websocket *socket, wd_bytes input, wd_buffer *payload,
                          wd_buffer *frames, wd_error *error);

/* Whether the peer has sent its closing frame. What follows that is ignored. */
bool wd_websocket_ended(const wd_websocket *socket);

/* One binary message. */
void wd_websocket_frame(wd_bytes payload, wd_buffer *frames);

void wd_websocket_ping(wd_buffer *frames);

/* The closing frame. Its status says why receiving failed, or echoes the peer's, or else stands for
 * `code`: that of the `closing` notification, or "" if there was none. */
void wd_websocket_close(const wd_websocket *socket, const char *code, wd_buffer *frames);

#endif
