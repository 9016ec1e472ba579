#include "sim.h"

#include <criterion/criterion.h>
#include <stdarg.h>
#include <stdio.h>

#include "protocol/frame.h"

static uint64_t read_stopwatch(void *context) {
    sim *self = context;
    return self->now_ns += self->stopwatch_reading_ns;
}

static bool work(void *context, wd_system_run *run, wd_error *error) {
    (void)run;
    (void)error;
    sim *self = context;
    self->now_ns += self->work_ns;
    self->system_runs++;
    return true;
}

static bool load_game(void *context, wd_runtime *runtime, wd_game *game, wd_error *error) {
    const sim *self = context;
    if (self->declare) {
        return self->declare(runtime, game, error);
    }
    return wd_game_add_system(
        game, &(wd_game_system){.name = "work", .context = context, .run = work}, error);
}

static wd_now now_of(const sim *self) {
    return (wd_now){self->now_ns, 1e9 + (double)self->now_ns / 1e9};
}

void sim_start(sim *self) {
    if (!self->def.name) {
        self->def.name = "main";
        self->def.game_name = "game";
        self->def.host = (wd_engine_host){
            .context = self, .stopwatch_ns = read_stopwatch, .load_game = load_game};
        self->def.limits = self->def.limits.message_bytes ? self->def.limits : wd_limits_default();
        msgpack_zone_init(&self->zone, 4096);
    }
    wd_error error;
    self->engine = wd_engine_create(&self->def);
    for (size_t i = 0; i < self->disk.count; i++) {
        cr_assert(wd_engine_restore(self->engine, wd_buffer_bytes(&self->disk.items[i]), &error),
                  "%s", error.message);
    }
    cr_assert(wd_engine_start(self->engine, now_of(self), &error), "%s", error.message);
    sim_round(self);
}

void sim_crash(sim *self) {
    wd_engine_destroy(self->engine);
    self->engine = NULL;
    self->commit = NULL;
}

static void wipe_disk(sim *self) {
    while (self->disk.count) {
        wd_buffer_free(&self->disk.items[--self->disk.count]);
    }
}

void sim_free(sim *self) {
    sim_crash(self);
    wipe_disk(self);
    wd_vector_free(&self->disk);
    msgpack_zone_destroy(&self->zone);
}

static void write_commit(sim *self) {
    if (self->commit->snapshot) {
        wipe_disk(self);
    }
    for (size_t i = 0; i < self->commit->part_count; i++) {
        wd_buffer part = {0};
        wd_buffer_append(&part, self->commit->parts[i].data, self->commit->parts[i].size);
        wd_vector_push(&self->disk, part);
    }
    self->commit = NULL;
    wd_engine_commit_done(self->engine);
    self->deadline_ns = self->now_ns;
}

void sim_round(sim *self) {
    self->deadline_ns = wd_engine_advance(self->engine, now_of(self));
    self->commit = self->commit ? self->commit : wd_engine_take_commit(self->engine);
    if (self->commit && !self->disk_is_stuck) {
        write_commit(self);
    }
    while (wd_engine_take_ready(self->engine)) {
    }
}

void sim_run(sim *self, uint64_t duration_ns) {
    uint64_t end_ns = self->now_ns + duration_ns;
    for (sim_round(self); self->deadline_ns <= end_ns; sim_round(self)) {
        self->now_ns = WD_MAX(self->now_ns, self->deadline_ns);
    }
    self->now_ns = WD_MAX(self->now_ns, end_ns);
}

static void pack_text(wd_buffer *out, const char **at) {
    char opener = *(*at)++;
    if (opener == '[' || opener == '{') {
        size_t head = wd_pack_open(out), count = 0;
        for (; *(*at += strspn(*at, " ,:")) != ']' && **at != '}'; count++) {
            pack_text(out, at);
        }
        ++*at;
        opener == '[' ? wd_pack_close_array(out, head, count)
                      : wd_pack_close_map(out, head, count / 2);
    } else if (opener == '\'') {
        wd_pack_str(out, (wd_bytes){*at, strcspn(*at, "'")});
        *at += strcspn(*at, "'") + 1;
    } else {
        char *end;
        wd_pack_int(out, strtoll(*at - 1, &end, 10));
        *at = end;
    }
}

void sim_pack(wd_buffer *out, const char *text) {
    pack_text(out, &text);
}

void sim_send(sim *self, wd_session *session, const char *method, const char *format, ...) {
    char args[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(args, sizeof args, format, arguments);
    va_end(arguments);
    wd_buffer request = {0};
    wd_pack_request_head(&request, ++self->last_id, method);
    sim_pack(&request, args);
    wd_session_receive(session, wd_buffer_bytes(&request));
    wd_buffer_free(&request);
}

bool sim_take(sim *self, wd_session *session, wd_message *reply) {
    wd_buffer *output = wd_session_output(session);
    size_t size_bytes;
    wd_frame_limits limits = {WD_GIB, WD_DEEPEST_MESSAGE, WD_GIB};
    if (!output->size || wd_frame_scan(&(wd_scanner){0}, wd_buffer_bytes(output), &limits,
                                       &size_bytes, NULL) != WD_SCAN_WHOLE) {
        return false;
    }
    msgpack_object *object = msgpack_zone_malloc(&self->zone, sizeof *object);
    void *kept = memcpy(msgpack_zone_malloc(&self->zone, size_bytes), output->data, size_bytes);
    wd_buffer_consume(output, size_bytes);
    cr_assert(wd_object_unpack((wd_bytes){kept, size_bytes}, &self->zone, object) &&
              wd_message_read(object, reply, NULL));
    return true;
}

const msgpack_object *sim_await(sim *self, wd_session *session) {
    wd_message reply;
    for (int rounds = 0; !sim_take(self, session, &reply); rounds++) {
        cr_assert_lt(rounds, 1000, "no reply came");
        sim_run(self, MS);
    }
    wd_bytes message = {0};
    wd_object_text(wd_object_get(reply.error, "message"), &message);
    cr_assert(wd_object_is_nil(reply.error), "%.*s", WD_SHOW(message));
    return reply.result;
}
