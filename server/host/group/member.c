#include "group/member.h"

#include "base/reader.h"
#include "engine/group.h"
#include "protocol/pack.h"

#define LEFT_BEHIND                                                                                \
    "it cannot go back, so the option reload would leave it on another game: drop it"

/* Each of these returns whether the step is done, well or with the call's error. */

static bool fail(wd_member_step *asked, wd_code code, const char *why) {
    return !wd_fail(&asked->base.call->error, code, "%s", why);
}

static bool is(wd_hosted *world, wd_hosted_states any) {
    return wd_hosted_status_of(world).states & any;
}

static wd_engine *engine_of(wd_hosted *world) {
    return wd_hosted_status_of(world).engine;
}

static wd_world_game *game_of(wd_hosted *world) {
    return wd_hosted_status_of(world).game;
}

static bool is_held(wd_hosted *world) {
    return is(world, WD_HOSTED_RUNNING) && wd_engine_is_held(engine_of(world));
}

static void try_reload(wd_hosted *world, wd_member_step *asked) {
    wd_error error;
    game_of(world)->trial_files = asked->files;
    if (!(asked->step->is_alone
              ? wd_engine_check_reload(engine_of(world), &error)
              : wd_engine_try_reload(engine_of(world), &asked->base.call->result, &error))) {
        asked->base.call->error = error;
    }
    game_of(world)->trial_files = NULL;
}

static void describe_labels(wd_engine *engine, const char *label, wd_buffer *out) {
    wd_bytes cut;
    wd_write_u32(out, false);
    wd_write_u64(out, wd_engine_stored_tick(engine));
    wd_write_u32(out, wd_engine_find_label(engine, label, &cut));
    wd_write_sized(out, cut);
    wd_engine_list_labels(engine, out);
}

static bool runs_game(wd_hosted *world, const wd_step *step) {
    return step->game && wd_hosted_game(world) &&
           strcmp(wd_hosted_game(world)->name, step->game) == 0;
}

/* A temporary world cannot go back, so it is not held. */
static bool describe_contacts(wd_hosted *world, wd_buffer *out) {
    wd_write_u32(out, true);
    if (is(world, WD_HOSTED_RUNNING)) {
        wd_engine_list_contacts(engine_of(world), out);
    }
    return true;
}

static bool check_mail(wd_hosted *world, wd_member_step *asked) {
    const wd_step *step = asked->step;
    if (!is(world, WD_HOSTED_RUNNING)) {
        return fail(asked, WD_TRY_AGAIN, "it is not open, and may have had mail since that point");
    }
    if (wd_engine_has_opened_letter_after(engine_of(world), step->sender, step->number)) {
        wd_fail(&asked->base.call->error, WD_CONFLICT,
                "it has had mail from %s since that point, so what that mail carried could be "
                "doubled: the option force accepts that",
                step->sender);
    }
    return true;
}

static bool hold(wd_hosted *world, wd_member_step *asked) {
    wd_hosted_status status = wd_hosted_status_of(world);
    const wd_step *step = asked->step;
    /* A world that its game cannot open has nothing to try, and must not block the fix. */
    if (status.is_unfit && step->work == WD_GROUP_RELOAD) {
        return true;
    }
    if (status.is_temporary && step->work == WD_GROUP_RESTORE) {
        return runs_game(world, step) ? fail(asked, WD_CONFLICT, LEFT_BEHIND)
                                      : describe_contacts(world, &asked->base.call->result);
    }
    if (status.replacement && wd_replacement_is_checking_mail(status.replacement)) {
        return fail(asked, WD_TRY_AGAIN, "it is being restored");
    }
    if (!is(world, WD_HOSTED_STAYING) || !is(world, WD_HOSTED_KEPT) || is(world, WD_HOSTED_ENDED)) {
        return fail(asked, WD_TRY_AGAIN, "it is closing");
    }

    if (status.failure) {
        return fail(asked, WD_STORAGE_ERROR, status.failure->message);
    }
    if (!is(world, WD_HOSTED_RUNNING) || is(world, WD_HOSTED_ANY_PAUSED) ||
        !wd_engine_hold(engine_of(world))) {
        return false;
    }
    if (!asked->has_begun) {
        asked->has_begun = true;
        wd_hosted_touch(world);
    }
    if (!wd_engine_is_settled(engine_of(world)) ||
        (step->work == WD_GROUP_RESTORE && status.has_mail_out)) {
        return false;
    }
    if (step->work == WD_GROUP_RELOAD) {
        try_reload(world, asked);
    } else if (step->work == WD_GROUP_SNAPSHOT) {
        wd_engine_check_snapshot(engine_of(world), step->label, step->replace,
                                 &asked->base.call->error);
    } else {
        describe_labels(engine_of(world), step->label, &asked->base.call->result);
    }
    if (step->dry_run) {
        wd_engine_release(engine_of(world));
    }
    return true;
}

static bool prepare_reload(wd_hosted *world, wd_member_step *asked) {
    if (is_held(world) && !asked->has_begun && wd_engine_is_settled(engine_of(world))) {
        wd_error error;
        asked->has_begun = true;
        game_of(world)->trial_files = asked->files;
        if (!wd_engine_prepare_reload(engine_of(world), &error)) {
            asked->base.call->error = error;
        }
        game_of(world)->trial_files = NULL;
        wd_hosted_touch(world);
    }
    return !is_held(world) || wd_engine_is_settled(engine_of(world));
}

/* A world that has reopened since it was held reopens once more, with the new game. */
static bool reload(wd_hosted *world, wd_member_step *asked) {
    if (asked->has_begun) {
        return is_held(world) ? wd_engine_is_settled(engine_of(world))
                              : fail(asked, WD_STORAGE_ERROR, "it closed before it was saved");
    }
    wd_error error;
    if (!is_held(world) && asked->step->is_alone && !wd_hosted_status_of(world).is_unfit) {
        return fail(asked, WD_STORAGE_ERROR, "it has closed meanwhile");
    }
    if (!is_held(world)) {
        wd_world_game_adopt(game_of(world), asked->files);
        if (is(world, WD_HOSTED_RUNNING) && is(world, WD_HOSTED_STAYING)) {
            wd_fail(&error, WD_STORAGE_ERROR, "its game was reloaded meanwhile");
            wd_hosted_abandon(world, &error);
        }
        return true;
    }
    asked->has_begun = true;
    game_of(world)->trial_files = asked->files;
    if (wd_engine_reload(engine_of(world), &asked->base.call->result, &error)) {
        wd_world_game_adopt(game_of(world), asked->files);
    } else {
        asked->base.call->error = error;
    }
    game_of(world)->trial_files = NULL;
    wd_hosted_touch(world);
    return false;
}

static bool snapshot(wd_hosted *world, wd_member_step *asked) {
    if (!asked->has_begun && wd_engine_is_settled(engine_of(world))) {
        wd_buffer cut = {0};
        wd_cut_write(&cut, asked->step, wd_hosted_name(world));
        wd_engine_snapshot(engine_of(world), asked->step->label, wd_buffer_bytes(&cut));
        wd_buffer_free(&cut);
        wd_pack_uint(&asked->base.call->result, wd_engine_stored_tick(engine_of(world)));
        asked->has_begun = true;
        wd_hosted_touch(world);
    }
    return asked->has_begun && wd_engine_is_settled(engine_of(world));
}

static bool is_member(const wd_step *step, wd_bytes world) {
    return wd_name_list_has(step->members, world);
}

/* Mail with a world that no longer exists goes back too, since that world holds nothing to double.
 * A contact that is no world's name stands for many, of which any may be a bystander. */
static bool mail_goes_back(const void *context, wd_bytes world) {
    const wd_step *step = context;
    return is_member(step, world) ||
           (wd_is_world_name(world) ? !wd_name_list_has(step->bystanders, world)
                                    : step->bystanders.size == 0);
}

static void begin_restore(wd_hosted *world, wd_member_step *asked) {
    const wd_step *step = asked->step;
    wd_buffer cut = {0};
    wd_cut_write(&cut, step, wd_hosted_name(world));
    wd_group_restore def = {
        step->id,       step->label, step->force, step->undo_label, wd_buffer_bytes(&cut),
        mail_goes_back, step};
    const wd_host_request *request =
        wd_engine_begin_restore(engine_of(world), &def, &asked->base.call->error);
    wd_buffer_free(&cut);
    if (request) {
        wd_hosted_begin_replacement(world, request, runs_game(world, step) ? asked->files : NULL,
                                    &asked->base.call->error);
    }
}

static bool restore(wd_hosted *world, wd_member_step *asked) {
    if (!asked->has_begun && asked->step->kind == WD_STEP_PREPARE) {
        if (!wd_engine_is_settled(engine_of(world))) {
            return false;
        }
        begin_restore(world, asked);
    } else if (!asked->has_begun && wd_hosted_status_of(world).replacement) {
        wd_hosted_write_replacement(world, &asked->base.call->error);
    } else if (!asked->has_begun) {
        return fail(asked, WD_STORAGE_ERROR, "it was not made ready");
    }
    asked->has_begun = true;
    return !wd_hosted_status_of(world).is_store_busy || asked->base.call->error.code != WD_OK;
}

static bool end(wd_hosted *world, const wd_step *step) {
    if (!is_held(world)) {
        return true;
    }
    if (wd_hosted_status_of(world).replacement && wd_hosted_status_of(world).is_store_busy) {
        return false;
    }
    if (wd_hosted_status_of(world).replacement) {
        wd_hosted_conclude_replacement(world);
    }
    if (step->work == WD_GROUP_RELOAD && step->refusal && !step->dry_run) {
        wd_engine_log_refused_reload(engine_of(world), step->refusal);
    }
    wd_engine_release(engine_of(world));
    return true;
}

static bool attempt(wd_hosted *world, wd_hosted_step *base) {
    wd_member_step *asked = (wd_member_step *)base;
    const wd_step *step = asked->step;
    if (step->kind == WD_STEP_HOLD) {
        return step->work == WD_GROUP_MAIL_CHECK ? check_mail(world, asked) : hold(world, asked);
    }
    if (step->kind == WD_STEP_END) {
        return end(world, step);
    }
    if (step->work == WD_GROUP_RELOAD) {
        return step->kind == WD_STEP_PREPARE ? prepare_reload(world, asked) : reload(world, asked);
    }
    if (asked->base.call->error.code != WD_OK) {
        return true;
    }
    if (!is_member(step, wd_bytes_of(wd_hosted_name(world)))) {
        return !runs_game(world, step) || fail(asked, WD_CONFLICT, LEFT_BEHIND);
    }
    if (step->kind == WD_STEP_COMMIT && runs_game(world, step) && !asked->has_begun) {
        wd_world_game_adopt(game_of(world), asked->files);
    }
    if (!is_held(world)) {
        const wd_error *failure = wd_hosted_status_of(world).failure;
        return fail(asked, WD_STORAGE_ERROR,
                    failure ? failure->message : "it has closed meanwhile");
    }
    return step->work == WD_GROUP_SNAPSHOT ? snapshot(world, asked) : restore(world, asked);
}

void wd_member_take_step(void *world, wd_host_call *call) {
    wd_member_step *asked = call->completion.context;
    asked->base = (wd_hosted_step){call, attempt, .must_finish = asked->step->kind == WD_STEP_END};
    wd_hosted_add_step(world, &asked->base);
}
