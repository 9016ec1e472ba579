/* Run by the build: writes the man pages, and worldd's bash completion, from the tables. */
#include <stdio.h>

#include "options.h"
#include "protocol/limits.h"
#include "verbs/verbs.h"

static void print_roff(wd_bytes text) {
    printf("\\&");
    for (const char *at = text.data; at < (const char *)text.data + text.size; at++) {
        const char *escape = *at == '-'    ? "\\-"
                             : *at == '\'' ? "\\(aq"
                             : *at == '\\' ? "\\e"
                                           : NULL;
        printf("%.*s", escape ? (int)strlen(escape) : 1, escape ? escape : at);
    }
}

static void print_line(const char *text) {
    print_roff(wd_bytes_of(text));
    putchar('\n');
}

static void print_head(const char *title, const char *name, const char *purpose,
                       const char *usage) {
    printf(".TH %s 1 \"\" \"worldd " WORLDD_VERSION "\"\n.ad l\n.nh\n.SH NAME\n%s \\- %s\n"
           ".SH SYNOPSIS\n.B %s\n%s\n",
           title, name, purpose, name, usage);
}

static void print_term(const char *term, const char *argument, const char *help) {
    printf(".TP\n\\fB");
    print_roff(wd_bytes_of(term));
    printf("\\fR%s\\fI", *term && *argument ? " " : "");
    print_roff(wd_bytes_of(argument));
    puts("\\fR");
    print_line(help);
}

static void print_options(const wd_parameter *options) {
    for (const wd_parameter *it = options; it && it->name; it++) {
        print_term(wd_flag_spelling(it->name).text, it->placeholder, it->help);
    }
}

static void print_verb(const wd_verb *verb) {
    printf(".SS \"");
    wd_verb_print_synopsis(stdout, verb);
    printf("\"\n%s.%s\n", verb->summary, wd_verb_query(verb) ? " See QUERIES." : "");
    for (const wd_parameter *it = verb->args; it && it->name; it++) {
        print_term("", wd_argument_spelling(it->name).text, it->help);
    }
    print_options(verb->options);
    puts(".PP\n.EX");
    for (const char *const *example = verb->examples; *example; example++) {
        printf("$ worldctl %s%s", verb->name, **example ? " " : "");
        print_line(*example);
    }
    puts(".EE");
}

static void print_worldctl_page(void) {
    print_head("WORLDCTL", "worldctl", "look into the worlds of a worldd daemon, and change them",
               "[OPTION...] [VERB [ARGUMENT...]]");
    puts(".SH DESCRIPTION");
    print_line("Each method of the daemon is a verb. With no verb, on a terminal, worldctl opens a "
               "shell. A value is JSON, in which keys need no quotes; a bare word is a string, a "
               "list may be written A,B,C, and - reads JSON from standard input.");
    puts(".SH OPTIONS");
    print_options(wd_common_options);
    puts(".SH QUERIES\nThese stand for a QUERY or a TARGET. An entity matches if:");
    print_options(wd_query_options);
    puts(".SH VERBS");
    for (size_t i = 0; wd_verb_at(i); i++) {
        print_verb(wd_verb_at(i));
    }
    puts(".SH ENVIRONMENT");
    print_term("WORLDD_SERVER, WORLDD_WORLD, WORLDD_TOKEN, WORLDD_CA_FILE", "",
               "Stand for the options of those names");
    print_term("NO_COLOR", "", "Turns colour off");
    puts(".SH FILES");
    print_term("~/.worldctl_history", "", "The shell's history");
    puts(".SH EXIT STATUS\n0, or 1 if the daemon refuses or cannot be reached, or 2 for wrong "
         "usage.");
    puts(".SH SEE ALSO\n.BR worldd (1)");
}

static void print_worldd_page(void) {
    print_head("WORLDD", "worldd", "a networked server of ECS worlds", "[FLAG...]");
    puts(".SH DESCRIPTION");
    print_line("Runs games' worlds, stores them, and serves them by TCP, WebSocket and HTTP on one "
               "port. SIGTERM or SIGINT stops it cleanly.");
    print_line("A setting such as --tick-rate 60 is also WORLDD_TICK_RATE=60 in the environment, "
               "and {\"tick-rate\": 60} in the --config file.");
    puts(".SH OPTIONS");
    for (const wd_option *option = wd_options; option->name; option++) {
        print_term(wd_flag_spelling(option->name).text, option->argument ? option->argument : "",
                   option->help);
        if (option->usual) {
            printf("(default ");
            print_roff(wd_bytes_of(option->usual));
            puts(")");
        }
    }
    puts(".SH LIMITS\nThe names that \\fB\\-\\-limit\\fR takes, and their defaults:\n.PP\n.EX");
#define PRINT_LIMIT(name, usual, highest) printf("%-30s %12" PRIu64 "\n", #name, (uint64_t)(usual));
    WD_LIMITS(PRINT_LIMIT)
    puts(".EE\n.SH SEE ALSO\n.BR worldctl (1)");
}

static void print_worldd_completion(void) {
#define LIMIT_WORD(name, usual, highest) #name "= "
    puts("# shellcheck shell=bash\n_worldd() {\n    local reply=(-W '");
    for (const wd_option *option = wd_options; option->name; option++) {
        printf("        --%s\n", option->name);
    }
    puts("    ')\n    case $3 in");
    for (const wd_option *option = wd_options; option->name; option++) {
        if (!option->argument) {
            continue;
        }
        const char *action = option->kind == WD_OPTION_LIMIT
                                 ? "compopt -o nospace; reply=(-W '" WD_LIMITS(LIMIT_WORD) "')"
                             : strcmp(option->argument, "DIR") == 0  ? "compopt -o dirnames; return"
                             : strcmp(option->argument, "FILE") == 0 ? "compopt -o default; return"
                                                                     : "return";
        printf("    --%s) %s ;;\n", option->name, action);
    }
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen \"${reply[@]}\" -- \"$2\")\n}\n"
         "complete -F _worldd worldd");
}

int main(void) {
    static const struct {
        const char *path;
        void (*print)(void);
    } files[] = {{"worldctl.1", print_worldctl_page},
                 {"worldd.1", print_worldd_page},
                 {"worldd.bash", print_worldd_completion}};
    for (size_t i = 0; i < WD_COUNT(files); i++) {
        if (!freopen(files[i].path, "w", stdout) || (files[i].print(), fflush(stdout) != 0)) {
            perror(files[i].path);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
