#include "link.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

/* The most to read, and to write, in one go. */
enum { SLICE_BYTES = 256 * 1024, CHUNK_BYTES = 16 * 1024 };

/* How long one address may take while the host has others to try. */
static const double ADDRESS_SECONDS = 3;

typedef enum stage { LOOKING_UP, CONNECTING, CONNECTED } stage;

struct wd_link {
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

wd_link *wd_link_open(const wd_address *address, SSL_CTX *tls, wd_error *error) {
    wd_lookup *lookup = wd_lookup_start(address, error);
    if (!lookup) {
        return NULL;
    }
    wd_link *link = WD_NEW(wd_link);
    link->lookup = lookup;
    link->socket = -1;
    link->tls = tls ? wd_secure_begin(tls, address) : NULL;
    return link;
}

static void close_socket(wd_link *link) {
    if (link->socket >= 0) {
        close(link->socket);
        link->socket = -1;
    }
}

void wd_link_close(wd_link *link) {
    if (link) {
        close_socket(link);
        wd_lookup_release(link->lookup);
        SSL_free(link->tls);
        wd_buffer_free(&link->output);
        wd_buffer_free(&link->encrypted);
        free(link);
    }
}

size_t wd_link_unsent_bytes(const wd_link *link) {
    return link->output.size - link->output_taken_bytes + link->encrypted.size;
}

static bool carries_output(const wd_link *link) {
    return link->stage == CONNECTED && (!link->tls || SSL_is_init_finished(link->tls));
}

struct pollfd wd_link_interest(const wd_link *link, double *until_seconds) {
    if (link->stage == LOOKING_UP) {
        *until_seconds = wd_lookup_done(link->lookup) ? 0 : *until_seconds;
        return (struct pollfd){.fd = wd_lookup_descriptor(link->lookup), .events = POLLIN};
    }
    if (link->stage == CONNECTING && link->untried) {
        *until_seconds = WD_MIN(*until_seconds, link->try_next_seconds);
    }
    bool writes = link->stage == CONNECTING || link->encrypted.size ||
                  (carries_output(link) && wd_link_unsent_bytes(link));
    return (struct pollfd){.fd = link->socket, .events = writes ? POLLIN | POLLOUT : POLLIN};
}

/* Keep-alives find a dead peer during a request that has no time limit, such as a long `step`. */
static void tune_socket(int socket) {
    static const int on = 1, idle_seconds = 15, between_seconds = 5;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &between_seconds, sizeof between_seconds);
}

static bool try_next_address(wd_link *link, double now_seconds, int failure, wd_error *error) {
    while (link->untried) {
        const struct addrinfo *next = link->untried;
        link->untried = next->ai_next;
        close_socket(link);
        link->socket = socket(next->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (link->socket >= 0 &&
            (connect(link->socket, next->ai_addr, next->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            tune_socket(link->socket);
            link->stage = CONNECTING;
            link->try_next_seconds = now_seconds + ADDRESS_SECONDS;
            return true;
        }
        failure = errno;
    }
    return wd_fail(error, WD_UNREACHABLE, "%s", strerror(failure));
}

static bool advance_connecting(wd_link *link, double now_seconds, wd_error *error) {
    if (poll(&(struct pollfd){.fd = link->socket, .events = POLLOUT}, 1, 0) <= 0) {
        return !link->untried || now_seconds < link->try_next_seconds ||
               try_next_address(link, now_seconds, ETIMEDOUT, error);
    }
    int failure = 0;
    getsockopt(link->socket, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    if (failure) {
        return try_next_address(link, now_seconds, failure, error);
    }
    link->stage = CONNECTED;
    return !link->tls || wd_secure_decrypt(link->tls, (wd_bytes){0}, &link->encrypted, error);
}

/* An error is left for reading to find, after whatever the daemon said before it closed. */
static size_t send_some(const wd_link *link, wd_bytes bytes) {
    ssize_t sent = bytes.size ? send(link->socket, bytes.data, bytes.size, MSG_NOSIGNAL) : 0;
    return sent > 0 ? (size_t)sent : 0;
}

static void flush(wd_link *link) {
    wd_bytes slice = {0};
    if (carries_output(link) && link->encrypted.size == 0 && link->output.size) {
        slice = (wd_bytes){link->output.data + link->output_taken_bytes,
                           WD_MIN(link->output.size - link->output_taken_bytes, SLICE_BYTES)};
    }
    if (link->tls) {
        wd_secure_encrypt(link->tls, slice, &link->encrypted);
        wd_buffer_consume(&link->encrypted, send_some(link, wd_buffer_bytes(&link->encrypted)));
    }
    link->output_taken_bytes += link->tls ? slice.size : send_some(link, slice);

    /* Moving the rest only once half is gone keeps a long queue from costing its square. */
    if (link->output_taken_bytes > link->output.size / 2) {
        wd_buffer_consume(&link->output, link->output_taken_bytes);
        link->output_taken_bytes = 0;
    }
    if (link->output.size == 0) {
        wd_buffer_reset(&link->output, SLICE_BYTES);
    }
}

static bool receive(wd_link *link, wd_buffer *input, wd_error *error) {
    uint8_t chunk[CHUNK_BYTES];
    for (size_t total = 0; total < SLICE_BYTES; total += sizeof chunk) {
        ssize_t size = recv(link->socket, chunk, sizeof chunk, 0);
        if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
            break;
        }
        if (size <= 0) {
            return wd_fail(error, WD_CONNECTION_LOST, "%s",
                           size ? strerror(errno) : "the other end closed it");
        }
        if (!link->tls) {
            wd_buffer_append(input, chunk, (size_t)size);
        } else if (!wd_secure_decrypt(link->tls, (wd_bytes){chunk, (size_t)size}, input, error)) {
            return false;
        }
    }
    return true;
}

bool wd_link_advance(wd_link *link, double now_seconds, wd_buffer *input, wd_error *error) {
    if (link->stage == LOOKING_UP && wd_lookup_done(link->lookup)) {
        link->untried = wd_lookup_result(link->lookup, error);
        if (!link->untried || !try_next_address(link, now_seconds, 0, error)) {
            return false;
        }
    }
    if (link->stage == CONNECTING && !advance_connecting(link, now_seconds, error)) {
        return false;
    }
    if (link->stage != CONNECTED) {
        return true;
    }
    if (input && !receive(link, input, error)) {
        return false;
    }
    flush(link);
    return true;
}

void wd_link_write(wd_link *link, wd_bytes bytes) {
    bool backed_up = wd_link_unsent_bytes(link) > 0;
    wd_buffer_append(&link->output, bytes.data, bytes.size);
    if (!backed_up && carries_output(link)) {
        flush(link);
    }
}
