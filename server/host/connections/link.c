#include "connections/link.h"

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

wd_link wd_link_open(int descriptor, wd_channel channel, uint64_t dead_peer_seconds) {
    int half_seconds = (int)WD_MAX(dead_peer_seconds / 2, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, KERNEL_UNSENT_BYTES);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, half_seconds);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, WD_MAX(half_seconds / KEEPALIVE_PROBES, 1));
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    return (wd_link){.descriptor = descriptor, .channel = channel};
}

void wd_link_close(wd_link *link) {
    close(link->descriptor);
    wd_buffer_free(&link->backlog);
    wd_channel_free(&link->channel);
}

static bool may_try_again(void) {
    return errno == EAGAIN || errno == EINTR;
}

wd_bytes wd_link_read(wd_link *link, void *room, size_t room_bytes) {
    ssize_t got = recv(link->descriptor, room, room_bytes, 0);
    if (got > 0) {
        return (wd_bytes){room, (size_t)got};
    }
    bool failed = got < 0 && !may_try_again();
    link->broken |= failed;
    link->read_to_end |= failed || got == 0;
    return (wd_bytes){0};
}

static size_t write_some(wd_link *link, const uint8_t *data, size_t size_bytes) {
    ssize_t result = send(link->descriptor, data, size_bytes, MSG_NOSIGNAL);
    size_t taken = result > 0 ? (size_t)result : 0;
    link->broken |= result < 0 && !may_try_again();
    link->full = taken < size_bytes;
    if (link->full && (taken || link->progress_ns == 0)) {
        link->progress_ns = wd_clock_monotonic_ns();
    } else if (!link->full) {
        link->progress_ns = 0;
    }
    return taken;
}

void wd_link_send(wd_link *link, wd_bytes payload) {
    if (payload.size == 0 || link->broken) {
        return;
    }
    wd_bytes wire = wd_channel_wrap(&link->channel, payload);
    if (link->backlog.size || wire.size == 0) {
        wd_buffer_append(&link->backlog, wire.data, wire.size);
        wd_link_flush(link);
        return;
    }
    size_t taken = write_some(link, wire.data, wire.size);
    wd_buffer_append(&link->backlog, (const uint8_t *)wire.data + taken, wire.size - taken);
}

void wd_link_flush(wd_link *link) {
    if (link->full || link->broken || link->backlog.size == 0) {
        return;
    }
    link->backlog_sent_bytes +=
        write_some(link, link->backlog.data + link->backlog_sent_bytes, wd_link_unsent_bytes(link));
    /* Moving the rest only when it is the smaller part keeps the cost linear. */
    if (link->backlog_sent_bytes >= wd_link_unsent_bytes(link)) {
        wd_buffer rest = {0};
        wd_buffer_append(&rest, link->backlog.data + link->backlog_sent_bytes,
                         wd_link_unsent_bytes(link));
        wd_buffer_free(&link->backlog);
        link->backlog = rest;
        link->backlog_sent_bytes = 0;
    }
}

void wd_link_resume(wd_link *link) {
    if (link->full) {
        link->resumed_ns = wd_clock_monotonic_ns();
    }
    link->full = false;
    wd_link_flush(link);
}

void wd_link_end_output(wd_link *link) {
    link->broken |= shutdown(link->descriptor, SHUT_WR) != 0;
}

bool wd_link_is_delivered(const wd_link *link) {
    int queued_bytes = 0;
    (void)ioctl(link->descriptor, SIOCOUTQ, &queued_bytes);
    return link->backlog.size == 0 && queued_bytes <= 1; /* the stream's end counts as a byte */
}

bool wd_link_has_unread_input(const wd_link *link) {
    int unread_bytes = 0;
    return ioctl(link->descriptor, SIOCINQ, &unread_bytes) == 0 && unread_bytes > 0;
}

/* Keepalive covers only an idle socket, and TCP_USER_TIMEOUT would also cut off a peer that is
 * alive but not reading, which has a longer limit. */
bool wd_link_peer_is_dead(const wd_link *link, uint64_t dead_peer_seconds) {
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    return getsockopt(link->descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           info.tcpi_retransmits > 0 && info.tcpi_last_ack_recv >= dead_peer_seconds * 1000;
}
