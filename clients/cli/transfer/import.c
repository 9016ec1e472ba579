/* worldctl import. */
#include "core/arguments.h"
#include "core/interrupt.h"
#include "output/display.h"
#include "output/report.h"
#include "protocol/limits.h"
#include "remote/daemon.h"
#include "remote/reply.h"
#include "transfer/export_reader.h"
#include "transfer/record_file.h"

/* MessagePack takes at most this many times the room of JSON, for a list of 0.0s. */
enum { MOST_GROWTH = 3 };

/* A record's JSON takes at most this many times the room of its MessagePack, as "\u0000" does. */
enum { MOST_ESCAPING = 6 };

typedef struct job {
    const wd_command_line *line;
    const char *world;
    wd_record_file *file;
    wd_progress progress;
    wd_client *client;
    bool is_new;   /* the records are staged in another world, and the last call makes this one */
    wd_data *game; /* of a new world, or NULL */
    size_t batch_bytes, most_record_bytes;

    wd_data *next; /* read, and in no batch yet */
    size_t next_bytes;
    uint64_t sent;
    bool asked, finishing, blames_file;
    wd_reply reply;
} job;

static bool read_next(job *self, wd_error *error) {
    bool read = wd_record_file_next(self->file, self->most_record_bytes, &self->next,
                                    &self->next_bytes, error);
    self->progress.count += wd_record_is(self->next, "entity");
    self->progress.done = wd_record_file_read_bytes(self->file);
    wd_progress_draw(&self->progress);
    return wd_interrupt_check(error) && read;
}

static bool read_first(job *self, wd_error *error) {
    if (!read_next(self, error)) {
        return false;
    }
    if (!wd_record_is(self->next, "world")) {
        wd_fail(error, WD_LOCAL, "%s: an export begins with {\"kind\": \"world\", ...}",
                self->next ? "this is another record" : "there are no records");
        wd_record_file_blame(self->file, 0, error);
        return false;
    }
    return true;
}

/* In a cluster, staging on a node that has the game saves sending the world through the database.
 */
static bool reach_staging_world(job *self, wd_error *error) {
    wd_client_def def = {.world = WD_MAIN_WORLD, .no_reconnect = true};
    self->client = wd_daemon_open(self->line, def, error);
    wd_data *worlds = self->client ? wd_client_call(self->client, error, "worlds()") : NULL;
    for (size_t i = 0; self->game && i < wd_data_count(worlds); i++) {
        const wd_data *row = wd_data_at(worlds, i);
        if (*wd_data_text(wd_data_get(row, "node")) &&
            !wd_data_bool(wd_data_get(row, "temporary")) &&
            strcmp(wd_data_text(wd_data_get(row, "game")), wd_data_text(self->game)) == 0) {
            def.world = wd_data_text(wd_data_get(row, "name"));
            wd_client_close(self->client);
            self->client = wd_daemon_open(self->line, def, error);
            break;
        }
    }
    bool reached = worlds && self->client;
    wd_data_free(worlds);
    return reached;
}

static bool reach_world(job *self, const wd_data *chosen_game, wd_error *error) {
    self->client = wd_daemon_open(self->line, (wd_client_def){.no_reconnect = true}, error);
    if (self->client && chosen_game) {
        return wd_fail(error, WD_LOCAL, "--game is for a new world, but %s is there already",
                       self->world);
    }
    if (self->client || error->code != WD_NOT_FOUND) {
        return self->client != NULL;
    }
    const wd_data *game = chosen_game ? chosen_game : wd_data_get(self->next, "game");
    bool wants_none = wd_data_kind_of(game) == WD_DATA_NIL ||
                      (wd_data_kind_of(game) == WD_DATA_BOOL && !wd_data_bool(game));
    self->is_new = true;
    self->game = wants_none ? NULL : wd_data_make(NULL, "%p", (const void *)game);
    return reach_staging_world(self, error);
}

static bool fit_limits(job *self, wd_error *error) {
    wd_data *stats = wd_client_call(self->client, error, "stats()");
    uint64_t most_bytes = wd_data_uint(wd_data_get(stats, "limits.message_bytes"));
    uint64_t most_elements = wd_data_uint(wd_data_get(stats, "limits.message_elements"));
    self->batch_bytes = WD_MIN(WD_MIN(most_bytes / MOST_GROWTH, most_elements), WD_MIB);
    self->most_record_bytes = most_bytes * MOST_ESCAPING;
    wd_data_free(stats);
    return stats != NULL;
}

/* Waits for the batch that is on its way, if one is. `first` is that batch's first record. */
static bool settle(job *self, uint64_t first, wd_error *error) {
    if (!self->asked) {
        return true;
    }
    self->asked = false;
    wd_data *result = wd_reply_wait(&self->reply, self->client, &self->progress, error);
    const wd_data *index = wd_data_get(wd_client_refusal(self->client), "index");
    if (!result && (index || (error->code == WD_TOO_LARGE && self->sent == first + 1))) {
        wd_record_file_blame(self->file, index ? wd_data_uint(index) : first, error);
        self->blames_file = error->code != WD_TOO_LARGE;
    }
    wd_data_free(result);
    return result != NULL;
}

/* Each batch is read while the daemon works on the one before. */
static bool send_records(job *self, wd_error *error) {
    WD_VECTOR(wd_data *) batch = {0};
    uint64_t first = 0;
    bool good = true;
    while (good && self->next) {
        for (size_t size_bytes = 0;
             good && self->next &&
             (batch.count == 0 || size_bytes + self->next_bytes <= self->batch_bytes);) {
            size_bytes += self->next_bytes;
            wd_vector_push(&batch, self->next);
            good = read_next(self, error);
        }
        /* The earlier batch's fault is the one to tell. */
        good = settle(self, first, error) && good;
        if (good && !self->next && !wd_record_is(batch.items[batch.count - 1], "end")) {
            good = wd_fail(error, WD_LOCAL,
                           "the export is cut short: its last record is not {\"kind\": \"end\"}");
            wd_record_file_blame(self->file, UINT64_MAX, error);
        }
        if (good) {
            wd_data *records = wd_data_list(batch.items, batch.count);
            self->asked = true;
            self->finishing = !self->next;
            WD_ASK(self->client, &self->reply,
                   "import(%p, {after: %" PRIu64
                   ", more: bool(%d), force: bool(%d), create: %s, game: %p})",
                   (void *)records, self->sent, !self->finishing,
                   wd_line_switch(self->line, "force"), self->is_new ? self->world : NULL,
                   (void *)self->game);
            wd_data_free(records);
            first = self->sent;
            self->sent += batch.count;
        }
        while (batch.count) {
            wd_data_free(batch.items[--batch.count]);
        }
    }
    wd_vector_free(&batch);
    return good && settle(self, first, error);
}

static int report_failure(job *self, const wd_error *error) {
    bool unknown =
        self->finishing && (error->code == WD_CONNECTION_LOST || error->code == WD_STORAGE_ERROR);
    if (self->blames_file) {
        /* The usual advice is about the world, and here the fault is in the file. */
        wd_error local = *error;
        local.code = WD_LOCAL;
        wd_report_failure(self->line, &local, NULL);
    } else {
        wd_report_failure(self->line, error, NULL);
    }
    if (self->is_new && self->finishing && error->code == WD_NOT_FOUND && !self->blames_file) {
        wd_report("Choose its game with --game NAME, or none with --game false.");
    }
    if (!unknown && self->client) {
        wd_report("nothing was imported");
    }
    return WD_EXIT_REFUSED;
}

static void report_success(const job *self) {
    if (wd_line_switch(self->line, "json")) {
        wd_data *result =
            wd_data_make(NULL, "{world: %s, entities: %" PRIu64 ", created: bool(%d)}", self->world,
                         self->progress.count, self->is_new);
        wd_display_json(result);
        wd_data_free(result);
    } else {
        wd_report("imported %" PRIu64 " entit%s into %s%s", self->progress.count,
                  self->progress.count == 1 ? "y" : "ies", self->world,
                  self->is_new ? ", a new world that is paused until 'resume'"
                               : "; 'worldctl history' lists what it replaced");
    }
}

static int run_import(const wd_verb *verb, const wd_command_line *line) {
    wd_error error;
    wd_data *options = wd_read_options(verb, line, "game", &error);
    if (!options) {
        return wd_report_usage(verb, &error);
    }
    job self = {.line = line,
                .world = wd_daemon_world(line),
                .file = wd_record_file_open(line->words.items[0], &error),
                .progress = wd_progress_begin("importing", "entities"),
                .most_record_bytes = wd_limits_default().message_bytes};
    self.progress.total = self.file ? wd_record_file_size_bytes(self.file) : 0;
    wd_interrupt_defer();
    bool good = self.file && read_first(&self, &error) &&
                reach_world(&self, wd_data_get(options, "game"), &error) &&
                fit_limits(&self, &error) && send_records(&self, &error);
    wd_progress_erase(&self.progress);
    int status = good ? WD_EXIT_OK : report_failure(&self, &error);
    if (good) {
        report_success(&self);
    }
    wd_client_close(self.client);
    wd_data_free(self.game);
    wd_record_file_close(self.file);
    wd_data_free(self.next);
    wd_data_free(options);
    if (!good) {
        wd_interrupt_obey();
    }
    return status;
}

const wd_verb wd_verb_import = {
    .name = "import",
    .summary = "Replace a world with an export, or create one from it",
    .args = WD_PARAMETERS(WD_PARAMETER("file", WD_TAKES_TEXT, "FILE",
                                       "JSON Lines, or one JSON array; - is standard input",
                                       WD_COMPLETES_FILES)),
    .options = WD_PARAMETERS(WD_PARAMETER("game", WD_TAKES_JSON, "NAME",
                                          "A new world's game, or false for none (the export's)"),
                             WD_PARAMETER_import_force),
    .examples = WD_EXAMPLES("world.jsonl --world copy"),
    .run = run_import,
};
