#include "verbs/verbs.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "output/report.h"
#include "protocol/methods.h"
#include "verbs/help.h"

/* Those that no method is named after. */
static const wd_verb *const other_verbs[] = {
    &wd_verb_diff,  &wd_verb_upload,  &wd_verb_verify, &wd_verb_salvage, &wd_verb_shell,
    &wd_verb_top,   &wd_verb_graph,   &wd_verb_tree,   &wd_verb_watch,   &wd_verb_bench,
    &wd_verb_token, &wd_verb_codegen, &wd_verb_new,    &wd_verb_help,    NULL};

const wd_verb *wd_verb_at(size_t position) {
    return position < WD_METHOD_COUNT ? wd_method_verbs[position]
                                      : other_verbs[position - WD_METHOD_COUNT];
}

const wd_verb *wd_verb_find(const char *name, wd_error *error) {
    wd_hint hint = {.wrong = wd_bytes_of(name)};
    const wd_verb *verb;
    for (size_t i = 0; (verb = wd_verb_at(i)); i++) {
        if (strcmp(wd_flag_spelling(verb->name).text, wd_flag_spelling(name).text) == 0) {
            return verb;
        }
        wd_hint_offer(&hint, verb->name);
    }
    wd_fail(error, WD_UNKNOWN_METHOD, "unknown verb '%s'%s", name, wd_hint_words(&hint));
    return NULL;
}

/* Before the verb, an option means what it does to the first verb that has it. */
bool wd_verbs_is_switch(const char *verb, const char *name) {
    const wd_verb *named = verb ? wd_verb_find(verb, NULL) : NULL;
    const wd_parameter *option = named ? wd_verb_option(named, name) : NULL;
    for (size_t i = 0; !option && wd_verb_at(i); i++) {
        option = wd_verb_option(wd_verb_at(i), name);
    }
    return option ? option->kind == WD_TAKES_NOTHING : strcmp(name, "version") == 0;
}

static int run(const wd_command_line *line) {
    wd_error error;
    bool wants_help = wd_line_switch(line, "help");
    if (wd_line_switch(line, "version")) {
        puts("worldctl " WORLDD_VERSION);
        return WD_EXIT_OK;
    }
    if (!line->verb && (wants_help || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))) {
        if (!wd_verb_check(&wd_verb_help, line, &error)) {
            return wd_report_usage(NULL, &error);
        }
        wd_help_overview(wants_help ? stdout : stderr);
        return wants_help ? WD_EXIT_OK : WD_EXIT_USAGE;
    }
    const wd_verb *verb = line->verb ? wd_verb_find(line->verb, &error) : &wd_verb_shell;
    if (!verb) {
        return wd_report_usage(NULL, &error);
    }
    if (wants_help) {
        wd_help_verb(verb);
        return WD_EXIT_OK;
    }
    return wd_verb_check(verb, line, &error) ? verb->run(verb, line)
                                             : wd_report_usage(verb, &error);
}

int wd_verb_run_line(const wd_command_line *line) {
    int status = run(line);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        wd_report("cannot write the output: %s", strerror(errno));
        return WD_EXIT_REFUSED;
    }
    return status;
}
