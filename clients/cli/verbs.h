/* The verbs: one for each row of the method table, and worldctl's own. */
#ifndef CLI_VERBS_H
#define CLI_VERBS_H

#include "command_line.h"

/* `args` and `options` are written as in the method table. `run` gets a line whose flags and number
 * of words are checked, and returns the exit status. */
typedef struct wd_verb {
    const char *name;
    const char *args;
    const char *options;
    const char *summary;
    int (*run)(const struct wd_verb *verb, const wd_command_line *line);
} wd_verb;

size_t wd_verb_count(void);
wd_verb wd_verb_at(size_t position);
bool wd_verb_find(const char *name, wd_verb *verb, wd_error *error);

/* One of a verb's arguments. */
typedef struct wd_verb_arg {
    wd_bytes name;
    bool optional;
    bool is_query; /* the query flags may stand for it */
} wd_verb_arg;

/* Takes the next from `*rest`, which starts as `verb->args`. The options are not among them. */
bool wd_verb_next_arg(const wd_verb *verb, const char **rest, wd_verb_arg *arg);

bool wd_verb_takes_query(const wd_verb *verb);
bool wd_line_has_query(const wd_command_line *line);
bool wd_verb_check(const wd_verb *verb, const wd_command_line *line, wd_error *error);

/* Checks the line, runs its verb or prints help, and returns the exit status. */
int wd_verb_run_line(const wd_command_line *line);

int wd_run_method(const wd_verb *verb, const wd_command_line *line);
int wd_run_logs(const wd_verb *verb, const wd_command_line *line);
int wd_run_export(const wd_verb *verb, const wd_command_line *line);
int wd_run_import(const wd_verb *verb, const wd_command_line *line);
int wd_run_diff(const wd_verb *verb, const wd_command_line *line);
int wd_run_backup(const wd_verb *verb, const wd_command_line *line);
int wd_run_upload(const wd_verb *verb, const wd_command_line *line);
int wd_run_verify(const wd_verb *verb, const wd_command_line *line);
int wd_run_salvage(const wd_verb *verb, const wd_command_line *line);
int wd_run_shell(const wd_verb *verb, const wd_command_line *line);
int wd_run_top(const wd_verb *verb, const wd_command_line *line);
int wd_run_graph(const wd_verb *verb, const wd_command_line *line);
int wd_run_tree(const wd_verb *verb, const wd_command_line *line);
int wd_run_watch(const wd_verb *verb, const wd_command_line *line);
int wd_run_bench(const wd_verb *verb, const wd_command_line *line);
int wd_run_token(const wd_verb *verb, const wd_command_line *line);
int wd_run_codegen(const wd_verb *verb, const wd_command_line *line);
int wd_run_new(const wd_verb *verb, const wd_command_line *line);
int wd_run_help(const wd_verb *verb, const wd_command_line *line);

#endif
