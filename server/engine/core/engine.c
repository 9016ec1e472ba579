/* An engine's life, from creating it to freeing it. */
#include "core/restored.h"
#include "game/install.h"
#include "game/machines.h"
#include "game/players.h"
#include "replication/deaths.h"
#include "replication/publisher.h"
#include "requests/requests.h"
#include "worlds/errands.h"
#include "worlds/mail.h"
#include "worlds/replacement.h"

enum { ZONE_BYTES = 8192 };

static void register_builtin(wd_engine *engine, wd_component id, const char *name, const char *type,
                             wd_policy policy) {
    wd_registration_def def = {
        .component = {.name = name, .type = type}, .policy = policy, .id = id};
    WD_CHECK(wd_schema_register(engine->schema, &def, NULL) == id);
}

static void register_builtins(wd_engine *engine) {
    static const char *const whole_value[] = {"value"};
    wd_edit_begin(engine->world, NULL);
    wd_schema_put_type(engine->schema, wd_machines_make_type(&engine->schema->arena));
    register_builtin(engine, WD_OWNER, "@owner", "string",
                     (wd_policy){.read = WD_READ_OWNER, .index = whole_value, .index_count = 1});
    register_builtin(engine, WD_GROUP, "@group", "string",
                     (wd_policy){.read = WD_READ_GROUP, .index = whole_value, .index_count = 1});
    register_builtin(engine, WD_MACHINE, "@machine", "@machine",
                     (wd_policy){.read = WD_READ_SERVER});
    WD_CHECK(wd_edit_end(engine->world, true, NULL));
}

wd_engine *wd_engine_create(const wd_engine_def *def) {
    wd_engine *engine = WD_NEW(wd_engine);
    engine->name = wd_strdup(def->name);
    engine->game_name = def->game_name ? wd_strdup(def->game_name) : NULL;
    engine->host = def->host;
    engine->limits = def->limits;
    engine->read_only = def->read_only;
    engine->fleeting.random = def->seed;
    engine->clock.rate_hz = WD_USUAL_RATE_HZ;
    engine->clock.forced_rate_hz = def->tick_rate_hz;
    engine->clock.own_rate_hz = def->own_tick_rate_hz;
    engine->clock.paused = def->paused;
    engine->clock.stays_paused = def->stays_paused;
    engine->origin = def->origin;
    engine->saver.is_temporary = def->temporary;
    wd_buffer_append(&engine->create_args, def->args.data, def->args.size);

    engine->world = engine->ledger.world = wd_world_create(&(wd_world_def){.exact_changes = true});
    engine->schema = wd_world_schema(engine->world);
    wd_world_lift_limits(engine->world);
    wd_world_on_dying(engine->world, wd_deaths_note, engine);
    register_builtins(engine);
    engine->script_decoder =
        (wd_decoder){.schema = engine->schema, .limits = &engine->limits, .from_script = true};
    engine->game = wd_game_create(engine);
    engine->publisher = wd_publisher_create();
    WD_CHECK(msgpack_zone_init(&engine->zone, ZONE_BYTES));
    return engine;
}

const char *wd_engine_stored_game(const wd_engine *engine) {
    return engine->saver.stored_game && *engine->saver.stored_game ? engine->saver.stored_game
                                                                   : NULL;
}

void wd_engine_set_game(wd_engine *engine, const char *game_name, const wd_engine_host *host) {
    char *copy = game_name ? wd_strdup(game_name) : NULL;
    free(engine->game_name);
    engine->game_name = copy;
    engine->host = *host;
}

void wd_engine_apply_limits(wd_engine *engine) {
    const wd_limits *limits = &engine->limits;
    wd_world_set_limits(engine->world, &(wd_world_limits){
                                           .world_entities = limits->world_entities,
                                           .world_bytes = limits->world_bytes,
                                           .schema_types = limits->schema_types,
                                           .schema_components = limits->schema_components,
                                           .entity_components = limits->entity_components,
                                           .type_fields = limits->type_fields,
                                           .type_bytes = limits->type_bytes,
                                           .type_depth = limits->value_depth,
                                           .archetypes = limits->archetypes,
                                           .name_bytes = limits->name_bytes,
                                           .family_depth = limits->family_depth,
                                           .query_terms = limits->query_terms,
                                       });
}

static bool check_stored_game(const wd_engine *engine, wd_error *error) {
    const char *stored = wd_engine_stored_game(engine);
    if (!stored || (engine->origin != WD_OWN && !engine->replaced.is_reopening) ||
        (engine->game_name && strcmp(stored, engine->game_name) == 0)) {
        return true;
    }
    return wd_fail(error, WD_NOT_FOUND,
                   "the stored world %s runs the game %s: give --game a folder of that name, or "
                   "use another --data",
                   engine->name, stored);
}

bool wd_engine_start(wd_engine *engine, wd_now now, wd_error *error) {
    engine->now = now;
    if (engine->saver.restored && !wd_restored_check(engine, error)) {
        return false;
    }
    if (engine->saver.may_be_behind) {
        wd_saver_skip_lost_numbers(engine);
    }
    engine->epoch = WD_MAX(engine->epoch + 1, (uint64_t)(now.unix_seconds * 1000));
    if (engine->origin == WD_FORKED) {
        wd_ledger_clear(&engine->ledger, WD_LEGACY_BOOKS & ~(1U << WD_BOOK_RETRY_KEYS));
        engine->clock.stays_paused = true;
    }
    if (engine->origin == WD_FORKED || !engine->saver.restored) {
        engine->mail.mark = wd_hash_mix(engine->epoch ^ wd_hash_mix(now.monotonic_ns)) | 1;
    }
    engine->clock.paused |= engine->clock.stays_paused;
    wd_clock_restart(&engine->clock, now.monotonic_ns);
    engine->moment.time_seconds = wd_clock_seconds(&engine->clock);
    engine->moment.unix_seconds = now.unix_seconds;
    wd_saver_open(engine);
    wd_engine_apply_limits(engine);
    engine->swept = engine->offsets_settled = engine->parents_told = wd_changes_now(engine->world);

    /* A world that has had no game is as new to its first. */
    bool is_new = engine->origin == WD_OWN && !wd_engine_stored_game(engine);
    if (!check_stored_game(engine, error) || !wd_replacement_open(engine, error) ||
        !wd_game_start(engine, is_new, error)) {
        return false;
    }
    wd_players_open(engine);
    wd_saver_note_requests(engine, engine->saver.cursor.mark);
    wd_saver_note_version(engine);
    wd_publish(engine);
    return true;
}

void wd_engine_halt(wd_engine *engine, const char *code, const char *message) {
    engine->stopping = engine->saver.is_last = true;
    engine->saver.stage =
        engine->saver.stage == WD_COMMIT_MADE ? WD_NO_COMMIT : engine->saver.stage;
    wd_engine_close_sessions(engine, code, message);
}

void wd_engine_finish_stopping(wd_engine *engine) {
    if (engine->is_leaving) {
        wd_engine_halt(engine, "reopening", "the world is leaving this node");
    } else {
        wd_engine_halt(engine, "shutdown", "the daemon is stopping");
    }
}

void wd_engine_stop(wd_engine *engine) {
    engine->stopping = true;
    engine->stands_still &= wd_errands_are_replacing(engine);
    if (engine->saver.is_temporary) {
        wd_engine_finish_stopping(engine);
    }
}

void wd_engine_leave(wd_engine *engine) {
    engine->is_leaving = true;
    wd_engine_stop(engine);
}

void wd_engine_drop(wd_engine *engine) {
    wd_engine_halt(engine, wd_code_name(WD_NOT_FOUND), "the world was dropped");
}

bool wd_engine_stopped(const wd_engine *engine) {
    return engine->saver.is_last && engine->saver.stage == WD_NO_COMMIT;
}

void wd_engine_destroy(wd_engine *engine) {
    if (!engine) {
        return;
    }
    wd_game_tear_down(engine);
    wd_sessions_free_all(engine);
    wd_errands_free(engine);
    wd_mail_free(engine);
    wd_players_free(engine);
    wd_publisher_free(engine->publisher);
    wd_game_free(engine->game);
    wd_world_destroy(engine->world);
    wd_ledger_free(&engine->ledger);
    wd_saver_free(&engine->saver);
    wd_log_free(&engine->log);
    wd_arena_free(&engine->scratch);
    wd_map_free(&engine->coroutines);
    wd_map_free(&engine->events_by_payer);
    wd_buffer_free(&engine->create_args);
    wd_buffer_free(&engine->replaced.rewound);
    wd_buffer_free(&engine->rejection);
    wd_buffer_free(&engine->notices);
    msgpack_zone_destroy(&engine->zone);
    free(engine->name);
    free(engine->game_name);
    free(engine);
}
