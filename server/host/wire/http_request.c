#include <inttypes.h>
#include <limits.h>
#include <strings.h>

#include "base/error_fields.h"
#include "http_codec.h"
#include "wire/http.h"

static const char *const header_names[WD_HEADER_COUNT] = {
    [WD_HEADER_HOST] = "Host",
    [WD_HEADER_ORIGIN] = "Origin",
    [WD_HEADER_UPGRADE] = "Upgrade",
    [WD_HEADER_WEBSOCKET_KEY] = "Sec-WebSocket-Key",
    [WD_HEADER_WEBSOCKET_VERSION] = "Sec-WebSocket-Version",
    [WD_HEADER_IF_MATCH] = "If-Match",
    [WD_HEADER_IF_NONE_MATCH] = "If-None-Match",
    [WD_HEADER_RANGE] = "Range",
    [WD_HEADER_IF_RANGE] = "If-Range",
    [WD_HEADER_AUTHORIZATION] = "Authorization",
};

/* Headers that a proxy or a tunnel adds, by how their names begin. */
static const char *const proxy_marks[] = {
    "Forwarded",      "Via",         "X-Forwarded-",  "X-Real-IP", "X-Client-IP", "True-Client-IP",
    "CF-Connecting-", "X-Original-", "Fly-Client-IP", "X-Envoy-",  "Tailscale-",  "CDN-Loop",
};

struct wd_http_parser {
    http_codec codec;
    uint64_t limit_bytes, seen_bytes;
    bool begun, whole;
    bool in_value, has_bad_name;
    const char *proxy_mark;
    wd_buffer *value; /* of the header being read; NULL if it is not one of ours */
    wd_buffer target, authority, name, values[WD_HEADER_COUNT];
};

static void append_text(wd_buffer *text, const char *data, size_t size) {
    wd_buffer_append(text, data, size);
    *wd_buffer_reserve(text, 1) = '\0';
}

static int on_begin(http_codec *codec) {
    ((wd_http_parser *)codec->data)->begun = true;
    return 0;
}

static int on_target(http_codec *codec, const char *data, size_t size) {
    append_text(&((wd_http_parser *)codec->data)->target, data, size);
    return 0;
}

static int on_name(http_codec *codec, const char *data, size_t size) {
    wd_http_parser *parser = codec->data;
    if (parser->in_value) {
        parser->in_value = false;
        parser->name.size = 0;
    }
    parser->has_bad_name |= memchr(data, ' ', size) != NULL; /* http-parser lets it pass */
    append_text(&parser->name, data, size);
    return 0;
}

static bool begins_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

static wd_buffer *begin_value(wd_http_parser *parser) {
    const char *name = parser->name.size ? (char *)parser->name.data : "";
    for (size_t i = 0; i < WD_COUNT(proxy_marks); i++) {
        if (begins_with(name, proxy_marks[i])) {
            parser->proxy_mark = proxy_marks[i];
        }
    }
    for (size_t i = 0; i < WD_HEADER_COUNT; i++) {
        if (strcasecmp(name, header_names[i]) == 0) {
            append_text(&parser->values[i], ", ", parser->values[i].data ? 2 : 0);
            return &parser->values[i];
        }
    }
    return NULL;
}

static int on_value(http_codec *codec, const char *data, size_t size) {
    wd_http_parser *parser = codec->data;
    if (!parser->in_value) {
        parser->in_value = true;
        parser->value = begin_value(parser);
    }
    if (parser->value) {
        append_text(parser->value, data, size);
    }
    return 0;
}

static int on_headers_end(http_codec *codec) {
    ((wd_http_parser *)codec->data)->whole = true;
    return CODEC_STOP;
}

static const http_callbacks callbacks = {.on_message_begin = on_begin,
                                         .on_url = on_target,
                                         .on_header_field = on_name,
                                         .on_header_value = on_value,
                                         .on_headers_complete = on_headers_end};

static void restart(wd_http_parser *parser) {
    wd_buffer_free(&parser->target);
    wd_buffer_free(&parser->authority);
    wd_buffer_free(&parser->name);
    for (size_t i = 0; i < WD_HEADER_COUNT; i++) {
        wd_buffer_free(&parser->values[i]);
    }
    *parser = (wd_http_parser){.limit_bytes = parser->limit_bytes};
    codec_start(&parser->codec, &callbacks);
    parser->codec.data = parser;
}

wd_http_parser *wd_http_parser_create(uint64_t header_bytes) {
    wd_http_parser *parser = WD_NEW(wd_http_parser);
    parser->limit_bytes = header_bytes;
    restart(parser);
    return parser;
}

void wd_http_parser_destroy(wd_http_parser *parser) {
    restart(parser);
    free(parser);
}

static const char *trimmed(wd_buffer *text) {
    while (text->size && strchr(" \t", text->data[text->size - 1])) {
        text->data[--text->size] = '\0';
    }
    return (const char *)text->data;
}

static void describe(wd_http_parser *parser, wd_http_request *request) {
    const http_codec *codec = &parser->codec;
    bool has_body = codec_has_transfer_encoding(codec) ||
                    (codec->content_length && codec->content_length != ULLONG_MAX);
    bool can_go_on = !has_body && codec->http_minor > 0;
    char *question = strchr((char *)parser->target.data, '?');
    if (question) {
        *question = '\0';
    }
    *request = (wd_http_request){
        .method = codec_method(codec),
        .path = (char *)parser->target.data,
        .query = question ? question + 1 : NULL,
        .proxy_mark = parser->proxy_mark,
        .head_only = codec->method == HTTP_HEAD,
        .asks_options = codec->method == HTTP_OPTIONS,
        .keep_alive = can_go_on && !(codec->flags & F_CONNECTION_CLOSE),
        .upgrade = can_go_on && (codec->flags & F_CONNECTION_UPGRADE),
    };
    for (size_t i = 0; i < WD_HEADER_COUNT; i++) {
        request->headers[i] = trimmed(&parser->values[i]);
    }
}

/* By its characters (RFC 3986, 3.2.2). Two Host lines fail too, as they were joined by ", ". */
static bool is_authority(const char *text) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                  "-._~%!$&'()*+;=:[]";
    const char *port = strchrnul(text[0] == '[' ? strchrnul(text, ']') : text, ':');
    port += *port == ':';
    return !text[strspn(text, allowed)] && !port[strspn(port, "0123456789")];
}

/* RFC 9112, 3.2.2: a target such as http://host/path overrides the Host header. */
static bool read_absolute_target(wd_http_parser *parser, wd_http_request *request) {
    if (!begins_with(request->path, "http://") && !begins_with(request->path, "https://")) {
        return false;
    }
    const char *authority = strstr(request->path, "//") + 2, *path = strchrnul(authority, '/');
    append_text(&parser->authority, authority, (size_t)(path - authority));
    request->headers[WD_HEADER_HOST] = (char *)parser->authority.data;
    request->path = *path ? path : "/";
    return path > authority && is_authority(request->headers[WD_HEADER_HOST]);
}

static int refuse(int status, const char *why, wd_error *error) {
    wd_fail(error, WD_BAD_REQUEST, "%s", why);
    return status;
}

/* The status that refuses it, or 0. */
static int check_request(wd_http_parser *parser, wd_http_request *request, wd_error *error) {
    const char *host = request->headers[WD_HEADER_HOST];
    if (parser->codec.http_major != 1) {
        return refuse(505, "only HTTP/1.0 and HTTP/1.1 are served", error);
    }
    if (parser->has_bad_name) {
        return refuse(400, "the request is malformed: a header's name has a space", error);
    }
    if (host ? !is_authority(host) : parser->codec.http_minor > 0) {
        return refuse(400, "the request needs one Host header, with a host and any port", error);
    }
    bool has_target = request->path[0] == '/' || parser->codec.method == HTTP_CONNECT ||
                      (request->asks_options && strcmp(request->path, "*") == 0) ||
                      read_absolute_target(parser, request);
    return has_target ? 0 : refuse(400, "the target is neither a path nor an HTTP URL", error);
}

/* The status that refuses what has come so far, or 0. */
static int check_progress(const wd_http_parser *parser, wd_error *error) {
    int fault = codec_fault(&parser->codec);
    if (fault == HPE_INVALID_METHOD) {
        return refuse(501, "the method is unknown", error);
    }
    if (fault != HPE_OK) {
        wd_fail(error, WD_BAD_REQUEST, "the request is malformed: %s",
                codec_fault_text(&parser->codec));
        return 400;
    }
    if (!parser->whole && parser->seen_bytes == parser->limit_bytes) {
        bool in_target = parser->target.size && !parser->name.size;
        wd_fail_limit(error, WD_TOO_LARGE, "http_header_bytes",
                      "the %s longer than %" PRIu64 " bytes",
                      in_target ? "target is" : "headers are", parser->limit_bytes);
        return in_target ? 414 : 431;
    }
    return 0;
}

wd_http_parse wd_http_read(wd_http_parser *parser, wd_bytes *input, wd_http_request *request,
                           int *status, wd_error *error) {
    if (parser->whole) {
        restart(parser);
    }
    /* No bytes would mean the end of the stream to the codec. */
    size_t size = WD_MIN(input->size, parser->limit_bytes - parser->seen_bytes);
    size_t used = size ? codec_feed(&parser->codec, &callbacks, (wd_bytes){input->data, size}) : 0;
    parser->seen_bytes += used;
    if (used) {
        *input = (wd_bytes){(const char *)input->data + used, input->size - used};
    }
    *status = check_progress(parser, error);
    if (!*status && parser->whole) {
        describe(parser, request);
        *status = check_request(parser, request, error);
    }
    return *status ? WD_HTTP_FAILED : parser->whole ? WD_HTTP_WHOLE : WD_HTTP_MORE;
}

bool wd_http_is_reading(const wd_http_parser *parser) {
    return parser->begun && !parser->whole;
}

bool wd_http_list_has(const char *list, const char *item) {
    while (list && *(list += strspn(list, ", \t"))) {
        size_t length = strcspn(list, ", \t");
        if (length == strlen(item) && strncasecmp(list, item, length) == 0) {
            return true;
        }
        list += length;
    }
    return false;
}
