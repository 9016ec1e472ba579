#include <inttypes.h>
#include <time.h>

#include "wire/http.h"

static const char *reason_for(int status) {
    switch (status) {
    case 101: return "Switching Protocols";
    case 200: return "OK";
    case 206: return "Partial Content";
    case 302: return "Found";
    case 304: return "Not Modified";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 412: return "Precondition Failed";
    case 414: return "URI Too Long";
    case 416: return "Range Not Satisfiable";
    case 426: return "Upgrade Required";
    case 431: return "Request Header Fields Too Large";
    case 501: return "Not Implemented";
    case 503: return "Service Unavailable";
    case 505: return "HTTP Version Not Supported";
    default: return "";
    }
}

void wd_http_begin_head(wd_buffer *out, int status, bool keep_alive) {
    char date[40] = "";
    struct tm parts;
    time_t now = time(NULL);
    (void)strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
    wd_buffer_printf(out, "HTTP/1.1 %d %s\r\nDate: %s\r\n%s", status, reason_for(status), date,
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
    if (status == 405 || request->asks_options) {
        wd_buffer_printf(out, "Allow: GET, HEAD, OPTIONS\r\n");
    } else if (status == 401) {
        wd_buffer_printf(out, "WWW-Authenticate: Bearer\r\n");
    } else if (status == 426) {
        wd_buffer_printf(
            out, "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n");
    }
    wd_http_end_head(out, "text/plain; charset=utf-8", strlen(line) + 1);
    if (!request->head_only) {
        wd_buffer_printf(out, "%s\n", line);
    }
}
