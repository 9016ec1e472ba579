/* Events and kicks. They wait until the end of the tick, and are undone with their call. */
#ifndef ENGINE_EVENTS_H
#define ENGINE_EVENTS_H

#include "ops/ops.h"

/* `audience` is NULL for everyone. The payload is packed, in its one form. */
bool wd_op_emit(wd_ops *ops, wd_bytes name, wd_bytes payload, const wd_audience *audience,
                wd_error *error);

/* `closed` gets how many connections the identity has. */
bool wd_op_kick(wd_ops *ops, wd_bytes identity, wd_bytes reason, size_t *closed, wd_error *error);

typedef enum wd_notice_kind { WD_EVENT_TO_ALL, WD_EVENT_TO_SOME, WD_KICK } wd_notice_kind;

typedef struct wd_notice {
    wd_notice_kind kind;
    wd_bytes bytes;       /* a whole notification, or a kick's reason with a zero after it */
    wd_bytes connections; /* the pointers that `gather` gave */
} wd_notice;

/* For whoever sends them: this tick's, in order. */
wd_reader wd_notices_read(const wd_ops *ops);
bool wd_notice_next(wd_reader *in, wd_notice *notice);
void wd_notices_clear(wd_ops *ops);

#endif
