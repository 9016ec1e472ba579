/* worldctl salvage: copies what is sound in a damaged data folder into a new one. */
#include "persistence/salvage.h"

#include <stdio.h>

#include "output/display.h"
#include "output/report.h"
#include "stores/inspection.h"

typedef struct salvaging {
    wd_folder *from;
    wd_backup_writer *to;
    wd_progress progress;
    WD_VECTOR(wd_data *) outcomes;
    wd_buffer lines;
    size_t lost_count;
} salvaging;

static void note_outcome(salvaging *self, const wd_inspection *look, uint64_t tick) {
    size_t saved = look->sound_points.count;
    wd_data *end = saved ? wd_data_make(NULL, "%" PRIu64, tick) : NULL;
    wd_data *outcome = wd_data_make(NULL, "{world: %s, tick: %p, points: %zu, faults: %zu}",
                                    look->world, (void *)end, saved, look->damage.count);
    wd_vector_push(&self->outcomes, outcome);
    wd_data_free(end);
    wd_display_text(&self->lines, wd_bytes_of(look->world));
    if (!saved) {
        self->lost_count++;
        wd_buffer_printf(&self->lines, ": left out, since no kept point is sound\n");
    } else if (!look->damage.count) {
        wd_buffer_printf(&self->lines, ": copied whole\n");
    } else {
        wd_buffer_printf(&self->lines,
                         ": saved up to tick %" PRIu64 ", with %zu of %zu kept points\n", tick,
                         saved, look->points.count);
    }
}

static bool salvage_world(salvaging *self, const char *world, wd_error *error) {
    wd_inspection look = wd_inspect(self->from, world, &self->progress);
    uint64_t tick = 0;
    bool copied = !look.sound_points.count ||
                  wd_salvage_store(self->to, self->from, world, &look.sound_points, &tick, error);
    note_outcome(self, &look, tick);
    wd_inspection_free(&look);
    return copied;
}

static bool salvage_folder(salvaging *self, const wd_store_names *names, wd_error *error) {
    bool copied = wd_salvage_secrets(self->to, self->from, error);
    self->progress.total = names->count;
    for (size_t i = 0; copied && i < names->count; i++) {
        self->progress.count = self->progress.done = i;
        copied = salvage_world(self, names->items[i], error);
    }
    wd_progress_erase(&self->progress);
    return copied &&
           (self->lost_count < names->count ||
            wd_fail(error, WD_STORAGE_ERROR, "no kept point is sound: start from a backup")) &&
           wd_backup_finish(self->to, &(size_t){0}, error);
}

static void show_outcomes(const salvaging *self, bool as_json) {
    if (as_json) {
        wd_data *all = wd_data_list(self->outcomes.items, self->outcomes.count);
        wd_display_json(all);
        wd_data_free(all);
    } else {
        (void)fwrite(self->lines.data, 1, self->lines.size, stdout);
    }
    (void)fflush(stdout);
    if (self->lost_count) {
        wd_report("%zu of %zu left out: add each one's file from a backup before you start",
                  self->lost_count, self->outcomes.count);
    }
}

static int run_salvage(const wd_verb *verb, const wd_command_line *line) {
    wd_error error;
    if (!*line->words.items[1]) {
        wd_fail(&error, WD_BAD_REQUEST, "salvage needs the name of a new folder");
        return wd_report_usage(verb, &error);
    }
    wd_store_names names = {0};
    salvaging self = {.progress = wd_progress_begin("salvaging", "worlds")};
    self.from = wd_inspection_open_folder(line->words.items[0], &names, &error);
    self.to = self.from ? wd_backup_writer_open(line->words.items[1], &error) : NULL;
    bool made = self.to && salvage_folder(&self, &names, &error);
    if (made) {
        show_outcomes(&self, wd_line_switch(line, "json"));
    } else {
        wd_report("%s", error.message);
    }
    if (self.to) {
        wd_backup_writer_close(self.to);
    }
    if (self.from) {
        wd_folder_close(self.from);
    }
    for (size_t i = 0; i < self.outcomes.count; i++) {
        wd_data_free(self.outcomes.items[i]);
    }
    wd_vector_free(&self.outcomes);
    wd_buffer_free(&self.lines);
    wd_store_names_free(&names);
    return made && !self.lost_count ? WD_EXIT_OK : WD_EXIT_REFUSED;
}

const wd_verb wd_verb_salvage = {
    .name = "salvage",
    .summary = "Copy what is sound in a damaged data folder into a new one",
    .args = WD_PARAMETERS(
        WD_PARAMETER("dir", WD_TAKES_TEXT, "DIR", "A folder on this machine", WD_COMPLETES_FILES),
        WD_PARAMETER("new_dir", WD_TAKES_TEXT, "DIR", "The folder to make", WD_COMPLETES_FILES)),
    .examples = WD_EXAMPLES("saved rescued"),
    .run = run_salvage,
};
