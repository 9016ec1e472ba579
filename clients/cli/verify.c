/* worldctl verify: looks for damage in a data folder that no daemon is using, and changes nothing.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "display.h"
#include "engine/engine.h"
#include "persistence/check.h"
#include "progress.h"
#include "report.h"

typedef struct inspection {
    wd_folder *folder;
    const char *world;
    wd_points points;
    WD_VECTOR(wd_data *) damage; /* a sentence for each fault */
} inspection;

static uint64_t no_stopwatch(void *context) {
    (void)context;
    return 0;
}

static bool restore_part(void *engine, wd_bytes part, wd_error *error) {
    return wd_engine_restore(engine, part, error);
}

static bool load_present(const inspection *look, wd_engine *engine, wd_error *error) {
    wd_store *store = wd_folder_store(look->folder, look->world);
    uint64_t last_sequence;
    bool loaded = wd_store_load(store, restore_part, engine, &last_sequence, error);
    wd_store_close(store);
    return loaded;
}

/* A fork opens without the game, whose code a data folder does not hold. `point` is NULL for the
 * present. */
static bool open_world(const inspection *look, const wd_point *point, wd_error *error) {
    wd_engine *engine = wd_engine_create(&(wd_engine_def){
        .name = look->world,
        .host.stopwatch_ns = no_stopwatch,
        .limits = wd_limits_default(),
        .origin = WD_FORKED,
        .temporary = true,
    });
    bool opened = (point ? wd_folder_check_point(look->folder, look->world, point, restore_part,
                                                 engine, error)
                         : load_present(look, engine, error)) &&
                  wd_engine_start(engine, (wd_now){.unix_seconds = (double)time(NULL)}, error);
    wd_engine_destroy(engine);
    return opened;
}

static void note(inspection *look, const char *what, const wd_error *error) {
    wd_buffer text = {0};
    wd_buffer_printf(&text, "%s: %s", what, error->message);
    wd_data *sentence = wd_data_make(NULL, "%s", (char *)text.data);
    wd_vector_push(&look->damage, sentence);
    wd_buffer_free(&text);
}

static void inspect_point(inspection *look, const wd_point *point) {
    wd_error error;
    if (open_world(look, point, &error)) {
        return;
    }
    wd_buffer what = {0};
    wd_buffer_printf(&what, "the point at tick %" PRIu64, point->tick);
    if (point->label) {
        wd_buffer_printf(&what, " labelled '%s'", point->label);
    }
    note(look, (char *)what.data, &error);
    wd_buffer_free(&what);
}

static void inspect(inspection *look, wd_progress *progress) {
    wd_error error;
    if (!wd_folder_points(look->folder, look->world, &look->points, &error)) {
        note(look, "the file", &error);
        return;
    }
    if (!wd_folder_check_file(look->folder, look->world, &error)) {
        note(look, "the file", &error);
    }
    if (!open_world(look, NULL, &error)) {
        note(look, "the present world", &error);
    }
    for (size_t i = 0; i < look->points.count; i++) {
        wd_progress_draw(progress);
        inspect_point(look, &look->points.items[i]);
    }
}

static wd_data *verdict_on(wd_folder *folder, const char *world, wd_progress *progress) {
    inspection look = {.folder = folder, .world = world};
    inspect(&look, progress);
    wd_data *damage = wd_data_list(look.damage.items, look.damage.count);
    wd_data *verdict = wd_data_make(NULL, "{world: %s, points: %zu, damage: %p}", world,
                                    look.points.count, (void *)damage);
    wd_data_free(damage);
    for (size_t i = 0; i < look.damage.count; i++) {
        wd_data_free(look.damage.items[i]);
    }
    wd_vector_free(&look.damage);
    wd_points_free(&look.points);
    return verdict;
}

static void show_verdict(const wd_data *verdict) {
    const wd_data *damage = wd_data_get(verdict, "damage");
    uint64_t points = wd_data_uint(wd_data_get(verdict, "points"));
    wd_buffer text = {0};
    wd_display_text(&text, wd_bytes_of(wd_data_text(wd_data_get(verdict, "world"))));
    if (wd_data_count(damage)) {
        wd_buffer_printf(&text, ": damaged");
    } else {
        wd_buffer_printf(&text, ": ok, with %" PRIu64 " kept point%s", points,
                         points == 1 ? "" : "s");
    }
    for (size_t i = 0; i < wd_data_count(damage); i++) {
        wd_buffer_printf(&text, "\n  ");
        wd_display_text(&text, wd_bytes_of(wd_data_text(wd_data_at(damage, i))));
    }
    printf("%.*s\n", (int)text.size, (const char *)text.data);
    wd_buffer_free(&text);
}

/* Returns how many are damaged. */
static size_t verify_worlds(wd_folder *folder, const wd_store_names *names, bool as_json) {
    wd_progress progress = wd_progress_begin("verifying", "worlds");
    wd_data **verdicts = wd_alloc_zeroed(names->count, sizeof(wd_data *));
    size_t damaged = 0;
    progress.total = names->count;
    for (size_t i = 0; i < names->count; i++) {
        progress.count = progress.done = i;
        verdicts[i] = verdict_on(folder, names->items[i], &progress);
        damaged += wd_data_count(wd_data_get(verdicts[i], "damage")) > 0;
        wd_progress_erase(&progress);
        if (!as_json) {
            show_verdict(verdicts[i]);
        }
    }
    if (as_json) {
        wd_data *all = wd_data_list(verdicts, names->count);
        wd_display_json(all);
        wd_data_free(all);
    }
    for (size_t i = 0; i < names->count; i++) {
        wd_data_free(verdicts[i]);
    }
    free(verdicts);
    return damaged;
}

/* Opening would make a folder that is not there. */
static wd_folder *open_existing(const char *path, wd_error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        wd_fail(error, WD_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    return wd_folder_open(path, (wd_folder_limits){0}, error);
}

int wd_run_verify(const wd_verb *verb, const wd_command_line *line) {
    (void)verb;
    const char *path = line->words.items[0];
    wd_error error;
    wd_store_names names = {0};
    wd_folder *folder = open_existing(path, &error);
    bool sound = folder && wd_folder_list(folder, &names, &error) &&
                 (names.count ||
                  wd_fail(&error, WD_NOT_FOUND, "%s is no data folder: it holds no world", path));
    size_t damaged = sound ? verify_worlds(folder, &names, wd_line_switch(line, "json")) : 0;
    if (damaged) {
        (void)fflush(stdout);
        wd_report("damage in %zu of %zu; with the daemon stopped, replace a damaged world's files "
                  "with its file from a backup",
                  damaged, names.count);
    } else if (!sound) {
        wd_report("%s", error.message);
    }
    wd_store_names_free(&names);
    if (folder) {
        wd_folder_close(folder);
    }
    return sound && !damaged ? WD_EXIT_OK : WD_EXIT_REFUSED;
}
