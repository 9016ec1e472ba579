#include "verbs/help.h"

#include "output/report.h"
#include "verbs/verbs.h"

enum { VERB_COLUMNS = 16, PARAMETER_COLUMNS = 24 };

static void finish_line(FILE *out, size_t used_columns, const char *help) {
    bool fits = used_columns < PARAMETER_COLUMNS;
    int gap = PARAMETER_COLUMNS - (fits ? (int)used_columns : 0);
    (void)fprintf(out, "%s%*s%s\n", fits ? "" : "\n", *help ? gap : 0, "", help);
}

static void print_options(FILE *out, const char *heading, const wd_parameter *options) {
    (void)fprintf(out, "\n%s\n", heading);
    for (const wd_parameter *it = options; it->name; it++) {
        int used = fprintf(out, "  %s%s%s", wd_flag_spelling(it->name).text,
                           *it->placeholder ? " " : "", it->placeholder);
        finish_line(out, (size_t)used, it->help);
    }
}

void wd_help_overview(FILE *out) {
    (void)fputs("Usage: worldctl [OPTION...] VERB [ARGUMENT...]\n\nWith no verb, on a terminal, it "
                "opens a shell.\n\nVerbs:\n",
                out);
    for (size_t i = 0; wd_verb_at(i); i++) {
        (void)fprintf(out, "  %-*s%s\n", VERB_COLUMNS, wd_verb_at(i)->name, wd_verb_at(i)->summary);
    }
    print_options(out, "Options, before or after the verb:", wd_common_options);
    (void)fputs("\nFor example:\n"
                "  worldctl query --all Position,Health --where 'Health.value<50'\n"
                "  worldctl create '{\"Position\": {\"x\": 1, \"y\": 2}, \"Goblin\": true}'\n"
                "  worldctl help query\n",
                out);
}

void wd_help_verb(const wd_verb *verb) {
    wd_verb_print_usage(stdout, verb);
    printf("\n%s.\n%s", verb->summary, verb->args ? "\n" : "");
    for (const wd_parameter *it = verb->args; it && it->name; it++) {
        finish_line(stdout, (size_t)printf("  %s", wd_argument_spelling(it->name).text), it->help);
    }
    const wd_parameter *query = wd_verb_query(verb);
    if (query) {
        print_options(stdout,
                      query->kind == WD_TAKES_QUERY ? "An entity matches if:"
                                                    : "In place of TARGET, each entity where:",
                      wd_query_options);
    }
    if (verb->options) {
        print_options(stdout, "Options:", verb->options);
    }
    puts("\nFor example:");
    for (const char *const *example = verb->examples; *example; example++) {
        printf("  worldctl %s%s%s\n", verb->name, **example ? " " : "", *example);
    }
}

static int run_help(const wd_verb *verb, const wd_command_line *line) {
    (void)verb;
    if (line->words.count == 0) {
        wd_help_overview(stdout);
        return WD_EXIT_OK;
    }
    wd_error error;
    const wd_verb *subject = wd_verb_find(line->words.items[0], &error);
    if (!subject) {
        return wd_report_usage(NULL, &error);
    }
    wd_help_verb(subject);
    return WD_EXIT_OK;
}

const wd_verb wd_verb_help = {
    .name = "help",
    .summary = "Describe a verb",
    .args = WD_PARAMETERS(WD_PARAMETER("verb", WD_TAKES_TEXT, "VERB",
                                       "One of those that 'worldctl help' lists",
                                       WD_COMPLETES_VERBS, .is_optional = true)),
    .examples = WD_EXAMPLES("query"),
    .run = run_help,
};
