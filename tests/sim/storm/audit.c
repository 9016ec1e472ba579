/* Looks at each world after every tick, from inside, and keeps what later checks need. */
#include <inttypes.h>
#include <math.h>

#include "engine/runtime.h"
#include "storm.h"

enum { FIRST_GOLD = 100 * CLIENT_COUNT, RICH_GOLD = 100 };

value query_of(view of) {
    value is_rich = LIST(text("Gold"), text(">="), natural(RICH_GOLD));
    return of == THE_RICH ? MAP({"where", LIST(is_rich)}) : NO_PAIRS;
}

value audit_rows(const world *self) {
    size_t method = 0;
    while (strcmp(wd_runtime_script_method(method)->name, "query") != 0) {
        method++;
    }
    value args = LIST(NO_PAIRS), result;
    wd_buffer packed = {0};
    wd_error error;
    REQUIRE(wd_runtime_invoke(wd_engine_runtime(self->engine), wd_runtime_script_method(method),
                              &args, &packed, &error),
            "%s", error.message);
    unpack_next(wd_buffer_bytes(&packed), &(size_t){0}, &result);
    wd_buffer_free(&packed);
    return get(result, "rows");
}

/* The order of a map's keys does not count. */
static uint64_t digest_of(value of) {
    uint64_t digest = 1;
    for (size_t i = 0; i < size_of(of); i++) {
        digest = is_list(of) ? wd_hash_mix(digest) + digest_of(item(of, i))
                             : digest + wd_hash_mix(wd_hash_mix(digest_of(of.via.map.ptr[i].key)) ^
                                                    digest_of(of.via.map.ptr[i].val));
    }
    return is_text(of) ? wd_hash_bytes((wd_bytes){of.via.str.ptr, of.via.str.size}, 0)
           : is_list(of) || is_map(of) ? wd_hash_mix(digest)
                                       : wd_hash_mix(of.via.u64 + 1);
}

uint64_t digest_of_copy(const copy *of) {
    uint64_t digest = 0;
    for (size_t i = 0; i < of->rows.rows.count; i++) {
        const wd_row *row = &of->rows.rows.items[i];
        digest += digest_of(LIST(natural(row->entity), row->values));
    }
    return digest;
}

void audit_birth(world *self, uint64_t entity, double birth) {
    uint64_t *known = wd_map_insert(&self->births, entity), mark = digest_of(real(birth));
    REQUIRE(!*known || *known == mark, "%s has used the id %" PRIu64 " twice", self->name, entity);
    *known = mark;
}

static uint64_t field_of(value vault, const char *name) {
    return natural_of(get(vault, name));
}

static record look_at(world *self, value *vault) {
    record seen = {.is_known = true};
    value rows = audit_rows(self);
    uint64_t gold = 0;
    for (size_t i = 0; i < size_of(rows); i++) {
        value values = item(item(rows, i), 1);
        uint64_t digest = digest_of(item(rows, i));
        seen.digests[EVERYTHING] += digest;
        seen.digests[THE_RICH] += field_of(values, "Gold") >= RICH_GOLD ? digest : 0;
        gold += field_of(values, "Gold");
        *vault = find(values, "Vault") ? get(values, "Vault") : *vault;
        audit_birth(self, natural_of(item(item(rows, i), 0)), real_of(get(values, "Birth")));
    }
    REQUIRE(gold + field_of(*vault, "gold_out") == FIRST_GOLD + field_of(*vault, "gold_in"),
            "gold was made or lost in %s: %s", self->name, shown(rows));
    seen.runs = field_of(*vault, "runs");
    seen.bounces_out = field_of(*vault, "bounced") - field_of(*vault, "returned");
    for (size_t i = 0; i < WORLD_COUNT; i++) {
        seen.posted[i] = natural_of(item(get(*vault, "posted"), i));
        seen.taken[i] = natural_of(item(get(*vault, "taken"), i));
    }
    return seen;
}

/* A letter leaves only once the tick that posted it is on disk. */
static void check_letters(const world *self, const record *seen) {
    size_t number = (size_t)(self - self->storm->worlds);
    for (size_t i = 0; i < WORLD_COUNT; i++) {
        const world *sender = &self->storm->worlds[i];
        const record *durable = seen->taken[i] ? &sender->records.items[sender->disk.tick] : NULL;
        REQUIRE(!durable || !durable->is_known || seen->taken[i] <= durable->posted[number],
                "%s has a letter that %s may yet forget", self->name, sender->name);
    }
}

void audit_tick(world *self) {
    const wd_moment *moment = wd_runtime_moment(wd_engine_runtime(self->engine));
    if (moment->tick < self->records.count) {
        return;
    }
    value vault = NIL;
    record seen = look_at(self, &vault);
    REQUIRE(field_of(vault, "misordered") == 0 && seen.bounces_out <= UINT32_MAX,
            "%s ran a write or a letter twice, or out of order: %s", self->name, shown(vault));
    REQUIRE(fabs(moment->time_seconds * TICK_RATE_HZ - (double)seen.runs) < 1e-6,
            "%s's time is %f after %" PRIu64 " runs of its systems", self->name,
            moment->time_seconds, seen.runs);
    bool was_full = moment->tick && moment->tick == self->records.count &&
                    seen.runs > self->records.items[moment->tick - 1].runs;
    REQUIRE(!was_full || field_of(vault, "unseen_stamps") == 0,
            "a write came after the systems of its tick");
    check_letters(self, &seen);
    while (self->records.count < moment->tick) {
        wd_vector_push(&self->records, (record){0});
    }
    wd_vector_push(&self->records, seen);
    self->storm->tally->ticks++;
}

void audit_opening(world *self) {
    uint64_t tick = wd_runtime_moment(wd_engine_runtime(self->engine))->tick;
    trail_note(self->name, LIST(text("opens at"), natural(tick)));
    REQUIRE(tick == self->disk.tick && tick >= self->replied_tick,
            "%s opens at tick %" PRIu64 " after a reply in tick %" PRIu64, self->name, tick,
            self->replied_tick);
    record before = tick < self->records.count ? self->records.items[tick] : (record){0};
    self->storm->tally->reopenings_that_lost_ticks += tick + 1 < self->records.count;
    self->records.count = tick;
    audit_tick(self);
    REQUIRE(!before.is_known ||
                before.digests[EVERYTHING] == self->records.items[tick].digests[EVERYTHING],
            "%s is not as it was at tick %" PRIu64 ": %s", self->name, tick,
            shown(audit_rows(self)));
    /* An opening that never committed never ticked either, so its clients have nothing to drop. */
    self->epoch_before = self->has_committed && self->epoch ? self->epoch : self->epoch_before;
    self->epoch = 0;
}

void audit_delta(client *self) {
    const copy *held = &self->link.copy;
    const world *home = self->world;
    REQUIRE(held->status.tick < home->records.count && held->status.epoch == home->epoch,
            "a delta is of a tick or an epoch that %s never had", home->name);
    const record *then = &home->records.items[held->status.tick];
    if (held->status.complete && then->is_known) {
        REQUIRE(digest_of_copy(held) == then->digests[self->link.view],
                "client %zu's copy is not %s at tick %" PRIu64, self->number, home->name,
                held->status.tick);
        home->storm->tally->deltas++;
    }
}
