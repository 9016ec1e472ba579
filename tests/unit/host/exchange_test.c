#include <criterion/criterion.h>

#include "web/site.h"
#include "wire/channel.h"

TestSuite(exchange, .timeout = 300);

static const char script[] = "export const sdk = 1;";
static const wd_builtin_file files[] = {{"/sdk.js", script, script + sizeof script - 1}, {0}};
static const wd_site site = {.builtin_files = files, .header_bytes = 1000};

/* Feeds the text through a channel in pieces of that size, and gives all that is answered. */
static char *answer(const char *text, size_t piece_bytes) {
    wd_channel_scratch scratch = {0};
    wd_channel channel = {.scratch = &scratch};
    wd_exchange *exchange = wd_exchange_create(&site, NULL);
    wd_buffer input = {0}, out = {0};
    for (size_t at = 0, size = strlen(text); at < size; at += piece_bytes) {
        wd_bytes piece = {text + at, WD_MIN(piece_bytes, size - at)}, payload;
        cr_assert(wd_channel_receive(&channel, piece, &payload, &out, NULL));
        wd_buffer_append(&input, payload.data, payload.size);
        while (wd_exchange_advance(exchange, &input, &out) == WD_EXCHANGE_SEND) {
        }
    }
    cr_assert_eq(channel.protocol, WD_PROTOCOL_HTTP);
    wd_exchange_destroy(exchange);
    wd_channel_free(&channel);
    wd_channel_scratch_reset(&scratch, 0);
    wd_buffer_free(&input);
    wd_buffer_append(&out, "", 1);
    return (char *)out.data;
}

Test(exchange, serves_a_builtin_file_however_the_requests_are_cut) {
    const char *requests = "GET /sdk.js HTTP/1.1\r\nHost: a\r\nAccept:\r\n\r\n"
                           "GET /sdk.js?v=2 HTTP/1.1\r\nHost: a\r\nrange:  bytes=13-15 \r\n\r\n"
                           "\r\nGET http://a/sdk.jsx HTTP/1.1\r\nHost: a\r\n\r\n";
    for (size_t piece_bytes = 1; piece_bytes <= strlen(requests); piece_bytes++) {
        char *text = answer(requests, piece_bytes);
        cr_assert(strstr(text, "text/javascript"), "%s", text);
        cr_assert(strstr(text, "\r\n\r\nexport const sdk = 1;HTTP/1.1 206 "), "%s", text);
        cr_assert(strstr(text, "\r\n\r\nsdkHTTP/1.1 404 "), "%s", text);
        free(text);
    }
}
