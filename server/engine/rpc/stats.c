/* The method stats. */
#include "rpc/request.h"

static void pack_phases(wd_buffer *out, const wd_clock *clock) {
    static const char *const names[WD_PHASE_COUNT] = {"requests", "messages", "systems",
                                                      "settling", "deltas",   "tidying"};
    wd_pack_map(out, WD_PHASE_COUNT);
    for (size_t i = 0; i < WD_PHASE_COUNT; i++) {
        wd_pack_uint(wd_pack_key(out, names[i]), clock->spent_ns[i] / 1000);
    }
}

static void pack_tick(wd_buffer *out, const wd_rpc *rpc) {
    const wd_clock *clock = &rpc->state->clock;
    wd_pack_map(out, 10);
    wd_pack_uint(wd_pack_key(out, "number"), rpc->state->moment.tick);
    wd_pack_uint(wd_pack_key(out, "full"), clock->full_ticks);
    wd_pack_f64(wd_pack_key(out, "time"), rpc->state->moment.time_seconds);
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
    wd_pack_uint(wd_pack_key(out, "durable_tick"), saver->state->versions.durable_tick);
    wd_pack_uint(wd_pack_key(out, "commits"), saver->commits);
    wd_pack_uint(wd_pack_key(out, "snapshots"), saver->snapshots);
    wd_pack_uint(wd_pack_key(out, "snapshot_bytes"), saver->snapshot_bytes);
    wd_pack_uint(wd_pack_key(out, "journal_bytes"), saver->journal_bytes);
    wd_pack_f64(wd_pack_key(out, "last_commit_us"), (double)saver->last_duration_ns / 1e3);
}

static void pack_traffic(wd_buffer *out, const wd_rpc *rpc) {
    wd_pack_map(out, 6);
    wd_pack_uint(wd_pack_key(out, "connections"), rpc->sessions.count);
    wd_pack_uint(wd_pack_key(out, "requests"), rpc->state->counters.requests);
    wd_pack_uint(wd_pack_key(out, "refusals"), rpc->state->counters.refusals);
    wd_pack_uint(wd_pack_key(out, "deltas"), rpc->state->counters.deltas);
    wd_pack_uint(wd_pack_key(out, "delta_bytes"), rpc->state->counters.delta_bytes);
    wd_pack_uint(wd_pack_key(out, "events"), rpc->state->counters.events);
}

void wd_rpc_pack_stats(const wd_rpc *rpc, wd_buffer *out) {
    wd_pack_map(out, 16);
    wd_pack_text(wd_pack_key(out, "world"), rpc->state->name);
    wd_pack_text(wd_pack_key(out, "game"), rpc->state->game_name);
    wd_pack_uint(wd_pack_key(out, "entities"), wd_world_entity_count(rpc->state->world));
    wd_pack_uint(wd_pack_key(out, "archetypes"), wd_world_archetype_count(rpc->state->world));
    wd_pack_uint(wd_pack_key(out, "memory_bytes"),
                 wd_world_bytes(rpc->state->world) + wd_records_bytes(&rpc->state->records));
    wd_pack_text(wd_pack_key(out, "kernels"), wd_world_kernels(rpc->state->world));
    wd_pack_uint(wd_pack_key(out, "messages"),
                 wd_records_count(&rpc->state->records, WD_NAMESPACE_MESSAGES));
    wd_pack_uint(wd_pack_key(out, "machines"), wd_world_holders(rpc->state->world, WD_MACHINE));
    wd_pack_uint(wd_pack_key(out, "players"),
                 wd_records_count(&rpc->state->records, WD_NAMESPACE_PRESENCE));
    wd_pack_uint(wd_pack_key(out, "script_errors"), rpc->state->counters.script_errors);
    wd_pack_uint(wd_pack_key(out, "failures"),
                 wd_records_count(&rpc->state->records, WD_NAMESPACE_FAILURES));
    wd_pack_uint(wd_pack_key(out, "failures_dropped"), rpc->state->counters.failures_dropped);
    pack_tick(wd_pack_key(out, "tick"), rpc);
    pack_store(wd_pack_key(out, "store"), rpc->saver);
    pack_traffic(wd_pack_key(out, "traffic"), rpc);
    wd_limits_pack(&rpc->state->limits, wd_pack_key(out, "limits"));
}

bool wd_method_stats(wd_request *request) {
    wd_rpc_pack_stats(request->rpc, request->call.out);
    return true;
}
