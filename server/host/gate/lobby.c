#include "gate/lobby.h"

#include "protocol/message.h"

/* A message that is not let through is WD_LOBBY_MORE if the connection may try another. */
static wd_lobby_step choose_world(const wd_lobby_rules *rules, wd_bytes name,
                                  wd_lobby_outcome *outcome) {
    outcome->world = rules->find_world(rules->context, name, &outcome->error);
    if (!outcome->world && outcome->error.code == WD_REDIRECT) {
        wd_buffer_printf(&outcome->args, "%.*s", WD_SHOW(name));
        outcome->method = WD_METHOD_join;
        return WD_LOBBY_LOCATE;
    }
    return outcome->world ? WD_LOBBY_ENTER : WD_LOBBY_MORE;
}

static bool read_join(const wd_message *join, wd_bytes *world, const msgpack_object **token,
                      wd_error *error) {
    if (!wd_method_check_args(&wd_methods[WD_METHOD_join], join->args, error)) {
        return false;
    }
    const msgpack_object *args = join->args->via.array.ptr;
    *token = join->args->via.array.size > 1 ? wd_object_get(&args[1], "token") : NULL;
    return wd_object_text(&args[0], world) ||
           wd_fail(error, WD_BAD_REQUEST, "the world must be a name, not %s",
                   wd_object_kind(&args[0]));
}

static wd_lobby_step judge_join(const wd_lobby_rules *rules, const wd_message *join,
                                double now_unix_seconds, wd_lobby_outcome *outcome) {
    wd_bytes world = {0}, text = {0};
    const msgpack_object *token = NULL;
    if (!read_join(join, &world, &token, &outcome->error)) {
        return WD_LOBBY_MORE;
    }
    if (!rules->auth) {
        return choose_world(rules, world, outcome);
    }
    if (token && !wd_object_text(token, &text)) {
        wd_fail(&outcome->error, WD_UNAUTHENTICATED, "the token must be a string, not %s",
                wd_object_kind(token));
        return WD_LOBBY_MORE;
    }
    /* The token comes first, so that a stranger cannot learn which worlds there are. */
    if (!wd_auth_admit(rules->auth, rules->limits, token ? &text : NULL, world, now_unix_seconds,
                       &outcome->admission, &outcome->error)) {
        return WD_LOBBY_MORE;
    }
    wd_lobby_step step = choose_world(rules, world, outcome);
    if (step != WD_LOBBY_ENTER) {
        wd_admission_free(&outcome->admission);
    }
    return step;
}

static bool is_join(const wd_message *message) {
    return wd_bytes_equal(message->method, wd_bytes_of("join"));
}

/* NULL unless it is a method that needs no world. */
static const wd_method *worldless_method(const wd_message *message) {
    const wd_method *method = wd_method_find(message->method, NULL);
    bool is_one = method && (method->flags & WD_NEEDS_NO_WORLD) &&
                  (message->has_id || method->kind != WD_READ);
    return is_one ? method : NULL;
}

static wd_lobby_step judge_question(const wd_method *method, const wd_message *message,
                                    wd_lobby_outcome *outcome) {
    if (!wd_method_check_args(method, message->args, &outcome->error)) {
        return WD_LOBBY_MORE;
    }
    outcome->method = method->id;
    wd_pack_object(&outcome->args, message->args);
    return WD_LOBBY_ASK;
}

static bool names_somebody(const wd_message *join) {
    const msgpack_object_array *args = &join->args->via.array;
    return args->size > 1 &&
           (wd_object_get(&args->ptr[1], "identity") || wd_object_get(&args->ptr[1], "role"));
}

static wd_lobby_step judge(wd_lobby *lobby, const wd_lobby_rules *rules, wd_bytes packed,
                           double now_unix_seconds, wd_lobby_outcome *outcome) {
    msgpack_zone zone;
    msgpack_object object;
    wd_message message = {0};
    WD_CHECK(msgpack_zone_init(&zone, 1024));
    wd_fail(&outcome->error, WD_BAD_REQUEST, "the message is not valid MessagePack");
    bool sound = wd_object_unpack(packed, &zone, &object) &&
                 wd_message_read(&object, &message, &outcome->error);
    outcome->size_bytes = packed.size;
    wd_lobby_step step = WD_LOBBY_MORE;
    if (sound && is_join(&message)) {
        step = judge_join(rules, &message, now_unix_seconds, outcome);
        lobby->must_join |= !rules->auth && names_somebody(&message);
        lobby->astray_bytes = !rules->auth && outcome->error.code == WD_NOT_FOUND ? SIZE_MAX : 0;
    } else if (sound && lobby->must_join) {
        wd_fail(&outcome->error, WD_UNAUTHENTICATED,
                "nothing works on this connection until a join succeeds");
    } else if (!rules->auth && sound && message.kind != WD_RESPONSE && worldless_method(&message)) {
        step = judge_question(worldless_method(&message), &message, outcome);
    } else if (sound && lobby->astray_bytes) {
        wd_fail(&outcome->error, WD_NOT_FOUND, "the join before this found no world");
    } else if (!rules->auth && !lobby->must_join) {
        step = choose_world(rules, wd_bytes_of(WD_MAIN_WORLD), outcome);
    } else if (sound) {
        wd_fail(&outcome->error, WD_UNAUTHENTICATED, "this daemon has auth on: join first");
    } else if (!message.has_id) {
        step = WD_LOBBY_CLOSE;
    }
    msgpack_zone_destroy(&zone);
    return step;
}

static void refuse(wd_bytes packed, const wd_error *error, wd_bytes address, wd_buffer *replies) {
    wd_message message;
    bool named = wd_message_peek(packed, &message);
    const wd_method *method = named ? wd_method_find(message.method, NULL) : NULL;
    bool has_address = error->code == WD_REDIRECT;
    if (message.has_id) {
        wd_pack_response_head(replies, message.id);
        wd_pack_error(replies, error, has_address);
    } else if (method) {
        wd_pack_error_notification(replies, method->name, error, has_address);
    }
    if (has_address && (message.has_id || method)) {
        wd_pack_text(replies, "address");
        wd_pack_str(replies, address);
    }
    if (message.has_id) {
        wd_pack_nil(replies);
    }
}

void wd_lobby_refuse(wd_bytes packed, const wd_error *error, wd_buffer *replies) {
    refuse(packed, error, wd_bytes_of(""), replies);
}

static bool take_refused(wd_lobby *lobby, const wd_lobby_rules *rules, wd_buffer *input,
                         size_t size_bytes, wd_error *error) {
    wd_buffer_consume(input, size_bytes);
    lobby->astray_bytes = WD_MIN(lobby->astray_bytes, input->size);
    lobby->refusals++;
    return WD_WITHIN(rules->limits, refusals_before_join, lobby->refusals, WD_OVERLOADED,
                     "the number of messages refused before join", error);
}

bool wd_lobby_turn_away(wd_lobby *lobby, const wd_lobby_rules *rules, wd_buffer *input,
                        size_t size_bytes, wd_bytes address, wd_buffer *replies, wd_error *error) {
    wd_message message;
    if (!rules->auth && wd_message_peek(wd_buffer_bytes(input), &message) && is_join(&message)) {
        lobby->must_join |= error->code != WD_NOT_FOUND;
        lobby->astray_bytes = error->code == WD_NOT_FOUND ? SIZE_MAX : 0;
    }
    refuse(wd_buffer_bytes(input), error, address, replies);
    return take_refused(lobby, rules, input, size_bytes, error);
}

static wd_scan scan(wd_lobby *lobby, const wd_lobby_rules *rules, wd_bytes input,
                    size_t *size_bytes, wd_error *error) {
    const wd_limits *limits = rules->limits;
    wd_frame_limits bounds = {limits->message_bytes, limits->message_depth,
                              limits->message_elements};
    bool narrowed = rules->auth && limits->join_message_bytes < limits->message_bytes;
    bounds.message_bytes = narrowed ? limits->join_message_bytes : bounds.message_bytes;
    wd_scan found = wd_frame_scan(&lobby->scanner, input, &bounds, size_bytes, error);
    if (found == WD_SCAN_FAILED && narrowed &&
        wd_error_has(error, WD_ERROR_LIMIT, "message_bytes")) {
        wd_fail_limit(error, WD_TOO_LARGE, "join_message_bytes",
                      "before join, a message may have %" PRIu64 " bytes", bounds.message_bytes);
    }
    return found;
}

/* Leaves `size_bytes` zero unless the first message is whole. */
static wd_lobby_step read_first(wd_lobby *lobby, const wd_lobby_rules *rules, wd_bytes input,
                                double now_unix_seconds, size_t *size_bytes,
                                wd_lobby_outcome *outcome) {
    wd_message message;
    bool is_plain = !rules->auth && !lobby->must_join && !lobby->astray_bytes;
    if (is_plain && wd_message_peek(input, &message) && !is_join(&message) &&
        !worldless_method(&message)) {
        outcome->world =
            rules->find_world(rules->context, wd_bytes_of(WD_MAIN_WORLD), &outcome->error);
        /* To be sent elsewhere it must be whole. */
        if (outcome->world || outcome->error.code != WD_REDIRECT) {
            return outcome->world ? WD_LOBBY_ENTER : WD_LOBBY_MORE;
        }
    }
    switch (scan(lobby, rules, input, size_bytes, &outcome->error)) {
    case WD_SCAN_MORE: return WD_LOBBY_MORE;
    case WD_SCAN_FAILED: return WD_LOBBY_CLOSE;
    default:
        return judge(lobby, rules, (wd_bytes){input.data, *size_bytes}, now_unix_seconds, outcome);
    }
}

wd_lobby_step wd_lobby_read(wd_lobby *lobby, const wd_lobby_rules *rules, wd_buffer *input,
                            double now_unix_seconds, wd_buffer *replies,
                            wd_lobby_outcome *outcome) {
    *outcome = (wd_lobby_outcome){0};
    while (input->size) {
        size_t size_bytes = 0;
        wd_lobby_step step = read_first(lobby, rules, wd_buffer_bytes(input), now_unix_seconds,
                                        &size_bytes, outcome);
        if (step == WD_LOBBY_CLOSE) {
            wd_lobby_refuse(wd_buffer_bytes(input), &outcome->error, replies);
        }
        lobby->astray_bytes -= WD_MIN(lobby->astray_bytes, size_bytes);
        if (step != WD_LOBBY_MORE || size_bytes == 0) {
            return step;
        }
        wd_lobby_refuse(wd_buffer_bytes(input), &outcome->error, replies);
        if (!take_refused(lobby, rules, input, size_bytes, &outcome->error)) {
            return WD_LOBBY_CLOSE;
        }
    }
    return WD_LOBBY_MORE;
}
