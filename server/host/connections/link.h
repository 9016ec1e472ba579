/* An accepted socket that never blocks, with its channel and what it has not yet taken.
 *
 * Output goes straight to the socket, and is copied here only if the socket is full. */
#ifndef HOST_LINK_H
#define HOST_LINK_H

#include "wire/channel.h"

/* The owner may add to `backlog`, and then flush. */
typedef struct wd_link {
    int descriptor;
    bool full;        /* wait until it is writable */
    bool broken;      /* nothing more can be sent */
    bool read_to_end; /* nothing more will come */
    wd_buffer backlog;
    size_t backlog_sent_bytes;
    uint64_t progress_ns; /* when it became full, or last took something since */
    uint64_t resumed_ns;  /* when it last had room again after being full */
    wd_channel channel;
} wd_link;

/* Takes the descriptor over. */
wd_link wd_link_open(int descriptor, wd_channel channel, uint64_t dead_peer_seconds);
void wd_link_close(wd_link *link);

/* The socket's own bytes, in `room`; none if there are none yet or the stream has ended. */
wd_bytes wd_link_read(wd_link *link, void *room, size_t room_bytes);

/* One system call, or none while the socket is full. */
void wd_link_send(wd_link *link, wd_bytes payload);
void wd_link_flush(wd_link *link);

/* Once the socket is writable. */
void wd_link_resume(wd_link *link);

static inline size_t wd_link_unsent_bytes(const wd_link *link) {
    return link->backlog.size - link->backlog_sent_bytes;
}

/* Tells the peer that nothing follows what the socket has taken. */
void wd_link_end_output(wd_link *link);

/* Whether the peer's machine has acknowledged everything. */
bool wd_link_is_delivered(const wd_link *link);

bool wd_link_has_unread_input(const wd_link *link);

/* Whether it has left sent data unacknowledged for that long. */
bool wd_link_peer_is_dead(const wd_link *link, uint64_t dead_peer_seconds);

#endif
