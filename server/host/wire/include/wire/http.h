/* Reading HTTP/1 requests, which have no body here, and writing responses. */
#ifndef WIRE_HTTP_H
#define WIRE_HTTP_H

#include "base/buffer.h"
#include "worldd/error.h"

/* The headers that we read. */
typedef enum wd_header {
    WD_HEADER_HOST,
    WD_HEADER_ORIGIN,
    WD_HEADER_UPGRADE,
    WD_HEADER_WEBSOCKET_KEY,
    WD_HEADER_WEBSOCKET_VERSION,
    WD_HEADER_IF_MATCH,
    WD_HEADER_IF_NONE_MATCH,
    WD_HEADER_RANGE,
    WD_HEADER_IF_RANGE,
    WD_HEADER_AUTHORIZATION,
    WD_HEADER_COUNT,
} wd_header;

/* Its texts belong to the parser, and last until the next call of it. */
typedef struct wd_http_request {
    const char *method;
    const char *path;                     /* still percent-encoded */
    const char *query;                    /* without the '?'; NULL if there is none */
    const char *headers[WD_HEADER_COUNT]; /* NULL if absent; repeats are joined by ", " */
    const char *proxy_mark;               /* names a header that a proxy added; NULL if none */
    bool head_only, asks_options;
    bool keep_alive; /* false if it has a body, which is never read */
    bool upgrade;
} wd_http_request;

typedef struct wd_http_parser wd_http_parser;

wd_http_parser *wd_http_parser_create(uint64_t header_bytes);
void wd_http_parser_destroy(wd_http_parser *parser);

typedef enum wd_http_parse { WD_HTTP_MORE, WD_HTTP_WHOLE, WD_HTTP_FAILED } wd_http_parse;

/* Takes bytes off the front of `input`, up to the end of one request's headers. After a failure,
 * answer with `status` and close. */
wd_http_parse wd_http_read(wd_http_parser *parser, wd_bytes *input, wd_http_request *request,
                           int *status, wd_error *error);

/* Whether part of a request has come. Empty lines between requests do not count. */
bool wd_http_is_reading(const wd_http_parser *parser);

/* Whether a header's comma-separated list, which may be NULL, has that item in any case. */
bool wd_http_list_has(const char *list, const char *item);

/* The status line and the usual headers. Add any others, each ending in CRLF, then end the head. */
void wd_http_begin_head(wd_buffer *out, int status, bool keep_alive);
void wd_http_end_head(wd_buffer *out, const char *content_type, uint64_t content_bytes);

/* A whole response that is one line of text. */
void wd_http_reply(wd_buffer *out, const wd_http_request *request, int status, const char *line);

#endif
