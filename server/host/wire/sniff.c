#include "wire/sniff.h"

enum { TLS_HANDSHAKE = 0x16, TLS_MAJOR_VERSION = 3, SHORTEST_METHOD = 3 };

/* A method is capitals and then a space, and an empty line may come before it (RFC 9112, 2.2). That
 * covers all that a web page can make a browser begin with. If such a request were taken for
 * MessagePack, the page could hide messages in its body. */
static wd_protocol sniff_text(const uint8_t *bytes, size_t size) {
    size_t capitals = 0;
    for (size_t i = 0; i < WD_SNIFF_BYTES; i++) {
        if (i == size) {
            return WD_PROTOCOL_UNKNOWN;
        }
        if (bytes[i] >= 'A' && bytes[i] <= 'Z') {
            capitals++;
        } else if (capitals || (bytes[i] != '\r' && bytes[i] != '\n')) {
            return capitals >= SHORTEST_METHOD && bytes[i] == ' ' ? WD_PROTOCOL_HTTP
                                                                  : WD_PROTOCOL_RPC;
        }
    }
    return WD_PROTOCOL_HTTP;
}

wd_protocol wd_sniff(wd_bytes first) {
    const uint8_t *bytes = first.data;
    if (first.size == 0 || (first.size == 1 && bytes[0] == TLS_HANDSHAKE)) {
        return WD_PROTOCOL_UNKNOWN;
    }
    bool is_tls = bytes[0] == TLS_HANDSHAKE && bytes[1] == TLS_MAJOR_VERSION;
    return is_tls ? WD_PROTOCOL_TLS : sniff_text(bytes, first.size);
}
