/* worldctl diff: two exports walked side by side, since both give their entities by id. */
#include <stdio.h>

#include "core/arguments.h"
#include "core/data_search.h"
#include "core/interrupt.h"
#include "output/report.h"
#include "transfer/difference.h"
#include "transfer/export_reader.h"

typedef struct side {
    char *world; /* NULL for the command line's */
    wd_data *point;
    wd_export_reader *source;
    const wd_data *record;
    WD_VECTOR(wd_data *) schema; /* by kind and name */
} side;

typedef struct job {
    side from, to;
    wd_data *options;
    wd_progress progress;
    uint64_t counts[WD_DIFFERENCE_KINDS], schema_count;
    bool json;
} job;

/* WORLD, WORLD@POINT or @POINT, where a point is a tick or else a label. */
static bool read_side(side *self, const char *text, wd_error *error) {
    size_t length = strcspn(text, "@");
    const char *point = text + length + (text[length] == '@');
    if (!*point && (text[length] || !length)) {
        return wd_fail(error, WD_BAD_REQUEST, "'%s' is not WORLD, WORLD@POINT or @POINT", text);
    }
    self->world = length ? strndup(text, length) : NULL;
    if (*point) {
        wd_data *typed = wd_data_parse(point, strlen(point), NULL);
        wd_data_kind kind = wd_data_kind_of(typed);
        self->point = kind == WD_DATA_INTEGER
                          ? wd_data_make(NULL, "{tick: %p}", (void *)typed)
                          : wd_data_make(NULL, "{label: %s}",
                                         kind == WD_DATA_STRING ? wd_data_text(typed) : point);
        wd_data_free(typed);
    }
    return true;
}

static bool read_settings(job *self, const wd_verb *verb, const wd_command_line *line,
                          wd_error *error) {
    self->options = wd_read_options(verb, line, "only select", error);
    const wd_data *only = wd_data_get(self->options, "only");
    for (size_t i = 0; i < wd_data_count(only); i++) {
        if (!wd_words_have("gone new changed", wd_data_text(wd_data_at(only, i)))) {
            return wd_fail(error, WD_BAD_REQUEST, "--only takes gone, new and changed");
        }
    }
    return self->options && read_side(&self->from, line->words.items[0], error) &&
           (line->words.count < 2 || read_side(&self->to, line->words.items[1], error));
}

static void note(job *self, const char *subject_kind, const wd_data *subject, const wd_data *before,
                 const wd_data *after) {
    wd_difference difference = {subject_kind, subject, before, after};
    wd_difference_kind kind = wd_difference_kind_of(&difference);
    const wd_data *only = wd_data_get(self->options, "only");
    if ((!before && !after) || (before && after && wd_data_equal(before, after))) {
        return;
    }
    ++*(strcmp(subject_kind, "entity") == 0 ? &self->counts[kind] : &self->schema_count);
    if (!only || wd_list_has(only, wd_difference_name(kind))) {
        wd_progress_erase(&self->progress);
        wd_difference_print(&difference, self->json);
    }
}

/* The pairs whose keys are in `names`, or with `!among` the others. NULL gives NULL. */
static wd_data *pick(const wd_data *map, const wd_data *names, bool among) {
    if (!map) {
        return NULL;
    }
    const char **keys = wd_alloc_zeroed(wd_data_count(map), sizeof *keys);
    wd_data **values = wd_alloc_zeroed(wd_data_count(map), sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < wd_data_count(map); i++) {
        keys[count] = wd_data_text(wd_data_key(map, i));
        values[count] = (wd_data *)wd_data_at(map, i);
        count += wd_list_has(names, keys[count]) == among;
    }
    wd_data *picked = wd_data_map(keys, values, count);
    free(keys);
    free(values);
    return picked;
}

static int compare_definitions(const void *a, const void *b) {
    const wd_data *x = *(wd_data *const *)a, *y = *(wd_data *const *)b;
    int order = strcmp(wd_data_text(wd_data_get(y, "kind")), wd_data_text(wd_data_get(x, "kind")));
    return order
               ? order
               : strcmp(wd_data_text(wd_data_get(x, "name")), wd_data_text(wd_data_get(y, "name")));
}

static bool read_schema(side *self, wd_error *error) {
    bool good;
    while ((good = wd_export_reader_next(self->source, &self->record, error)) && self->record &&
           !wd_record_is(self->record, "entity")) {
        if (wd_record_is(self->record, "type") || wd_record_is(self->record, "component")) {
            wd_vector_push(&self->schema, wd_data_copy(self->record));
        }
    }
    wd_sort(self->schema.items, self->schema.count, sizeof *self->schema.items,
            compare_definitions);
    return good;
}

static void compare_schemas(job *self) {
    /* A component's id says only in what order it was registered. */
    wd_data *ignored = wd_data_make(NULL, "['kind', 'name', 'id']");
    wd_data **from = self->from.schema.items, **to = self->to.schema.items;
    for (size_t i = 0, j = 0; i < self->from.schema.count || j < self->to.schema.count;) {
        int order = i == self->from.schema.count ? 1
                    : j == self->to.schema.count ? -1
                                                 : compare_definitions(&from[i], &to[j]);
        const wd_data *record = order <= 0 ? from[i] : to[j];
        wd_data *before = order <= 0 ? pick(from[i++], ignored, false) : NULL;
        wd_data *after = order >= 0 ? pick(to[j++], ignored, false) : NULL;
        note(self, wd_data_text(wd_data_get(record, "kind")), wd_data_get(record, "name"), before,
             after);
        wd_data_free(before);
        wd_data_free(after);
    }
    wd_data_free(ignored);
}

static bool has_component(const side *self, const wd_data *name) {
    return wd_item_named(wd_data_get(wd_export_reader_schema(self->source), "components"),
                         wd_data_text(name)) != NULL;
}

/* A misspelt name must not pass for "nothing changed". */
static bool check_selection(const job *self, const wd_data *names, wd_error *error) {
    for (size_t i = 0; i < wd_data_count(names); i++) {
        const wd_data *name = wd_data_at(names, i);
        if (!has_component(&self->from, name) && !has_component(&self->to, name)) {
            return wd_fail(error, WD_NO_SUCH_COMPONENT, "neither side has a component '%s'",
                           wd_data_text(name));
        }
    }
    return true;
}

static void compare_entity(job *self, const wd_data *from, const wd_data *to) {
    const wd_data *id = wd_data_get(from ? from : to, "id");
    const wd_data *names = wd_data_get(self->options, "select");
    if (!names) {
        note(self, "entity", id, wd_data_get(from, "values"), wd_data_get(to, "values"));
        return;
    }
    wd_data *before = pick(wd_data_get(from, "values"), names, true);
    wd_data *after = pick(wd_data_get(to, "values"), names, true);
    if (wd_data_count(before) || wd_data_count(after)) {
        note(self, "entity", id, before, after);
    }
    wd_data_free(before);
    wd_data_free(after);
}

static uint64_t entity_of(const side *self) {
    return wd_record_is(self->record, "entity") ? wd_data_uint(wd_data_get(self->record, "id"))
                                                : UINT64_MAX;
}

static bool compare(job *self, wd_error *error) {
    side *from = &self->from, *to = &self->to;
    const wd_data *names = wd_data_get(self->options, "select");
    if (!read_schema(from, error) || !read_schema(to, error) ||
        !check_selection(self, names, error)) {
        return false;
    }
    if (!names) {
        compare_schemas(self);
    }
    for (;;) {
        uint64_t old = entity_of(from), new = entity_of(to);
        if (old == UINT64_MAX && new == UINT64_MAX) {
            return true;
        }
        compare_entity(self, old <= new ? from->record : NULL, new <= old ? to->record : NULL);
        if ((old <= new && !wd_export_reader_next(from->source, &from->record, error)) ||
            (new <= old && !wd_export_reader_next(to->source, &to->record, error))) {
            return false;
        }
    }
}

static bool open_side(job *self, side *which, const wd_command_line *line, wd_error *error) {
    which->source = wd_export_reader_open(line, which->world, which->point, &self->progress, error);
    return which->source != NULL;
}

static void free_side(side *self) {
    wd_export_reader_close(self->source);
    for (size_t i = 0; i < self->schema.count; i++) {
        wd_data_free(self->schema.items[i]);
    }
    wd_vector_free(&self->schema);
    wd_data_free(self->point);
    free(self->world);
}

static int run_diff(const wd_verb *verb, const wd_command_line *line) {
    job self = {.json = wd_line_switch(line, "json"),
                .progress = wd_progress_begin("comparing", "entities read")};
    wd_error error;
    wd_interrupt_defer();
    bool understood = read_settings(&self, verb, line, &error);
    /* With one side given, the other is the present of its world. */
    if (understood && line->words.count == 1 && self.from.point && self.from.world) {
        self.to.world = wd_strdup(self.from.world);
    }
    bool good = understood && open_side(&self, &self.from, line, &error) &&
                open_side(&self, &self.to, line, &error) && compare(&self, &error);
    wd_progress_erase(&self.progress);
    free_side(&self.from);
    free_side(&self.to);
    wd_data_free(self.options);
    (void)fflush(stdout);
    wd_interrupt_obey();
    if (!good) {
        return understood ? wd_report_failure(line, &error, NULL) : wd_report_usage(verb, &error);
    }
    wd_report("entities: %" PRIu64 " gone, %" PRIu64 " new, %" PRIu64 " changed%s",
              self.counts[WD_GONE], self.counts[WD_ADDED], self.counts[WD_CHANGED],
              self.schema_count ? "; the schemas differ" : "");
    return WD_EXIT_OK;
}

const wd_verb wd_verb_diff = {
    .name = "diff",
    .summary = "Compare two worlds or kept points",
    .args = WD_PARAMETERS(
        WD_PARAMETER("from", WD_TAKES_TEXT, "SIDE",
                     "WORLD, WORLD@LABEL, WORLD@TICK, @LABEL or @TICK", WD_COMPLETES_POINTS),
        WD_PARAMETER("to", WD_TAKES_TEXT, "SIDE", "The same; the present if left out",
                     WD_COMPLETES_POINTS, .is_optional = true)),
    .options = WD_PARAMETERS(
        WD_PARAMETER("only", WD_TAKES_LIST, "gone|new|changed", "Only these kinds of difference"),
        WD_PARAMETER_query_select),
    .examples = WD_EXAMPLES("@launch --only gone", "main@launch trial --select Health,Gold"),
    .run = run_diff,
};
