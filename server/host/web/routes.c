#include "routes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <xxhash.h>

#include "media_type.h"
#include "wire/websocket.h"

#define INSPECTOR "/inspect"
/* The inspector holds an admin's powers and shows players' text. In a cluster it may be sent to
 * a node that was not there when it was loaded. */
#define INSPECTOR_POLICY                                                                           \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'%s; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "          \
    "require-trusted-types-for 'script'"

static void refuse_page(const wd_site *site, const wd_http_request *request, const wd_error *why,
                        wd_buffer *out) {
    site->page_refused(site->context, why->message);
    wd_http_reply(out, request, 403, why->message);
}

static void upgrade(const wd_site *site, const wd_http_request *request, wd_buffer *out,
                    wd_sequel *sequel) {
    const char *const *headers = request->headers;
    const char *protocol = headers[WD_HEADER_UPGRADE], *key = headers[WD_HEADER_WEBSOCKET_KEY];
    const char *version = headers[WD_HEADER_WEBSOCKET_VERSION];
    char accept[WD_WEBSOCKET_ACCEPT_BYTES];
    if (!wd_origin_allowed(site->origins, headers[WD_HEADER_ORIGIN], headers[WD_HEADER_HOST]) &&
        !(site->is_from_node && site->is_from_node(site->context, headers[WD_HEADER_ORIGIN]))) {
        wd_error why;
        wd_fail(
            &why, WD_FORBIDDEN,
            "refused a page with the Origin '%.200s'; if it is yours, add it with --allow-origin",
            headers[WD_HEADER_ORIGIN]);
        refuse_page(site, request, &why, out);
    } else if (!request->upgrade || request->head_only ||
               !wd_http_list_has(protocol, "websocket") || !version || strcmp(version, "13") != 0) {
        wd_http_reply(out, request, 426, "/ws is for WebSocket, version 13");
    } else if (!key || !wd_websocket_accept(key, accept)) {
        wd_http_reply(out, request, 400, "Sec-WebSocket-Key is missing or malformed");
    } else {
        wd_http_begin_head(out, 101, true);
        wd_buffer_printf(
            out, "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
            accept);
        sequel->websocket = true;
    }
}

static bool take_number(const char **text, uint64_t *number) {
    if (!isdigit((unsigned char)**text)) {
        return false;
    }
    char *end;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return true;
}

/* Narrows the body to one range of bytes, and gives the status. Anything else means all of it. */
static int choose_range(const char *range, wd_sequel *body) {
    uint64_t size = body->left_bytes, first = 0, last = UINT64_MAX;
    if (!range || strncasecmp(range, "bytes=", strlen("bytes=")) != 0) {
        return 200;
    }
    range += strlen("bytes=");
    bool has_first = take_number(&range, &first);
    if (*range++ != '-') {
        return 200;
    }
    bool has_last = take_number(&range, &last);
    if (*range || !(has_first || has_last) || last < first || (!has_first && last && !size)) {
        return 200;
    }
    body->offset = has_first ? first : size - WD_MIN(last, size);
    if (body->offset >= size) {
        body->left_bytes = 0;
        return 416;
    }
    body->left_bytes = WD_MIN(has_first ? last : UINT64_MAX, size - 1) + 1 - body->offset;
    return 206;
}

/* In the order of RFC 9110, 13.2.2. If-None-Match compares weakly, and the other two strongly. */
static int choose_status(const wd_http_request *request, const char *weak_tag, wd_sequel *body) {
    const char *tag = weak_tag + strlen("W/");
    const char *wanted = request->headers[WD_HEADER_IF_MATCH];
    const char *known = request->headers[WD_HEADER_IF_NONE_MATCH];
    const char *resumed = request->headers[WD_HEADER_IF_RANGE];
    if (wanted && !wd_http_list_has(wanted, "*") && !wd_http_list_has(wanted, tag)) {
        body->left_bytes = 0;
        return 412;
    }
    if (wd_http_list_has(known, "*") || wd_http_list_has(known, tag) ||
        wd_http_list_has(known, weak_tag)) {
        return 304;
    }
    /* Only GET has ranges (14.2). */
    if (request->head_only || (resumed && strcmp(resumed, tag) != 0)) {
        return 200;
    }
    return choose_range(request->headers[WD_HEADER_RANGE], body);
}

/* `body` comes as the whole content, and is left as the part to send. */
static void offer(const wd_site *site, const wd_http_request *request, const char *path,
                  uint64_t version, wd_buffer *out, wd_sequel *body) {
    const char *origin = request->headers[WD_HEADER_ORIGIN];
    uint64_t size = body->left_bytes;
    char weak_tag[24];
    (void)snprintf(weak_tag, sizeof weak_tag, "W/\"%016" PRIx64 "\"", version);
    int status = choose_status(request, weak_tag, body);

    wd_http_begin_head(out, status, request->keep_alive);
    wd_buffer_printf(out, "ETag: %s\r\nAccept-Ranges: bytes\r\nVary: Origin\r\n",
                     weak_tag + strlen("W/"));
    if (origin && wd_origin_allowed(site->origins, origin, NULL)) {
        wd_buffer_printf(out, "Access-Control-Allow-Origin: *\r\n");
    }
    if (body->memory && strncmp(path, INSPECTOR "/", strlen(INSPECTOR "/")) == 0) {
        wd_buffer_printf(out,
                         "Content-Security-Policy: " INSPECTOR_POLICY
                         "\r\nCross-Origin-Opener-Policy: same-origin\r\n",
                         site->is_from_node ? " ws: wss:" : "");
    }
    if (status == 206) {
        wd_buffer_printf(out, "Content-Range: bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64 "\r\n",
                         body->offset, body->offset + body->left_bytes - 1, size);
    } else if (status == 416) {
        wd_buffer_printf(out, "Content-Range: bytes */%" PRIu64 "\r\n", size);
    }
    wd_http_end_head(out, wd_media_type(path), body->left_bytes);
    if (status == 304 || request->head_only) {
        body->left_bytes = 0;
    }
}

static bool serve_builtin(const wd_site *site, const wd_http_request *request, const char *path,
                          wd_buffer *out, wd_sequel *body) {
    for (const wd_builtin_file *file = site->builtin_files; file->path; file++) {
        if (strcmp(file->path, path) == 0) {
            body->memory = file->start;
            body->left_bytes = (uint64_t)(file->end - file->start);
            offer(site, request, path, XXH3_64bits(file->start, body->left_bytes), out, body);
            return true;
        }
    }
    return false;
}

/* Without the slash, the page's relative links would point one level up. */
static void redirect_to_folder(const wd_http_request *request, wd_buffer *out) {
    wd_http_begin_head(out, 302, request->keep_alive);
    wd_buffer_printf(out, "Location: %s/%s%s\r\n", request->path, request->query ? "?" : "",
                     request->query ? request->query : "");
    wd_http_end_head(out, "text/plain", 0);
}

static bool serve_public(const wd_site *site, const wd_http_request *request, const char *path,
                         wd_buffer *out, wd_sequel *body) {
    wd_public_found found = site->public_folder
                                ? wd_public_find(site->public_folder, path, &body->file)
                                : WD_PUBLIC_NOTHING;
    if (found == WD_PUBLIC_FILE) {
        body->left_bytes = body->file.size_bytes;
        offer(site, request, path, body->file.version, out, body);
    } else if (found == WD_PUBLIC_FOLDER) {
        redirect_to_folder(request, out);
    }
    return found != WD_PUBLIC_NOTHING;
}

static void serve_file(const wd_site *site, const wd_http_request *request, wd_buffer *out,
                       wd_sequel *body) {
    wd_buffer path = {0};
    bool plain = wd_public_decode(request->path, &path);
    if (plain && path.data[path.size - 1] == '/') {
        wd_buffer_printf(&path, "index.html");
    }
    if (!plain || !(serve_builtin(site, request, (char *)path.data, out, body) ||
                    serve_public(site, request, (char *)path.data, out, body))) {
        wd_http_reply(out, request, 404, "there is no such file in the game's public folder");
    }
    wd_buffer_free(&path);
}

/* Without auth, whoever gets in is an admin. */
static bool check_is_local(const wd_site *site, const wd_http_request *request, wd_error *why) {
    const char *host = request->headers[WD_HEADER_HOST];
    if (request->proxy_mark) {
        return wd_fail(why, WD_FORBIDDEN,
                       "refused a request that came through a proxy (by its header %s): without "
                       "auth everyone is an admin, so add --auth-secret-file or --auth-public-key",
                       request->proxy_mark);
    }
    return !host || wd_host_allowed(site->origins, host) ||
           wd_fail(
               why, WD_FORBIDDEN,
               "refused a request for the Host '%.200s': without auth only localhost is served, "
               "and what --allow-origin names",
               host);
}

void wd_route(const wd_site *site, const wd_http_request *request, wd_buffer *out,
              wd_sequel *sequel) {
    wd_error why;
    if (site->loopback_only && !check_is_local(site, request, &why)) {
        refuse_page(site, request, &why, out);
    } else if (strcmp(request->method, "GET") != 0 && !request->head_only &&
               !request->asks_options) {
        wd_http_reply(out, request, 405, "only GET, HEAD and OPTIONS are served");
    } else if (request->asks_options || strcmp(request->path, "/healthz") == 0) {
        /* HAProxy checks health with OPTIONS, by default of "/". */
        const char *trouble = site->trouble(site->context);
        wd_http_reply(out, request, trouble ? 503 : 200, trouble ? trouble : "ok");
    } else if (strcmp(request->path, "/ws") == 0) {
        upgrade(site, request, out, sequel);
    } else if (strcmp(request->path, "/metrics") == 0) {
        site->serve_metrics(site->context, request, out);
    } else if (strcmp(request->path, INSPECTOR) == 0) {
        redirect_to_folder(request, out);
    } else {
        serve_file(site, request, out, sequel);
    }
}
