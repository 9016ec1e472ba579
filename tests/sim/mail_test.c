#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "engine/host_request.h"
#include "sim.h"

TestSuite(mail, .timeout = 300);

/* Two worlds, and a host between them that loses whatever is on its way when either crashes. */
typedef struct pair {
    sim sender, receiver;
    const wd_host_request *carried;
    uint64_t random;
} pair;

static unsigned below(pair *self, unsigned bound) {
    return (unsigned)(wd_hash_mix(wd_hash_mix(++self->random)) % bound);
}

static bool invoke(wd_runtime *runtime, const char *name, const char *args, wd_error *error) {
    const wd_method *method;
    for (size_t i = 0; strcmp((method = wd_runtime_script_method(i))->name, name) != 0;) {
        i++;
    }
    wd_buffer packed = {0}, result = {0};
    msgpack_zone *zone = msgpack_zone_new(512);
    msgpack_object object;
    sim_pack(&packed, args);
    bool ok = wd_object_unpack(wd_buffer_bytes(&packed), zone, &object) &&
              wd_runtime_invoke(runtime, method, &object, &result, error);
    msgpack_zone_free(zone);
    wd_buffer_free(&packed);
    wd_buffer_free(&result);
    return ok;
}

/* Each world counts in its entities: the sender those posted, the receiver those that came. */
static bool post_next(void *context, wd_system_run *run, wd_error *error) {
    (void)run;
    wd_runtime *runtime = context;
    size_t posted = wd_world_entity_count(wd_runtime_world(runtime));
    char args[100];
    snprintf(args, sizeof args, "['there', 'take', {'n': %zu}]", posted + 1);
    return posted == 300 ||
           (invoke(runtime, "post", args, error) && invoke(runtime, "create", "[{}]", error));
}

static bool take(void *context, const wd_type *type, const void *args, wd_buffer *result,
                 wd_error *error) {
    (void)type;
    (void)result;
    wd_runtime *runtime = context;
    cr_assert(wd_bytes_equal(wd_runtime_moment(runtime)->caller, wd_bytes_of("@main")));
    cr_assert_eq(*(const uint32_t *)args, wd_world_entity_count(wd_runtime_world(runtime)) + 1);
    return invoke(runtime, "create", "[{}]", error);
}

static bool declare_sender(wd_runtime *runtime, wd_game *game, wd_error *error) {
    return wd_game_add_system(
        game, &(wd_game_system){.name = "post", .context = runtime, .run = post_next}, error);
}

static bool declare_receiver(wd_runtime *runtime, wd_game *game, wd_error *error) {
    wd_type_def args = {.fields = &(wd_field_def){.name = "n", .type = "u32"}, .field_count = 1};
    return wd_game_add_command(game,
                               &(wd_game_command){.name = "take",
                                                  .args_type = &args,
                                                  .callers = WD_BY_WORLD,
                                                  .context = runtime,
                                                  .run = take},
                               error);
}

static void carry(pair *self) {
    bool delivered;
    void *ticket = wd_engine_take_receipt(self->receiver.engine, &delivered);
    if (ticket && ticket == self->carried) {
        wd_engine_finish_host_request(self->sender.engine, self->carried, (wd_bytes){0}, NULL);
        self->carried = NULL;
    }
    if (!self->carried && !ticket &&
        (self->carried = wd_engine_take_host_request(self->sender.engine))) {
        cr_assert(self->carried->kind == WD_HOST_REQUEST_MAIL &&
                  strcmp(self->carried->world, "there") == 0);
        wd_engine_accept_mail(self->receiver.engine, self->carried->bytes, (void *)self->carried);
    }
}

/* They share a daemon, so the sender never crashes alone; the receiver may reopen. */
static void crash(pair *self, bool both) {
    if (self->carried && !both) {
        wd_engine_finish_host_request(self->sender.engine, self->carried, (wd_bytes){0},
                                      &(wd_error){WD_STORAGE_ERROR, "reopening"});
    }
    self->carried = NULL;
    sim_crash(&self->receiver);
    sim_start(&self->receiver);
    if (both) {
        sim_crash(&self->sender);
        sim_start(&self->sender);
    }
}

Test(mail, arrives_exactly_once_and_in_order_whenever_either_crashes) {
    for (uint64_t seed = 1; seed <= 10; seed++) {
        pair self = {.sender.declare = declare_sender,
                     .receiver.declare = declare_receiver,
                     .random = seed << 32};
        sim_start(&self.sender);
        sim_start(&self.receiver);
        for (int round = 0; round < 3000; round++) {
            bool is_stormy = round < 1500;
            self.sender.disk_is_stuck = is_stormy && below(&self, 2);
            self.receiver.disk_is_stuck = is_stormy && below(&self, 2);
            sim_run(&self.sender, 20 * MS);
            sim_run(&self.receiver, 20 * MS);
            carry(&self);
            if (is_stormy && below(&self, 12) == 0) {
                crash(&self, below(&self, 2));
            }
        }
        cr_assert_eq(wd_world_entity_count(wd_runtime_world(wd_engine_runtime(self.sender.engine))),
                     300);
        cr_assert_eq(
            wd_world_entity_count(wd_runtime_world(wd_engine_runtime(self.receiver.engine))), 300,
            "seed %" PRIu64, seed);
        sim_free(&self.sender);
        sim_free(&self.receiver);
    }
}
