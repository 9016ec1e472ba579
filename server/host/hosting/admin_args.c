#include "hosting/admin_args.h"

#include "protocol/object.h"
#include "protocol/pack.h"

static bool refuse(const char *what, const char *wanted, const msgpack_object *given,
                   wd_error *error) {
    return wd_fail(error, WD_BAD_REQUEST, "%s must be %s, not %s", what, wanted,
                   wd_object_kind(given));
}

static bool read_name(wd_admin_args *args, const msgpack_object *given, wd_error *error) {
    wd_bytes name;
    if (!wd_object_text(given, &name)) {
        return refuse("the world", "a name", given, error);
    }
    if (!wd_is_world_name(name)) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "'%.*s' cannot name a world: use up to %d of a-z, 0-9, _ and -, and begin "
                       "with a letter or digit",
                       WD_SHOW(name), WD_WORLD_NAME_BYTES);
    }
    memcpy(args->name, name.data, name.size);
    return true;
}

static bool read_switch(const msgpack_object *options, const char *key, bool *on, wd_error *error) {
    const msgpack_object *given = wd_object_get(options, key);
    if (given && given->type != MSGPACK_OBJECT_BOOLEAN) {
        return refuse(key, "true or false", given, error);
    }
    *on = given ? given->via.boolean : *on;
    return true;
}

static bool read_text(const char *what, const char *wanted, const msgpack_object *given,
                      char **text, wd_error *error) {
    wd_bytes bytes;
    if (!wd_object_text(given, &bytes)) {
        return refuse(what, wanted, given, error);
    }
    if (bytes.size && memchr(bytes.data, 0, bytes.size)) {
        return wd_fail(error, WD_BAD_REQUEST, "%s cannot hold a zero byte", what);
    }
    WD_CHECK(*text = strndup(bytes.size ? bytes.data : "", bytes.size));
    return true;
}

static bool read_rate(wd_admin_args *args, const msgpack_object *given, const wd_limits *limits,
                      wd_error *error) {
    uint64_t rate = 0;
    if (given && (!wd_object_uint(given, &rate) || rate < 1 || rate > limits->tick_rate_hz)) {
        return wd_fail_limit(error, rate ? WD_TOO_LARGE : WD_BAD_REQUEST, "tick_rate_hz",
                             "tick_rate must be a whole number from 1 to %" PRIu64,
                             limits->tick_rate_hz);
    }
    args->tick_rate_hz = (uint32_t)rate;
    return true;
}

static bool read_creation(wd_admin_args *args, const msgpack_object *options,
                          const wd_limits *limits, wd_error *error) {
    const msgpack_object *given_args = wd_object_get(options, "args");
    const msgpack_object *game = wd_object_get(options, "game");
    if (given_args) {
        wd_pack_object(&args->game_args, given_args);
    }
    return WD_WITHIN(limits, payload_bytes, args->game_args.size, WD_TOO_LARGE, "the size of args",
                     error) &&
           (!game || read_text("game", "a name", game, &args->game_name, error)) &&
           read_rate(args, wd_object_get(options, "tick_rate"), limits, error) &&
           read_switch(options, "paused", &args->paused, error) &&
           read_switch(options, "temporary", &args->temporary, error);
}

static bool read_point(wd_admin_args *args, const msgpack_object *options, wd_error *error) {
    const msgpack_object *label = wd_object_get(options, "label");
    const msgpack_object *tick = wd_object_get(options, "tick");
    wd_bytes text;
    if (label && tick) {
        return wd_fail(error, WD_BAD_REQUEST, "give the option label or the option tick, not both");
    }
    if (!label) {
        return !tick || wd_object_uint(tick, &args->tick) ||
               wd_fail(error, WD_BAD_REQUEST, "tick must be a whole number, zero or more");
    }
    if (!wd_object_text(label, &text)) {
        return refuse("label", "a string", label, error);
    }
    if (text.size == 0 || memchr(text.data, 0, text.size)) {
        return wd_fail(error, WD_BAD_REQUEST, "a label cannot be empty or hold a zero byte");
    }
    WD_CHECK(args->label = strndup(text.data, text.size));
    return true;
}

static bool read_fork(wd_admin_args *args, const msgpack_object *options, wd_error *error) {
    bool with_game = true;
    bool read = read_point(args, options, error) &&
                read_switch(options, "game", &with_game, error) &&
                read_switch(options, "temporary", &args->temporary, error) &&
                read_switch(options, "while_used", &args->while_used, error);
    args->without_game = !with_game;
    return read && (args->temporary || !args->while_used ||
                    wd_fail(error, WD_BAD_REQUEST, "the option while_used goes with temporary"));
}

static bool read_drain(wd_admin_args *args, const msgpack_object *node, const msgpack_object *on,
                       wd_error *error) {
    if (!wd_object_is_nil(on) && on->type != MSGPACK_OBJECT_BOOLEAN) {
        return refuse("on", "true or false", on, error);
    }
    args->on = wd_object_is_nil(on) || on->via.boolean;
    return read_text("the node", "an address", node, &args->node, error);
}

static bool read_args(wd_admin_args *args, wd_method_id method,
                      const msgpack_object_array *given_args, const wd_limits *limits,
                      wd_error *error) {
    const msgpack_object *first = given_args->size > 0 ? &given_args->ptr[0] : NULL;
    const msgpack_object *options = given_args->size > 1 ? &given_args->ptr[1] : NULL;
    switch (method) {
    case WD_METHOD_create_world:
        return read_name(args, first, error) && read_creation(args, options, limits, error);
    case WD_METHOD_fork: return read_name(args, first, error) && read_fork(args, options, error);
    case WD_METHOD_drop_world: return read_name(args, first, error);
    case WD_METHOD_restore:
        return read_point(args, first, error) && read_switch(first, "force", &args->force, error) &&
               read_switch(first, "reload", &args->reload, error);
    case WD_METHOD_reload:
        return read_switch(first, "dry_run", &args->dry_run, error) &&
               read_switch(first, "world_only", &args->world_only, error);
    case WD_METHOD_snapshot:
        return (wd_object_is_nil(first) ||
                read_text("the label", "a string", first, &args->label, error)) &&
               read_switch(options, "replace", &args->replace, error);
    case WD_METHOD_move:
        return read_name(args, first, error) &&
               (wd_object_is_nil(options) ||
                read_text("the node", "an address", options, &args->node, error));
    case WD_METHOD_drain: return read_drain(args, first, options, error);
    default: return true;
    }
}

bool wd_admin_args_read(wd_admin_args *args, const wd_host_request *request,
                        const wd_limits *limits, wd_error *error) {
    msgpack_zone zone;
    msgpack_object given_args;
    *args = (wd_admin_args){0};
    WD_CHECK(msgpack_zone_init(&zone, 1024));
    bool read = wd_object_unpack(request->bytes, &zone, &given_args) &&
                        given_args.type == MSGPACK_OBJECT_ARRAY
                    ? read_args(args, request->method, &given_args.via.array, limits, error)
                    : wd_fail(error, WD_BAD_REQUEST, "the arguments must be a list");
    msgpack_zone_destroy(&zone);
    return read;
}

void wd_admin_args_free(wd_admin_args *args) {
    wd_buffer_free(&args->game_args);
    free(args->label);
    free(args->game_name);
    free(args->node);
    args->label = args->game_name = args->node = NULL;
}

void wd_scope_read(wd_scope *scope, const wd_host_request *request) {
    WD_CHECK(msgpack_zone_init(&scope->zone, 1024) &&
             wd_object_unpack(request->claims, &scope->zone, &scope->claims));
    scope->worlds = wd_object_get(&scope->claims, "worlds");
}

bool wd_scope_has(const wd_scope *scope, const char *world) {
    const msgpack_object *list = scope->worlds;
    for (size_t i = 0; wd_object_is(list, MSGPACK_OBJECT_ARRAY) && i < list->via.array.size; i++) {
        if (wd_object_equals_text(&list->via.array.ptr[i], world)) {
            return true;
        }
    }
    return !list;
}

void wd_scope_free(wd_scope *scope) {
    msgpack_zone_destroy(&scope->zone);
}
