#include "state/state.h"

#include "world/undo.h"

void wd_state_init(wd_state *state, const char *name, const char *game_name,
                   const wd_engine_host *host, const wd_limits *limits) {
    *state = (wd_state){.world = wd_world_create(&(wd_world_def){.exact_changes = true}),
                        .clock.rate_hz = WD_USUAL_RATE_HZ,
                        .name = wd_strdup(name),
                        .game_name = game_name ? wd_strdup(game_name) : NULL,
                        .host = *host,
                        .limits = *limits};
    state->records.world = state->world;
    state->schema = wd_world_schema(state->world);
    state->script_decoder =
        (wd_decoder){.schema = state->schema, .limits = &state->limits, .from_script = true};
    wd_world_lift_limits(state->world);
    wd_builtins_register(state->world);
}

void wd_state_apply_limits(wd_state *state) {
    const wd_limits *limits = &state->limits;
    wd_world_set_limits(state->world, &(wd_world_limits){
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

void wd_state_free(wd_state *state) {
    wd_world_destroy(state->world);
    wd_records_free(&state->records);
    wd_log_free(&state->log);
    wd_arena_free(&state->scratch);
    free(state->name);
    free(state->game_name);
}

void wd_state_begin(wd_state *state) {
    wd_world_begin(state->world);
    wd_undo_keep(state->world, &state->random, sizeof state->random);
}

bool wd_state_end(wd_state *state, bool ok) {
    (ok ? wd_world_commit : wd_world_undo)(state->world);
    return ok;
}

void wd_state_make_version(wd_state *state) {
    wd_versions *versions = &state->versions;
    versions->made++;
    if (state->is_temporary) {
        versions->durable = versions->made;
        versions->durable_order = state->records.last_order;
        state->records.touched.size = 0;
    }
    if (versions->has_unsaved_mail) {
        versions->has_unsaved_mail = false;
        versions->outbox_is_due = true;
        versions->awaited = versions->made;
    }
}

bool wd_state_check_writable(const wd_state *state, const char *what, wd_error *error) {
    return !state->moment.is_read_only ||
           wd_fail(error, WD_SCRIPT_ERROR, "%s would change the world, but this call is read_only",
                   what);
}

void wd_state_begin_reading(wd_state *state, wd_reading *reading) {
    wd_state_begin(state);
    *reading = (wd_reading){wd_undo_position(state->world), state->random};
    state->moment.is_read_only = true;
}

bool wd_state_end_reading(wd_state *state, const wd_reading *reading, bool ok, wd_error *error) {
    ok = ok &&
         (state->random == reading->random ||
          wd_state_check_writable(state, "a draw from the world's random generator", error)) &&
         (wd_undo_position(state->world) == reading->undo_position ||
          wd_state_check_writable(state, "a write", error));
    state->moment.is_read_only = false;
    return wd_state_end(state, ok);
}
