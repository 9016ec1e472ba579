/* A notice is a u32 kind, its sized bytes, and then its sized list of sessions. */
#include "replication/notices.h"

#include "methods/access.h"
#include "requests/session.h"

typedef enum notice_kind { EVENT_TO_ALL, EVENT_TO_SOME, KICK } notice_kind;

static void add_notice(wd_engine *engine, notice_kind kind, wd_bytes bytes,
                       const wd_sessions *sessions) {
    wd_buffer *notices = &engine->notices;
    notices->size = engine->fleeting.notice_bytes;
    wd_write_u32(notices, kind);
    wd_write_sized(notices, bytes);
    wd_write_sized(notices, (wd_bytes){sessions->items, sessions->count * sizeof(wd_session *)});
    engine->fleeting.notice_bytes = notices->size;
}

typedef struct audience {
    wd_bytes identity, group;
    wd_entity entity;
} audience;

static wd_sessions gather(wd_engine *engine, const audience *wanted) {
    const wd_player *person =
        wanted->identity.size ? wd_names_find(&engine->players, wanted->identity) : NULL;
    const wd_sessions *candidates = person                  ? &person->sessions
                                    : wanted->identity.size ? &(wd_sessions){0}
                                                            : &engine->sessions;
    wd_sessions found = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        wd_session *session = candidates->items[i];
        if (wd_session_is_listening(session) &&
            (!wanted->group.size ||
             (session->person && wd_player_is_in_group(session->person, wanted->group))) &&
            (!wanted->entity || wd_can_see(wd_session_viewer(session), wanted->entity))) {
            wd_vector_push(&found, session);
        }
    }
    return found;
}

static bool read_audience(wd_call *call, audience *wanted) {
    const msgpack_object *to = wd_call_option(call, "to"), *group = wd_call_option(call, "group"),
                         *entity = wd_call_option(call, "entity");
    /* In Lua, `{ to = nil }` is `{}`: a whisper to nobody must not reach everybody. */
    if (wd_call_arg(call, 2) && !to && !group && !entity) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "the options of emit name no audience: is to, group or entity nil? To reach "
                       "everyone, leave the options out");
    }
    return (!to || wd_call_name(call, to, "to", &wanted->identity)) &&
           (!group || wd_call_name(call, group, "group", &wanted->group)) &&
           (!entity || wd_call_entity(call, entity, "entity", &wanted->entity));
}

static bool pack_event(wd_call *call, wd_buffer *out) {
    wd_bytes name;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the name", &name)) {
        return false;
    }
    wd_pack_notification_head(out, "event");
    wd_pack_array(out, 1);
    wd_pack_map(out, 3);
    wd_pack_str(wd_key(out, "name"), name);
    wd_pack_uint(wd_key(out, "tick"), call->engine->moment.tick);
    wd_key(out, "payload");
    if (!wd_call_arg(call, 1)) {
        wd_pack_nil(out);
    }
    return wd_call_payload(call, wd_call_arg(call, 1), "the payload", out);
}

static bool count_event(wd_engine *engine, wd_error *error) {
    const wd_limits *limits = &engine->limits;
    uint64_t payer = engine->ledger.payer;
    size_t count = ++engine->fleeting.event_count, bytes = engine->fleeting.notice_bytes;
    bool is_first = wd_pool_count(&engine->events_by_payer, payer);
    return WD_WITHIN(limits, tick_events, count, WD_OVERLOADED, "the number of events in a tick",
                     error) &&
           WD_WITHIN(limits, pending_message_bytes, bytes, WD_OVERLOADED,
                     "the size of a tick's events", error) &&
           wd_pool_admits(payer,
                          WD_POOL_USE(limits, tick_events, .used = count,
                                      .held = &engine->events_by_payer, .is_first = is_first),
                          error) &&
           wd_pool_admits(payer, WD_POOL_USE(limits, pending_message_bytes, .used = bytes), error);
}

bool wd_method_emit(wd_call *call) {
    wd_engine *engine = call->engine;
    audience wanted = {0};
    wd_buffer event = {0};
    bool ok = count_event(engine, call->error) && read_audience(call, &wanted) &&
              pack_event(call, &event);
    if (ok) {
        bool is_for_all = !wanted.identity.size && !wanted.group.size && !wanted.entity;
        wd_sessions sessions = is_for_all ? (wd_sessions){0} : gather(engine, &wanted);
        add_notice(engine, is_for_all ? EVENT_TO_ALL : EVENT_TO_SOME, wd_buffer_bytes(&event),
                   &sessions);
        engine->event_bytes += event.size * (is_for_all ? engine->sessions.count : sessions.count);
        wd_vector_free(&sessions);
    }
    wd_buffer_free(&event);
    return ok && wd_call_done(call);
}

bool wd_method_kick(wd_call *call) {
    audience wanted = {0};
    wd_bytes reason = wd_bytes_of("kicked");
    if (!wd_call_name(call, wd_call_arg(call, 0), "the identity", &wanted.identity) ||
        !wd_call_text(call, wd_call_arg(call, 1), "the reason", &reason)) {
        return false;
    }
    wd_sessions sessions = gather(call->engine, &wanted);
    add_notice(call->engine, KICK,
               (wd_bytes){wd_arena_copy(&call->engine->scratch, reason.data, reason.size),
                          reason.size + 1},
               &sessions);
    wd_pack_uint(call->out, sessions.count);
    wd_vector_free(&sessions);
    return true;
}

static void hand_over(wd_session *session, notice_kind kind, wd_bytes bytes) {
    if (!wd_session_is_listening(session)) {
        return;
    }
    if (kind == KICK) {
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
    for (wd_reader in =
             wd_reader_of((wd_bytes){engine->notices.data, engine->fleeting.notice_bytes});
         in.left;) {
        notice_kind kind = wd_read_u32(&in);
        wd_bytes bytes = wd_read_sized(&in), listed = wd_read_sized(&in);
        if (kind == EVENT_TO_ALL) {
            listed =
                (wd_bytes){engine->sessions.items, engine->sessions.count * sizeof(wd_session *)};
        }
        for (wd_reader each = wd_reader_of(listed); (kind == KICK) == kicks && each.left;) {
            wd_session *session = NULL;
            wd_read_into(&each, &session, sizeof(wd_session *));
            if (session) {
                hand_over(session, kind, bytes);
            }
        }
    }
}

void wd_notices_send(wd_engine *engine) {
    /* Kicks come last, so that an event can say why. */
    send_all(engine, false);
    send_all(engine, true);
    engine->counters.events += engine->fleeting.event_count;
    engine->fleeting.notice_bytes = engine->fleeting.event_count = 0;
    wd_map_free(&engine->events_by_payer);
    wd_buffer_reset(&engine->notices, 1 << 20);
}
