/* Every verb: one for each method, and worldctl's own. Each of those is defined beside its code. */
#ifndef CLI_VERBS_H
#define CLI_VERBS_H

#include "core/verb.h"

/* In the order of the help; NULL after the last. */
const wd_verb *wd_verb_at(size_t position);
const wd_verb *wd_verb_find(const char *name, wd_error *error);

/* For wd_line_read. */
bool wd_verbs_is_switch(const char *verb, const char *name);

/* Checks the line, runs its verb or prints help, and returns the exit status. */
int wd_verb_run_line(const wd_command_line *line);

/* Generated. All run wd_run_method, except those that the description leaves to a verb below. */
extern const wd_verb *const wd_method_verbs[];
int wd_run_method(const wd_verb *verb, const wd_command_line *line);

extern const wd_verb wd_verb_logs, wd_verb_profile, wd_verb_export, wd_verb_import, wd_verb_backup,
    wd_verb_diff, wd_verb_upload, wd_verb_verify, wd_verb_salvage, wd_verb_shell, wd_verb_top,
    wd_verb_graph, wd_verb_tree, wd_verb_watch, wd_verb_bench, wd_verb_token, wd_verb_codegen,
    wd_verb_new, wd_verb_help;

#endif
