#include "protocol/frame.h"

#include <inttypes.h>

#include "base/error_fields.h"

/* What follows a first byte from 0xc0 to 0xdf. */
typedef struct format {
    uint8_t length_bytes; /* a big-endian length comes first */
    uint8_t fixed_bytes;
    uint8_t items_each; /* the length counts items, this many for each; else it counts bytes */
} format;

enum { FIRST_FORMAT = 0xc0, NEVER_USED = 0xc1 };

static const format formats[32] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             /* nil, unused, false, true */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* bin */
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        /* ext */
    {0, 4, 0}, {0, 8, 0},                                   /* float */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* uint */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* int */
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, /* fixext */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* str */
    {2, 0, 1}, {4, 0, 1},                                   /* array */
    {2, 0, 2}, {4, 0, 2},                                   /* map */
};

typedef struct item {
    uint64_t size_bytes; /* without its children */
    uint64_t children;
    bool container;
} item;

/* False if its length has not all arrived. */
static bool measure(const uint8_t *at, size_t available, item *found) {
    uint8_t first = at[0];
    if (first < 0x80 || first >= 0xe0) {
        *found = (item){1, 0, false};
    } else if (first < 0xa0) {
        *found = (item){1, (uint64_t)(first & 0x0f) * (first < 0x90 ? 2 : 1), true};
    } else if (first < FIRST_FORMAT) {
        *found = (item){1U + (first & 0x1fU), 0, false};
    } else {
        format form = formats[first - FIRST_FORMAT];
        if (available <= form.length_bytes) {
            return false;
        }
        uint64_t length = 0;
        for (size_t i = 1; i <= form.length_bytes; i++) {
            length = length << 8 | at[i];
        }
        uint64_t head_bytes = 1U + form.length_bytes + form.fixed_bytes;
        *found = form.items_each ? (item){head_bytes, length * form.items_each, true}
                                 : (item){head_bytes + length, 0, false};
    }
    return true;
}

static bool within_limits(const wd_scanner *scanner, item next, const wd_frame_limits *limits,
                          wd_error *error) {
    uint64_t deepest = WD_MIN(limits->message_depth, WD_DEEPEST_MESSAGE);
    if (scanner->elements + next.children > limits->message_elements) {
        return wd_fail_limit(error, WD_TOO_LARGE, "message_elements",
                             "the message has more than %" PRIu64 " elements",
                             limits->message_elements);
    }
    if (scanner->scanned_bytes + next.size_bytes + next.children > limits->message_bytes) {
        return wd_fail_limit(error, WD_TOO_LARGE, "message_bytes",
                             "the message is longer than %" PRIu64 " bytes", limits->message_bytes);
    }
    if (next.container && scanner->depth >= deepest) {
        return wd_fail_limit(error, WD_TOO_LARGE, "message_depth",
                             "the message nests deeper than %" PRIu64, deepest);
    }
    return true;
}

static void pass_over(wd_scanner *scanner, item next) {
    scanner->scanned_bytes += next.size_bytes;
    scanner->elements += next.children;
    if (next.children) {
        scanner->left[scanner->depth++] = next.children;
        return;
    }
    while (scanner->depth && --scanner->left[scanner->depth - 1] == 0) {
        scanner->depth--;
    }
    scanner->last_item_seen = scanner->depth == 0;
}

wd_scan wd_frame_scan(wd_scanner *scanner, wd_bytes input, const wd_frame_limits *limits,
                      size_t *size_bytes, wd_error *error) {
    while (!scanner->last_item_seen) {
        if (scanner->scanned_bytes >= input.size) {
            return WD_SCAN_MORE;
        }
        const uint8_t *at = (const uint8_t *)input.data + scanner->scanned_bytes;
        item next;
        if (*at == NEVER_USED) {
            wd_fail(error, WD_BAD_REQUEST, "this is not MessagePack: byte 0xc1 begins no value");
            return WD_SCAN_FAILED;
        }
        if (!measure(at, input.size - scanner->scanned_bytes, &next)) {
            return WD_SCAN_MORE;
        }
        if (!within_limits(scanner, next, limits, error)) {
            return WD_SCAN_FAILED;
        }
        pass_over(scanner, next);
    }
    if (scanner->scanned_bytes > input.size) {
        return WD_SCAN_MORE;
    }
    *size_bytes = scanner->scanned_bytes;
    scanner->scanned_bytes = scanner->elements = 0;
    scanner->last_item_seen = false;
    return WD_SCAN_WHOLE;
}
