#include "stores/inspection.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#include "engine/engine.h"

wd_folder *wd_inspection_open_folder(const char *path, wd_store_names *names, wd_error *error) {
    /* Opening would make a folder that is not there. */
    struct stat status;
    if (stat(path, &status) != 0) {
        wd_fail(error, WD_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    wd_folder *folder = wd_folder_open(path, (wd_folder_limits){0}, error);
    if (!folder || (wd_folder_list(folder, names, error) &&
                    (names->count || wd_fail(error, WD_NOT_FOUND,
                                             "%s is no data folder: it holds no world", path)))) {
        return folder;
    }
    wd_folder_close(folder);
    return NULL;
}

static uint64_t no_stopwatch(void *context) {
    (void)context;
    return 0;
}

static bool restore_part(void *engine, wd_bytes part, wd_error *error) {
    return wd_engine_restore(engine, part, error);
}

static bool load_present(const wd_inspection *look, wd_engine *engine, wd_error *error) {
    wd_store *store = wd_folder_store(look->folder, look->world);
    uint64_t last_sequence;
    bool loaded = wd_store_load(store, restore_part, engine, &last_sequence, error);
    wd_store_close(store);
    return loaded;
}

/* A fork opens without the game, whose code a data folder does not hold. `point` is NULL for the
 * present. */
static bool open_world(const wd_inspection *look, const wd_point *point, wd_error *error) {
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

static void note(wd_inspection *look, const char *what, const wd_error *error) {
    wd_buffer text = {0};
    wd_buffer_printf(&text, "%s: %s", what, error->message);
    wd_vector_push(&look->damage, (char *)text.data);
}

void wd_inspection_name_point(wd_buffer *out, uint64_t tick, const char *label) {
    wd_buffer_printf(out, "the point at tick %" PRIu64, tick);
    if (label) {
        wd_buffer_printf(out, " labelled '%s'", label);
    }
}

static void inspect_point(wd_inspection *look, const wd_point *point) {
    wd_error error;
    if (open_world(look, point, &error)) {
        wd_vector_push(&look->sound_points, *point);
        return;
    }
    wd_buffer what = {0};
    wd_inspection_name_point(&what, point->tick, point->label);
    note(look, (char *)what.data, &error);
    wd_buffer_free(&what);
}

wd_inspection wd_inspect(wd_folder *folder, const char *world, wd_progress *progress) {
    wd_inspection look = {.folder = folder, .world = world};
    wd_error error;
    if (!wd_folder_points(folder, world, &look.points, &error)) {
        note(&look, "the file", &error);
        return look;
    }
    if (!wd_folder_check_file(folder, world, &error)) {
        note(&look, "the file", &error);
    }
    if (!open_world(&look, NULL, &error)) {
        note(&look, "the present world", &error);
    }
    for (size_t i = 0; i < look.points.count; i++) {
        wd_progress_draw(progress);
        inspect_point(&look, &look.points.items[i]);
    }
    return look;
}

void wd_inspection_free(wd_inspection *look) {
    for (size_t i = 0; i < look->damage.count; i++) {
        free(look->damage.items[i]);
    }
    wd_vector_free(&look->damage);
    wd_vector_free(&look->sound_points);
    wd_points_free(&look->points);
}
