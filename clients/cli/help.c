#include "help.h"

#include <ctype.h>

#include "parameters.h"
#include "protocol/object.h"
#include "report.h"

enum { VERB_COLUMNS = 16, PARAMETER_COLUMNS = 24 };

static void print_capitals(FILE *out, wd_bytes name) {
    for (size_t i = 0; i < name.size; i++) {
        (void)fputc(toupper(((const unsigned char *)name.data)[i]), out);
    }
}

static void finish_line(FILE *out, size_t used_columns, const char *help) {
    int gap = used_columns < PARAMETER_COLUMNS ? PARAMETER_COLUMNS - (int)used_columns : 1;
    (void)fprintf(out, "%*s%s\n", *help ? gap : 0, "", help);
}

static void print_flags(FILE *out, const char *heading, const char *names) {
    wd_bytes name;
    if (*names) {
        (void)fprintf(out, "\n%s\n", heading);
    }
    while (wd_next_word(&names, &name)) {
        const wd_parameter *parameter = wd_parameter_named(name);
        int used = fprintf(out, "  %s%s%s", wd_flag_spelling(name).text,
                           *parameter->placeholder ? " " : "", parameter->placeholder);
        finish_line(out, (size_t)used, parameter->help);
    }
}

void wd_help_overview(FILE *out) {
    (void)fputs("Usage: worldctl [OPTION...] VERB [ARGUMENT...]\n\nVerbs:\n", out);
    for (size_t i = 0; i < wd_verb_count(); i++) {
        wd_verb verb = wd_verb_at(i);
        (void)fprintf(out, "  %-*s%s\n", VERB_COLUMNS, verb.name, verb.summary);
    }
    print_flags(out, "Options, before or after the verb:", WD_COMMON_FLAGS);
    (void)fputs("\nFor example:\n"
                "  worldctl query --all Position,Health --where 'Health.value<50'\n"
                "  worldctl create '{\"Position\": {\"x\": 1, \"y\": 2}, \"Goblin\": true}'\n"
                "  worldctl help query\n",
                out);
}

void wd_help_usage(FILE *out, const wd_verb *verb) {
    (void)fprintf(out, "Usage: worldctl %s", verb->name);
    wd_verb_arg arg;
    for (const char *rest = verb->args; wd_verb_next_arg(verb, &rest, &arg);) {
        (void)fputs(arg.optional ? " [" : " ", out);
        print_capitals(out, arg.name);
        (void)fputs(arg.optional ? "]" : "", out);
    }
    (void)fputs(*verb->options || wd_verb_takes_query(verb) ? " [OPTION...]\n" : "\n", out);
}

void wd_help_verb(const wd_verb *verb) {
    wd_help_usage(stdout, verb);
    printf("\n%s.\n", verb->summary);
    const char *gap = "\n";
    wd_verb_arg arg;
    for (const char *rest = verb->args; wd_verb_next_arg(verb, &rest, &arg);) {
        const char *help = wd_parameter_named(arg.name)->help;
        if (*help) {
            printf("%s  ", gap);
            print_capitals(stdout, arg.name);
            finish_line(stdout, 2 + arg.name.size, help);
            gap = "";
        }
    }
    if (wd_verb_takes_query(verb)) {
        print_flags(stdout,
                    wd_words_have(verb->args, "query") ? "An entity matches if:"
                                                       : "In place of TARGET, each entity where:",
                    WD_QUERY_FLAGS);
    }
    print_flags(stdout, "Options:", verb->options);
}

int wd_run_help(const wd_verb *verb, const wd_command_line *line) {
    (void)verb;
    wd_verb subject;
    wd_error error;
    if (line->words.count == 0) {
        wd_help_overview(stdout);
    } else if (wd_verb_find(line->words.items[0], &subject, &error)) {
        wd_help_verb(&subject);
    } else {
        return wd_report_usage(NULL, &error);
    }
    return WD_EXIT_OK;
}
