/* llhttp, or its forerunner http-parser where that is all there is, under one set of names. Both
 * codecs have the fields `data`, `method`, `flags`, `content_length`, `http_major` and
 * `http_minor`.
 */
#ifndef WIRE_HTTP_CODEC_H
#define WIRE_HTTP_CODEC_H

#include "base/buffer.h"

#ifdef WORLDD_LLHTTP
#include <llhttp.h>

typedef llhttp_t http_codec;
typedef llhttp_settings_t http_callbacks;

static inline void codec_start(http_codec *codec, const http_callbacks *callbacks) {
    llhttp_init(codec, HTTP_REQUEST, callbacks);
    llhttp_set_lenient_version(codec, 1);               /* RFC 9110, 2.5: read 1.2 as 1.1 */
    llhttp_set_lenient_optional_cr_before_lf(codec, 1); /* RFC 9112, 2.2 */
}

/* For on_headers_complete to return. */
enum { CODEC_STOP = HPE_PAUSED };

/* Returns how many bytes it used. */
static inline size_t codec_feed(http_codec *codec, const http_callbacks *callbacks,
                                wd_bytes input) {
    (void)callbacks;
    return llhttp_execute(codec, input.data, input.size) == HPE_OK
               ? input.size
               : (size_t)(llhttp_get_error_pos(codec) - (const char *)input.data);
}

static inline int codec_fault(const http_codec *codec) {
    return llhttp_get_errno(codec) == HPE_PAUSED ? HPE_OK : (int)llhttp_get_errno(codec);
}

static inline const char *codec_fault_text(const http_codec *codec) {
    return llhttp_get_error_reason(codec);
}

static inline bool codec_has_transfer_encoding(const http_codec *codec) {
    return codec->flags & F_TRANSFER_ENCODING;
}

static inline const char *codec_method(const http_codec *codec) {
    return llhttp_method_name(codec->method);
}

#else
#include <http_parser.h>

typedef http_parser http_codec;
typedef http_parser_settings http_callbacks;

static inline void codec_start(http_codec *codec, const http_callbacks *callbacks) {
    (void)callbacks;
    http_parser_init(codec, HTTP_REQUEST);
}

enum { CODEC_STOP = 2 };

static inline size_t codec_feed(http_codec *codec, const http_callbacks *callbacks,
                                wd_bytes input) {
    return http_parser_execute(codec, callbacks, input.data, input.size);
}

static inline int codec_fault(const http_codec *codec) {
    return HTTP_PARSER_ERRNO(codec);
}

static inline const char *codec_fault_text(const http_codec *codec) {
    return http_errno_description(HTTP_PARSER_ERRNO(codec));
}

static inline bool codec_has_transfer_encoding(const http_codec *codec) {
    return codec->uses_transfer_encoding;
}

static inline const char *codec_method(const http_codec *codec) {
    return http_method_str(codec->method);
}

#endif
#endif
