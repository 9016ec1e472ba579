/* The version counter. Each tick, and each change between ticks, makes a version of the world.
 *
 *     durable <= committed <= made
 *
 * It is how the layers above agree on what is on disk without calling each other. A reply or a
 * letter raises `awaited` and waits for `durable`; the commit layer moves `durable` on. */
#ifndef ENGINE_STATE_VERSIONS_H
#define ENGINE_STATE_VERSIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct wd_versions {
    uint64_t made;
    uint64_t awaited;   /* someone waits for this one to be on disk, so commit it at once */
    uint64_t committed; /* the newest that a commit holds */
    uint64_t durable;   /* the newest on disk */
    uint64_t durable_tick;
    uint64_t committed_order, durable_order; /* of the system records */
    bool has_unsaved_mail;                   /* so the next version is awaited */
    bool outbox_is_due;                      /* it may hold letters that can now be sent */
} wd_versions;

#endif
