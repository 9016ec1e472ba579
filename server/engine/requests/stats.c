/* stats and hash. */
#include <xxhash.h>

#include "methods/rows.h"
#include "requests/call.h"

static void pack_phases(wd_buffer *out, const wd_clock *clock) {
    static const char *const names[WD_PHASE_COUNT] = {"requests", "messages", "systems",
                                                      "settling", "deltas",   "tidying"};
    wd_pack_map(out, WD_PHASE_COUNT);
    for (size_t i = 0; i < WD_PHASE_COUNT; i++) {
        wd_pack_uint(wd_pack_key(out, names[i]), clock->spent_ns[i] / 1000);
    }
}

static void pack_tick(wd_buffer *out, const wd_engine *engine) {
    const wd_clock *clock = &engine->state.clock;
    wd_pack_map(out, 10);
    wd_pack_uint(wd_pack_key(out, "number"), engine->state.moment.tick);
    wd_pack_uint(wd_pack_key(out, "full"), clock->full_ticks);
    wd_pack_f64(wd_pack_key(out, "time"), engine->state.moment.time_seconds);
    wd_pack_uint(wd_pack_key(out, "rate"), clock->rate_hz);
    wd_pack_bool(wd_pack_key(out, "paused"), clock->paused);
    wd_pack_uint(wd_pack_key(out, "slipped"), clock->slipped_ticks);
    wd_pack_f64(wd_pack_key(out, "p50_us"), wd_clock_percentile_us(clock, 0.5));
    wd_pack_f64(wd_pack_key(out, "p99_us"), wd_clock_percentile_us(clock, 0.99));
    wd_pack_f64(wd_pack_key(out, "max_us"), wd_clock_percentile_us(clock, 1));
    pack_phases(wd_pack_key(out, "spent_us"), clock);
}

static void pack_store(wd_buffer *out, const wd_saver *saver) {
    wd_pack_map(out, 6);
    wd_pack_uint(wd_pack_key(out, "durable_tick"), saver->durable_tick);
    wd_pack_uint(wd_pack_key(out, "commits"), saver->commits);
    wd_pack_uint(wd_pack_key(out, "snapshots"), saver->snapshots);
    wd_pack_uint(wd_pack_key(out, "snapshot_bytes"), saver->snapshot_bytes);
    wd_pack_uint(wd_pack_key(out, "journal_bytes"), saver->journal_bytes);
    wd_pack_f64(wd_pack_key(out, "last_commit_us"), (double)saver->last_duration_ns / 1e3);
}

static void pack_traffic(wd_buffer *out, const wd_engine *engine) {
    wd_pack_map(out, 6);
    wd_pack_uint(wd_pack_key(out, "connections"), engine->sessions.count);
    wd_pack_uint(wd_pack_key(out, "requests"), engine->state.counters.requests);
    wd_pack_uint(wd_pack_key(out, "refusals"), engine->state.counters.refusals);
    wd_pack_uint(wd_pack_key(out, "deltas"), engine->state.counters.deltas);
    wd_pack_uint(wd_pack_key(out, "delta_bytes"), engine->state.counters.delta_bytes);
    wd_pack_uint(wd_pack_key(out, "events"), engine->state.counters.events);
}

bool wd_method_stats(wd_call *call) {
    const wd_engine *engine = call->engine;
    wd_buffer *out = call->out;
    wd_pack_map(out, 16);
    wd_pack_text(wd_pack_key(out, "world"), engine->state.name);
    wd_pack_text(wd_pack_key(out, "game"), engine->state.game_name);
    wd_pack_uint(wd_pack_key(out, "entities"), wd_world_entity_count(call->world));
    wd_pack_uint(wd_pack_key(out, "archetypes"), wd_world_archetype_count(call->world));
    wd_pack_uint(wd_pack_key(out, "memory_bytes"),
                 wd_world_bytes(call->world) + wd_records_bytes(&engine->state.records));
    wd_pack_text(wd_pack_key(out, "kernels"), wd_world_kernels(call->world));
    wd_pack_uint(wd_pack_key(out, "messages"),
                 wd_records_count(&engine->state.records, WD_NAMESPACE_MESSAGES));
    wd_pack_uint(wd_pack_key(out, "machines"), wd_world_holders(call->world, WD_MACHINE));
    wd_pack_uint(wd_pack_key(out, "players"),
                 wd_records_count(&engine->state.records, WD_NAMESPACE_PRESENCE));
    wd_pack_uint(wd_pack_key(out, "script_errors"), engine->state.counters.script_errors);
    wd_pack_uint(wd_pack_key(out, "failures"),
                 wd_records_count(&engine->state.records, WD_NAMESPACE_FAILURES));
    wd_pack_uint(wd_pack_key(out, "failures_dropped"), engine->state.counters.failures_dropped);
    pack_tick(wd_pack_key(out, "tick"), engine);
    pack_store(wd_pack_key(out, "store"), &engine->saver);
    pack_traffic(wd_pack_key(out, "traffic"), engine);
    wd_limits_pack(&engine->state.limits, wd_pack_key(out, "limits"));
    return true;
}

void wd_engine_describe(wd_engine *engine, wd_method_id method, wd_buffer *out) {
    wd_call call = wd_call_from(engine, NULL, out, NULL);
    (method == WD_METHOD_systems ? wd_method_systems : wd_method_stats)(&call);
}

static void add_digest(XXH128_hash_t *sum, const wd_buffer *bytes, wd_entity entity) {
    XXH128_hash_t digest = XXH3_128bits_withSeed(bytes->data, bytes->size, entity);
    sum->low64 += digest.low64;
    sum->high64 += digest.high64;
}

/* A sum over names and wire values, so that no order, layout or component id can change it. */
bool wd_method_hash(wd_call *call) {
    XXH128_hash_t sum = {0, 0};
    wd_buffer bytes = {0};
    wd_component_list list = {0};
    const wd_filter everything = {0};
    wd_iter *iter = wd_iter_begin_filter(call->world, &everything);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        for (const wd_entity *entity = batch->entities; entity < batch->entities + batch->count;
             entity++) {
            wd_terms held = wd_entity_list(call->world, *entity, &list);
            bytes.size = 0;
            add_digest(&sum, &bytes, *entity);
            for (size_t i = 0; i < held.count; i++, bytes.size = 0) {
                const wd_registration *registration =
                    wd_schema_component(call->state->schema, held.ids[i]);
                wd_encode_value(wd_pack_key(&bytes, registration->name), registration->type,
                                wd_entity_get(call->world, *entity, held.ids[i]));
                add_digest(&sum, &bytes, *entity);
            }
        }
    }
    wd_iter_end(iter, NULL);
    call->state->work_ns += wd_world_entity_count(call->world) * WD_TOUCHED_ROW_NS;
    bytes.size = 0;
    wd_buffer_printf(&bytes, "%016" PRIx64 "%016" PRIx64, (uint64_t)sum.high64,
                     (uint64_t)sum.low64);
    wd_pack_str(call->out, wd_buffer_bytes(&bytes));
    wd_buffer_free(&bytes);
    wd_vector_free(&list);
    return true;
}
