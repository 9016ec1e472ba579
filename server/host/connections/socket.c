#include "connections/socket.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clock.h"

/* Left alone, the kernel hides megabytes of stale deltas that the engine could have merged. */
enum { KERNEL_UNSENT_BYTES = 32 * 1024, KEEPALIVE_PROBES = 3 };

static void set_option(int descriptor, int level, int name, int value) {
    (void)setsockopt(descriptor, level, name, &value, sizeof value);
}

wd_socket wd_socket_open(int descriptor, wd_channel channel, uint64_t dead_peer_seconds) {
    int half_seconds = (int)WD_MAX(dead_peer_seconds / 2, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, KERNEL_UNSENT_BYTES);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, half_seconds);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, WD_MAX(half_seconds / KEEPALIVE_PROBES, 1));
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    return (wd_socket){.descriptor = descriptor, .channel = channel};
}

void wd_socket_close(wd_socket *socket) {
    close(socket->descriptor);
    wd_buffer_free(&socket->backlog);
    wd_channel_free(&socket->channel);
}

static bool may_try_again(void) {
    return errno == EAGAIN || errno == EINTR;
}

wd_bytes wd_socket_read(wd_socket *socket, void *room, size_t room_bytes) {
    ssize_t got = recv(socket->descriptor, room, room_bytes, 0);
    if (got > 0) {
        return (wd_bytes){room, (size_t)got};
    }
    bool failed = got < 0 && !may_try_again();
    socket->broken |= failed;
    socket->read_to_end |= failed || got == 0;
    return (wd_bytes){0};
}

static size_t write_some(wd_socket *socket, const uint8_t *data, size_t size_bytes) {
    ssize_t result = send(socket->descriptor, data, size_bytes, MSG_NOSIGNAL);
    size_t taken = result > 0 ? (size_t)result : 0;
    socket->broken |= result < 0 && !may_try_again();
    socket->full = taken < size_bytes;
    if (socket->full && (taken || socket->progress_ns == 0)) {
        socket->progress_ns = wd_clock_monotonic_ns();
    } else if (!socket->full) {
        socket->progress_ns = 0;
    }
    return taken;
}

void wd_socket_send(wd_socket *socket, wd_bytes payload) {
    if (payload.size == 0 || socket->broken) {
        return;
    }
    wd_bytes wire = wd_channel_wrap(&socket->channel, payload);
    if (socket->backlog.size || wire.size == 0) {
        wd_buffer_append(&socket->backlog, wire.data, wire.size);
        wd_socket_flush(socket);
        return;
    }
    size_t taken = write_some(socket, wire.data, wire.size);
    wd_buffer_append(&socket->backlog, (const uint8_t *)wire.data + taken, wire.size - taken);
}

void wd_socket_flush(wd_socket *socket) {
    if (socket->full || socket->broken || socket->backlog.size == 0) {
        return;
    }
    socket->backlog_sent_bytes += write_some(
        socket, socket->backlog.data + socket->backlog_sent_bytes, wd_socket_unsent_bytes(socket));
    /* Moving the rest only when it is the smaller part keeps the cost linear. */
    if (socket->backlog_sent_bytes >= wd_socket_unsent_bytes(socket)) {
        wd_buffer rest = {0};
        wd_buffer_append(&rest, socket->backlog.data + socket->backlog_sent_bytes,
                         wd_socket_unsent_bytes(socket));
        wd_buffer_free(&socket->backlog);
        socket->backlog = rest;
        socket->backlog_sent_bytes = 0;
    }
}

void wd_socket_resume(wd_socket *socket) {
    if (socket->full) {
        socket->resumed_ns = wd_clock_monotonic_ns();
    }
    socket->full = false;
    wd_socket_flush(socket);
}

void wd_socket_end_output(wd_socket *socket) {
    socket->broken |= shutdown(socket->descriptor, SHUT_WR) != 0;
}

bool wd_socket_is_delivered(const wd_socket *socket) {
    int queued_bytes = 0;
    (void)ioctl(socket->descriptor, SIOCOUTQ, &queued_bytes);
    return socket->backlog.size == 0 && queued_bytes <= 1; /* the stream's end counts as a byte */
}

bool wd_socket_has_unread_input(const wd_socket *socket) {
    int unread_bytes = 0;
    return ioctl(socket->descriptor, SIOCINQ, &unread_bytes) == 0 && unread_bytes > 0;
}

/* Keepalive covers only an idle socket, and TCP_USER_TIMEOUT would also cut off a peer that is
 * alive but not reading, which has a longer limit. */
bool wd_socket_peer_is_dead(const wd_socket *socket, uint64_t dead_peer_seconds) {
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    return getsockopt(socket->descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           info.tcpi_retransmits > 0 && info.tcpi_last_ack_recv >= dead_peer_seconds * 1000;
}
