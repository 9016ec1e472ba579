#include "rpc/identities.h"

size_t wd_identity_count_playing(const wd_session *session, bool only_open) {
    size_t count = 0;
    for (size_t i = 0; i < session->of_identity->count; i++) {
        const wd_session *each = session->of_identity->items[i];
        bool has_ended = each->closing || (each->lists & WD_IN_ENDED);
        count +=
            each->role == WD_PLAYER && (only_open ? wd_session_is_listening(each) : !has_ended);
    }
    return count;
}

void wd_identity_add(wd_session *session, wd_bytes identity) {
    wd_rpc *rpc = session->rpc;
    session->person = wd_players_connect(rpc->runtime, identity);
    session->of_identity = wd_string_map_find(&rpc->by_identity, identity);
    if (!session->of_identity) {
        session->of_identity = WD_NEW(wd_sessions);
        wd_string_map_put(&rpc->by_identity, session->person->viewer.identity,
                          session->of_identity);
    }
    wd_vector_push(session->of_identity, session);
}

void wd_identity_note_end(const wd_session *session) {
    if (session->person && wd_identity_count_playing(session, false) == 0) {
        wd_players_begin_leaving(session->rpc->runtime, session->person);
    }
}

void wd_identity_remove(wd_session *session) {
    wd_sessions *sessions = session->of_identity;
    if (!sessions) {
        return;
    }
    size_t at = 0;
    while (sessions->items[at] != session) {
        at++;
    }
    sessions->items[at] = sessions->items[--sessions->count];
    wd_identity_note_end(session);
    if (sessions->count == 0) {
        wd_string_map_put(&session->rpc->by_identity, session->person->viewer.identity, NULL);
        wd_vector_free(sessions);
        free(sessions);
    }
    wd_players_disconnect(session->rpc->runtime, session->person);
    session->person = NULL;
    session->of_identity = NULL;
}
