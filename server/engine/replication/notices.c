#include "replication/notices.h"

#include "methods/preparing.h"
#include "requests/call.h"
#include "requests/session.h"

size_t wd_sessions_gather(void *context, const wd_audience *wanted, wd_buffer *found) {
    const wd_engine *engine = context;
    if (!found) {
        return engine->sessions.count;
    }
    const wd_player *person =
        wanted->identity.size ? wd_names_find(&engine->players, wanted->identity) : NULL;
    const wd_sessions *candidates = person                  ? &person->sessions
                                    : wanted->identity.size ? &(wd_sessions){0}
                                                            : &engine->sessions;
    size_t count = 0;
    for (size_t i = 0; i < candidates->count; i++) {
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
    } else if (session->unsent_bytes + session->output.size + bytes.size >
               wd_session_hard_bytes(session) + session->oversized_bytes) {
        /* An event cannot be merged or dropped, so the connection is. */
        wd_session_close_for_backlog(session);
    } else {
        wd_buffer_append(&session->output, bytes.data, bytes.size);
        wd_session_enlist(session, &session->engine->ready, WD_IN_READY);
    }
}

static void send_all(wd_engine *engine, bool kicks) {
    wd_notice notice;
    for (wd_reader in = wd_notices_read(&engine->ops); wd_notice_next(&in, &notice);) {
        if (notice.kind == WD_EVENT_TO_ALL) {
            notice.connections =
                (wd_bytes){engine->sessions.items, engine->sessions.count * sizeof(wd_session *)};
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

void wd_notices_send(wd_engine *engine) {
    /* Kicks come last, so that an event can say why. */
    send_all(engine, false);
    send_all(engine, true);
    wd_notices_clear(&engine->ops);
}
