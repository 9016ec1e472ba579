#ifndef CLIENT_TAP_H
#define CLIENT_TAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes the place of a client's copies: of each delta, only the `seq` is read. */
typedef struct wd_tap {
    void *user;
    void (*on_message)(void *user, size_t size_bytes, bool is_event);
    void (*on_delta)(void *user, bool complete, uint64_t seq /* zero if it has none */);
} wd_tap;

#endif
