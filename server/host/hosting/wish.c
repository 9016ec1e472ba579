#include "hosting/wish.h"

#include "protocol/object.h"
#include "protocol/pack.h"

static bool refuse(const char *what, const char *wanted, const msgpack_object *given,
                   wd_error *error) {
    return wd_fail(error, WD_BAD_REQUEST, "%s must be %s, not %s", what, wanted,
                   wd_object_kind(given));
}

static bool read_name(wd_wish *wish, const msgpack_object *given, wd_error *error) {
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
    memcpy(wish->name, name.data, name.size);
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

static bool read_rate(wd_wish *wish, const msgpack_object *given, const wd_limits *limits,
                      wd_error *error) {
    uint64_t rate = 0;
    if (given && (!wd_object_uint(given, &rate) || rate < 1 || rate > limits->tick_rate_hz)) {
        return wd_fail_limit(error, rate ? WD_TOO_LARGE : WD_BAD_REQUEST, "tick_rate_hz",
                             "tick_rate must be a whole number from 1 to %" PRIu64,
                             limits->tick_rate_hz);
    }
    wish->tick_rate_hz = (uint32_t)rate;
    return true;
}

static bool read_creation(wd_wish *wish, const msgpack_object *options, const wd_limits *limits,
                          wd_error *error) {
    const msgpack_object *args = wd_object_get(options, "args");
    const msgpack_object *game = wd_object_get(options, "game");
    if (args) {
        wd_pack_object(&wish->args, args);
    }
    return WD_WITHIN(limits, payload_bytes, wish->args.size, WD_TOO_LARGE, "the size of args",
                     error) &&
           (!game || read_text("game", "a name", game, &wish->game_name, error)) &&
           read_rate(wish, wd_object_get(options, "tick_rate"), limits, error) &&
           read_switch(options, "paused", &wish->paused, error) &&
           read_switch(options, "temporary", &wish->temporary, error);
}

static bool read_point(wd_wish *wish, const msgpack_object *options, wd_error *error) {
    const msgpack_object *label = wd_object_get(options, "label");
    const msgpack_object *tick = wd_object_get(options, "tick");
    wd_bytes text;
    if (label && tick) {
        return wd_fail(error, WD_BAD_REQUEST, "give the option label or the option tick, not both");
    }
    if (!label) {
        return !tick || wd_object_uint(tick, &wish->tick) ||
               wd_fail(error, WD_BAD_REQUEST, "tick must be a whole number, zero or more");
    }
    if (!wd_object_text(label, &text)) {
        return refuse("label", "a string", label, error);
    }
    if (text.size == 0 || memchr(text.data, 0, text.size)) {
        return wd_fail(error, WD_BAD_REQUEST, "a label cannot be empty or hold a zero byte");
    }
    WD_CHECK(wish->label = strndup(text.data, text.size));
    return true;
}

static bool read_fork(wd_wish *wish, const msgpack_object *options, wd_error *error) {
    bool with_game = true;
    bool read = read_point(wish, options, error) &&
                read_switch(options, "game", &with_game, error) &&
                read_switch(options, "temporary", &wish->temporary, error);
    wish->without_game = !with_game;
    return read;
}

static bool read_drain(wd_wish *wish, const msgpack_object *node, const msgpack_object *on,
                       wd_error *error) {
    if (!wd_object_is_nil(on) && on->type != MSGPACK_OBJECT_BOOLEAN) {
        return refuse("on", "true or false", on, error);
    }
    wish->on = wd_object_is_nil(on) || on->via.boolean;
    return read_text("the node", "an address", node, &wish->node, error);
}

static bool read_args(wd_wish *wish, wd_method_id method, const msgpack_object_array *args,
                      const wd_limits *limits, wd_error *error) {
    const msgpack_object *first = args->size > 0 ? &args->ptr[0] : NULL;
    const msgpack_object *options = args->size > 1 ? &args->ptr[1] : NULL;
    switch (method) {
    case WD_METHOD_create_world:
        return read_name(wish, first, error) && read_creation(wish, options, limits, error);
    case WD_METHOD_fork: return read_name(wish, first, error) && read_fork(wish, options, error);
    case WD_METHOD_drop_world: return read_name(wish, first, error);
    case WD_METHOD_restore:
        return read_point(wish, first, error) && read_switch(first, "force", &wish->force, error) &&
               read_switch(first, "reload", &wish->reload, error);
    case WD_METHOD_reload:
        return read_switch(first, "dry_run", &wish->dry_run, error) &&
               read_switch(first, "world_only", &wish->world_only, error);
    case WD_METHOD_snapshot:
        return (wd_object_is_nil(first) ||
                read_text("the label", "a string", first, &wish->label, error)) &&
               read_switch(options, "replace", &wish->replace, error);
    case WD_METHOD_move:
        return read_name(wish, first, error) &&
               (wd_object_is_nil(options) ||
                read_text("the node", "an address", options, &wish->node, error));
    case WD_METHOD_drain: return read_drain(wish, first, options, error);
    default: return true;
    }
}

bool wd_wish_read(wd_wish *wish, const wd_host_request *errand, const wd_limits *limits,
                  wd_error *error) {
    msgpack_zone zone;
    msgpack_object args;
    *wish = (wd_wish){0};
    WD_CHECK(msgpack_zone_init(&zone, 1024));
    bool read = wd_object_unpack(errand->bytes, &zone, &args) && args.type == MSGPACK_OBJECT_ARRAY
                    ? read_args(wish, errand->method, &args.via.array, limits, error)
                    : wd_fail(error, WD_BAD_REQUEST, "the arguments must be a list");
    msgpack_zone_destroy(&zone);
    return read;
}

void wd_wish_free(wd_wish *wish) {
    wd_buffer_free(&wish->args);
    free(wish->label);
    free(wish->game_name);
    free(wish->node);
    wish->label = wish->game_name = wish->node = NULL;
}

void wd_scope_read(wd_scope *scope, const wd_host_request *errand) {
    WD_CHECK(msgpack_zone_init(&scope->zone, 1024) &&
             wd_object_unpack(errand->claims, &scope->zone, &scope->claims));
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
