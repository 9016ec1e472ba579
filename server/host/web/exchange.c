#include "routes.h"

/* Small enough that reading one never holds a tick up for long. */
enum { PIECE_BYTES = 128 * 1024 };

struct wd_exchange {
    const wd_site *site;
    const char *refusal;
    wd_http_parser *parser;
    wd_sequel sequel;
    bool keep_alive; /* the last request asked for that; false before the first */
};

wd_exchange *wd_exchange_create(const wd_site *site, const char *refusal) {
    wd_exchange *exchange = WD_NEW(wd_exchange);
    exchange->site = site;
    exchange->refusal = refusal;
    exchange->parser = wd_http_parser_create(site->header_bytes);
    return exchange;
}

void wd_exchange_destroy(wd_exchange *exchange) {
    if (exchange) {
        wd_http_parser_destroy(exchange->parser);
        free(exchange->sequel.file.path);
        free(exchange);
    }
}

static wd_exchange_step send_piece(wd_exchange *exchange, wd_buffer *out) {
    wd_sequel *body = &exchange->sequel;
    size_t size = WD_MIN(body->left_bytes, PIECE_BYTES);
    if (body->memory) {
        wd_buffer_append(out, body->memory + body->offset, size);
    } else if (size && !wd_public_read(&body->file, body->offset, size, out)) {
        return WD_EXCHANGE_CLOSE; /* a short body tells the peer, where a mixed one would not */
    }
    body->offset += size;
    body->left_bytes -= size;
    return body->left_bytes || exchange->keep_alive ? WD_EXCHANGE_SEND : WD_EXCHANGE_CLOSE;
}

static wd_exchange_step answer(wd_exchange *exchange, wd_http_request *request, wd_buffer *out) {
    if (exchange->refusal) {
        request->keep_alive = false;
        wd_http_reply(out, request, 503, exchange->refusal);
        return WD_EXCHANGE_CLOSE;
    }
    free(exchange->sequel.file.path);
    exchange->sequel = (wd_sequel){0};
    exchange->keep_alive = request->keep_alive;
    wd_route(exchange->site, request, out, &exchange->sequel);
    return exchange->sequel.websocket ? WD_EXCHANGE_UPGRADE : send_piece(exchange, out);
}

wd_exchange_step wd_exchange_advance(wd_exchange *exchange, wd_buffer *input, wd_buffer *out) {
    if (exchange->sequel.left_bytes) {
        return send_piece(exchange, out);
    }
    wd_http_request request = {0};
    wd_error error;
    int status;
    wd_bytes rest = wd_buffer_bytes(input);
    wd_http_parse parsed = wd_http_read(exchange->parser, &rest, &request, &status, &error);
    wd_buffer_consume(input, input->size - rest.size);
    switch (parsed) {
    case WD_HTTP_MORE: return WD_EXCHANGE_MORE;
    case WD_HTTP_WHOLE: return answer(exchange, &request, out);
    default:
        request.keep_alive = false;
        wd_http_reply(out, &request, status, error.message);
        return WD_EXCHANGE_CLOSE;
    }
}

bool wd_exchange_is_idle(const wd_exchange *exchange) {
    return exchange->keep_alive && !exchange->sequel.left_bytes &&
           !wd_http_is_reading(exchange->parser);
}
