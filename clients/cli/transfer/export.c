/* worldctl export. */
#include "transfer/export.h"

#include <strings.h>
#include <unistd.h>

#include "core/arguments.h"
#include "core/interrupt.h"
#include "output/report.h"
#include "transfer/export_reader.h"

typedef struct job {
    const wd_text_table_format *tables; /* NULL for JSON Lines */
    wd_data *point, *choice;
    wd_output_file file;
    wd_export_reader *source;
} job;

static bool write_lines(job *self, wd_error *error) {
    for (const wd_data *record; wd_export_reader_next(self->source, &record, error);) {
        if (!record) {
            return true;
        }
        char *json = wd_data_json(record);
        (void)fputs(json, self->file.stream);
        (void)fputc('\n', self->file.stream);
        free(json);
        if (!wd_output_check(&self->file, error)) {
            break;
        }
    }
    return false;
}

static bool write_tables(job *self, wd_error *error) {
    wd_columns columns = {0};
    const wd_data *record, *names = wd_data_get(self->choice, "select");
    bool good;
    while ((good = wd_export_reader_next(self->source, &record, error)) && record &&
           !wd_record_is(record, "entity")) {
        wd_columns_learn(&columns, record);
    }
    wd_columns_learn_builtins(&columns, wd_export_reader_schema(self->source));
    good = good && (!names || wd_columns_select(&columns, names, error));
    void *state = good ? self->tables->begin(&self->file, &columns, error) : NULL;
    while (state && good && wd_record_is(record, "entity")) {
        const wd_data *values = wd_data_get(record, "values");
        bool wanted = !names;
        for (size_t i = 0; !wanted && i < wd_data_count(values); i++) {
            wanted = wd_columns_find(&columns, wd_data_key(values, i)) != NULL;
        }
        good = (!wanted ||
                self->tables->add(state, wd_data_uint(wd_data_get(record, "id")), values, error)) &&
               wd_export_reader_next(self->source, &record, error);
    }
    good = state && self->tables->end(state, good, error);
    wd_columns_free(&columns);
    return good;
}

static const char *format_by_name(const char *path) {
    const char *ending = path ? strrchr(path, '.') : NULL;
    if (ending && (!strcasecmp(ending, ".sqlite") || !strcasecmp(ending, ".sqlite3") ||
                   !strcasecmp(ending, ".db"))) {
        return "sqlite";
    }
    return ending && !strcasecmp(ending, ".csv") ? "csv" : "jsonl";
}

static bool read_settings(job *self, const wd_verb *verb, const wd_command_line *line,
                          const char *path, wd_error *error) {
    const char *format = wd_line_flag(line, "format");
    format = format ? format : format_by_name(path);
    if (!wd_words_have("jsonl sqlite csv", format)) {
        return wd_fail(error, WD_BAD_REQUEST, "--format is jsonl, sqlite or csv");
    }
    self->tables = strcmp(format, "sqlite") == 0 ? &wd_sqlite_format
                   : strcmp(format, "csv") == 0  ? &wd_csv_format
                                                 : NULL;
    if (self->tables == &wd_sqlite_format && (!path || strcmp(path, "-") == 0)) {
        return wd_fail(error, WD_BAD_REQUEST, "--format sqlite needs a file to write");
    }
    if (!self->tables && wd_line_flag(line, "select")) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "JSON Lines hold a whole world: --select is for --format sqlite or csv");
    }
    self->point = wd_read_options(verb, line, "label tick", error);
    self->choice = self->point ? wd_read_options(verb, line, "select", error) : NULL;
    return self->choice != NULL;
}

static int export(job *self, const wd_command_line *line, const char *path) {
    wd_error error;
    wd_interrupt_defer();
    if (!wd_output_open(&self->file, path, wd_line_switch(line, "force"), &error)) {
        return wd_report_failure(line, &error, NULL);
    }
    wd_progress progress = wd_progress_begin("exporting", "entities");
    progress.enabled &= !isatty(fileno(self->file.stream));
    self->source = wd_export_reader_open(line, NULL, self->point, &progress, &error);
    bool good = self->source && (self->tables ? write_tables : write_lines)(self, &error);
    wd_progress_erase(&progress);
    wd_export_reader_close(self->source);
    if (!wd_output_close(&self->file, good, &error)) {
        wd_interrupt_obey();
        return wd_report_failure(line, &error, NULL);
    }
    if (self->file.name == path) {
        wd_report("wrote %s, from a world of %" PRIu64 " entit%s", path, progress.count,
                  progress.count == 1 ? "y" : "ies");
    }
    return WD_EXIT_OK;
}

static int run_export(const wd_verb *verb, const wd_command_line *line) {
    const char *path = line->words.count ? line->words.items[0] : NULL;
    job self = {0};
    wd_error error;
    int status = read_settings(&self, verb, line, path, &error) ? export(&self, line, path)
                                                                : wd_report_usage(verb, &error);
    wd_data_free(self.point);
    wd_data_free(self.choice);
    return status;
}

const wd_verb wd_verb_export = {
    .name = "export",
    .summary = "Write the whole world as JSON Lines, SQLite or CSV",
    .args = WD_PARAMETERS(WD_PARAMETER("file", WD_TAKES_TEXT, "FILE",
                                       "Where to write; standard output if left out",
                                       WD_COMPLETES_FILES, .is_optional = true)),
    .options =
        WD_PARAMETERS(WD_PARAMETER("format", WD_TAKES_TEXT, "jsonl|sqlite|csv",
                                   "By FILE's ending, else jsonl: the one that import reads"),
                      WD_PARAMETER_query_select, WD_PARAMETER_fork_label, WD_PARAMETER_fork_tick,
                      WD_PARAMETER("force", WD_TAKES_NOTHING, "", "Replace a file that is there")),
    .examples = WD_EXAMPLES("world.jsonl", "world.sqlite --label launch",
                            "--format csv --select Player,Score"),
    .run = run_export,
};
