/* The only file that knows http-parser, which is retired: llhttp can take its place here. */
#include "wire/http.h"

#include <http_parser.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>
#include <time.h>

static const char *const header_names[WD_HEADER_COUNT] = {
    [WD_HEADER_HOST] = "Host",
    [WD_HEADER_ORIGIN] = "Origin",
    [WD_HEADER_UPGRADE] = "Upgrade",
    [WD_HEADER_WEBSOCKET_KEY] = "Sec-WebSocket-Key",
    [WD_HEADER_WEBSOCKET_VERSION] = "Sec-WebSocket-Version",
    [WD_HEADER_IF_NONE_MATCH] = "If-None-Match",
    [WD_HEADER_RANGE] = "Range",
    [WD_HEADER_IF_RANGE] = "If-Range",
    [WD_HEADER_AUTHORIZATION] = "Authorization",
};

struct wd_http_parser {
    http_parser codec;
    uint64_t limit_bytes, seen_bytes;
    bool whole;
    bool in_value;
    wd_buffer *value; /* of the header being read; NULL if it is not one of ours */
    wd_buffer target, name, values[WD_HEADER_COUNT];
};

static void append_text(wd_buffer *text, const char *data, size_t size) {
    wd_buffer_append(text, data, size);
    *wd_buffer_reserve(text, 1) = '\0';
}

static int on_target(http_parser *codec, const char *data, size_t size) {
    append_text(&((wd_http_parser *)codec->data)->target, data, size);
    return 0;
}

static int on_name(http_parser *codec, const char *data, size_t size) {
    wd_http_parser *parser = codec->data;
    if (parser->in_value) {
        parser->in_value = false;
        parser->name.size = 0;
    }
    append_text(&parser->name, data, size);
    return 0;
}

static wd_buffer *begin_value(wd_http_parser *parser) {
    for (size_t i = 0; i < WD_HEADER_COUNT; i++) {
        if (parser->name.size && strcasecmp((char *)parser->name.data, header_names[i]) == 0) {
            append_text(&parser->values[i], ", ", parser->values[i].data ? 2 : 0);
            return &parser->values[i];
        }
    }
    return NULL;
}

static int on_value(http_parser *codec, const char *data, size_t size) {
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

static int on_headers_end(http_parser *codec) {
    ((wd_http_parser *)codec->data)->whole = true;
    return 2; /* stop here, whatever follows */
}

static void restart(wd_http_parser *parser) {
    wd_buffer_free(&parser->target);
    wd_buffer_free(&parser->name);
    for (size_t i = 0; i < WD_HEADER_COUNT; i++) {
        wd_buffer_free(&parser->values[i]);
    }
    *parser = (wd_http_parser){.limit_bytes = parser->limit_bytes, .codec.data = parser};
    http_parser_init(&parser->codec, HTTP_REQUEST);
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
    const http_parser *codec = &parser->codec;
    bool has_body = (codec->flags & F_CHUNKED) || codec->uses_transfer_encoding ||
                    (codec->content_length && codec->content_length != ULLONG_MAX);
    char *question = strchr((char *)parser->target.data, '?');
    if (question) {
        *question = '\0';
    }
    *request = (wd_http_request){
        .method = http_method_str(codec->method),
        .path = (char *)parser->target.data,
        .query = question ? question + 1 : NULL,
        .head_only = codec->method == HTTP_HEAD,
        .keep_alive = !has_body && codec->http_minor > 0 && !(codec->flags & F_CONNECTION_CLOSE),
        .upgrade = !has_body && (codec->flags & F_CONNECTION_UPGRADE),
    };
    for (size_t i = 0; i < WD_HEADER_COUNT; i++) {
        request->headers[i] = trimmed(&parser->values[i]);
    }
}

wd_http_parse wd_http_read(wd_http_parser *parser, wd_bytes *input, wd_http_request *request,
                           wd_error *error) {
    static const http_parser_settings settings = {.on_url = on_target,
                                                  .on_header_field = on_name,
                                                  .on_header_value = on_value,
                                                  .on_headers_complete = on_headers_end};
    if (parser->whole) {
        restart(parser);
    }
    /* No bytes would mean the end of the stream to the codec. */
    size_t size = WD_MIN(input->size, parser->limit_bytes - parser->seen_bytes);
    size_t used = size ? http_parser_execute(&parser->codec, &settings, input->data, size) : 0;
    parser->seen_bytes += used;
    if (used) {
        *input = (wd_bytes){(const char *)input->data + used, input->size - used};
    }
    if (HTTP_PARSER_ERRNO(&parser->codec) != HPE_OK) {
        wd_fail(error, WD_BAD_REQUEST, "the request is malformed: %s",
                http_errno_description(HTTP_PARSER_ERRNO(&parser->codec)));
        return WD_HTTP_FAILED;
    }
    if (parser->whole) {
        describe(parser, request);
        return WD_HTTP_WHOLE;
    }
    if (parser->seen_bytes == parser->limit_bytes) {
        wd_fail(error, WD_TOO_LARGE,
                "the headers are longer than %" PRIu64 " bytes (limit http_header_bytes)",
                parser->limit_bytes);
        return WD_HTTP_FAILED;
    }
    return WD_HTTP_MORE;
}

void wd_http_begin_head(wd_buffer *out, int status, bool keep_alive) {
    char date[40] = "";
    struct tm parts;
    time_t now = time(NULL);
    (void)strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
    wd_buffer_printf(out, "HTTP/1.1 %d %s\r\nDate: %s\r\n%s", status,
                     http_status_str((enum http_status)status), date,
                     keep_alive ? "" : "Connection: close\r\n");
}

void wd_http_end_head(wd_buffer *out, const char *content_type, uint64_t content_bytes) {
    wd_buffer_printf(out,
                     "Content-Type: %s\r\nContent-Length: %" PRIu64 "\r\n"
                     "X-Content-Type-Options: nosniff\r\nCache-Control: no-cache\r\n\r\n",
                     content_type, content_bytes);
}

void wd_http_reply(wd_buffer *out, const wd_http_request *request, int status, const char *line) {
    wd_http_begin_head(out, status, request->keep_alive);
    if (status == HTTP_STATUS_METHOD_NOT_ALLOWED) {
        wd_buffer_printf(out, "Allow: GET, HEAD\r\n");
    } else if (status == HTTP_STATUS_UNAUTHORIZED) {
        wd_buffer_printf(out, "WWW-Authenticate: Bearer\r\n");
    } else if (status == HTTP_STATUS_UPGRADE_REQUIRED) {
        wd_buffer_printf(out, "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n");
    }
    wd_http_end_head(out, "text/plain; charset=utf-8", strlen(line) + 1);
    if (!request->head_only) {
        wd_buffer_printf(out, "%s\n", line);
    }
}
