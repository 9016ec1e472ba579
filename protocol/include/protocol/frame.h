/* Finding where a MessagePack value ends in a stream.
 *
 * msgpack-c allocates from a header alone, so nothing reaches it until this scan has seen the whole
 * value and checked its size, depth and count. The scan resumes where it stopped. */
#ifndef PROTOCOL_FRAME_H
#define PROTOCOL_FRAME_H

#include "base/buffer.h"
#include "worldd/error.h"

/* As deep as msgpack-c unpacks. */
enum { WD_DEEPEST_MESSAGE = 32 };

typedef struct wd_frame_limits {
    uint64_t message_bytes, message_depth, message_elements;
} wd_frame_limits;

/* All zero is a scanner at the start of a value. */
typedef struct wd_scanner {
    uint64_t scanned_bytes;
    uint64_t elements;
    uint32_t depth;
    bool last_item_seen;
    uint64_t left[WD_DEEPEST_MESSAGE]; /* items to come in each open array or map */
} wd_scanner;

typedef enum wd_scan { WD_SCAN_MORE, WD_SCAN_WHOLE, WD_SCAN_FAILED } wd_scan;

/* `input` starts at the value's first byte and holds all that has arrived since. A whole value sets
 * `size_bytes` and resets the scanner. After a failure the stream cannot be read any further. */
wd_scan wd_frame_scan(wd_scanner *scanner, wd_bytes input, const wd_frame_limits *limits,
                      size_t *size_bytes, wd_error *error);

#endif
