/* worldctl graph: the systems by cut, and what each runs after. */
#include <stdio.h>

#include "output/display.h"
#include "output/report.h"
#include "output/table.h"
#include "remote/daemon.h"

static uint64_t cut_of(const wd_data *system) {
    return wd_data_uint(wd_data_get(system, "cut"));
}

static uint64_t count_cuts(const wd_data *systems) {
    uint64_t count = 0;
    for (size_t i = 0; i < wd_data_count(systems); i++) {
        count = WD_MAX(count, cut_of(wd_data_at(systems, i)) + 1);
    }
    return WD_MIN(count, wd_data_count(systems));
}

static const char *state_of(const wd_data *system) {
    return !wd_data_bool(wd_data_get(system, "enabled")) ? "off"
           : wd_data_uint(wd_data_get(system, "errors")) ? "has failed"
                                                         : "on";
}

static void print_text(const wd_data *systems) {
    wd_text_table table =
        wd_text_table_headed((const char *[]){"cut", "system", "mean_us", "state", "after"}, 5);
    for (uint64_t cut = 0, cuts = count_cuts(systems); cut < cuts; cut++) {
        char label[24];
        (void)snprintf(label, sizeof label, "%" PRIu64, cut);
        for (size_t i = 0; i < wd_data_count(systems); i++) {
            const wd_data *system = wd_data_at(systems, i);
            if (cut_of(system) == cut) {
                wd_text_table_add_text(&table, label);
                wd_text_table_add(&table, wd_data_get(system, "name"));
                wd_text_table_add_figure(&table, "mean_us", wd_data_get(system, "mean_us"));
                wd_text_table_add_text(&table, state_of(system));
                wd_text_table_add_figure(&table, "after", wd_data_get(system, "after"));
                label[0] = '\0';
            }
        }
    }
    wd_text_table_print(&table);
}

static void print_node(const wd_data *name) {
    wd_buffer text = {0};
    wd_display_text(&text, (wd_bytes){wd_data_text(name), wd_data_size_bytes(name)});
    putchar('"');
    for (size_t i = 0; i < text.size; i++) {
        printf("%s%c", text.data[i] == '"' || text.data[i] == '\\' ? "\\" : "", text.data[i]);
    }
    putchar('"');
    wd_buffer_free(&text);
}

static void print_dot(const wd_data *systems) {
    puts("digraph systems {\n  node [shape=box];");
    for (uint64_t cut = 0, cuts = count_cuts(systems); cut < cuts; cut++) {
        printf("  subgraph cut_%" PRIu64 " {\n    rank=same;\n", cut);
        for (size_t i = 0; i < wd_data_count(systems); i++) {
            const wd_data *system = wd_data_at(systems, i);
            if (cut_of(system) == cut) {
                printf("    ");
                print_node(wd_data_get(system, "name"));
                printf(" [label=\"\\N\\n%.1f µs\"%s%s];\n",
                       wd_data_float(wd_data_get(system, "mean_us")),
                       wd_data_bool(wd_data_get(system, "enabled")) ? "" : ", style=dashed",
                       wd_data_uint(wd_data_get(system, "errors")) ? ", color=red" : "");
            }
        }
        puts("  }");
    }
    for (size_t i = 0; i < wd_data_count(systems); i++) {
        const wd_data *system = wd_data_at(systems, i), *after = wd_data_get(system, "after");
        for (size_t j = 0; j < wd_data_count(after); j++) {
            printf("  ");
            print_node(wd_data_at(after, j));
            printf(" -> ");
            print_node(wd_data_get(system, "name"));
            puts(";");
        }
    }
    puts("}");
}

static int run_graph(const wd_verb *verb, const wd_command_line *line) {
    const char *format = wd_line_flag(line, "format");
    wd_error error;
    if (format && !wd_words_have("text dot", format)) {
        wd_fail(&error, WD_BAD_REQUEST, "--format is text or dot");
        return wd_report_usage(verb, &error);
    }
    int status = WD_EXIT_OK;
    wd_client *client =
        wd_daemon_connect(verb, line, (wd_client_def){.no_reconnect = true}, &status);
    if (!client) {
        return status;
    }
    wd_data *systems = wd_client_call(client, &error, "systems()");
    if (!systems) {
        status = wd_report_failure(line, &error, NULL);
    } else if (wd_line_switch(line, "json")) {
        wd_display_json(systems);
    } else if (format && strcmp(format, "dot") == 0) {
        print_dot(systems);
    } else if (wd_data_count(systems)) {
        print_text(systems);
    } else {
        wd_report("this world has no systems");
    }
    wd_data_free(systems);
    wd_client_close(client);
    return status;
}

const wd_verb wd_verb_graph = {
    .name = "graph",
    .summary = "Show the systems by cut, and what each runs after",
    .options =
        WD_PARAMETERS(WD_PARAMETER("format", WD_TAKES_TEXT, "text|dot", "dot is for Graphviz")),
    .examples = WD_EXAMPLES("", "--format dot > systems.dot"),
    .run = run_graph,
};
