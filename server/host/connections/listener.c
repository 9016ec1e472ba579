#include "connections/listener.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "log.h"

enum {
    SPARE_DESCRIPTORS = 40 + WD_MOST_REFUSED, /* games' files and the main loop need some */
    QUEUED_PEERS = 65535,                     /* the kernel lowers it to somaxconn */
    ACCEPTS_AT_ONCE = 256,
    PAUSE_MS = 1000,
};

struct wd_listener {
    int descriptor;
    wd_connection_set *set; /* NULL until it starts */
    uv_poll_t poll;
    uv_timer_t pause;
    int open_handles;
    uint64_t next_warning_ns;
};

uint64_t wd_listener_capacity(uint64_t wanted_connections, uint64_t other_descriptors) {
    uint64_t spare = SPARE_DESCRIPTORS + other_descriptors;
    struct rlimit limit;
    WD_CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    struct rlimit raised = {WD_MIN(wanted_connections + spare, limit.rlim_max), limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0) {
        limit = raised;
    }
    uint64_t room = limit.rlim_cur > spare ? limit.rlim_cur - spare : 1;
    return WD_MIN(room, wanted_connections);
}

wd_listener *wd_listener_open(wd_address *address, wd_error *error) {
    socklen_t size = wd_address_size(address);
    int descriptor = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0 ||
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(descriptor, &address->any, size) != 0 || listen(descriptor, QUEUED_PEERS) != 0 ||
        getsockname(descriptor, &address->any, &size) != 0) {
        int failure = errno;
        char text[WD_ADDRESS_TEXT_BYTES];
        wd_address_print(address, text);
        wd_fail(error, WD_BAD_VALUE, "cannot listen on %s: %s; --listen chooses another address",
                text, strerror(failure));
        if (descriptor >= 0) {
            close(descriptor);
        }
        return NULL;
    }
    wd_listener *listener = WD_NEW(wd_listener);
    listener->descriptor = descriptor;
    return listener;
}

static void admit(wd_listener *listener, int descriptor) {
    wd_error refusal;
    if (!wd_connection_set_admit(listener->set, descriptor, &refusal) &&
        wd_log_is_due(&listener->next_warning_ns)) {
        wd_log(WD_LOG_WARN, NULL, "refused a connection: %s", refusal.message);
    }
}

static void resume(uv_timer_t *pause);

static void on_peers(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    wd_listener *listener = poll->data;
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int descriptor = accept4(listener->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (descriptor >= 0) {
            admit(listener, descriptor);
            continue;
        }
        /* The peer stays in the queue, so trying again at once would spin. */
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            wd_log(WD_LOG_ERROR, NULL, "cannot accept a connection: %s", strerror(errno));
            uv_poll_stop(poll);
            uv_timer_start(&listener->pause, resume, PAUSE_MS, 0);
        }
        return;
    }
}

static void resume(uv_timer_t *pause) {
    wd_listener *listener = pause->data;
    WD_CHECK(uv_poll_start(&listener->poll, UV_READABLE, on_peers) == 0);
}

void wd_listener_start(wd_listener *listener, wd_connection_set *set) {
    WD_CHECK(uv_poll_init(set->loop, &listener->poll, listener->descriptor) == 0);
    uv_timer_init(set->loop, &listener->pause);
    listener->set = set;
    listener->poll.data = listener->pause.data = listener;
    listener->open_handles = 2;
    resume(&listener->pause);
}

static void on_handle_closed(uv_handle_t *handle) {
    wd_listener *listener = handle->data;
    if (--listener->open_handles == 0) {
        free(listener);
    }
}

void wd_listener_close(wd_listener *listener) {
    int descriptor = listener->descriptor;
    if (listener->set) {
        /* Those still in the queue would be reset without a word. */
        on_peers(&listener->poll, 0, UV_READABLE);
        uv_close((uv_handle_t *)&listener->poll, on_handle_closed);
        uv_close((uv_handle_t *)&listener->pause, on_handle_closed);
    } else {
        free(listener);
    }
    close(descriptor);
}
