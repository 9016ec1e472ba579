/* `restore` and `import`: a new engine is filled and started while the old one stands still, and
 * nothing is written unless that works. Alone, a world then writes its present and the new engine's
 * first commit at once. In a group it waits to be told to write each. */
#include "clock.h"
#include "engine/group.h"
#include "hosting/hosted_state.h"
#include "log.h"

wd_engine *wd_succession_end(wd_hosted *world) {
    wd_succession ended = world->succession;
    world->succession = (wd_succession){0};
    wd_wish_free(&ended.wish);
    wd_game_files_release(ended.files);
    if (ended.errand) {
        wd_engine_destroy(ended.heir);
        return NULL;
    }
    return ended.heir;
}

static void give_up(wd_hosted *world, const wd_error *error) {
    const wd_host_request *errand = world->succession.errand;
    if (world->succession.verdict) {
        *world->succession.verdict = *error;
    }
    wd_succession_end(world);
    wd_engine_finish_host_request(world->engine, errand, (wd_bytes){0}, error);
    wd_hosted_touch(world);
}

/* It may then read the game anew, as a start would, and leave no world behind. */
static bool is_whole_game(const wd_hosted *world) {
    return !world->def.grounds->lease && wd_game_world_count(world->game) == 1;
}

void wd_succession_begin(wd_hosted *world, const wd_host_request *errand, wd_game_files *files,
                         wd_error *verdict) {
    wd_succession *succession = &world->succession;
    wd_engine_def def = wd_hosted_engine_def(world);
    wd_error error;
    *succession = (wd_succession){.errand = errand, .verdict = verdict, .in_group = verdict};
    if (!wd_wish_read(&succession->wish, errand, &def.limits, &error)) {
        give_up(world, &error);
        return;
    }
    bool reads_anew =
        !succession->in_group && world->game && (succession->wish.reload || is_whole_game(world));
    succession->files =
        reads_anew ? wd_game_files_create(world->game->path) : wd_game_files_retain(files);
    def.origin = WD_REPLACES;
    succession->heir = wd_engine_create(&def);
    wd_store_job_copy(&world->job, succession->heir,
                      (wd_source){errand->image, def.name, succession->wish.label,
                                  succession->wish.tick, errand->legacy});
}

typedef struct mail_check {
    wd_trip trip; /* first, so that it leads back here */
    wd_host_request errand;
    uint64_t number;
} mail_check;

static void on_mail_checked(void *context) {
    mail_check *check = context;
    wd_hosted *world = check->trip.from;
    world->succession.has_answer = true;
    world->succession.answer = check->trip.error;
    world->trip_count--;
    wd_hosted_touch(world);
    wd_buffer_free(&check->trip.result);
    free(check);
}

static void ask_other_worlds(wd_hosted *world, uint64_t number) {
    mail_check *check = WD_NEW(mail_check);
    check->number = number;
    check->errand =
        (wd_host_request){.kind = WD_HOST_REQUEST_STEP, .bytes = {&check->number, sizeof number}};
    check->trip =
        (wd_trip){&check->errand, world, .home = world->mailbox, .arrive = on_mail_checked};
    world->succession.is_asking = true;
    world->trip_count++;
    world->def.grounds->send(world->def.listing, &check->trip);
}

static void write_both(wd_hosted *world) {
    world->succession.written = WD_WROTE_BOTH;
    wd_hosted_write(world, world->succession.errand->present, world->succession.first);
}

void wd_succession_take_answer(wd_hosted *world) {
    wd_succession *succession = &world->succession;
    if (!succession->has_answer) {
        return;
    }
    wd_error answer = succession->answer;
    succession->is_asking = succession->has_answer = false;
    answer.code == WD_OK ? write_both(world) : give_up(world, &answer);
}

static void start_heir(wd_hosted *world) {
    wd_succession *succession = &world->succession;
    world->trial_files = succession->files;
    bool ok = world->job.succeeded &&
              wd_engine_start(succession->heir, wd_clock_now(), &world->job.error);
    world->trial_files = NULL;
    if (!ok) {
        give_up(world, &world->job.error);
        return;
    }
    succession->first = wd_engine_take_commit(succession->heir);
    WD_CHECK(succession->first);
    uint64_t number;
    if (wd_engine_needs_mail_check(succession->heir, &number)) {
        ask_other_worlds(world, number);
    } else if (!succession->in_group) {
        write_both(world);
    }
}

void wd_succession_write_next(wd_hosted *world, wd_error *verdict) {
    wd_succession *succession = &world->succession;
    bool has_present = succession->written == WD_WROTE_PRESENT;
    succession->verdict = verdict;
    succession->written = has_present ? WD_WROTE_BOTH : WD_WROTE_PRESENT;
    wd_hosted_write(world, has_present ? succession->first : succession->errand->present, NULL);
    wd_hosted_touch(world);
}

static void adopt_files(wd_hosted *world) {
    wd_game_files *files = world->succession.files;
    if (files) {
        wd_hosted_adopt_files(world, files);
    }
    if (files && !world->succession.in_group && is_whole_game(world)) {
        wd_game_set_files(world->game, files);
    }
}

void wd_succession_conclude(wd_hosted *world) {
    const wd_host_request *errand = world->succession.errand;
    wd_written written = world->succession.written;
    if (written == WD_WROTE_BOTH) {
        wd_log(WD_LOG_INFO, wd_hosted_name(world), "%s replaced the world, which was kept as '%s'",
               wd_methods[errand->method].name, errand->present->label);
        adopt_files(world);
        world->succession.errand = NULL;
        wd_engine_finish_host_request(world->engine, errand, (wd_bytes){0}, NULL);
        wd_hosted_retire(world);
        return;
    }
    wd_error error;
    wd_fail(&error, WD_STORAGE_ERROR, "a restore of all worlds was cut short");
    give_up(world, &error);
    /* All of it is on disk, and reopening finds out what was decided. */
    if (written == WD_WROTE_PRESENT) {
        wd_log(WD_LOG_WARN, wd_hosted_name(world), "%s", error.message);
        wd_engine_abandon(world->engine, error.message);
        wd_hosted_retire(world);
    }
}

void wd_succession_go_on(wd_hosted *world) {
    if (world->job.kind == WD_JOB_COPY) {
        start_heir(world);
    } else if (!world->job.succeeded) {
        /* Only the store knows which of the two worlds it now holds. */
        give_up(world, &world->job.error);
        wd_hosted_abandon(world, &world->job.error);
    } else if (!world->succession.in_group) {
        wd_succession_conclude(world);
    }
}
