/* An errand on its way between threads. Whoever has it owns it, until passing it on or ending it.
 */
#ifndef HOST_TRIP_H
#define HOST_TRIP_H

#include "engine/host_request.h"
#include "hosting/games.h"
#include "mailbox.h"

typedef struct wd_hosted wd_hosted;

typedef struct wd_trip {
    const wd_host_request *errand;
    wd_hosted *from; /* NULL for a connection that has joined no world */
    wd_hosted *to;
    void *guide; /* the directory, for a call that is posted to it */

    /* Another node's, with the game that it chose for a new world. WD_REDIRECT has it sent again.
     */
    bool is_visit;
    const char *game;

    /* `arrive` is called there with the trip, which it frees. */
    wd_mailbox *home;
    void (*arrive)(void *trip);

    wd_buffer result;
    wd_error error; /* WD_OK if it went well */
} wd_trip;

static inline void wd_trip_end(wd_trip *trip) {
    wd_mailbox_post(trip->home, trip->arrive, trip);
}

#endif
