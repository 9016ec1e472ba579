/* Pipelined writes of two fields, to worldd or Redis on loopback.
 *
 * Each connection owns a run of entities. It sends a burst of writes to them, waits for every
 * reply, and sends the next. Its n-th pass over them writes x = n + 0.5 and y = the entity's
 * number, so the caller knows every final value. Prints the replies' p50 and p99 in milliseconds.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "protocol/message.h"

enum { BUCKET_US = 50, BUCKETS = 600000, PATIENCE_MS = 30000 };

typedef struct plan {
    bool redis;
    size_t port, connections, first_entity, entities_each, burst, bursts;
} plan;

typedef struct connection {
    size_t first_entity, requests, bursts_left;
    double sent_us;
    wd_buffer output, expected; /* a reply is known in advance, to the byte */
    size_t written_bytes, read_bytes, replies;
} connection;

static uint32_t latencies[BUCKETS];

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void append_set(connection *link, size_t entity, size_t pass) {
    /* Ids of one width keep the replies of one size. */
    uint64_t id = 65536 + link->requests;
    wd_buffer *out = &link->output;
    wd_pack_request_head(out, id, "set");
    wd_pack_array(out, 2);
    wd_pack_uint(out, entity);
    wd_pack_map(out, 1);
    wd_pack_text(out, "Position");
    wd_pack_map(out, 2);
    wd_pack_text(out, "x");
    wd_pack_f64(out, (double)pass + 0.5);
    wd_pack_text(out, "y");
    wd_pack_f64(out, (double)entity);
    wd_pack_result_head(&link->expected, id);
    wd_pack_uint(&link->expected, 1);
}

static void append_hset(connection *link, size_t entity, size_t pass) {
    char key[24], x[24];
    int key_bytes = snprintf(key, sizeof key, "%zu", entity);
    int x_bytes = snprintf(x, sizeof x, "%zu.5", pass);
    char *end = (char *)wd_buffer_reserve(&link->output, 160);
    link->output.size += (size_t)snprintf(
        end, 160,
        "*6\r\n$4\r\nHSET\r\n$%d\r\n%s\r\n$1\r\nx\r\n$%d\r\n%s\r\n$1\r\ny\r\n$%d\r\n%s\r\n",
        key_bytes, key, x_bytes, x, key_bytes, key);
    wd_buffer_append(&link->expected, ":0\r\n", 4);
}

static void begin_burst(const plan *load, connection *link) {
    link->output.size = link->expected.size = 0;
    link->written_bytes = link->read_bytes = link->replies = 0;
    for (size_t i = 0; i < load->burst; i++, link->requests++) {
        size_t entity = link->first_entity + link->requests % load->entities_each;
        (load->redis ? append_hset : append_set)(link, entity,
                                                 link->requests / load->entities_each);
    }
    link->bursts_left--;
    link->sent_us = now_us();
}

static void write_some(int socket, connection *link) {
    ssize_t written = send(socket, link->output.data + link->written_bytes,
                           link->output.size - link->written_bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
    WD_CHECK(written > 0);
    link->written_bytes += (size_t)written;
}

static void read_some(const plan *load, int socket, connection *link) {
    static uint8_t input[1 << 16];
    ssize_t got = read(socket, input, sizeof input);
    WD_CHECK(got > 0 && (size_t)got <= link->expected.size - link->read_bytes);
    WD_CHECK(memcmp(input, link->expected.data + link->read_bytes, (size_t)got) == 0);
    link->read_bytes += (size_t)got;
    size_t replies = link->read_bytes * load->burst / link->expected.size;
    size_t bucket = (size_t)((now_us() - link->sent_us) / BUCKET_US);
    latencies[WD_MIN(bucket, BUCKETS - 1)] += (uint32_t)(replies - link->replies);
    link->replies = replies;
}

/* False once its last reply has come. */
static bool serve(const plan *load, struct pollfd *polled, connection *link) {
    if (polled->revents & POLLOUT) {
        write_some(polled->fd, link);
    }
    if (polled->revents & ~POLLOUT) {
        read_some(load, polled->fd, link);
    }
    if (link->read_bytes == link->expected.size) {
        if (link->bursts_left == 0) {
            return false;
        }
        begin_burst(load, link);
    }
    polled->events = link->written_bytes < link->output.size ? POLLIN | POLLOUT : POLLIN;
    return true;
}

static int connect_to(size_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int made = socket(AF_INET, SOCK_STREAM, 0);
    WD_CHECK(made >= 0 && connect(made, (struct sockaddr *)&address, sizeof address) == 0);
    WD_CHECK(setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    return made;
}

static void run(const plan *load) {
    connection *links = wd_alloc_zeroed(load->connections, sizeof *links);
    struct pollfd *polled = wd_alloc_zeroed(load->connections, sizeof *polled);
    for (size_t i = 0; i < load->connections; i++) {
        links[i].first_entity = load->first_entity + i * load->entities_each;
        links[i].bursts_left = load->bursts;
        polled[i].fd = connect_to(load->port);
    }
    for (size_t open = load->connections; open;) {
        for (size_t i = 0; i < load->connections; i++) {
            if (polled[i].fd >= 0 && !serve(load, &polled[i], &links[i])) {
                close(polled[i].fd);
                polled[i].fd = -1;
                wd_buffer_free(&links[i].output);
                wd_buffer_free(&links[i].expected);
                open--;
            }
        }
        WD_CHECK(!open || poll(polled, load->connections, PATIENCE_MS) > 0);
    }
    free(links);
    free(polled);
}

static double latency_ms(const plan *load, size_t percent) {
    size_t wanted = load->connections * load->bursts * load->burst * percent / 100, bucket = 0;
    for (size_t seen = 0; seen < wanted; bucket++) {
        seen += latencies[bucket];
    }
    return (double)bucket * BUCKET_US / 1000;
}

int main(int argc, char **argv) {
    plan load = {.redis = argc > 1 && strcmp(argv[1], "redis") == 0};
    size_t *numbers[] = {&load.port,          &load.connections, &load.first_entity,
                         &load.entities_each, &load.burst,       &load.bursts};
    for (size_t i = 0; i < WD_COUNT(numbers); i++) {
        if (argc != 2 + WD_COUNT(numbers) || !(*numbers[i] = strtoull(argv[2 + i], NULL, 10))) {
            (void)fprintf(stderr, "Usage: bench_set_load worldd|redis PORT CONNECTIONS "
                                  "FIRST_ENTITY ENTITIES_EACH BURST BURSTS\n");
            return 2;
        }
    }
    run(&load);
    return printf("%g %g\n", latency_ms(&load, 50), latency_ms(&load, 99)) < 0;
}
