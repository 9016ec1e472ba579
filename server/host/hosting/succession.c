/* `restore` and `import`: a new engine is filled and started while the old one stands still, and
 * nothing is written unless that works. */
#include "clock.h"
#include "hosting/hosted_state.h"
#include "log.h"

wd_engine *wd_succession_end(wd_hosted *world) {
    wd_succession ended = world->succession;
    world->succession = (wd_succession){0};
    wd_wish_free(&ended.wish);
    if (ended.errand) {
        wd_engine_destroy(ended.heir);
        return NULL;
    }
    return ended.heir;
}

static void give_up(wd_hosted *world, const wd_error *error) {
    const wd_errand *errand = world->succession.errand;
    wd_succession_end(world);
    wd_engine_finish_errand(world->engine, errand, (wd_bytes){0}, error);
    wd_hosted_touch(world);
}

void wd_succession_begin(wd_hosted *world, const wd_errand *errand) {
    wd_succession *succession = &world->succession;
    wd_engine_def def = wd_hosted_engine_def(world);
    wd_error error;
    succession->errand = errand;
    if (!wd_wish_read(&succession->wish, errand, &def.limits, &error)) {
        give_up(world, &error);
        return;
    }
    def.origin = WD_REPLACES;
    succession->heir = wd_engine_create(&def);
    wd_store_job_copy(&world->job, succession->heir,
                      (wd_source){errand->image, def.name, succession->wish.label,
                                  succession->wish.tick, errand->legacy});
}

static void start_heir(wd_hosted *world) {
    wd_engine *heir = world->succession.heir;
    if (world->job.succeeded && wd_engine_start(heir, wd_clock_now(), &world->job.error)) {
        const wd_commit *first = wd_engine_take_commit(heir);
        WD_CHECK(first);
        wd_hosted_write(world, world->succession.errand->present, first);
    } else {
        give_up(world, &world->job.error);
    }
}

void wd_succession_go_on(wd_hosted *world) {
    const wd_errand *errand = world->succession.errand;
    if (world->job.kind == WD_JOB_COPY) {
        start_heir(world);
    } else if (world->job.succeeded) {
        wd_log(WD_LOG_INFO, wd_hosted_name(world), "%s replaced the world, which was kept as '%s'",
               wd_methods[errand->method].name, errand->present->label);
        world->succession.errand = NULL;
        wd_engine_finish_errand(world->engine, errand, (wd_bytes){0}, NULL);
        wd_hosted_retire(world);
    } else {
        /* Only the store knows which of the two worlds it now holds. */
        give_up(world, &world->job.error);
        wd_hosted_abandon(world, &world->job.error);
    }
}
