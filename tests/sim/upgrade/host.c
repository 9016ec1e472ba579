/* What the daemon does for the worlds and their mail. */
#include <stdio.h>

#include "protocol/pack.h"
#include "script/script.h"
#include "upgrade.h"

static uint64_t read_stopwatch(void *context) {
    return ((land *)context)->now_ns;
}

static void write_log(void *context, wd_log_level level, const char *name, wd_bytes line) {
    (void)context, (void)name;
    const char *bug = "edition's bug";
    REQUIRE(level < WD_LOG_ERROR || memmem(line.data, line.size, bug, strlen(bug)), "%.*s",
            WD_SHOW(line));
}

static bool load_game(void *context, wd_runtime *runtime, wd_game *game, wd_error *error) {
    char folder[sizeof EDITIONS + 16];
    snprintf(folder, sizeof folder, "%s/%u", EDITIONS, ((land *)context)->edition);
    return wd_script_load(folder, runtime, game, error);
}

static wd_now now_of(const land *self) {
    return (wd_now){self->now_ns, 1e9 + (double)self->now_ns / 1e9};
}

static uint64_t within_ms(land *self, uint64_t most_ms) {
    return self->now_ns + random_below(&self->random, most_ms) * MS;
}

static bool strikes(land *self, uint64_t odds) {
    return self->crash_odds && random_one_in(&self->random, odds);
}

static void fill(wd_engine *engine, const disk *from) {
    wd_error error;
    for (size_t i = 0; i < from->parts.count; i++) {
        REQUIRE(wd_engine_restore(engine, wd_buffer_bytes(&from->parts.items[i]), &error), "%s",
                error.message);
    }
}

void host_write(world *self, const wd_commit *commit) {
    disk_write(&self->disk, commit);
    if (commit->label) {
        point kept = {0};
        snprintf(kept.label, sizeof kept.label, "%s", commit->label);
        disk_write(&kept.disk, commit);
        wd_vector_push(&self->points, kept);
    }
}

wd_engine *host_build_successor(world *self, const char *label, wd_bytes carried_over,
                                wd_error *error) {
    wd_engine *successor = wd_engine_create_successor(self->engine);
    for (size_t i = 0; i < self->points.count; i++) {
        if (strcmp(self->points.items[i].label, label) == 0) {
            fill(successor, &self->points.items[i].disk);
        }
    }
    if (wd_engine_restore(successor, carried_over, error) &&
        wd_engine_start(successor, now_of(self->land), error)) {
        return successor;
    }
    wd_engine_destroy(successor);
    return NULL;
}

static wd_engine *create_engine(world *self) {
    wd_buffer args = {0};
    wd_pack_map(&args, 2);
    wd_pack_text(&args, "first");
    wd_pack_uint(&args, (uint64_t)(self - self->land->worlds) * PURSES_EACH);
    wd_pack_text(&args, "count");
    wd_pack_uint(&args, PURSES_EACH);
    wd_engine_def def = {.name = self->name,
                         .game_name = "purses",
                         .host = {self->land, read_stopwatch, write_log, load_game},
                         .limits = wd_limits_default(),
                         .seed = random_next(&self->land->random),
                         .args = wd_buffer_bytes(&args)};
    def.limits.command_cpu_ms = def.limits.system_cpu_ms = def.limits.load_cpu_ms = 1000000;
    wd_engine *engine = wd_engine_create(&def);
    wd_buffer_free(&args);
    return engine;
}

static void open_world(world *self) {
    land *whole = self->land;
    wd_pending_restore pending;
    wd_error error;
    self->engine = create_engine(self);
    fill(self->engine, &self->disk);
    bool is_in_doubt = wd_engine_pending_restore(self->engine, &pending);
    if (is_in_doubt && whole->decisions[pending.id] == TO_COMMIT) {
        wd_engine *successor =
            host_build_successor(self, pending.label, pending.carried_over, &error);
        REQUIRE(successor, "%s cannot finish its restore: %s", self->name, error.message);
        wd_engine_destroy(self->engine);
        self->engine = successor;
        whole->tally->restores_finished_by_reopening++;
        return;
    }
    if (is_in_doubt) {
        whole->decisions[pending.id] = TO_ABORT;
        whole->tally->restores_undone_by_reopening++;
    }
    REQUIRE(wd_engine_start(self->engine, now_of(whole), &error), "%s", error.message);
}

static void send_on(land *self, parcel *one, int stage) {
    one->stage = stage;
    one->due_ns = within_ms(self, strikes(self, 10) ? 1500 : 100);
}

void host_close(world *self) {
    for (size_t i = 0; i < self->land->parcels.count; i++) {
        parcel *one = self->land->parcels.items[i];
        one->request = one->from == self ? NULL : one->request;
        if (one->to == self && one->stage == ACCEPTED) {
            send_on(self->land, one, UNDELIVERED);
        }
    }
    wd_engine_destroy(self->engine);
    wd_engine_destroy(self->successor);
    self->engine = self->successor = NULL;
    self->commit = NULL;
    self->restoring = NULL;
    self->due_ns = within_ms(self->land, 300);
}

/* The engine gives them in an order that varies from run to run, and a seed must replay. */
static void collect_mail(world *self) {
    land *whole = self->land;
    const wd_host_request *by_receiver[WORLD_COUNT] = {0};
    for (const wd_host_request *request; (request = wd_engine_take_host_request(self->engine));) {
        EACH_WORLD(to, whole) {
            if (strcmp(to->name, request->world) == 0) {
                by_receiver[to - whole->worlds] = request;
            }
        }
    }
    EACH_WORLD(to, whole) {
        const wd_host_request *request = by_receiver[to - whole->worlds];
        if (request) {
            parcel *one = WD_NEW(parcel);
            *one = (parcel){.from = self, .to = to, .request = request};
            wd_buffer_append(&one->bytes, request->bytes.data, request->bytes.size);
            send_on(whole, one, OUTWARD);
            wd_vector_push(&whole->parcels, one);
        }
    }
    bool delivered;
    for (parcel *one; (one = wd_engine_take_receipt(self->engine, &delivered));) {
        send_on(whole, one, delivered && !strikes(whole, 8) ? DELIVERED : UNDELIVERED);
    }
}

static void run_world(world *self) {
    land *whole = self->land;
    if (self->engine && strikes(whole, whole->crash_odds)) {
        if (self->commit && strikes(whole, 2)) {
            host_write(self, self->commit);
        }
        trail_note(self->name, text("crashes"));
        whole->tally->crashes++;
        host_close(self);
    }
    if (!self->engine && self->due_ns > whole->now_ns) {
        return;
    }
    if (!self->engine) {
        open_world(self);
    }
    if (self->commit && self->due_ns <= whole->now_ns) {
        host_write(self, self->commit);
        self->commit = NULL;
        wd_engine_commit_done(self->engine);
    }
    wd_engine_advance(self->engine, now_of(whole));
    if (!self->commit && !self->restoring && (self->commit = wd_engine_take_commit(self->engine))) {
        self->due_ns = within_ms(whole, strikes(whole, 30) ? 1000 : 40);
    }
    collect_mail(self);
    while (wd_engine_take_ready(self->engine)) {
    }
}

/* Returns whether it is still on its way. */
static bool carry(land *self, parcel *one) {
    if (one->stage == ACCEPTED || one->due_ns > self->now_ns) {
        return true;
    }
    if (one->stage == OUTWARD && one->to->engine && !strikes(self, 10)) {
        one->stage = ACCEPTED;
        wd_engine_accept_mail(one->to->engine, wd_buffer_bytes(&one->bytes), one);
        return true;
    }
    self->tally->parcels_lost += one->stage == OUTWARD;
    if (one->request) {
        wd_error error = {WD_STORAGE_ERROR, "undelivered"};
        wd_engine_finish_host_request(one->from->engine, one->request, (wd_bytes){0},
                                      one->stage == DELIVERED ? NULL : &error);
    }
    wd_buffer_free(&one->bytes);
    free(one);
    return false;
}

void host_round(land *self) {
    self->now_ns = within_ms(self, 40);
    EACH_WORLD(one, self) {
        run_world(one);
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->parcels.count; i++) {
        if (carry(self, self->parcels.items[i])) {
            self->parcels.items[kept++] = self->parcels.items[i];
        }
    }
    self->parcels.count = kept;
}

void host_free(land *self) {
    EACH_WORLD(one, self) {
        host_close(one);
        disk_wipe(&one->disk);
        for (size_t i = 0; i < one->points.count; i++) {
            disk_wipe(&one->points.items[i].disk);
        }
        wd_vector_free(&one->points);
    }
    for (size_t i = 0; i < self->parcels.count; i++) {
        wd_buffer_free(&self->parcels.items[i]->bytes);
        free(self->parcels.items[i]);
    }
    wd_vector_free(&self->parcels);
}
