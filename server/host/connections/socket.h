/* An accepted socket that never blocks, with its channel and what it has not yet taken.
 *
 * Output goes straight to the socket, and is copied here only if the socket is full. */
#ifndef HOST_SOCKET_H
#define HOST_SOCKET_H

#include "wire/channel.h"

/* The owner may add to `backlog`, and then flush. */
typedef struct wd_socket {
    int descriptor;
    bool full;        /* wait until it is writable */
    bool broken;      /* nothing more can be sent */
    bool read_to_end; /* nothing more will come */
    wd_buffer backlog;
    size_t backlog_sent_bytes;
    uint64_t progress_ns; /* when it became full, or last took something since */
    uint64_t resumed_ns;  /* when it last had room again after being full */
    wd_channel channel;
} wd_socket;

/* Takes the descriptor over. */
wd_socket wd_socket_open(int descriptor, wd_channel channel, uint64_t dead_peer_seconds);
void wd_socket_close(wd_socket *socket);

/* The socket's own bytes, in `room`; none if there are none yet or the stream has ended. */
wd_bytes wd_socket_read(wd_socket *socket, void *room, size_t room_bytes);

/* One system call, or none while the socket is full. */
void wd_socket_send(wd_socket *socket, wd_bytes payload);
void wd_socket_flush(wd_socket *socket);

/* Once the socket is writable. */
void wd_socket_resume(wd_socket *socket);

static inline size_t wd_socket_unsent_bytes(const wd_socket *socket) {
    return socket->backlog.size - socket->backlog_sent_bytes;
}

/* Tells the peer that nothing follows what the socket has taken. */
void wd_socket_end_output(wd_socket *socket);

/* Whether the peer's machine has acknowledged everything. */
bool wd_socket_is_delivered(const wd_socket *socket);

bool wd_socket_has_unread_input(const wd_socket *socket);

/* Whether it has left sent data unacknowledged for that long. */
bool wd_socket_peer_is_dead(const wd_socket *socket, uint64_t dead_peer_seconds);

#endif
