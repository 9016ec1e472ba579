/* What the daemon does for an engine: it opens it, keeps its points, and serves its host requests.
 */
#include <stdio.h>

#include "engine/group.h"
#include "rig.h"
#include "script/script.h"
#include "support/trail.h"

static uint64_t read_stopwatch(void *context) {
    return ((rig *)context)->now_ns;
}

static void write_log(void *context, wd_log_level level, const char *world, wd_bytes line) {
    (void)context;
    (void)level;
    (void)world;
    trail_note("log", (value){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)line.size, line.data}});
}

static bool load_game(void *context, wd_runtime *runtime, wd_game *game, wd_error *error) {
    char folder[sizeof EDITIONS + 16];
    snprintf(folder, sizeof folder, "%s/%d", EDITIONS, ((rig *)context)->edition);
    return wd_script_load(folder, runtime, game, error);
}

wd_now rig_now(const rig *self) {
    return (wd_now){self->now_ns, 1e9 + (double)self->now_ns / 1e9};
}

static wd_engine_def def_of(rig *self, wd_origin origin) {
    wd_engine_def def = {.name = self->name,
                         .game_name = "game",
                         .host = {.context = self,
                                  .stopwatch_ns = read_stopwatch,
                                  .log = write_log,
                                  .load_game = load_game},
                         .limits = wd_limits_default(),
                         .origin = origin};
    /* The model knows nothing of load, and a busy machine must not change what happens. */
    def.limits.request_work_percent = 10000;
    def.limits.command_cpu_ms = def.limits.system_cpu_ms = def.limits.load_cpu_ms = 1000000;
    return def;
}

static wd_engine *open_engine(rig *self, const disk *from, wd_engine_def def) {
    wd_error error;
    wd_engine *engine = disk_open(from, &def, rig_now(self), &error);
    REQUIRE(engine, "the world does not open: %s", error.message);
    return engine;
}

void rig_open(rig *self) {
    self->engine =
        self->successor ? self->successor : open_engine(self, &self->disk, def_of(self, WD_OWN));
    self->successor = NULL;
    rig_run(self, 0);
}

static stored_point *find_point(rig *self, value label) {
    for (size_t i = 0; i < self->points.count; i++) {
        if (says(label, self->points.items[i].label)) {
            return &self->points.items[i];
        }
    }
    return NULL;
}

static void drop_point(rig *self, const char *label) {
    stored_point *dropped = find_point(self, text(label));
    if (dropped) {
        disk_wipe(&dropped->disk);
        *dropped = self->points.items[--self->points.count];
    }
}

void rig_store(rig *self, const wd_commit *commit) {
    disk_write(&self->disk, commit);
    drop_point(self, commit->dropped_label);
    drop_point(self, commit->label);
    if (commit->label) {
        stored_point kept = {.label = keep(text(commit->label))->via.str.ptr};
        disk_write(&kept.disk, commit);
        wd_vector_push(&self->points, kept);
    }
}

void rig_free(rig *self) {
    rig_close(self);
    while (self->points.count) {
        drop_point(self, self->points.items[0].label);
    }
    wd_vector_free(&self->points);
    disk_wipe(&self->disk);
    free(self);
}

static void append_part(disk *to, wd_bytes part) {
    disk_write(to, &(wd_commit){.parts = &part, .part_count = 1});
}

/* The request's image, or else the point that its last argument names. */
static bool copy_source(rig *self, const wd_host_request *asked, disk *copy, wd_error *error) {
    if (asked->image) {
        disk_write(copy, asked->image);
        return true;
    }
    value args;
    unpack_next(asked->bytes, &(size_t){0}, &args);
    const stored_point *from = find_point(self, get(item(args, size_of(args) - 1), "label"));
    for (size_t i = 0; from && i < from->disk.parts.count; i++) {
        append_part(copy, wd_buffer_bytes(&from->disk.parts.items[i]));
    }
    return from || wd_fail(error, WD_NOT_FOUND, "no point has that label");
}

static bool fork_world(rig *self, const wd_host_request *asked, wd_error *error) {
    rig *fork = self->fork;
    if (!copy_source(self, asked, &fork->disk, error)) {
        return false;
    }
    fork->successor = open_engine(fork, &fork->disk, def_of(fork, WD_FORKED));
    return true;
}

static bool replace_world(rig *self, const wd_host_request *asked, wd_error *error) {
    disk source = {0};
    if (!copy_source(self, asked, &source, error)) {
        return false;
    }
    append_part(&source, asked->carried_over);
    self->successor = open_engine(self, &source, def_of(self, WD_REPLACES));
    disk_wipe(&source);
    rig_store(self, asked->present);
    return true;
}

/* In a group of one. */
static bool reload(rig *self, wd_buffer *answer, wd_error *error) {
    bool ok = wd_engine_try_reload(self->engine, answer, error);
    answer->size = 0;
    return ok && wd_engine_reload(self->engine, answer, error);
}

void rig_serve(rig *self, const wd_host_request *asked) {
    wd_buffer answer = {0};
    wd_error error;
    bool ok = asked->present                    ? replace_world(self, asked, &error)
              : asked->method == WD_METHOD_fork ? fork_world(self, asked, &error)
                                                : reload(self, &answer, &error);
    wd_engine_finish_host_request(self->engine, asked, wd_buffer_bytes(&answer),
                                  ok ? NULL : &error);
    wd_buffer_free(&answer);
}
