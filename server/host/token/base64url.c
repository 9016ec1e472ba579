#include "base64url.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

void wd_base64url_encode(wd_bytes bytes, wd_buffer *out) {
    uint32_t bits = 0, bit_count = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        bits = bits << 8 | ((const uint8_t *)bytes.data)[i];
        for (bit_count += 8; bit_count >= 6; bit_count -= 6) {
            wd_buffer_append(out, &alphabet[bits >> (bit_count - 6) & 63], 1);
        }
    }
    if (bit_count) {
        wd_buffer_append(out, &alphabet[bits << (6 - bit_count) & 63], 1);
    }
}

bool wd_base64url_decode(wd_bytes text, wd_buffer *out) {
    uint32_t bits = 0, bit_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = strchrnul(alphabet, ((const uint8_t *)text.data)[i]);
        if (!*digit) {
            return false;
        }
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            *wd_buffer_extend(out, 1) = (uint8_t)(bits >> bit_count);
            bits &= (1U << bit_count) - 1;
        }
    }
    return bit_count < 6 && bits == 0;
}
