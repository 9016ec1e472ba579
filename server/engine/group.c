/* An engine's part in a reload, or in a snapshot or restore of several worlds. */
#include "engine/group.h"

#include "base/reader.h"
#include "commit/labels.h"
#include "game/install.h"
#include "rpc/host_requests.h"
#include "rpc/queues.h"
#include "tick.h"

enum { PREPARED_CPU_FACTOR = 4 };

bool wd_engine_hold(wd_engine *engine) {
    if (!engine->state.status.is_held && !engine->state.status.stands_still &&
        !engine->state.status.stopping && engine->state.versions.durable) {
        engine->state.status.is_held = engine->state.status.stands_still = true;
        engine->sleeps = false;
        engine->state.versions.awaited = engine->state.versions.made;
    }
    return wd_engine_is_held(engine);
}

bool wd_engine_is_held(const wd_engine *engine) {
    return engine->state.status.is_held && !engine->state.status.stopping;
}

bool wd_engine_is_settled(const wd_engine *engine) {
    return engine->saver.stage == WD_NO_COMMIT &&
           engine->state.versions.awaited <= engine->state.versions.durable;
}

static void save_if(bool changed, wd_engine *engine, wd_mark before) {
    if (changed) {
        wd_tick_make_version(engine, before);
        engine->state.versions.awaited = engine->state.versions.made;
    }
}

void wd_engine_release(wd_engine *engine) {
    if (wd_engine_is_held(engine)) {
        wd_mark before = wd_world_mark(engine->state.world);
        save_if(wd_game_cancel_reload(&engine->runtime), engine, before);
        engine->is_reload_prepared = false;
        engine->state.status.is_held = engine->state.status.stands_still = false;
        wd_clock_restart(&engine->state.clock, engine->state.now.monotonic_ns);
        wd_requests_schedule_all(&engine->rpc);
    }
}

bool wd_engine_read_game(wd_engine *engine, wd_error *error) {
    return wd_game_check_loads(&engine->runtime, error);
}

bool wd_engine_check_reload(wd_engine *engine, wd_error *error) {
    return wd_game_check_reload(&engine->runtime, error);
}

bool wd_engine_try_reload(wd_engine *engine, wd_buffer *answer, wd_error *error) {
    wd_mark before = wd_world_mark(engine->state.world);
    bool changed, ok = wd_game_try_reload(&engine->runtime, answer, &changed, error);
    save_if(changed, engine, before);
    return ok;
}

bool wd_engine_prepare_reload(wd_engine *engine, wd_error *error) {
    wd_mark before = wd_world_mark(engine->state.world);
    bool changed;
    engine->is_reload_prepared = wd_game_prepare_reload(&engine->runtime, &changed, error);
    save_if(changed, engine, before);
    return engine->is_reload_prepared;
}

/* Work that fitted its CPU limit in the trial must not fail for taking a little longer now. */
bool wd_engine_reload(wd_engine *engine, wd_buffer *answer, wd_error *error) {
    wd_mark before = wd_world_mark(engine->state.world);
    uint64_t limit_ms = engine->state.limits.load_cpu_ms;
    engine->state.limits.load_cpu_ms *= engine->is_reload_prepared ? PREPARED_CPU_FACTOR : 1;
    bool changed, ok = wd_game_reload(&engine->runtime, answer, &changed, error);
    engine->state.limits.load_cpu_ms = limit_ms;
    save_if(changed, engine, before);
    return ok;
}

void wd_engine_log_refused_reload(wd_engine *engine, const char *why) {
    wd_log_printf(&engine->state, WD_LOG_ERROR,
                  "the game was not reloaded, and the old one runs on: %s", why);
}

bool wd_engine_check_snapshot(const wd_engine *engine, const char *label, bool replace,
                              wd_error *error) {
    return wd_labels_check_new(&engine->state, label, replace, error);
}

void wd_engine_snapshot(wd_engine *engine, const char *label, wd_bytes cut) {
    wd_saver_snapshot(&engine->saver, label, cut);
}

bool wd_engine_find_label(const wd_engine *engine, const char *label, wd_bytes *cut) {
    return wd_labels_find(&engine->state, label, cut);
}

static void list_keys(const wd_engine *engine, wd_namespace space, wd_buffer *out) {
    wd_entries entries = wd_records_list(&engine->state.records, space);
    for (size_t i = 0; i < entries.count; i++) {
        wd_write_sized(out, entries.items[i]->is.key);
    }
    wd_vector_free(&entries);
}

void wd_engine_list_labels(const wd_engine *engine, wd_buffer *out) {
    list_keys(engine, WD_NAMESPACE_LABELS, out);
}

void wd_engine_list_contacts(const wd_engine *engine, wd_buffer *out) {
    list_keys(engine, WD_NAMESPACE_CONTACTS, out);
}

const wd_host_request *wd_engine_begin_restore(wd_engine *engine, const wd_group_restore *restore,
                                               wd_error *error) {
    return wd_rpc_begin_restore(&engine->rpc, restore, error);
}

bool wd_engine_pending_restore(const wd_engine *engine, wd_pending_restore *pending) {
    return wd_handover_is_pending(&engine->state, pending);
}

wd_engine *wd_engine_create_successor(const wd_engine *engine) {
    wd_engine *successor =
        wd_engine_create(&(wd_engine_def){.name = engine->state.name,
                                          .game_name = engine->state.game_name,
                                          .host = engine->state.host,
                                          .limits = engine->state.limits,
                                          .tick_rate_hz = engine->state.clock.forced_rate_hz,
                                          .paused = engine->state.clock.paused,
                                          .read_only = engine->state.status.read_only,
                                          .origin = WD_REPLACES});
    successor->is_reopening = true;
    successor->may_be_behind = engine->may_be_behind;
    return successor;
}

bool wd_engine_needs_mail_check(const wd_engine *engine, uint64_t *number) {
    const wd_carried_over *carried = &engine->loader.carried;
    *number = carried->point_order;
    return carried->must_fit && carried->is_of_format_1;
}

bool wd_engine_has_opened_letter_after(const wd_engine *engine, const char *sender,
                                       uint64_t number) {
    return wd_mail_has_opened_after(&engine->mail, sender, number);
}
