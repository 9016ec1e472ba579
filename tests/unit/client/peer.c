#include "peer.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

#include "data/data.h"
#include "protocol/pack.h"

void peer_log(peer *self, const char *what, const wd_data *data) {
    char *json = wd_data_json(data);
    for (char *quote = json; (quote = strchr(quote, '"'));) {
        *quote = '\'';
    }
    wd_buffer_printf(&self->log, "%s%s%s;", what, data ? " " : "", data ? json : "");
    free(json);
}

void peer_log_reply(void *user, const wd_data *result, const wd_error *error) {
    peer_log(user, error ? wd_code_name(error->code) : "ok", result);
}

static void log_event(void *user, const char *name, const wd_data *payload, uint64_t tick) {
    (void)tick;
    peer_log(user, name, payload);
}

void peer_listen(peer *self) {
    *self = (peer){.listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), .socket = -1};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    cr_assert_eq(bind(self->listener, (struct sockaddr *)&address, size), 0);
    cr_assert_eq(listen(self->listener, 8), 0);
    cr_assert_eq(getsockname(self->listener, (struct sockaddr *)&address, &size), 0);
    (void)snprintf(self->address, sizeof self->address, "127.0.0.1:%d", ntohs(address.sin_port));
}

void peer_start(peer *self, wd_client_def def) {
    peer_listen(self);
    def.server = self->address;
    def.user = self;
    def.on_event = def.on_event ? def.on_event : log_event;
    def.longest_backoff_seconds = def.longest_backoff_seconds ? def.longest_backoff_seconds : 0.001;
    self->client = wd_client_open(&def, NULL);
    cr_assert(self->client);
}

void peer_hang_up(peer *self) {
    if (self->socket >= 0) {
        close(self->socket);
    }
    self->socket = -1;
    self->input.size = 0;
}

void peer_accept(peer *self) {
    int accepted;
    while ((accepted = accept4(self->listener, NULL, NULL, SOCK_NONBLOCK)) < 0) {
        cr_assert_neq(wd_client_poll(self->client, 1), WD_CLIENT_CLOSED);
    }
    peer_hang_up(self);
    self->socket = accepted;
    setsockopt(accepted, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    peer_hear(self, "join", NULL);
}

void peer_admit(peer *self, int epoch, const char *identity) {
    char joined[100];
    (void)snprintf(joined, sizeof joined, "{protocol: 1, epoch: %d, identity: '%s'}", epoch,
                   identity);
    peer_accept(self);
    peer_reply(self, joined);
    while (wd_client_poll(self->client, 1) != WD_CLIENT_READY) {
    }
}

void peer_stop(peer *self) {
    wd_client_close(self->client);
    peer_hang_up(self);
    close(self->listener);
    wd_buffer_free(&self->input);
    wd_buffer_free(&self->log);
    wd_data_free(self->message);
}

static wd_data *parse(const char *json) {
    wd_data *data = wd_data_parse(json, strlen(json), NULL);
    cr_assert(data, "%s", json);
    return data;
}

static void read_message(peer *self) {
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t used = 0;
    while (msgpack_unpack_next(&unpacked, (const char *)self->input.data, self->input.size,
                               &used) != MSGPACK_UNPACK_SUCCESS) {
        used = 0;
        ssize_t size = read(self->socket, wd_buffer_reserve(&self->input, 1 << 20), 1 << 20);
        cr_assert_neq(size, 0, "the client hung up");
        self->input.size += size > 0 ? (size_t)size : 0;
        if (size < 0) {
            wd_client_poll(self->client, 1);
        }
    }
    wd_data_free(self->message);
    self->message = wd_data_from_object(&unpacked.data);
    msgpack_unpacked_destroy(&unpacked);
    wd_buffer_consume(&self->input, used);
}

void peer_hear(peer *self, const char *method, const char *args) {
    read_message(self);
    size_t last = wd_data_count(self->message) - 1;
    char *heard = wd_data_json(self->message);
    cr_assert_str_eq(wd_data_text(wd_data_at(self->message, last - 1)), method, "%s", heard);
    if (args) {
        wd_data *expected = parse(args);
        cr_assert(wd_data_equal(wd_data_at(self->message, last), expected), "%s", heard);
        wd_data_free(expected);
    }
    free(heard);
}

void peer_write(peer *self, wd_bytes bytes) {
    for (size_t sent = 0; sent < bytes.size;) {
        ssize_t size =
            send(self->socket, (const char *)bytes.data + sent, bytes.size - sent, MSG_NOSIGNAL);
        sent += size > 0 ? (size_t)size : 0;
        if (size < 0) {
            wd_client_poll(self->client, 1);
        }
    }
}

void peer_say(peer *self, const char *json) {
    wd_data *message = parse(json);
    wd_buffer out = {0};
    wd_pack_object(&out, wd_data_object(message));
    peer_write(self, wd_buffer_bytes(&out));
    wd_buffer_free(&out);
    wd_data_free(message);
}

static void answer(peer *self, const char *error, const char *result) {
    wd_buffer json = {0};
    wd_buffer_printf(&json, "[1, %" PRIu64 ", %s, %s]", wd_data_uint(wd_data_at(self->message, 1)),
                     error, result);
    peer_say(self, (const char *)json.data);
    wd_buffer_free(&json);
}

void peer_reply(peer *self, const char *result) {
    answer(self, "null", result);
}

void peer_refuse(peer *self, const char *error) {
    answer(self, error, "null");
}

void peer_expect_log(peer *self, const char *expected) {
    while (self->log.size < strlen(expected) &&
           wd_client_poll(self->client, 1) != WD_CLIENT_CLOSED) {
    }
    wd_buffer_printf(&self->log, "%s", "");
    cr_assert_str_eq((const char *)self->log.data, expected, "%s", self->log.data);
    self->log.size = 0;
}

void peer_settle(peer *self) {
    static const char mark[] = "settled;";
    size_t length = sizeof mark - 1;
    peer_say(self, "[2, 'event', [{name: 'settled'}]]");
    while (self->log.size < length ||
           memcmp(self->log.data + self->log.size - length, mark, length) != 0) {
        if (wd_client_poll(self->client, 1) == WD_CLIENT_CLOSED) {
            return;
        }
    }
    self->log.size -= length;
}
