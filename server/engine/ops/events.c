#include "ops/events.h"

#include "protocol/message.h"
#include "protocol/pack.h"
#include "world/undo.h"

/* A notice is a u32 kind, its sized bytes, and then its sized list of connections. Returns how many
 * connections it is for. */
static size_t add_notice(wd_ops *ops, wd_notice_kind kind, wd_bytes bytes,
                         const wd_audience *audience) {
    wd_notices *notices = &ops->notices;
    wd_buffer connections = {0};
    size_t count = ops->links.gather(ops->links.context, audience, audience ? &connections : NULL);
    wd_undo_keep(ops->state->world, &notices->kept, sizeof notices->kept);
    notices->buffer.size = notices->kept.size_bytes;
    wd_write_u32(&notices->buffer, kind);
    wd_write_sized(&notices->buffer, bytes);
    wd_write_sized(&notices->buffer, wd_buffer_bytes(&connections));
    notices->kept.size_bytes = notices->buffer.size;
    notices->kept.event_count += kind != WD_KICK;
    wd_buffer_free(&connections);
    return count;
}

static bool admit_event(wd_ops *ops, wd_error *error) {
    const wd_limits *limits = &ops->state->limits;
    uint64_t payer = ops->state->records.payer;
    size_t count = ops->notices.kept.event_count + 1, bytes = ops->notices.kept.size_bytes;
    bool is_first = wd_pool_count(&ops->notices.events_by_payer, payer);
    return WD_WITHIN(limits, tick_events, count, WD_OVERLOADED, "the number of events in a tick",
                     error) &&
           WD_WITHIN(limits, pending_message_bytes, bytes, WD_OVERLOADED,
                     "the size of a tick's events", error) &&
           wd_pool_admits(payer,
                          WD_POOL_USE(limits, tick_events, .used = count,
                                      .held = &ops->notices.events_by_payer, .is_first = is_first),
                          error) &&
           wd_pool_admits(payer, WD_POOL_USE(limits, pending_message_bytes, .used = bytes), error);
}

bool wd_op_emit(wd_ops *ops, wd_bytes name, wd_bytes payload, const wd_audience *audience,
                wd_error *error) {
    /* In Lua, `{ to = nil }` is `{}`: a whisper to nobody must not reach everybody. */
    if (audience && !audience->identity.size && !audience->group.size && !audience->entity) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "the options of emit name no audience: is to, group or entity nil? To reach "
                       "everyone, leave the options out");
    }
    if (!wd_state_check_writable(ops->state, "emit", error) || !admit_event(ops, error)) {
        return false;
    }
    wd_buffer event = {0};
    wd_pack_notification_head(&event, "event");
    wd_pack_array(&event, 1);
    wd_pack_map(&event, 3);
    wd_pack_str(wd_pack_key(&event, "name"), name);
    wd_pack_uint(wd_pack_key(&event, "tick"), ops->state->moment.tick);
    wd_pack_packed(wd_pack_key(&event, "payload"), payload);
    wd_notice_kind kind = audience ? WD_EVENT_TO_SOME : WD_EVENT_TO_ALL;
    ops->notices.event_bytes +=
        event.size * add_notice(ops, kind, wd_buffer_bytes(&event), audience);
    wd_buffer_free(&event);
    return true;
}

bool wd_op_kick(wd_ops *ops, wd_bytes identity, wd_bytes reason, size_t *closed, wd_error *error) {
    if (!wd_state_check_writable(ops->state, "kick", error)) {
        return false;
    }
    wd_buffer text = {0};
    wd_buffer_append(&text, reason.data, reason.size);
    wd_buffer_append(&text, "", 1);
    *closed =
        add_notice(ops, WD_KICK, wd_buffer_bytes(&text), &(wd_audience){.identity = identity});
    wd_buffer_free(&text);
    return true;
}

wd_reader wd_notices_read(const wd_ops *ops) {
    return wd_reader_of((wd_bytes){ops->notices.buffer.data, ops->notices.kept.size_bytes});
}

bool wd_notice_next(wd_reader *in, wd_notice *notice) {
    notice->kind = wd_read_u32(in);
    notice->bytes = wd_read_sized(in);
    notice->connections = wd_read_sized(in);
    return !in->failed;
}

void wd_notices_clear(wd_ops *ops) {
    wd_notices *notices = &ops->notices;
    ops->state->counters.events += notices->kept.event_count;
    notices->kept.size_bytes = notices->kept.event_count = 0;
    wd_map_free(&notices->events_by_payer);
    wd_buffer_reset(&notices->buffer, 1 << 20);
}
