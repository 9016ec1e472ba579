#include "scene.h"

#include "engine/host_request.h"
#include "script/script.h"
#include "world/edit.h"

static uint64_t read_stopwatch(void *context) {
    return ((scene *)context)->now.monotonic_ns;
}

static bool load_game(void *context, wd_runtime *runtime, wd_game *game, wd_error *error) {
    (void)context;
    return wd_script_load(fuzz_path("game"), runtime, game, error);
}

static wd_limits small_limits(void) {
    wd_limits limits = wd_limits_default();
    limits.create_entities = 300;
    limits.world_entities = 1000;
    limits.world_bytes = 16 * WD_MIB;
    limits.type_bytes = 1024;
    limits.step_ticks = 8;
    limits.pending_messages = limits.tick_events = 1000;
    limits.command_cpu_ms = limits.system_cpu_ms = limits.load_cpu_ms;
    return limits;
}

static void keep_parts(fuzz_inputs *parts, const wd_commit *commit) {
    if (commit->snapshot) {
        fuzz_inputs_free(parts);
    }
    for (size_t i = 0; i < commit->part_count; i++) {
        fuzz_inputs_add(parts, commit->parts[i]);
    }
}

/* Returns when there is more to do. */
static uint64_t go_round(scene *self) {
    uint64_t deadline_ns = wd_engine_advance(self->engine, self->now);
    const wd_commit *commit = wd_engine_take_commit(self->engine);
    if (commit) {
        keep_parts(&self->disk, commit);
        wd_engine_commit_done(self->engine);
    }
    const wd_host_request *request = wd_engine_take_host_request(self->engine);
    if (request) {
        if (request->image) {
            keep_parts(&self->imported, request->image);
        }
        wd_engine_finish_host_request(self->engine, request, (wd_bytes){0},
                                      &(wd_error){WD_STORAGE_ERROR, "there is no host"});
    }
    while (wd_engine_take_ready(self->engine)) {
    }
    return commit || request ? 0 : deadline_ns;
}

void scene_settle(scene *self, wd_session *awaited) {
    for (int rounds = 0;; rounds++) {
        WD_CHECK(rounds < 1000);
        uint64_t deadline_ns = go_round(self);
        if (deadline_ns <= self->now.monotonic_ns) {
            continue;
        }
        if (!awaited || wd_session_output(awaited)->size || wd_session_closing(awaited)) {
            return;
        }
        WD_CHECK(deadline_ns != WD_NEVER);
        self->now.unix_seconds += (double)(deadline_ns - self->now.monotonic_ns) / 1e9;
        self->now.monotonic_ns = deadline_ns;
    }
}

bool scene_try_open(scene *self, const fuzz_inputs *parts, wd_error *error) {
    self->now = (wd_now){1000000000, 1700000000};
    self->zone = msgpack_zone_new(4096);
    self->engine = wd_engine_create(&(wd_engine_def){
        .name = "main",
        .game_name = self->has_game ? "game" : NULL,
        .host = {.context = self,
                 .stopwatch_ns = read_stopwatch,
                 .load_game = self->has_game ? load_game : NULL},
        .limits = small_limits(),
        .seed = 1,
        .paused = true,
        .origin = self->has_game ? WD_OWN : WD_REPLACES,
    });
    for (size_t i = 0; parts && i < parts->count; i++) {
        fuzz_inputs_add(&self->disk, wd_buffer_bytes(&parts->items[i]));
        if (!wd_engine_restore(self->engine, wd_buffer_bytes(&parts->items[i]), error)) {
            return false;
        }
    }
    if (!wd_engine_start(self->engine, self->now, error)) {
        return false;
    }
    scene_settle(self, NULL);
    self->admin = wd_session_open(self->engine, NULL, NULL);
    return true;
}

void scene_open(scene *self, const fuzz_inputs *parts) {
    wd_error error;
    fuzz_require(scene_try_open(self, parts, &error), &error);
}

void scene_close(scene *self) {
    wd_engine_destroy(self->engine);
    fuzz_inputs_free(&self->disk);
    fuzz_inputs_free(&self->imported);
    wd_buffer_free(&self->heard);
    msgpack_zone_free(self->zone);
}

static bool take_reply(scene *self, wd_session *session, wd_message *reply) {
    wd_buffer *output = wd_session_output(session);
    wd_buffer_append(&self->heard, output->data, output->size);
    wd_bytes rest = {
        memcpy(msgpack_zone_malloc(self->zone, output->size), output->data, output->size),
        output->size};
    output->size = 0;
    wd_session_set_unsent(session, 0);
    bool found = false;
    for (wd_bytes packed; rest.size;) {
        wd_message message;
        WD_CHECK(packed_take(&rest, &packed) &&
                 wd_message_read(packed_read(packed, self->zone), &message, NULL));
        if (message.kind == WD_RESPONSE) {
            *reply = message;
            found = true;
        }
    }
    return found;
}

const msgpack_object *scene_ask(scene *self, wd_session *session, const char *method,
                                wd_buffer *args) {
    wd_buffer request = {0};
    wd_pack_request_head(&request, 1, method);
    wd_buffer_append(&request, args->data, args->size);
    wd_buffer_free(args);
    wd_bytes rest = wd_buffer_bytes(&request), whole;
    bool is_shallow = packed_take(&rest, &whole);
    if (is_shallow) {
        wd_session_receive(session, whole);
    }
    wd_buffer_free(&request);
    self->heard.size = 0;
    for (wd_message reply; is_shallow && !wd_session_closing(session);) {
        scene_settle(self, session);
        if (take_reply(self, session, &reply)) {
            return wd_object_is_nil(reply.error) ? reply.result : NULL;
        }
    }
    return NULL;
}

static const msgpack_object *ask_json(scene *self, wd_session *session, const char *method,
                                      const char *args) {
    wd_buffer packed = {0};
    packed_from_json(&packed, args);
    return scene_ask(self, session, method, &packed);
}

const msgpack_object *scene_ask_json(scene *self, const char *method, const char *args) {
    return ask_json(self, self->admin, method, args);
}

wd_session *scene_join_player(scene *self) {
    wd_session *player = wd_session_open(self->engine, NULL, NULL);
    ask_json(self, player, "join", "['main', {identity: 'alice'}]");
    return player;
}

const fuzz_inputs *scene_usual(void) {
    static fuzz_inputs parts;
    if (parts.count) {
        return &parts;
    }
    scene first = {.has_game = true};
    scene_open(&first, NULL);
    WD_CHECK(
        ask_json(&first, scene_join_player(&first), "call", "['heal', {target: 1}, {key: 'k'}]"));
    WD_CHECK(scene_ask_json(&first, "step", "[2]"));
    WD_CHECK(scene_ask_json(&first, "enable_system", "['idle', false]"));
    WD_CHECK(scene_ask_json(&first, "snapshot", "['kept']"));
    WD_CHECK(scene_ask_json(&first, "register", "['Late', 'u16']"));
    WD_CHECK(scene_ask_json(&first, "batch",
                            "[[['create', [{Late: 7}]], ['destroy', [9]], ['call', ['mail']],"
                            " ['set', [1, {Name: 'Al'}]], ['cancel', [1, 'nap']]]]"));
    parts = first.disk;
    first.disk = (fuzz_inputs){0};
    scene_close(&first);
    return &parts;
}

const msgpack_object *scene_hash(scene *self) {
    const msgpack_object *hash = scene_ask_json(self, "hash", "[]");
    WD_CHECK(hash);
    return hash;
}

static void check_same(scene *self, const fuzz_inputs *parts, bool all_was_saved) {
    wd_world_validate(wd_runtime_world(wd_engine_runtime(self->engine)));
    scene other = {0};
    scene_open(&other, parts);
    wd_world_validate(wd_runtime_world(wd_engine_runtime(other.engine)));
    WD_CHECK(!all_was_saved || packed_alike(scene_hash(self), scene_hash(&other)));
    scene_close(&other);
}

void scene_check_reopening(scene *self) {
    const wd_schema *schema = wd_world_schema(wd_runtime_world(wd_engine_runtime(self->engine)));
    bool all_is_saved = true;
    for (size_t id = 0; id < schema->by_id.count; id++) {
        const wd_registration *component = schema->by_id.items[id];
        all_is_saved &= !component || component->policy.save == WD_SAVE_COMMIT;
    }
    /* The reply to a write means that all before it is on disk. */
    scene_ask_json(self, "batch", "[[]]");
    check_same(self, &self->disk, all_is_saved);
}

const msgpack_object *scene_export(scene *self) {
    return wd_object_get(scene_ask_json(self, "export", "[]"), "records");
}

bool scene_import(scene *self, const msgpack_object *records) {
    wd_buffer args = {0};
    wd_pack_array(&args, 1);
    wd_pack_object(&args, records);
    fuzz_inputs_free(&self->imported);
    scene_ask(self, self->admin, "import", &args);
    return self->imported.count > 0;
}

void scene_check_export(scene *self) {
    const msgpack_object *records = scene_export(self);
    WD_CHECK(records);
    packed_check_json(records);
    if (!scene_import(self, records)) {
        wd_abort(__FILE__, __LINE__, "an export was refused");
    }
    check_same(self, &self->imported, true);
}

void scene_exercise(scene *self) {
    static const char *const requests[][2] = {
        {"schema", "[]"},
        {"subscribe", "[{}, {format: 'packed'}]"},
        {"query", "[{}, {order: 'Name'}]"},
        {"count", "[{near: {component: 'Position', of: 1, radius: 9}}]"},
        {"count", "[{where: [['Name', '=', 'Al']]}]"},
        {"family", "[1]"},
        {"export", "[]"},
        {"send", "[5, 'Knock']"},
        {"step", "[8]"},
        {"attach", "[4, 2]"},
        {"create", "[{Name: 'new'}, {parent: 1}]"},
        {"destroy", "[1]"},
        {"stats", "[]"},
    };
    wd_world_validate(wd_runtime_world(wd_engine_runtime(self->engine)));
    wd_session *player = scene_join_player(self);
    ask_json(self, player, "query", "[{}]");
    ask_json(self, player, "call", "['heal', {target: 1}, {key: 'k'}]");
    for (size_t i = 0; i < WD_COUNT(requests); i++) {
        scene_ask_json(self, requests[i][0], requests[i][1]);
    }
}
