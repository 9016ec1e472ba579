/* The clients that only count, for any server that speaks WebSocket.
 *
 * It inherits sockets that have joined already. Each line of its standard input names one, with
 * the bytes in hexadecimal that it is to send every tick, if any; an empty line ends the list. When
 * its input ends, it prints the fewest messages that a client got, and the bytes that all did.
 *
 * It visits the sockets once a tick and never waits on them, since a server whose clients are on
 * other machines does not pay for waking them. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>

#include "base/buffer.h"

enum { TICK_MS = 50, MOST_TICKS = 600 * 1000 / TICK_MS, LONGEST_HEAD_BYTES = 10 };

typedef struct client {
    int socket;
    wd_buffer input;
    uint8_t head[LONGEST_HEAD_BYTES]; /* of the next frame */
    size_t head_bytes;
    uint64_t payload_left;
    uint64_t messages, bytes;
} client;

static void require(bool ok, const char *otherwise) {
    if (!ok) {
        (void)fprintf(stderr, "bench_audience: %s\n", otherwise);
        exit(1);
    }
}

static void take_head_byte(client *self, uint8_t byte) {
    self->head[self->head_bytes++] = byte;
    size_t length_bytes = self->head[1] == 127 ? 8 : self->head[1] == 126 ? 2 : 0;
    if (self->head_bytes < 2 + length_bytes) {
        return;
    }
    require(self->head[0] == 0x82, "a frame is not a whole binary message");
    self->payload_left = length_bytes ? 0 : self->head[1];
    for (size_t i = 0; i < length_bytes; i++) {
        self->payload_left = self->payload_left << 8 | self->head[2 + i];
    }
    self->head_bytes = 0;
    self->messages++;
}

static void count(client *self, const uint8_t *data, size_t size) {
    for (size_t at = 0; at < size;) {
        size_t payload = WD_MIN(self->payload_left, size - at);
        self->payload_left -= payload;
        self->bytes += payload;
        at += payload;
        if (at < size) {
            take_head_byte(self, data[at++]);
        }
    }
}

static void drain(client *self) {
    uint8_t room[1 << 16];
    for (ssize_t got = sizeof room; got == sizeof room;) {
        got = recv(self->socket, room, sizeof room, MSG_DONTWAIT);
        require(got > 0 || (got < 0 && errno == EAGAIN), "the server closed a connection");
        count(self, room, (size_t)WD_MAX(got, 0));
    }
}

static void speak(const client *self) {
    size_t size = self->input.size;
    require(size == 0 || send(self->socket, self->input.data, size, MSG_NOSIGNAL) == (ssize_t)size,
            "the server does not read");
}

static client read_client(char *line) {
    client self = {.socket = (int)strtol(line, &line, 10)};
    while (*line == ' ') {
        *wd_buffer_extend(&self.input, 1) = (uint8_t)strtol(line, &line, 16);
    }
    return self;
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool input_ends_before(int64_t deadline_ms) {
    int64_t left_ms = deadline_ms - now_ms();
    return poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, (int)WD_MAX(left_ms, 0)) != 0;
}

int main(void) {
    WD_VECTOR(client) clients = {0};
    for (char line[4096]; fgets(line, sizeof line, stdin) && line[0] != '\n';) {
        wd_vector_push(&clients, read_client(line));
    }
    int64_t start_ms = now_ms();
    for (int64_t tick = 1; tick < MOST_TICKS && !input_ends_before(start_ms + tick * TICK_MS);
         tick++) {
        for (size_t i = 0; i < clients.count; i++) {
            drain(&clients.items[i]);
            speak(&clients.items[i]);
        }
    }
    uint64_t fewest_messages = UINT64_MAX, bytes = 0;
    for (size_t i = 0; i < clients.count; i++) {
        client *self = &clients.items[i];
        drain(self);
        fewest_messages = WD_MIN(fewest_messages, self->messages);
        bytes += self->bytes;
        wd_buffer_free(&self->input);
    }
    printf("%" PRIu64 " %" PRIu64 "\n", fewest_messages, bytes);
    wd_vector_free(&clients);
    return 0;
}
