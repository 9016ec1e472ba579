/* A client's copy of one subscription, kept by the C SDK's decoders. */
#ifndef SUPPORT_COPY_H
#define SUPPORT_COPY_H

#include "core/delta.h"
#include "support/value.h"

typedef struct departure {
    uint64_t entity, tick;
    bool is_gone, is_by_reset;
} departure;

/* All zero is an empty copy. */
typedef struct copy {
    wd_rows rows;
    wd_layout layout;
    wd_copy_status status;
    bool is_resetting;
    WD_VECTOR(departure) departures; /* until the test empties it */
} copy;

/* The subscription that a notification is a delta of, in either format, or zero. */
uint64_t delta_subscription(value notification);

/* Fails the run unless the delta makes sense for what the copy holds. */
void copy_apply(copy *self, value notification);

/* Nil if the entity is not in the copy. */
value copy_row(const copy *self, uint64_t entity);

void copy_free(copy *self);

#endif
