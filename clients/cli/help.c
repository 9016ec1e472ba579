#include "help.h"

#include <ctype.h>

#include "examples.h"
#include "output/report.h"
#include "parameters.h"
#include "protocol/object.h"

enum { VERB_COLUMNS = 16, PARAMETER_COLUMNS = 24 };

wd_spelling wd_help_capitals(wd_bytes name) {
    wd_spelling capitals = {0};
    for (size_t i = 0; i < WD_MIN(name.size, sizeof capitals.text - 1); i++) {
        capitals.text[i] = (char)toupper(((const unsigned char *)name.data)[i]);
    }
    return capitals;
}

static void finish_line(FILE *out, size_t used_columns, const char *help) {
    bool fits = used_columns < PARAMETER_COLUMNS;
    int gap = PARAMETER_COLUMNS - (fits ? (int)used_columns : 0);
    (void)fprintf(out, "%s%*s%s\n", fits ? "" : "\n", *help ? gap : 0, "", help);
}

static void print_flags(FILE *out, const char *verb, const char *heading, const char *names) {
    wd_bytes name;
    if (*names) {
        (void)fprintf(out, "\n%s\n", heading);
    }
    while (wd_next_word(&names, &name)) {
        const wd_parameter *parameter = wd_parameter_of(verb, name);
        int used = fprintf(out, "  %s%s%s", wd_flag_spelling(name).text,
                           *parameter->placeholder ? " " : "", parameter->placeholder);
        finish_line(out, (size_t)used, parameter->help);
    }
}

void wd_help_overview(FILE *out) {
    (void)fputs("Usage: worldctl [OPTION...] VERB [ARGUMENT...]\n\nWith no verb, on a terminal, it "
                "opens a shell.\n\nVerbs:\n",
                out);
    for (size_t i = 0; i < wd_verb_count(); i++) {
        wd_verb verb = wd_verb_at(i);
        (void)fprintf(out, "  %-*s%s\n", VERB_COLUMNS, verb.name, verb.summary);
    }
    print_flags(out, "", "Options, before or after the verb:", WD_COMMON_FLAGS);
    (void)fputs("\nFor example:\n"
                "  worldctl query --all Position,Health --where 'Health.value<50'\n"
                "  worldctl create '{\"Position\": {\"x\": 1, \"y\": 2}, \"Goblin\": true}'\n"
                "  worldctl help query\n",
                out);
}

void wd_help_synopsis(FILE *out, const wd_verb *verb) {
    (void)fputs(verb->name, out);
    wd_verb_arg arg;
    for (const char *rest = verb->args; wd_verb_next_arg(verb, &rest, &arg);) {
        (void)fprintf(out, arg.optional ? " [%s]" : " %s", wd_help_capitals(arg.name).text);
    }
    (void)fputs(*verb->options || wd_verb_takes_query(verb) ? " [OPTION...]" : "", out);
}

void wd_help_usage(FILE *out, const wd_verb *verb) {
    (void)fputs("Usage: worldctl ", out);
    wd_help_synopsis(out, verb);
    (void)fputc('\n', out);
}

void wd_help_verb(const wd_verb *verb) {
    wd_help_usage(stdout, verb);
    printf("\n%s.\n", verb->summary);
    const char *gap = "\n";
    wd_verb_arg arg;
    for (const char *rest = verb->args; wd_verb_next_arg(verb, &rest, &arg);) {
        const char *help = wd_parameter_of(verb->name, arg.name)->help;
        if (*help) {
            printf("%s  %s", gap, wd_help_capitals(arg.name).text);
            finish_line(stdout, 2 + arg.name.size, help);
            gap = "";
        }
    }
    if (wd_verb_takes_query(verb)) {
        print_flags(stdout, verb->name,
                    wd_words_have(verb->args, "query") ? "An entity matches if:"
                                                       : "In place of TARGET, each entity where:",
                    WD_QUERY_FLAGS);
    }
    print_flags(stdout, verb->name, "Options:", verb->options);
    puts("\nFor example:");
    for (const char *at = wd_examples_of(verb->name); *at; at = strchr(at, '\n') + 1) {
        printf("  worldctl %s%.*s\n", verb->name, (int)strcspn(at, "\n"), at);
    }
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
