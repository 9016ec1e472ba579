#include "hosting/replacement.h"

#include "clock.h"
#include "engine/group.h"
#include "hosting/admin_args.h"
#include "log.h"

typedef enum mail_check { NOT_CHECKING, ASKED, ANSWERED } mail_check;

struct wd_replacement {
    wd_replacement_def def;
    wd_admin_args args;
    wd_engine *new_engine;
    const wd_commit *first_commit; /* the new engine's */
    unsigned commit_count;
    wd_game_files *files; /* the new engine's version of the game, unless it is the world's */

    mail_check mail_check;
    uint64_t last_letter;
    wd_error mail_answer;
};

/* Such a world may read the game anew, as a start would, since no other is left behind. */
static bool is_only_world_of_game(const wd_replacement *self) {
    return !self->def.in_cluster && wd_game_world_count(self->def.game->folder) == 1;
}

wd_replacement *wd_replacement_begin(const wd_replacement_def *def, wd_error *error) {
    wd_replacement *self = WD_NEW(wd_replacement);
    self->def = *def;
    if (!wd_admin_args_read(&self->args, def->request, &def->engine_def.limits, error)) {
        wd_replacement_destroy(self);
        return NULL;
    }
    const wd_game_folder *folder = def->game->folder;
    bool reads_anew =
        !def->in_group && folder && (self->args.reload || is_only_world_of_game(self));
    self->files =
        reads_anew ? wd_game_files_create(folder->path) : wd_game_files_retain(def->files);
    self->def.engine_def.origin = WD_REPLACES;
    self->new_engine = wd_engine_create(&self->def.engine_def);
    wd_store_job_copy(def->job, self->new_engine,
                      (wd_engine_source){def->request->image, def->engine_def.name,
                                         self->args.label, self->args.tick,
                                         def->request->carried_over});
    return self;
}

static void write_both(wd_replacement *self) {
    self->commit_count = 2;
    wd_store_job_commit(self->def.job, self->def.request->present, self->first_commit);
}

static wd_replacement_action start_new_engine(wd_replacement *self, wd_error *error) {
    self->def.game->trial_files = self->files;
    bool started = wd_engine_start(self->new_engine, wd_clock_now(), error);
    self->def.game->trial_files = NULL;
    if (!started) {
        return WD_REPLACEMENT_CANCEL;
    }
    self->first_commit = wd_engine_take_commit(self->new_engine);
    WD_CHECK(self->first_commit);
    if (wd_engine_needs_mail_check(self->new_engine, &self->last_letter)) {
        self->mail_check = ASKED;
        return WD_REPLACEMENT_CHECK_MAIL;
    }
    if (!self->def.in_group) {
        write_both(self);
    }
    return WD_REPLACEMENT_WAIT;
}

wd_replacement_action wd_replacement_after_job(wd_replacement *replacement, wd_error *error) {
    const wd_store_job *job = replacement->def.job;
    if (!job->succeeded) {
        *error = job->error;
        return job->kind == WD_JOB_COPY ? WD_REPLACEMENT_CANCEL : WD_REPLACEMENT_REOPEN;
    }
    if (job->kind == WD_JOB_COPY) {
        return start_new_engine(replacement, error);
    }
    return replacement->def.in_group ? WD_REPLACEMENT_WAIT : WD_REPLACEMENT_FINISH;
}

uint64_t wd_replacement_last_letter(const wd_replacement *replacement) {
    return replacement->last_letter;
}

bool wd_replacement_is_checking_mail(const wd_replacement *replacement) {
    return replacement->mail_check != NOT_CHECKING;
}

void wd_replacement_note_mail_check(wd_replacement *replacement, const wd_error *answer) {
    replacement->mail_check = ANSWERED;
    replacement->mail_answer = *answer;
}

wd_replacement_action wd_replacement_poll(wd_replacement *replacement, wd_error *error) {
    if (replacement->mail_check != ANSWERED) {
        return WD_REPLACEMENT_WAIT;
    }
    replacement->mail_check = NOT_CHECKING;
    if (replacement->mail_answer.code != WD_OK) {
        *error = replacement->mail_answer;
        return WD_REPLACEMENT_CANCEL;
    }
    write_both(replacement);
    return WD_REPLACEMENT_WAIT;
}

void wd_replacement_write_next(wd_replacement *replacement) {
    const wd_commit *commit =
        replacement->commit_count++ ? replacement->first_commit : replacement->def.request->present;
    wd_store_job_commit(replacement->def.job, commit, NULL);
}

unsigned wd_replacement_commit_count(const wd_replacement *replacement) {
    return replacement->commit_count;
}

wd_engine *wd_replacement_finish(wd_replacement *replacement) {
    const wd_replacement_def *def = &replacement->def;
    wd_log(WD_LOG_INFO, def->engine_def.name, "%s replaced the world, which was kept as '%s'",
           wd_methods[def->request->method].name, def->request->present->label);
    if (replacement->files) {
        wd_world_game_adopt(def->game, replacement->files);
    }
    if (replacement->files && !def->in_group && is_only_world_of_game(replacement)) {
        wd_game_set_files(def->game->folder, replacement->files);
    }
    wd_engine_finish_host_request(def->engine, def->request, (wd_bytes){0}, NULL);
    wd_engine *new_engine = replacement->new_engine;
    replacement->new_engine = NULL;
    wd_replacement_destroy(replacement);
    return new_engine;
}

void wd_replacement_destroy(wd_replacement *replacement) {
    if (replacement) {
        wd_engine_destroy(replacement->new_engine);
        wd_admin_args_free(&replacement->args);
        wd_game_files_release(replacement->files);
        free(replacement);
    }
}

const wd_host_request *wd_replacement_request(const wd_replacement *replacement) {
    return replacement->def.request;
}
