#include "transport/tcp.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "transport/lookup.h"
#include "transport/tls.h"

/* The most to read, and to write, in one go. */
enum { SLICE_BYTES = 256 * 1024, CHUNK_BYTES = 16 * 1024 };

/* How long one address may take while the host has others to try. */
static const double ADDRESS_SECONDS = 3;

typedef enum stage { CLOSED, LOOKING_UP, CONNECTING, CONNECTED } stage;

struct wd_tcp {
    wd_transport transport; /* first, so that each of its functions can find the rest */
    SSL_CTX *authorities;   /* NULL without TLS */

    stage stage;
    wd_lookup *lookup;
    const struct addrinfo *untried;
    double try_next_seconds;
    int socket;
    SSL *tls;

    wd_buffer output;
    size_t output_taken_bytes;
    wd_buffer encrypted; /* with TLS, what is next for the socket */
};

static double now_seconds(void) {
    struct timespec now;
    /* This clock goes on while a laptop sleeps, as the daemon's retry keys do. */
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void fill_randomly(void *bytes, size_t size_bytes) {
    WD_CHECK(getentropy(bytes, size_bytes) == 0);
}

static bool open_stream(wd_transport *transport, const wd_server_address *address,
                        wd_error *error) {
    wd_tcp *tcp = (wd_tcp *)transport;
    tcp->lookup = wd_lookup_start(address, error);
    if (!tcp->lookup) {
        return false;
    }
    tcp->stage = LOOKING_UP;
    tcp->tls = tcp->authorities ? wd_client_tls_begin(tcp->authorities, address) : NULL;
    return true;
}

static void close_socket(wd_tcp *tcp) {
    if (tcp->socket >= 0) {
        close(tcp->socket);
        tcp->socket = -1;
    }
}

static void close_stream(wd_transport *transport) {
    wd_tcp *tcp = (wd_tcp *)transport;
    close_socket(tcp);
    wd_lookup_release(tcp->lookup);
    SSL_free(tcp->tls);
    wd_buffer_free(&tcp->output);
    wd_buffer_free(&tcp->encrypted);
    *tcp = (wd_tcp){.transport = *transport, .authorities = tcp->authorities, .socket = -1};
}

static size_t unsent_bytes(const wd_transport *transport) {
    const wd_tcp *tcp = (const wd_tcp *)transport;
    return tcp->output.size - tcp->output_taken_bytes + tcp->encrypted.size;
}

static bool carries_output(const wd_tcp *tcp) {
    return tcp->stage == CONNECTED && (!tcp->tls || SSL_is_init_finished(tcp->tls));
}

struct pollfd wd_tcp_interest(const wd_tcp *tcp, double *until_seconds) {
    if (tcp->stage == LOOKING_UP) {
        *until_seconds = wd_lookup_done(tcp->lookup) ? 0 : *until_seconds;
        return (struct pollfd){.fd = wd_lookup_descriptor(tcp->lookup), .events = POLLIN};
    }
    if (tcp->stage == CONNECTING && tcp->untried) {
        *until_seconds = WD_MIN(*until_seconds, tcp->try_next_seconds);
    }
    bool writes = tcp->stage == CONNECTING || tcp->encrypted.size ||
                  (carries_output(tcp) && unsent_bytes(&tcp->transport));
    return (struct pollfd){.fd = tcp->socket, .events = writes ? POLLIN | POLLOUT : POLLIN};
}

/* Keep-alives find a dead peer during a request that has no time limit, such as a long `step`. */
static void tune_socket(int socket) {
    static const int on = 1, idle_seconds = 15, between_seconds = 5;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &between_seconds, sizeof between_seconds);
}

static bool try_next_address(wd_tcp *tcp, int failure, wd_error *error) {
    while (tcp->untried) {
        const struct addrinfo *next = tcp->untried;
        tcp->untried = next->ai_next;
        close_socket(tcp);
        tcp->socket = socket(next->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (tcp->socket >= 0 &&
            (connect(tcp->socket, next->ai_addr, next->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            tune_socket(tcp->socket);
            tcp->stage = CONNECTING;
            tcp->try_next_seconds = now_seconds() + ADDRESS_SECONDS;
            return true;
        }
        failure = errno;
    }
    return wd_fail(error, WD_UNREACHABLE, "%s", strerror(failure));
}

static bool advance_connecting(wd_tcp *tcp, wd_error *error) {
    if (poll(&(struct pollfd){.fd = tcp->socket, .events = POLLOUT}, 1, 0) <= 0) {
        return !tcp->untried || now_seconds() < tcp->try_next_seconds ||
               try_next_address(tcp, ETIMEDOUT, error);
    }
    int failure = 0;
    getsockopt(tcp->socket, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    if (failure) {
        return try_next_address(tcp, failure, error);
    }
    tcp->stage = CONNECTED;
    return !tcp->tls || wd_client_tls_decrypt(tcp->tls, (wd_bytes){0}, &tcp->encrypted, error);
}

/* An error is left for reading to find, after whatever the daemon said before it closed. */
static size_t send_some(const wd_tcp *tcp, wd_bytes bytes) {
    ssize_t sent = bytes.size ? send(tcp->socket, bytes.data, bytes.size, MSG_NOSIGNAL) : 0;
    return sent > 0 ? (size_t)sent : 0;
}

static void flush(wd_tcp *tcp) {
    wd_bytes slice = {0};
    if (carries_output(tcp) && tcp->encrypted.size == 0 && tcp->output.size) {
        slice = (wd_bytes){tcp->output.data + tcp->output_taken_bytes,
                           WD_MIN(tcp->output.size - tcp->output_taken_bytes, SLICE_BYTES)};
    }
    if (tcp->tls) {
        wd_client_tls_encrypt(tcp->tls, slice, &tcp->encrypted);
        wd_buffer_consume(&tcp->encrypted, send_some(tcp, wd_buffer_bytes(&tcp->encrypted)));
    }
    tcp->output_taken_bytes += tcp->tls ? slice.size : send_some(tcp, slice);

    /* Moving the rest only once half is gone keeps a long queue from costing its square. */
    if (tcp->output_taken_bytes > tcp->output.size / 2) {
        wd_buffer_consume(&tcp->output, tcp->output_taken_bytes);
        tcp->output_taken_bytes = 0;
    }
    if (tcp->output.size == 0) {
        wd_buffer_reset(&tcp->output, SLICE_BYTES);
    }
}

static bool receive(wd_tcp *tcp, wd_buffer *input, wd_error *error) {
    uint8_t chunk[CHUNK_BYTES];
    for (size_t total = 0; total < SLICE_BYTES; total += sizeof chunk) {
        ssize_t size = recv(tcp->socket, chunk, sizeof chunk, 0);
        if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
            break;
        }
        if (size <= 0) {
            return wd_fail(error, WD_CONNECTION_LOST, "%s",
                           size ? strerror(errno) : "the other end closed it");
        }
        if (!tcp->tls) {
            wd_buffer_append(input, chunk, (size_t)size);
        } else if (!wd_client_tls_decrypt(tcp->tls, (wd_bytes){chunk, (size_t)size}, input,
                                          error)) {
            return false;
        }
    }
    return true;
}

static bool advance(wd_transport *transport, wd_buffer *input, wd_error *error) {
    wd_tcp *tcp = (wd_tcp *)transport;
    if (tcp->stage == LOOKING_UP && wd_lookup_done(tcp->lookup)) {
        tcp->untried = wd_lookup_result(tcp->lookup, error);
        if (!tcp->untried || !try_next_address(tcp, 0, error)) {
            return false;
        }
    }
    if (tcp->stage == CONNECTING && !advance_connecting(tcp, error)) {
        return false;
    }
    if (tcp->stage != CONNECTED) {
        return true;
    }
    if (input && !receive(tcp, input, error)) {
        return false;
    }
    flush(tcp);
    return true;
}

static void write_bytes(wd_transport *transport, wd_bytes bytes) {
    wd_tcp *tcp = (wd_tcp *)transport;
    bool backed_up = unsent_bytes(&tcp->transport) > 0;
    wd_buffer_append(&tcp->output, bytes.data, bytes.size);
    if (!backed_up && carries_output(tcp)) {
        flush(tcp);
    }
}

static wd_tcp *create(SSL_CTX *authorities) {
    wd_tcp *tcp = WD_NEW(wd_tcp);
    tcp->transport = (wd_transport){.open = open_stream,
                                    .close = close_stream,
                                    .advance = advance,
                                    .write = write_bytes,
                                    .unsent_bytes = unsent_bytes,
                                    .now = now_seconds,
                                    .random = fill_randomly};
    tcp->authorities = authorities;
    tcp->socket = -1;
    return tcp;
}

wd_tcp *wd_tcp_create(bool tls, const char *ca_file, wd_error *error) {
    SSL_CTX *authorities = tls ? wd_client_tls_context(ca_file, error) : NULL;
    return !tls || authorities ? create(authorities) : NULL;
}

wd_tcp *wd_tcp_create_like(const wd_tcp *first) {
    WD_CHECK(!first->authorities || SSL_CTX_up_ref(first->authorities));
    return create(first->authorities);
}

void wd_tcp_destroy(wd_tcp *tcp) {
    close_stream(&tcp->transport);
    SSL_CTX_free(tcp->authorities);
    free(tcp);
}

wd_transport *wd_tcp_transport(wd_tcp *tcp) {
    return &tcp->transport;
}
