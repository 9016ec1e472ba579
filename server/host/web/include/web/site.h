/* What the port serves over HTTP, and one connection's requests for it. */
#ifndef WEB_SITE_H
#define WEB_SITE_H

#include "wire/http.h"
#include "wire/origin.h"

typedef struct wd_builtin_file {
    const char *path; /* such as "/worldd.js" */
    const char *start, *end;
} wd_builtin_file;

/* Those listed in this folder's CMakeLists.txt, then a row with no path. */
extern const wd_builtin_file wd_builtin_files[];

typedef struct wd_site {
    wd_origins origins;
    bool loopback_only;        /* without auth, a request must come from this machine, to it */
    const char *public_folder; /* NULL without a game */
    const wd_builtin_file *builtin_files;
    uint64_t header_bytes;

    /* Why /healthz should fail, or NULL. */
    const char *(*trouble)(void *context);

    /* Appends a whole response. */
    void (*serve_metrics)(void *context, const wd_http_request *request, wd_buffer *out);

    /* Whether another node of this cluster served the page. NULL without a cluster. */
    bool (*is_from_node)(void *context, const char *origin);

    /* A browser hides why a WebSocket was refused, so someone else must say it. */
    void (*page_refused)(void *context, const char *why);
    void *context;
} wd_site;

typedef struct wd_exchange wd_exchange;

/* With a `refusal`, which is not copied, the first request gets a 503 that says it. */
wd_exchange *wd_exchange_create(const wd_site *site, const char *refusal);
void wd_exchange_destroy(wd_exchange *exchange);

typedef enum wd_exchange_step {
    WD_EXCHANGE_MORE,    /* step again when there is more input */
    WD_EXCHANGE_SEND,    /* step again when the output has gone */
    WD_EXCHANGE_UPGRADE, /* the output accepts a WebSocket, whose first bytes are in the input */
    WD_EXCHANGE_CLOSE,
} wd_exchange_step;

/* Takes at most one request off `input`, and adds a bounded piece of a response to `out`. */
wd_exchange_step wd_exchange_advance(wd_exchange *exchange, wd_buffer *input, wd_buffer *out);

/* Whether it has answered a request, and the next has not begun. */
bool wd_exchange_is_idle(const wd_exchange *exchange);

#endif
