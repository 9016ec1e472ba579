/* worldctl upload: copies a data folder that no daemon is using into a cluster's database. */
#include <stdio.h>
#include <sys/stat.h>

#include "engine/engine.h"
#include "output/progress.h"
#include "output/report.h"
#include "persistence/backup.h"
#include "remote/daemon.h"

typedef struct uploading {
    wd_folder *folder;
    wd_store_names worlds, games; /* side by side; a game may be NULL */
    wd_progress progress;
} uploading;

static bool restore_part(void *engine, wd_bytes part, wd_error *error) {
    return wd_engine_restore(engine, part, error);
}

/* A node takes only the worlds whose game it has, and only the world itself says which that is. */
static bool learn_game(uploading *self, const char *world, wd_error *error) {
    wd_engine *engine =
        wd_engine_create(&(wd_engine_def){.name = world, .limits = wd_limits_default()});
    wd_store *store = wd_folder_store(self->folder, world);
    uint64_t last_sequence;
    bool loaded = wd_store_load(store, restore_part, engine, &last_sequence, error);
    const char *game = wd_engine_stored_game(engine);
    wd_vector_push(&self->games, game ? wd_strdup(game) : NULL);
    wd_store_close(store);
    wd_engine_destroy(engine);
    return loaded;
}

static const char *game_of(void *context, const char *world) {
    const uploading *self = context;
    for (size_t i = 0; i < self->games.count; i++) {
        if (strcmp(self->worlds.items[i], world) == 0) {
            return self->games.items[i];
        }
    }
    return NULL;
}

static bool read_folder(uploading *self, const char *path, wd_error *error) {
    struct stat status;
    bool read = stat(path, &status) != 0 ||
                ((self->folder = wd_folder_open(
                      path, (wd_folder_limits){.backup_idle_seconds = 86400}, error)) &&
                 wd_folder_list(self->folder, &self->worlds, error));
    for (size_t i = 0; read && i < self->worlds.count; i++) {
        const char *name = self->worlds.items[i];
        wd_progress_draw(&self->progress);
        read = (wd_is_world_name(wd_bytes_of(name)) ||
                wd_fail(error, WD_BAD_VALUE, "move %s.sqlite away: no world can have that name",
                        name)) &&
               learn_game(self, name, error);
    }
    return read && (self->worlds.count ||
                    wd_fail(error, WD_NOT_FOUND, "%s is no data folder: it holds no world", path));
}

static bool copy_pages(uploading *self, wd_database *database, wd_error *error) {
    wd_upload *upload = wd_upload_begin(database, game_of, self, error);
    if (!upload) {
        return false;
    }
    wd_buffer page = {0};
    uint64_t ticket = 0, bytes = 0;
    bool copied;
    do {
        page.size = 0;
        copied = wd_backup_read(self->folder, &ticket, &page, error) &&
                 wd_upload_write(upload, wd_buffer_bytes(&page), error);
        bytes += page.size;
        self->progress.count = bytes >> 20;
        wd_progress_draw(&self->progress);
    } while (copied && ticket);
    copied = copied && wd_upload_finish(upload, error);
    wd_buffer_free(&page);
    wd_upload_close(upload);
    return copied;
}

static int run_upload(const wd_verb *verb, const wd_command_line *line) {
    const char *url = wd_line_flag(line, "store");
    url = url ? url : getenv("WORLDD_STORE");
    wd_error error;
    if (!url || !*url) {
        wd_fail(&error, WD_BAD_REQUEST, "upload needs --store URL");
        return wd_report_usage(verb, &error);
    }
    uploading self = {.progress = wd_progress_begin("uploading", "MiB")};
    wd_database *database = read_folder(&self, line->words.items[0], &error)
                                ? wd_daemon_open_store(url, false, &error)
                                : NULL;
    bool uploaded = database && copy_pages(&self, database, &error);
    wd_progress_erase(&self.progress);
    if (!uploaded) {
        wd_report("%s", error.message);
    } else if (wd_line_switch(line, "json")) {
        printf("{\"worlds\":%zu}\n", self.worlds.count);
    } else {
        printf("Uploaded %zu world%s to %s\n", self.worlds.count, self.worlds.count == 1 ? "" : "s",
               wd_database_name(database));
    }
    if (database) {
        wd_backend_close(wd_database_backend(database));
    }
    if (self.folder) {
        wd_folder_close(self.folder);
    }
    wd_store_names_free(&self.worlds);
    wd_store_names_free(&self.games);
    return uploaded ? WD_EXIT_OK : WD_EXIT_REFUSED;
}

const wd_verb wd_verb_upload = {
    .name = "upload",
    .summary = "Copy a data folder that is not in use into a cluster's database",
    .args = WD_PARAMETERS(
        WD_PARAMETER("dir", WD_TAKES_TEXT, "DIR", "A folder on this machine", WD_COMPLETES_FILES)),
    .options = WD_PARAMETERS(
        WD_PARAMETER("store", WD_TAKES_TEXT, "URL", "The cluster's database (WORLDD_STORE)")),
    .examples = WD_EXAMPLES("worldd-data --store postgres://db.example/game"),
    .run = run_upload,
};
