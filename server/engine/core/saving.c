#include "core/engine_state.h"
#include "game/install.h"
#include "requests/requests.h"

enum {
    COMMIT_EVERY_SECONDS = 1,
    IDLE_COMMIT_EVERY_SECONDS = 300,
    SNAPSHOT_EVERY_SECONDS = 55, /* for the values that only snapshots save */
    POINT_EVERY_SECONDS = 300,   /* so that history has something to keep */
    PREPARE_SECONDS = 3,         /* for a snapshot */
    SPARE_JOURNAL_BYTES = 1 << 20,
};

/* Far more than one commit's time can use. A crash skips what is left of them. */
#define RESERVED_IDS (UINT64_C(1) << 28)

/* What lost commits are taken to have used: the reservations of 64 crashes, and a quarter of a
 * million a second ever since the world was last opened. The second part also keeps apart two
 * openings of the same backup. */
#define LOST_NUMBERS (64 * RESERVED_IDS)
enum { LOST_NUMBERS_PER_MS = 256 };

uint64_t wd_engine_stored_tick(const wd_engine *engine) {
    return engine->state.moment.tick;
}

void wd_engine_skip_lost_numbers(wd_engine *engine) {
    engine->saver.may_be_behind = true;
}

void wd_saver_skip_lost_numbers(wd_engine *engine) {
    uint64_t now_ms = (uint64_t)(engine->state.now.unix_seconds * 1000);
    uint64_t elapsed_ms = engine->state.epoch ? now_ms - WD_MIN(now_ms, engine->state.epoch) : 0;
    uint64_t count = LOST_NUMBERS + elapsed_ms * LOST_NUMBERS_PER_MS;
    engine->saver.id_ceiling += count;
    engine->state.records.last_order += count;
}

void wd_saver_open(wd_engine *engine) {
    wd_saver *saver = &engine->saver;
    /* Nobody has seen an id of a fork's, so it goes on exactly as its original would. */
    wd_world_skip_ids(engine->state.world, engine->origin == WD_FORKED ? 0 : saver->id_ceiling + 1);
    saver->cursor = wd_changes_now(engine->state.world);
    saver->snapshot_mark = saver->cursor.mark;
    saver->saved_edits = engine->state.schema->edits.count;
    saver->snapshot_wanted = !saver->restored || engine->origin != WD_OWN;
    saver->snapshot_ns = engine->state.now.monotonic_ns;
    saver->durable_tick = engine->state.moment.tick;
    saver->awaited_version = 1;
}

void wd_saver_free(wd_saver *saver) {
    wd_image_free(&saver->image);
    wd_vector_free(&saver->parts);
    wd_vector_free(&saver->written);
    free(saver->label);
    free(saver->stored_game);
}

static bool only_snapshots_save(const wd_schema *schema, size_t id) {
    return schema->by_id.items[id] && schema->by_id.items[id]->policy.save == WD_SAVE_SNAPSHOT;
}

void wd_saver_note_requests(wd_engine *engine, wd_mark since) {
    wd_ids *written = &engine->saver.written;
    for (size_t id = 1; id < engine->state.schema->by_id.count; id++) {
        if (only_snapshots_save(engine->state.schema, id)) {
            wd_changes_list(engine->state.world, (wd_component)id, since, written);
        }
    }
    if (written->count > 2 * wd_world_entity_count(engine->state.world)) {
        wd_ids_sort(written);
    }
}

static bool has_unsaved_values(const wd_engine *engine) {
    for (size_t id = 1; id < engine->state.schema->by_id.count; id++) {
        if (only_snapshots_save(engine->state.schema, id) &&
            wd_changes_touched(engine->state.world, (wd_component)id,
                               engine->saver.snapshot_mark)) {
            return true;
        }
    }
    return false;
}

/* The journal's values are read with the schema of their commit, which may only add to the last. */
static bool schema_was_altered(const wd_engine *engine) {
    for (size_t i = engine->saver.saved_edits; i < engine->state.schema->edits.count; i++) {
        if (engine->state.schema->edits.items[i].before ||
            engine->state.schema->edits.items[i].type_before) {
            return true;
        }
    }
    return false;
}

static uint64_t snapshot_due_ns(const wd_engine *engine) {
    const wd_saver *saver = &engine->saver;
    if (has_unsaved_values(engine)) {
        return saver->snapshot_ns + SNAPSHOT_EVERY_SECONDS * WD_SECOND_NS;
    }
    return saver->changed_since_snapshot ? saver->snapshot_ns + POINT_EVERY_SECONDS * WD_SECOND_NS
                                         : WD_NEVER;
}

static uint64_t longest_journal_bytes(const wd_engine *engine) {
    return WD_MAX(engine->state.limits.journal_bytes, 2 * engine->saver.snapshot_bytes);
}

static bool snapshot_is_near(const wd_engine *engine) {
    return engine->saver.journal_bytes > longest_journal_bytes(engine) / 4 * 3 ||
           snapshot_due_ns(engine) <=
               engine->state.now.monotonic_ns + PREPARE_SECONDS * WD_SECOND_NS;
}

bool wd_saver_prepare_snapshot(wd_engine *engine) {
    wd_saver *saver = &engine->saver;
    WD_CHECK(saver->stage == WD_NO_COMMIT);
    if (saver->is_temporary) {
        return true;
    }
    if (!saver->expected_bytes) {
        saver->expected_bytes = wd_image_estimate(engine->state.world);
        saver->prepared_by_ns = engine->state.now.monotonic_ns + PREPARE_SECONDS * WD_SECOND_NS;
    }
    /* A store that is never idle leaves time for few slices. */
    return wd_image_warm(&saver->image, saver->expected_bytes) ||
           engine->state.now.monotonic_ns >= saver->prepared_by_ns;
}

static bool needs_snapshot(const wd_engine *engine) {
    const wd_saver *saver = &engine->saver;
    if (saver->snapshot_wanted || schema_was_altered(engine)) {
        return true;
    }
    /* Nothing follows the last commit, so one that did not fit would lose what it held. */
    if (engine->stopping) {
        return !saver->is_short_of_space;
    }
    return saver->journal_bytes > longest_journal_bytes(engine) ||
           snapshot_due_ns(engine) <= engine->state.now.monotonic_ns;
}

/* Whether more has changed since the last commit than the tick and the time. */
static bool has_news(const wd_engine *engine) {
    const wd_saver *saver = &engine->saver;
    const wd_entity *reshaped;
    size_t count;
    bool has = !wd_changes_reshaped(engine->state.world, saver->cursor, &reshaped, &count) ||
               count || engine->state.records.touched.size ||
               saver->saved_edits != engine->state.schema->edits.count;
    for (size_t id = 1; !has && id < engine->state.schema->by_id.count; id++) {
        has = wd_changes_touched(engine->state.world, (wd_component)id, saver->cursor.mark);
    }
    return has;
}

static void write_image(wd_engine *engine, bool snapshot) {
    wd_saver *saver = &engine->saver;
    uint64_t start_ns = wd_state_stopwatch_ns(&engine->state);
    saver->changed_since_snapshot |= has_news(engine);
    /* In place of a last snapshot, the journal takes the values that only snapshots save. */
    if (saver->is_last && !needs_snapshot(engine)) {
        wd_saver_note_requests(engine, saver->snapshot_mark);
    }
    saver->commit.snapshot = snapshot || needs_snapshot(engine) ||
                             !wd_record_write_changes(&saver->image, engine, saver->id_ceiling);
    if (saver->commit.snapshot) {
        wd_image_reset(&saver->image, SIZE_MAX);
        wd_record_write_snapshot(&saver->image, engine, saver->id_ceiling);
    }
    wd_buffer_reset(&engine->state.records.touched, 1 << 20);
    wd_clock_add_to_duration(&engine->state.clock,
                             wd_state_stopwatch_ns(&engine->state) - start_ns);
}

void wd_saver_make_commit(wd_engine *engine, bool snapshot, const char *label) {
    wd_saver *saver = &engine->saver;
    WD_CHECK(saver->stage == WD_NO_COMMIT);
    saver->is_last = engine->stopping;
    saver->id_ceiling =
        wd_world_next_id(engine->state.world) - 1 + (saver->is_last ? 0 : RESERVED_IDS);
    write_image(engine, snapshot);
    saver->committed_order = engine->state.records.last_order;
    saver->cursor = wd_changes_now(engine->state.world);
    saver->saved_edits = engine->state.schema->edits.count;
    saver->written.count = saver->parts.count = 0;
    saver->committed_version = saver->version;
    saver->started_ns = engine->state.now.monotonic_ns;
    saver->journal_bytes += saver->image.bytes.size;
    if (saver->commit.snapshot) {
        saver->snapshot_bytes = saver->image.bytes.size;
        saver->snapshot_mark = saver->cursor.mark;
        saver->snapshot_ns = saver->started_ns;
        saver->snapshot_wanted = saver->changed_since_snapshot = false;
        saver->journal_bytes = saver->expected_bytes = 0;
    }
    for (size_t i = 0; i < wd_image_part_count(&saver->image); i++) {
        wd_vector_push(&saver->parts, wd_image_part(&saver->image, i));
    }
    free(saver->label);
    saver->label = label ? wd_strdup(label) : NULL;
    saver->commit = (wd_commit){engine->state.moment.tick, saver->commit.snapshot, saver->label,
                                saver->parts.items,        saver->parts.count,     NULL};
    saver->stage = WD_COMMIT_MADE;
}

void wd_saver_drop_label(wd_engine *engine, const char *label) {
    wd_commit *commit = &engine->saver.commit;
    wd_saver_note_version(engine);
    wd_saver_make_commit(engine, true, label);
    commit->dropped_label = commit->label;
    commit->label = NULL;
}

void wd_saver_note_version(wd_engine *engine) {
    wd_saver *saver = &engine->saver;
    saver->version++;
    if (saver->is_temporary) {
        saver->durable_version = saver->version;
        saver->durable_order = engine->state.records.last_order;
        saver->written.count = engine->state.records.touched.size = 0;
    }
    if (engine->ops.has_unsaved_mail) {
        engine->ops.has_unsaved_mail = false;
        engine->mail.due_ns = 0;
        saver->awaited_version = saver->version;
    }
}

bool wd_saver_has_room_for_label(const wd_engine *engine, wd_bytes label, wd_error *error) {
    if (engine->saver.is_temporary) {
        return wd_fail(error, WD_CONFLICT, "%s is a temporary world, which is never stored",
                       engine->state.name);
    }
    size_t labels = wd_records_count(&engine->state.records, WD_NAMESPACE_LABELS) +
                    !wd_records_get(&engine->state.records, WD_NAMESPACE_LABELS, label);
    return !label.data ||
           WD_WITHIN(&engine->state.limits, labelled_points, labels, WD_OVERLOADED,
                     "the number of labelled snapshots, which drop_label lowers,", error);
}

uint64_t wd_saver_due_ns(const wd_engine *engine) {
    const wd_saver *saver = &engine->saver;
    if (saver->stage != WD_NO_COMMIT || saver->is_last || saver->is_temporary) {
        return WD_NEVER;
    }
    if (saver->awaited_version > saver->committed_version || engine->stands_still) {
        return saver->awaited_version > saver->committed_version ? 0 : WD_NEVER;
    }
    if (engine->stopping || saver->version == saver->committed_version) {
        return engine->stopping ? 0 : snapshot_due_ns(engine);
    }
    bool is_idle = engine->sessions.count == 0 && !has_news(engine);
    return saver->started_ns +
           (is_idle ? IDLE_COMMIT_EVERY_SECONDS : COMMIT_EVERY_SECONDS) * WD_SECOND_NS;
}

const wd_commit *wd_engine_take_commit(wd_engine *engine) {
    wd_saver *saver = &engine->saver;
    if (wd_saver_due_ns(engine) <= engine->state.now.monotonic_ns) {
        if (engine->stopping) {
            wd_game_stop(engine);
        }
        wd_saver_make_commit(engine, false, NULL);
    } else if (saver->stage == WD_NO_COMMIT && snapshot_is_near(engine)) {
        wd_saver_prepare_snapshot(engine);
    }
    if (saver->stage != WD_COMMIT_MADE) {
        return NULL;
    }
    saver->stage = WD_COMMIT_TAKEN;
    saver->taken_ns = wd_state_stopwatch_ns(&engine->state);
    return &saver->commit;
}

/* A world that stands still is about to commit, or to be replaced by one that will. */
void wd_engine_commit_now(wd_engine *engine) {
    if (!engine->stands_still) {
        wd_saver_note_version(engine);
        engine->saver.awaited_version = engine->saver.version;
    }
}

void wd_engine_redo_commit_as_snapshot(wd_engine *engine) {
    WD_CHECK(engine->saver.stage == WD_COMMIT_TAKEN);
    engine->saver.stage = WD_NO_COMMIT;
    wd_saver_make_commit(engine, true, NULL);
}

void wd_engine_note_space(wd_engine *engine, bool is_short) {
    engine->saver.is_short_of_space = is_short;
}

void wd_engine_commit_done(wd_engine *engine) {
    wd_saver *saver = &engine->saver;
    WD_CHECK(saver->stage == WD_COMMIT_TAKEN);
    if (saver->durable_version == 0) {
        wd_clock_restart(&engine->state.clock, WD_MAX(engine->state.now.monotonic_ns,
                                                      wd_state_stopwatch_ns(&engine->state)));
    }
    saver->stage = WD_NO_COMMIT;
    saver->durable_version = saver->committed_version;
    saver->durable_tick = saver->commit.tick;
    saver->durable_order = saver->committed_order;
    engine->mail.due_ns = 0;
    saver->commits++;
    saver->snapshots += saver->commit.snapshot;
    saver->last_duration_ns = wd_state_stopwatch_ns(&engine->state) - saver->taken_ns;
    /* A large journal will be as large next time, while a snapshot is rare. */
    size_t needed_bytes =
        WD_MAX(saver->commit.snapshot ? 0 : saver->image.bytes.size, saver->expected_bytes);
    wd_image_reset(&saver->image, SPARE_JOURNAL_BYTES + 4 * needed_bytes);
    wd_world_set_id_ceiling(engine->state.world, saver->id_ceiling);
    engine->read_only = false;
    wd_requests_after_commit(engine);
}

bool wd_saver_takes_writes(const wd_engine *engine) {
    const wd_saver *saver = &engine->saver;
    uint64_t late_ns = saver->started_ns + engine->state.limits.commit_lag_seconds * WD_SECOND_NS;
    return !engine->read_only &&
           (saver->stage == WD_NO_COMMIT || engine->state.now.monotonic_ns <= late_ns);
}

bool wd_saver_refuse_write(const wd_engine *engine, wd_error *error) {
    if (engine->read_only) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "the store is failing, so the world is open for reads only");
    }
    return wd_fail_limit(error, WD_OVERLOADED, "commit_lag_seconds",
                         "the store is over %" PRIu64 " seconds behind",
                         engine->state.limits.commit_lag_seconds);
}
