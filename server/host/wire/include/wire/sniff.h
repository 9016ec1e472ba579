/* Telling from a stream's first bytes what it speaks. */
#ifndef WIRE_SNIFF_H
#define WIRE_SNIFF_H

#include "base/buffer.h"

typedef enum wd_protocol {
    WD_PROTOCOL_UNKNOWN, /* too few bytes yet */
    WD_PROTOCOL_RPC,
    WD_PROTOCOL_TLS,
    WD_PROTOCOL_HTTP,
    WD_PROTOCOL_WEBSOCKET, /* never sniffed: it begins as HTTP */
} wd_protocol;

/* This many bytes always tell. */
enum { WD_SNIFF_BYTES = 8 };

wd_protocol wd_sniff(wd_bytes first);

#endif
