#include "metrics/scrape.h"

#include <strings.h>

#include "clock.h"

#define SCHEME "Bearer "

static bool read_token(const wd_auth *auth, const char *header, wd_token *token, wd_error *error) {
    if (!header || strncasecmp(header, SCHEME, strlen(SCHEME)) != 0) {
        return wd_fail(error, WD_UNAUTHENTICATED,
                       "/metrics needs the header Authorization: Bearer TOKEN, with a viewer's or "
                       "an admin's token");
    }
    header += strlen(SCHEME);
    return wd_auth_verify(auth, wd_bytes_of(header + strspn(header, " ")),
                          wd_clock_now().unix_seconds, token, error);
}

static void send_metrics(wd_metrics *metrics, bool is_healthy, wd_bytes more, const wd_token *token,
                         const wd_http_request *request, wd_buffer *out) {
    wd_buffer body = {0};
    wd_metrics_write(metrics, is_healthy, token, &body);
    wd_buffer_append(&body, more.data, more.size);
    wd_http_begin_head(out, 200, request->keep_alive);
    wd_http_end_head(out, "text/plain; version=0.0.4; charset=utf-8", body.size);
    wd_buffer_append(out, body.data, request->head_only ? 0 : body.size);
    wd_buffer_free(&body);
}

void wd_scrape_answer(wd_metrics *metrics, bool is_healthy, wd_bytes more, const wd_auth *auth,
                      const wd_http_request *request, wd_buffer *out) {
    wd_token token = {0};
    wd_error error;
    if (!auth) {
        send_metrics(metrics, is_healthy, more, NULL, request, out);
    } else if (!read_token(auth, request->headers[WD_HEADER_AUTHORIZATION], &token, &error)) {
        wd_http_reply(out, request, 401, error.message);
    } else if (token.role != WD_VIEWER && token.role != WD_ADMIN) {
        wd_http_reply(out, request, 403, "/metrics is for viewers and admins");
    } else {
        send_metrics(metrics, is_healthy, more, &token, request, out);
    }
    wd_token_free(&token);
}
