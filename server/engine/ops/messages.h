/* Sending messages, and cancelling timers. */
#ifndef ENGINE_OPS_MESSAGES_H
#define ENGINE_OPS_MESSAGES_H

#include "ops/ops.h"
#include "state/messages.h"

/* The entity must exist, and the payload be in its one form. */
bool wd_op_send(wd_ops *ops, const wd_sending *sending, wd_error *error);
bool wd_op_cancel(wd_ops *ops, wd_entity entity, wd_bytes timer, bool *was_pending,
                  wd_error *error);

#endif
