/* All that the SDK's core needs of the platform: a byte stream, a clock and random bytes. Nothing
 * here may wait. transport/tcp.h is the one for POSIX. */
#ifndef CLIENT_TRANSPORT_H
#define CLIENT_TRANSPORT_H

#include "core/servers.h"

typedef struct wd_transport wd_transport;

struct wd_transport {
    /* Begins to connect. It must be closed before it is opened again; closing twice is harmless. */
    bool (*open)(wd_transport *self, const wd_server_address *address, wd_error *error);
    void (*close)(wd_transport *self);

    /* Connects, writes and reads a bounded amount, and appends what it read to `input`, even when
     * it fails. With no `input` it reads nothing. After a failure it can only be closed. */
    bool (*advance)(wd_transport *self, wd_buffer *input, wd_error *error);

    /* Writes now what it can, and keeps the rest. A failure shows when it is next advanced. */
    void (*write)(wd_transport *self, wd_bytes bytes);
    size_t (*unsent_bytes)(const wd_transport *self);

    /* Monotonic seconds. Every time in the core is one of these. */
    double (*now)(void);
    void (*random)(void *bytes, size_t size_bytes);
};

#endif
