/* Base64 as tokens use it: the URL alphabet, and no padding. Both append to `out`. */
#ifndef TOKEN_BASE64URL_H
#define TOKEN_BASE64URL_H

#include "base/buffer.h"

void wd_base64url_encode(wd_bytes bytes, wd_buffer *out);

/* Accepts only the one spelling that encoding gives. */
bool wd_base64url_decode(wd_bytes text, wd_buffer *out);

#endif
