/* Applying a delta, in either format, to the rows of a copy. Each returns false if the delta is
 * malformed, and the rows are then of no further use. */
#ifndef CLIENT_DELTA_H
#define CLIENT_DELTA_H

#include "core/layout.h"

/* `seq` is left as it was by a delta that has none. */
bool wd_plain_apply(const msgpack_object *delta, wd_rows *rows, wd_copy_status *status);

bool wd_packed_subscription(wd_bytes delta, uint64_t *id);

/* Reads only what comes before the layout. */
bool wd_packed_status(wd_bytes delta, wd_copy_status *status);

/* `zone` is for scratch. */
bool wd_packed_apply(wd_bytes delta, wd_layout *layout, msgpack_zone *zone, wd_rows *rows,
                     wd_copy_status *status);

#endif
