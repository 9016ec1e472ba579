/* Replacing a world's engine, for `restore` and `import`.
 *
 * A new engine is filled and started while the old one stands still, and nothing is written unless
 * that works. A world on its own then writes two commits at once: its present state under a label,
 * and the new engine's first. A world in a group waits to be told to write each. */
#ifndef HOST_REPLACEMENT_H
#define HOST_REPLACEMENT_H

#include "engine/host_request.h"
#include "hosting/games.h"
#include "hosting/store_job.h"

typedef struct wd_replacement wd_replacement;

typedef struct wd_replacement_def {
    wd_engine *engine;              /* the old one */
    const wd_host_request *request; /* taken from it */
    wd_engine_def engine_def;       /* for the new one */
    wd_store_job *job;              /* idle */
    wd_world_game *game;
    wd_game_files *files; /* a version of the game that a group's restore brings, or NULL */
    bool in_cluster, in_group;
} wd_replacement_def;

/* What the world is to do next. */
typedef enum wd_replacement_action {
    WD_REPLACEMENT_WAIT,
    WD_REPLACEMENT_CHECK_MAIL, /* ask the other worlds: see wd_engine_needs_mail_check */
    WD_REPLACEMENT_FINISH,
    WD_REPLACEMENT_CANCEL,
    WD_REPLACEMENT_REOPEN, /* cancel, and reload: only the store knows which state it holds */
} wd_replacement_action;

/* NULL, with an error, if the request's arguments are bad. */
wd_replacement *wd_replacement_begin(const wd_replacement_def *def, wd_error *error);

/* After each store job. The error goes with CANCEL and REOPEN. */
wd_replacement_action wd_replacement_after_job(wd_replacement *replacement, wd_error *error);

/* The number of the world's last letter at the point, for CHECK_MAIL. */
uint64_t wd_replacement_last_letter(const wd_replacement *replacement);
bool wd_replacement_is_checking_mail(const wd_replacement *replacement);

/* The answer may come while the store is busy, so the next poll acts on it. */
void wd_replacement_note_mail_check(wd_replacement *replacement, const wd_error *answer);
wd_replacement_action wd_replacement_poll(wd_replacement *replacement, wd_error *error);

/* For a group, while the store job is idle: writes the next of the two commits. */
void wd_replacement_write_next(wd_replacement *replacement);

/* How many of the two commits have been started. */
unsigned wd_replacement_commit_count(const wd_replacement *replacement);

/* Once both commits are on disk: answers the request, and gives the new engine. Frees it. */
wd_engine *wd_replacement_finish(wd_replacement *replacement);

/* Frees it and the new engine. The request is the caller's to answer. May be given NULL. */
void wd_replacement_destroy(wd_replacement *replacement);

const wd_host_request *wd_replacement_request(const wd_replacement *replacement);

#endif
