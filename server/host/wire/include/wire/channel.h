/* The layers between a socket's bytes and the stream that they carry.
 *
 *     socket -> [TLS] -> MessagePack-RPC
 *                     -> HTTP -> [upgrade] -> WebSocket -> MessagePack-RPC
 *
 * The payload is HTTP's text while `protocol` is HTTP, and MessagePack otherwise. */
#ifndef WIRE_CHANNEL_H
#define WIRE_CHANNEL_H

#include "wire/sniff.h"
#include "wire/tls.h"
#include "wire/websocket.h"

/* Shared by a thread's channels, so that it stays in the cache and they need no buffers. */
typedef struct wd_channel_scratch {
    wd_buffer sniffed, decrypted, unframed, framed, encrypted;
} wd_channel_scratch;

/* Gives back the memory that a burst took, beyond `keep_bytes` a buffer. */
void wd_channel_scratch_reset(wd_channel_scratch *scratch, size_t keep_bytes);

/* Start with all zero, but for `scratch`, and `identity` on a port with TLS. */
typedef struct wd_channel {
    wd_channel_scratch *scratch;
    wd_tls_identity *identity;
    wd_protocol protocol;
    bool ended; /* the peer has said, in TLS or WebSocket, that it will send no more */

    wd_tls *tls;
    wd_websocket *websocket;
    uint8_t unsniffed[WD_SNIFF_BYTES], unsniffed_bytes;
} wd_channel;

/* `payload` lasts until the thread's next receive or upgrade, and is good even after a failure: it
 * is what came before the fault. What the layers themselves answer is added to `wire`. After a
 * failure, only wrap and finish. */
bool wd_channel_receive(wd_channel *channel, wd_bytes input, wd_bytes *payload, wd_buffer *wire,
                        wd_error *error);

/* Once HTTP's 101 has been wrapped. `rest` is the payload that followed the request. */
bool wd_channel_upgrade(wd_channel *channel, wd_bytes rest, wd_bytes *payload, wd_buffer *wire,
                        wd_error *error);

/* The bytes to send for a payload, which last until the thread's next call of any channel. */
wd_bytes wd_channel_wrap(wd_channel *channel, wd_bytes payload);

/* Only for a WebSocket. */
void wd_channel_ping(wd_channel *channel, wd_buffer *wire);

/* Adds each layer's own farewell. `code` is that of the `closing` notification, or "". */
void wd_channel_finish(wd_channel *channel, const char *code, wd_buffer *wire);

/* Whether TLS is still to be agreed, or some bytes have come but too few to tell the protocol. */
bool wd_channel_negotiating(const wd_channel *channel);

void wd_channel_free(wd_channel *channel);

#endif
