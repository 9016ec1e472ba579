/* Choosing the answer to one request. */
#ifndef WEB_ROUTES_H
#define WEB_ROUTES_H

#include "public_file.h"
#include "web/site.h"
#include "wire/http.h"

/* What is to follow the response's head. */
typedef struct wd_sequel {
    bool websocket;
    const char *memory;  /* the body is from here, */
    wd_public_file file; /* or else from here */
    uint64_t offset, left_bytes;
} wd_sequel;

/* `sequel` starts as all zero. */
void wd_route(const wd_site *site, const wd_http_request *request, wd_buffer *out,
              wd_sequel *sequel);

#endif
