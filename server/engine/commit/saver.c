#include "commit/saver.h"

#include "commit/labels.h"

enum {
    COMMIT_EVERY_SECONDS = 1,
    IDLE_COMMIT_EVERY_SECONDS = 300,
    SNAPSHOT_EVERY_SECONDS = 55, /* for the values that only snapshots save */
    POINT_EVERY_SECONDS = 300,   /* so that history has something to keep */
    PREPARE_SECONDS = 3,         /* for a snapshot */
    SPARE_JOURNAL_BYTES = 1 << 20,
};

/* Each commit reserves far more ids than can be used before the next. A crash skips the rest. */
#define RESERVED_IDS (UINT64_C(1) << 28)

/* What lost commits are taken to have used: the reservations of 64 crashes, and a quarter of a
 * million a second ever since the world was last opened. The second part also keeps apart two
 * openings of the same backup. */
#define LOST_NUMBERS (64 * RESERVED_IDS)
enum { LOST_NUMBERS_PER_MS = 256 };

void wd_saver_init(wd_saver *saver, wd_state *state) {
    *saver = (wd_saver){.state = state};
}

void wd_saver_skip_lost_numbers(wd_saver *saver, wd_loader *loader) {
    uint64_t now_ms = (uint64_t)(saver->state->now.unix_seconds * 1000);
    uint64_t elapsed_ms = saver->state->epoch ? now_ms - WD_MIN(now_ms, saver->state->epoch) : 0;
    uint64_t count = LOST_NUMBERS + elapsed_ms * LOST_NUMBERS_PER_MS;
    loader->id_ceiling += count;
    saver->state->records.last_order += count;
}

void wd_saver_open(wd_saver *saver, const wd_loader *loader, wd_origin origin) {
    saver->restored = loader->has_parts;
    saver->id_ceiling = loader->id_ceiling;
    saver->snapshot_bytes = loader->snapshot_bytes;
    saver->journal_bytes = loader->journal_bytes;
    /* A fork skips no ids: no client has seen any of its own, and it should go on as its original
     * would. */
    wd_world_skip_ids(saver->state->world, origin == WD_FORKED ? 0 : saver->id_ceiling + 1);
    saver->saved.cursor = wd_changes_now(saver->state->world);
    saver->snapshot_mark = saver->saved.cursor.mark;
    saver->saved.edits = saver->state->schema->edits.count;
    saver->snapshot_wanted = !saver->restored || origin != WD_OWN;
    saver->snapshot_ns = saver->state->now.monotonic_ns;
    saver->state->versions.durable_tick = saver->state->moment.tick;
    saver->state->versions.awaited = 1;
}

void wd_saver_free(wd_saver *saver) {
    wd_image_free(&saver->image);
    wd_vector_free(&saver->parts);
    wd_vector_free(&saver->saved.written);
    free(saver->label);
}

static bool only_snapshots_save(const wd_schema *schema, size_t id) {
    return schema->by_id.items[id] && schema->by_id.items[id]->policy.save == WD_SAVE_SNAPSHOT;
}

void wd_saver_note_requests(wd_saver *saver, wd_mark since) {
    wd_ids *written = &saver->saved.written;
    if (saver->state->is_temporary) {
        return;
    }
    for (size_t id = 1; id < saver->state->schema->by_id.count; id++) {
        if (only_snapshots_save(saver->state->schema, id)) {
            wd_changes_list(saver->state->world, (wd_component)id, since, written);
        }
    }
    if (written->count > 2 * wd_world_entity_count(saver->state->world)) {
        wd_ids_sort(written);
    }
}

static bool has_unsaved_values(const wd_saver *saver) {
    for (size_t id = 1; id < saver->state->schema->by_id.count; id++) {
        if (only_snapshots_save(saver->state->schema, id) &&
            wd_changes_touched(saver->state->world, (wd_component)id, saver->snapshot_mark)) {
            return true;
        }
    }
    return false;
}

/* The journal's values are read with the schema of their commit, which may only add to the last. */
static bool schema_was_altered(const wd_saver *saver) {
    for (size_t i = saver->saved.edits; i < saver->state->schema->edits.count; i++) {
        if (saver->state->schema->edits.items[i].before ||
            saver->state->schema->edits.items[i].type_before) {
            return true;
        }
    }
    return false;
}

static uint64_t snapshot_due_ns(const wd_saver *saver) {
    if (has_unsaved_values(saver)) {
        return saver->snapshot_ns + SNAPSHOT_EVERY_SECONDS * WD_SECOND_NS;
    }
    return saver->changed_since_snapshot ? saver->snapshot_ns + POINT_EVERY_SECONDS * WD_SECOND_NS
                                         : WD_NEVER;
}

static uint64_t longest_journal_bytes(const wd_saver *saver) {
    return WD_MAX(saver->state->limits.journal_bytes, 2 * saver->snapshot_bytes);
}

static bool snapshot_is_near(const wd_saver *saver) {
    return saver->journal_bytes > longest_journal_bytes(saver) / 4 * 3 ||
           snapshot_due_ns(saver) <=
               saver->state->now.monotonic_ns + PREPARE_SECONDS * WD_SECOND_NS;
}

bool wd_saver_prepare_snapshot(wd_saver *saver) {
    WD_CHECK(saver->stage == WD_NO_COMMIT);
    if (saver->state->is_temporary) {
        return true;
    }
    if (!saver->expected_bytes) {
        saver->expected_bytes = wd_image_estimate(saver->state->world);
        saver->prepared_by_ns = saver->state->now.monotonic_ns + PREPARE_SECONDS * WD_SECOND_NS;
    }
    /* A store that is never idle leaves time for few slices. */
    return wd_image_warm(&saver->image, saver->expected_bytes) ||
           saver->state->now.monotonic_ns >= saver->prepared_by_ns;
}

static bool needs_snapshot(const wd_saver *saver) {
    if (saver->snapshot_wanted || schema_was_altered(saver)) {
        return true;
    }
    /* Nothing follows the last commit, so one that did not fit would lose what it held. */
    if (saver->state->status.stopping) {
        return !saver->is_short_of_space;
    }
    return saver->journal_bytes > longest_journal_bytes(saver) ||
           snapshot_due_ns(saver) <= saver->state->now.monotonic_ns;
}

/* Whether more has changed since the last commit than the tick and the time. */
static bool has_news(const wd_saver *saver) {
    const wd_entity *reshaped;
    size_t count;
    bool has = !wd_changes_reshaped(saver->state->world, saver->saved.cursor, &reshaped, &count) ||
               count || saver->state->records.touched.size ||
               saver->saved.edits != saver->state->schema->edits.count;
    for (size_t id = 1; !has && id < saver->state->schema->by_id.count; id++) {
        has = wd_changes_touched(saver->state->world, (wd_component)id, saver->saved.cursor.mark);
    }
    return has;
}

static void write_image(wd_saver *saver, bool snapshot) {
    uint64_t start_ns = wd_state_stopwatch_ns(saver->state);
    saver->changed_since_snapshot |= has_news(saver);
    /* In place of a last snapshot, the journal takes the values that only snapshots save. */
    if (saver->is_last && !needs_snapshot(saver)) {
        wd_saver_note_requests(saver, saver->snapshot_mark);
    }
    saver->commit.snapshot =
        snapshot || needs_snapshot(saver) ||
        !wd_parts_write_changes(&saver->image, saver->state, saver->id_ceiling, &saver->saved);
    if (saver->commit.snapshot) {
        wd_image_reset(&saver->image, SIZE_MAX);
        wd_parts_write_snapshot(&saver->image, saver->state, saver->id_ceiling);
    }
    wd_buffer_reset(&saver->state->records.touched, 1 << 20);
    wd_clock_add_to_duration(&saver->state->clock, wd_state_stopwatch_ns(saver->state) - start_ns);
}

void wd_saver_make_commit(wd_saver *saver, bool snapshot, const char *label) {
    WD_CHECK(saver->stage == WD_NO_COMMIT);
    saver->is_last = saver->state->status.stopping;
    saver->id_ceiling =
        wd_world_next_id(saver->state->world) - 1 + (saver->is_last ? 0 : RESERVED_IDS);
    write_image(saver, snapshot);
    saver->state->versions.committed_order = saver->state->records.last_order;
    saver->saved.cursor = wd_changes_now(saver->state->world);
    saver->saved.edits = saver->state->schema->edits.count;
    saver->saved.written.count = saver->parts.count = 0;
    saver->state->versions.committed = saver->state->versions.made;
    saver->started_ns = saver->state->now.monotonic_ns;
    saver->journal_bytes += saver->image.bytes.size;
    if (saver->commit.snapshot) {
        saver->snapshot_bytes = saver->image.bytes.size;
        saver->snapshot_mark = saver->saved.cursor.mark;
        saver->snapshot_ns = saver->started_ns;
        saver->snapshot_wanted = saver->changed_since_snapshot = false;
        saver->journal_bytes = saver->expected_bytes = 0;
    }
    for (size_t i = 0; i < wd_image_part_count(&saver->image); i++) {
        wd_vector_push(&saver->parts, wd_image_part(&saver->image, i));
    }
    free(saver->label);
    saver->label = label ? wd_strdup(label) : NULL;
    saver->commit = (wd_commit){saver->state->moment.tick, saver->commit.snapshot, saver->label,
                                saver->parts.items,        saver->parts.count,     NULL};
    saver->stage = WD_COMMIT_MADE;
}

void wd_saver_snapshot(wd_saver *saver, const char *label, wd_bytes cut) {
    if (label) {
        wd_labels_put(saver->state, label, cut);
    }
    wd_state_make_version(saver->state);
    wd_saver_make_commit(saver, true, label);
}

void wd_saver_drop_label(wd_saver *saver, const char *label) {
    wd_commit *commit = &saver->commit;
    wd_state_make_version(saver->state);
    wd_saver_make_commit(saver, true, label);
    commit->dropped_label = commit->label;
    commit->label = NULL;
}

uint64_t wd_saver_due_ns(const wd_saver *saver, bool has_clients) {
    if (saver->stage != WD_NO_COMMIT || saver->is_last || saver->state->is_temporary) {
        return WD_NEVER;
    }
    if (saver->state->versions.awaited > saver->state->versions.committed ||
        saver->state->status.stands_still) {
        return saver->state->versions.awaited > saver->state->versions.committed ? 0 : WD_NEVER;
    }
    if (saver->state->status.stopping ||
        saver->state->versions.made == saver->state->versions.committed) {
        return saver->state->status.stopping ? 0 : snapshot_due_ns(saver);
    }
    bool is_idle = !has_clients && !has_news(saver);
    return saver->started_ns +
           (is_idle ? IDLE_COMMIT_EVERY_SECONDS : COMMIT_EVERY_SECONDS) * WD_SECOND_NS;
}

const wd_commit *wd_saver_take_commit(wd_saver *saver) {
    if (saver->stage == WD_NO_COMMIT && snapshot_is_near(saver)) {
        wd_saver_prepare_snapshot(saver);
    }
    if (saver->stage != WD_COMMIT_MADE) {
        return NULL;
    }
    saver->stage = WD_COMMIT_TAKEN;
    saver->taken_ns = wd_state_stopwatch_ns(saver->state);
    return &saver->commit;
}

/* A world that stands still is about to commit, or to be replaced by one that will. */
void wd_saver_commit_now(wd_saver *saver) {
    if (!saver->state->status.stands_still) {
        wd_state_make_version(saver->state);
        saver->state->versions.awaited = saver->state->versions.made;
    }
}

void wd_saver_redo_commit_as_snapshot(wd_saver *saver) {
    WD_CHECK(saver->stage == WD_COMMIT_TAKEN);
    saver->stage = WD_NO_COMMIT;
    wd_saver_make_commit(saver, true, NULL);
}

void wd_saver_commit_done(wd_saver *saver) {
    WD_CHECK(saver->stage == WD_COMMIT_TAKEN);
    if (saver->state->versions.durable == 0) {
        wd_clock_restart(&saver->state->clock, WD_MAX(saver->state->now.monotonic_ns,
                                                      wd_state_stopwatch_ns(saver->state)));
    }
    saver->stage = WD_NO_COMMIT;
    saver->state->versions.durable = saver->state->versions.committed;
    saver->state->versions.durable_tick = saver->commit.tick;
    saver->state->versions.durable_order = saver->state->versions.committed_order;
    saver->state->versions.outbox_is_due = true;
    saver->commits++;
    saver->snapshots += saver->commit.snapshot;
    saver->last_duration_ns = wd_state_stopwatch_ns(saver->state) - saver->taken_ns;
    /* A large journal will be as large next time, while a snapshot is rare. */
    size_t needed_bytes =
        WD_MAX(saver->commit.snapshot ? 0 : saver->image.bytes.size, saver->expected_bytes);
    wd_image_reset(&saver->image, SPARE_JOURNAL_BYTES + 4 * needed_bytes);
    wd_world_set_id_ceiling(saver->state->world, saver->id_ceiling);
    saver->state->status.read_only = false;
}

bool wd_saver_takes_writes(const wd_saver *saver) {
    uint64_t late_ns = saver->started_ns + saver->state->limits.commit_lag_seconds * WD_SECOND_NS;
    return !saver->state->status.read_only &&
           (saver->stage == WD_NO_COMMIT || saver->state->now.monotonic_ns <= late_ns);
}

bool wd_saver_refuse_write(const wd_saver *saver, wd_error *error) {
    if (saver->state->status.read_only) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "the store is failing, so the world is open for reads only");
    }
    return wd_fail_limit(error, WD_OVERLOADED, "commit_lag_seconds",
                         "the store is over %" PRIu64 " seconds behind",
                         saver->state->limits.commit_lag_seconds);
}

void wd_saver_give_up(wd_saver *saver) {
    saver->is_last = true;
    saver->stage = saver->stage == WD_COMMIT_MADE ? WD_NO_COMMIT : saver->stage;
}
