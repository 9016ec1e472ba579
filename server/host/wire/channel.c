#include "wire/channel.h"

void wd_channel_scratch_reset(wd_channel_scratch *scratch, size_t keep_bytes) {
    wd_buffer_reset(&scratch->sniffed, keep_bytes);
    wd_buffer_reset(&scratch->decrypted, keep_bytes);
    wd_buffer_reset(&scratch->unframed, keep_bytes);
    wd_buffer_reset(&scratch->framed, keep_bytes);
    wd_buffer_reset(&scratch->encrypted, keep_bytes);
}

static wd_buffer *emptied(wd_buffer *buffer) {
    buffer->size = 0;
    return buffer;
}

/* Holds the first bytes back until they tell, and then gives all of them in `input`. */
static wd_protocol sniff(wd_channel *channel, wd_bytes *input) {
    if (channel->unsniffed_bytes) {
        wd_buffer *joined = emptied(&channel->scratch->sniffed);
        wd_buffer_append(joined, channel->unsniffed, channel->unsniffed_bytes);
        wd_buffer_append(joined, input->data, input->size);
        *input = wd_buffer_bytes(joined);
        channel->unsniffed_bytes = 0;
    }
    wd_protocol found = wd_sniff(*input);
    if (found == WD_PROTOCOL_UNKNOWN && input->size) {
        WD_CHECK(input->size <= sizeof channel->unsniffed);
        memcpy(channel->unsniffed, input->data, input->size);
        channel->unsniffed_bytes = (uint8_t)input->size;
    }
    return found;
}

static void add_frames(wd_channel *channel, const wd_buffer *frames, wd_buffer *wire) {
    if (channel->tls) {
        wd_tls_encrypt(channel->tls, wd_buffer_bytes(frames), wire);
    } else {
        wd_buffer_append(wire, frames->data, frames->size);
    }
}

static bool unframe(wd_channel *channel, wd_bytes input, wd_bytes *payload, wd_buffer *wire,
                    wd_error *error) {
    wd_buffer *unframed = emptied(&channel->scratch->unframed);
    wd_buffer *pongs = emptied(&channel->scratch->framed);
    bool sound = wd_websocket_receive(channel->websocket, input, unframed, pongs, error);
    add_frames(channel, pongs, wire);
    channel->ended |= wd_websocket_ended(channel->websocket);
    *payload = wd_buffer_bytes(unframed);
    return sound;
}

static bool receive_plain(wd_channel *channel, wd_bytes input, wd_bytes *payload, wd_buffer *wire,
                          wd_error *error) {
    if (channel->protocol == WD_PROTOCOL_UNKNOWN) {
        channel->protocol = sniff(channel, &input);
    }
    switch (channel->protocol) {
    case WD_PROTOCOL_UNKNOWN: return true;
    case WD_PROTOCOL_WEBSOCKET: return unframe(channel, input, payload, wire, error);
    case WD_PROTOCOL_TLS: return wd_fail(error, WD_BAD_REQUEST, "this port does not speak TLS");
    default: *payload = input; return true;
    }
}

static bool receive_encrypted(wd_channel *channel, wd_bytes input, wd_bytes *payload,
                              wd_buffer *wire, wd_error *error) {
    if (!channel->tls) {
        wd_protocol outer = sniff(channel, &input);
        if (outer != WD_PROTOCOL_TLS) {
            /* The refusal goes out unencrypted, in the peer's own protocol. */
            channel->protocol = outer;
            return outer == WD_PROTOCOL_UNKNOWN ||
                   wd_fail(error, WD_BAD_REQUEST, "this port speaks only TLS");
        }
        channel->tls = wd_tls_create(channel->identity);
    }
    wd_buffer *decrypted = emptied(&channel->scratch->decrypted);
    wd_tls_status status = wd_tls_decrypt(channel->tls, input, decrypted, wire);
    channel->ended |= status == WD_TLS_ENDED;
    return receive_plain(channel, wd_buffer_bytes(decrypted), payload, wire, error) &&
           (status != WD_TLS_FAILED || wd_fail(error, WD_BAD_REQUEST, "TLS failed"));
}

bool wd_channel_receive(wd_channel *channel, wd_bytes input, wd_bytes *payload, wd_buffer *wire,
                        wd_error *error) {
    *payload = (wd_bytes){0};
    return channel->identity ? receive_encrypted(channel, input, payload, wire, error)
                             : receive_plain(channel, input, payload, wire, error);
}

bool wd_channel_upgrade(wd_channel *channel, wd_bytes rest, wd_bytes *payload, wd_buffer *wire,
                        wd_error *error) {
    channel->protocol = WD_PROTOCOL_WEBSOCKET;
    channel->websocket = wd_websocket_create();
    return unframe(channel, rest, payload, wire, error);
}

wd_bytes wd_channel_wrap(wd_channel *channel, wd_bytes payload) {
    if (channel->websocket && payload.size) {
        wd_buffer *framed = emptied(&channel->scratch->framed);
        wd_websocket_frame(payload, framed);
        payload = wd_buffer_bytes(framed);
    }
    if (channel->tls) {
        wd_buffer *encrypted = emptied(&channel->scratch->encrypted);
        wd_tls_encrypt(channel->tls, payload, encrypted);
        payload = wd_buffer_bytes(encrypted);
    }
    return payload;
}

void wd_channel_ping(wd_channel *channel, wd_buffer *wire) {
    wd_buffer *ping = emptied(&channel->scratch->framed);
    wd_websocket_ping(ping);
    add_frames(channel, ping, wire);
}

void wd_channel_finish(wd_channel *channel, const char *code, wd_buffer *wire) {
    if (channel->websocket) {
        wd_buffer *farewell = emptied(&channel->scratch->framed);
        wd_websocket_close(channel->websocket, code, farewell);
        add_frames(channel, farewell, wire);
    }
    if (channel->tls) {
        wd_tls_finish(channel->tls, wire);
    }
}

bool wd_channel_negotiating(const wd_channel *channel) {
    return channel->unsniffed_bytes > 0 ||
           (channel->identity && !(channel->tls && wd_tls_established(channel->tls)));
}

void wd_channel_free(wd_channel *channel) {
    wd_tls_destroy(channel->tls);
    wd_websocket_destroy(channel->websocket);
    *channel = (wd_channel){0};
}
