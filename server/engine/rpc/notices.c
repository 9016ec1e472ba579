#include "rpc/notices.h"

size_t wd_sessions_gather(void *context, const wd_audience *wanted, wd_buffer *found) {
    const wd_rpc *rpc = context;
    if (!found) {
        return rpc->sessions.count;
    }
    const wd_sessions *candidates = wanted->identity.size
                                        ? wd_string_map_find(&rpc->by_identity, wanted->identity)
                                        : &rpc->sessions;
    size_t count = 0;
    for (size_t i = 0; candidates && i < candidates->count; i++) {
        wd_session *session = candidates->items[i];
        if (wd_session_is_listening(session) &&
            (!wanted->group.size ||
             (session->person && wd_viewer_is_in_group(&session->person->viewer, wanted->group))) &&
            (!wanted->entity || wd_can_see(wd_session_viewer(session), wanted->entity))) {
            wd_buffer_append(found, &session, sizeof(wd_session *));
            count++;
        }
    }
    return count;
}

static void hand_over(wd_session *session, wd_notice_kind kind, wd_bytes bytes) {
    if (!wd_session_is_listening(session)) {
        return;
    }
    if (kind == WD_KICK) {
        wd_session_dismiss(session, "kicked", bytes.data);
    } else if (session->subscriber.unsent_bytes + session->subscriber.output.size + bytes.size >
               wd_session_hard_bytes(session) + session->subscriber.oversized_bytes) {
        /* An event cannot be merged or dropped, so the connection is. */
        wd_session_close_for_backlog(session);
    } else {
        wd_buffer_append(&session->subscriber.output, bytes.data, bytes.size);
        wd_subscriber_mark_ready(&session->subscriber);
    }
}

static void send_all(wd_rpc *rpc, bool kicks) {
    wd_notice notice;
    for (wd_reader in = wd_notices_read(rpc->runtime->ops); wd_notice_next(&in, &notice);) {
        if (notice.kind == WD_EVENT_TO_ALL) {
            notice.connections =
                (wd_bytes){rpc->sessions.items, rpc->sessions.count * sizeof(wd_session *)};
        }
        for (wd_reader each = wd_reader_of(notice.connections);
             (notice.kind == WD_KICK) == kicks && each.left;) {
            wd_session *session = NULL;
            wd_read_into(&each, &session, sizeof(wd_session *));
            if (session) {
                hand_over(session, notice.kind, notice.bytes);
            }
        }
    }
}

void wd_notices_send(wd_rpc *rpc) {
    /* Kicks come last, so that an event can say why. */
    send_all(rpc, false);
    send_all(rpc, true);
    wd_notices_clear(rpc->runtime->ops);
}
