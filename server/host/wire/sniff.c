#include "wire/sniff.h"

/* Everything that a web page can make a browser begin with must be here. If it were taken for
 * MessagePack, the page could hide requests in what follows. Other methods need a preflight. */
static const struct {
    const char *start;
    wd_protocol protocol;
} signs[] = {
    {"\x16\x03", WD_PROTOCOL_TLS},  {"GET ", WD_PROTOCOL_HTTP},     {"HEAD ", WD_PROTOCOL_HTTP},
    {"POST ", WD_PROTOCOL_HTTP},    {"OPTIONS ", WD_PROTOCOL_HTTP}, {"PUT ", WD_PROTOCOL_HTTP},
    {"PATCH ", WD_PROTOCOL_HTTP},   {"DELETE ", WD_PROTOCOL_HTTP},  {"TRACE ", WD_PROTOCOL_HTTP},
    {"CONNECT ", WD_PROTOCOL_HTTP}, {"PRI ", WD_PROTOCOL_HTTP},
};

wd_protocol wd_sniff(wd_bytes first) {
    if (first.size == 0) {
        return WD_PROTOCOL_UNKNOWN;
    }
    for (size_t i = 0; i < WD_COUNT(signs); i++) {
        size_t length = strlen(signs[i].start);
        if (memcmp(first.data, signs[i].start, WD_MIN(length, first.size)) == 0) {
            return first.size >= length ? signs[i].protocol : WD_PROTOCOL_UNKNOWN;
        }
    }
    return WD_PROTOCOL_RPC;
}
