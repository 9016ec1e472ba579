#include "ops/messages.h"

bool wd_op_send(wd_ops *ops, const wd_sending *sending, wd_error *error) {
    if (!wd_state_check_writable(ops->state, "send", error)) {
        return false;
    }
    wd_sending message = *sending;
    message.had_no_handler = !wd_string_map_find(&ops->catalog->handled_messages, message.name);
    wd_state_begin(ops->state);
    return wd_state_end(ops->state, wd_message_put(ops->state, &message, error));
}

bool wd_op_cancel(wd_ops *ops, wd_entity entity, wd_bytes timer, bool *was_pending,
                  wd_error *error) {
    bool ok = wd_state_check_writable(ops->state, "cancel", error);
    *was_pending = ok && wd_timer_cancel(ops->state, entity, timer);
    return ok;
}
