#include "hosting/member.h"

#include "base/reader.h"
#include "engine/group.h"
#include "hosting/hosted_state.h"
#include "protocol/pack.h"

#define LEFT_BEHIND                                                                                \
    "it cannot go back, so the option reload would leave it on another game: drop it"

/* Each of these returns whether the step is done, well or with the trip's error. */

static bool fail(wd_member_step *asked, wd_code code, const char *why) {
    return !wd_fail(&asked->trip.error, code, "%s", why);
}

static bool is_held(const wd_hosted *world) {
    return world->state == WD_HOSTED_RUNNING && wd_engine_is_held(world->engine);
}

static void try_reload(wd_hosted *world, wd_member_step *asked) {
    wd_error error;
    world->trial_files = asked->files;
    if (!(asked->step->is_alone
              ? wd_engine_check_reload(world->engine, &error)
              : wd_engine_try_reload(world->engine, &asked->trip.result, &error))) {
        asked->trip.error = error;
    }
    world->trial_files = NULL;
}

static void describe_labels(wd_engine *engine, const char *label, wd_buffer *out) {
    wd_bytes cut;
    wd_write_u64(out, wd_engine_stored_tick(engine));
    wd_write_u32(out, wd_engine_find_label(engine, label, &cut));
    wd_write_sized(out, cut);
    wd_engine_list_labels(engine, out);
}

static bool check_mail(const wd_hosted *world, wd_member_step *asked) {
    const wd_step *step = asked->step;
    if (world->state != WD_HOSTED_RUNNING) {
        return fail(asked, WD_TRY_AGAIN, "it is not open, and may have had mail since that point");
    }
    if (wd_engine_has_opened_letter_after(world->engine, step->sender, step->number)) {
        wd_fail(&asked->trip.error, WD_CONFLICT,
                "it has had mail from %s since that point, so what that mail carried could be "
                "doubled: the option force accepts that",
                step->sender);
    }
    return true;
}

static bool hold(wd_hosted *world, wd_member_step *asked) {
    const wd_step *step = asked->step;
    /* It cannot be tried, and a reload is how its game is mended. */
    if (world->is_unfit && step->work == WD_GROUP_RELOAD) {
        return true;
    }
    if (world->succession.is_asking) {
        return fail(asked, WD_TRY_AGAIN, "it is being restored");
    }
    if (world->stopping || world->erasure != WD_KEPT || world->state == WD_HOSTED_ENDED) {
        return fail(asked, WD_TRY_AGAIN, "it is closing");
    }
    if (world->def.wish.temporary && step->work == WD_GROUP_RESTORE) {
        return fail(asked, WD_CONFLICT, LEFT_BEHIND);
    }
    if (world->degraded) {
        return fail(asked, WD_STORAGE_ERROR, world->failure.message);
    }
    if (world->state != WD_HOSTED_RUNNING || world->held_back || !wd_engine_hold(world->engine)) {
        return false;
    }
    if (!asked->has_begun) {
        asked->has_begun = true;
        wd_hosted_touch(world);
    }
    if (!wd_engine_is_settled(world->engine) ||
        (step->work == WD_GROUP_RESTORE && world->mail_trip_count)) {
        return false;
    }
    if (step->work == WD_GROUP_RELOAD) {
        try_reload(world, asked);
    } else if (step->work == WD_GROUP_SNAPSHOT) {
        wd_engine_check_snapshot(world->engine, step->label, step->replace, &asked->trip.error);
    } else {
        describe_labels(world->engine, step->label, &asked->trip.result);
    }
    if (step->dry_run) {
        wd_engine_release(world->engine);
    }
    return true;
}

/* A world that has reopened since it was held reopens once more, with the new game. */
static bool reload(wd_hosted *world, wd_member_step *asked) {
    if (asked->has_begun) {
        return is_held(world) ? wd_engine_is_settled(world->engine)
                              : fail(asked, WD_STORAGE_ERROR, "it closed before it was saved");
    }
    wd_error error;
    if (!is_held(world) && asked->step->is_alone && !world->is_unfit) {
        return fail(asked, WD_STORAGE_ERROR, "it has closed meanwhile");
    }
    if (!is_held(world)) {
        wd_hosted_adopt_files(world, asked->files);
        if (world->state == WD_HOSTED_RUNNING && !world->stopping) {
            wd_fail(&error, WD_STORAGE_ERROR, "its game was reloaded meanwhile");
            wd_hosted_abandon(world, &error);
        }
        return true;
    }
    asked->has_begun = true;
    world->trial_files = asked->files;
    if (wd_engine_reload(world->engine, &asked->trip.result, &error)) {
        wd_hosted_adopt_files(world, asked->files);
    } else {
        asked->trip.error = error;
    }
    world->trial_files = NULL;
    wd_hosted_touch(world);
    return false;
}

static bool snapshot(wd_hosted *world, wd_member_step *asked) {
    if (!asked->has_begun && wd_engine_is_settled(world->engine)) {
        wd_buffer cut = {0};
        wd_cut_write(&cut, asked->step, wd_hosted_name(world));
        wd_engine_snapshot(world->engine, asked->step->label, wd_buffer_bytes(&cut));
        wd_buffer_free(&cut);
        wd_pack_uint(&asked->trip.result, wd_engine_stored_tick(world->engine));
        asked->has_begun = true;
        wd_hosted_touch(world);
    }
    return asked->has_begun && wd_engine_is_settled(world->engine);
}

static bool is_member(const void *step, wd_bytes world) {
    return wd_name_list_has(((const wd_step *)step)->members, world);
}

static bool runs_game(const wd_hosted *world, const wd_step *step) {
    return step->game && world->game && strcmp(world->game->name, step->game) == 0;
}

static void begin_restore(wd_hosted *world, wd_member_step *asked) {
    const wd_step *step = asked->step;
    wd_buffer cut = {0};
    wd_cut_write(&cut, step, wd_hosted_name(world));
    wd_group_restore def = {
        step->id,  step->label, step->force, step->undo_label, wd_buffer_bytes(&cut),
        is_member, step};
    const wd_host_request *errand =
        wd_engine_begin_restore(world->engine, &def, &asked->trip.error);
    wd_buffer_free(&cut);
    if (errand) {
        wd_succession_begin(world, errand, runs_game(world, step) ? asked->files : NULL,
                            &asked->trip.error);
    }
}

static bool restore(wd_hosted *world, wd_member_step *asked) {
    if (!asked->has_begun && asked->step->kind == WD_STEP_PREPARE) {
        if (!wd_engine_is_settled(world->engine)) {
            return false;
        }
        begin_restore(world, asked);
    } else if (!asked->has_begun && world->succession.heir) {
        wd_succession_write_next(world, &asked->trip.error);
    } else if (!asked->has_begun) {
        return fail(asked, WD_STORAGE_ERROR, "it was not made ready");
    }
    asked->has_begun = true;
    return world->job.state == WD_JOB_IDLE || asked->trip.error.code != WD_OK;
}

static bool end(wd_hosted *world, const wd_step *step) {
    if (!is_held(world)) {
        return true;
    }
    if (world->succession.errand && world->job.state != WD_JOB_IDLE) {
        return false;
    }
    if (world->succession.errand) {
        wd_succession_conclude(world);
    }
    if (step->work == WD_GROUP_RELOAD && step->refusal && !step->dry_run) {
        wd_engine_log_refused_reload(world->engine, step->refusal);
    }
    wd_engine_release(world->engine);
    return true;
}

static bool take(wd_hosted *world, wd_member_step *asked) {
    const wd_step *step = asked->step;
    if (step->kind == WD_STEP_HOLD) {
        return step->work == WD_GROUP_MAIL_CHECK ? check_mail(world, asked) : hold(world, asked);
    }
    if (step->kind == WD_STEP_END) {
        return end(world, step);
    }
    if (step->work == WD_GROUP_RELOAD) {
        return reload(world, asked);
    }
    if (asked->trip.error.code != WD_OK) {
        return true;
    }
    if (!is_member(step, wd_bytes_of(wd_hosted_name(world)))) {
        return !runs_game(world, step) || fail(asked, WD_CONFLICT, LEFT_BEHIND);
    }
    if (step->kind == WD_STEP_COMMIT && runs_game(world, step) && !asked->has_begun) {
        wd_hosted_adopt_files(world, asked->files);
    }
    if (!is_held(world)) {
        return fail(asked, WD_STORAGE_ERROR,
                    world->degraded ? world->failure.message : "it has closed meanwhile");
    }
    return step->work == WD_GROUP_SNAPSHOT ? snapshot(world, asked) : restore(world, asked);
}

void wd_member_go_on(wd_hosted *world) {
    for (wd_member_step *asked; (asked = world->step);) {
        if (!take(world, asked)) {
            if (!asked->next || asked->step->kind == WD_STEP_END) {
                return;
            }
            fail(asked, WD_STORAGE_ERROR, "it did not answer in time");
        }
        world->step = asked->next;
        world->succession.verdict = NULL;
        wd_trip_end(&asked->trip);
        wd_hosted_touch(world);
    }
}

void wd_member_take_step(void *context) {
    wd_member_step *asked = context;
    wd_member_step **last = &asked->trip.to->step;
    while (*last) {
        last = &(*last)->next;
    }
    *last = asked;
    /* One that has ended may be destroyed before it is next advanced. */
    wd_hosted *world = asked->trip.to;
    wd_hosted_touch(world);
    if (world->state == WD_HOSTED_ENDED) {
        wd_member_go_on(world);
    }
}
