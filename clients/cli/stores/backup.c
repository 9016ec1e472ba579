/* worldctl backup: writes a daemon's or a database's pages out as a data folder. */
#include <stdio.h>

#include "core/interrupt.h"
#include "output/display.h"
#include "output/report.h"
#include "persistence/backup.h"
#include "remote/daemon.h"
#include "remote/reply.h"

typedef struct copying {
    wd_client *client;
    wd_reply reply;
    wd_backup_writer *writer;
    wd_progress progress;
    uint64_t bytes;
    size_t world_count;
} copying;

static wd_data *next_page(copying *copy, wd_error *error) {
    /* One page may take long on a slow link, and Ctrl-C should not wait for it. */
    while (!copy->reply.arrived) {
        if (!wd_interrupt_check(error)) {
            return NULL;
        }
        wd_client_poll(copy->client, 100);
        wd_progress_draw(&copy->progress);
    }
    return wd_reply_wait(&copy->reply, copy->client, &copy->progress, error);
}

static bool write_page(copying *copy, wd_bytes page, wd_error *error) {
    copy->bytes += page.size;
    copy->progress.count = copy->bytes >> 20;
    return wd_backup_write(copy->writer, page, error) ||
           wd_fail(error, WD_LOCAL, "%s", error->message);
}

static bool copy_from_daemon(copying *copy, wd_error *error) {
    WD_ASK(copy->client, &copy->reply, "backup()");
    for (bool more = true; more;) {
        wd_data *page = next_page(copy, error);
        const wd_data *next = wd_data_get(page, "next");
        more = wd_data_kind_of(next) != WD_DATA_NIL;
        if (more) {
            WD_ASK(copy->client, &copy->reply, "backup({after: %p})", (const void *)next);
        }
        const wd_data *data = wd_data_get(page, "data");
        bool written =
            page &&
            write_page(copy, (wd_bytes){wd_data_text(data), wd_data_size_bytes(data)}, error);
        wd_data_free(page);
        if (!written) {
            return false;
        }
    }
    return true;
}

static bool copy_from_database(copying *copy, const char *url, wd_error *error) {
    wd_database *database = wd_daemon_open_store(url, true, error);
    wd_buffer page = {0};
    uint64_t ticket = 0;
    bool copied = database != NULL;
    for (bool more = copied; more; more = copied && ticket) {
        page.size = 0;
        wd_progress_draw(&copy->progress);
        copied = wd_interrupt_check(error) &&
                 wd_backend_read_backup(wd_database_backend(database), &ticket, &page, error) &&
                 write_page(copy, wd_buffer_bytes(&page), error);
    }
    wd_buffer_free(&page);
    if (database) {
        wd_backend_close(wd_database_backend(database));
    }
    return copied || wd_fail(error, WD_LOCAL, "%s", error->message);
}

static bool copy_pages(copying *copy, const char *url, wd_error *error) {
    if (!(url ? copy_from_database(copy, url, error) : copy_from_daemon(copy, error))) {
        return false;
    }
    return wd_backup_finish(copy->writer, &copy->world_count, error) ||
           wd_fail(error, WD_LOCAL, "%s", error->message);
}

static void show_outcome(const wd_command_line *line, const char *folder, const copying *copy) {
    if (wd_line_switch(line, "json")) {
        printf("{\"worlds\":%zu,\"bytes\":%" PRIu64 "}\n", copy->world_count, copy->bytes);
        return;
    }
    wd_buffer text = {0};
    wd_buffer_printf(&text, "Backed up %zu world%s to ", copy->world_count,
                     copy->world_count == 1 ? "" : "s");
    wd_display_text(&text, wd_bytes_of(folder));
    printf("%.*s\n", (int)text.size, (const char *)text.data);
    wd_buffer_free(&text);
}

static int run_backup(const wd_verb *verb, const wd_command_line *line) {
    const char *folder = line->words.items[0];
    wd_error error;
    if (!*folder) {
        wd_fail(&error, WD_BAD_REQUEST, "backup needs the name of a folder");
        return wd_report_usage(verb, &error);
    }
    int status = WD_EXIT_OK;
    const char *url = wd_line_flag(line, "store");
    copying copy = {
        .client =
            url ? NULL
                : wd_daemon_connect(verb, line, (wd_client_def){.no_reconnect = true}, &status),
        .progress = wd_progress_begin("backing up", "MiB"),
    };
    if (!url && !copy.client) {
        return status;
    }
    wd_interrupt_defer();
    copy.writer = wd_backup_writer_open(folder, &error);
    bool copied = copy.writer ? copy_pages(&copy, url, &error)
                              : wd_fail(&error, WD_LOCAL, "%s", error.message);
    wd_progress_erase(&copy.progress);
    if (copy.writer) {
        wd_backup_writer_close(copy.writer);
    }
    if (copied) {
        show_outcome(line, folder, &copy);
    } else {
        status = wd_report_failure(line, &error, NULL);
        wd_report("no backup was made");
    }
    wd_client_close(copy.client);
    wd_data_free(copy.reply.result);
    wd_interrupt_obey();
    return status;
}

const wd_verb wd_verb_backup = {
    .name = "backup",
    .summary = "Copy every stored world into a new data folder",
    .args = WD_PARAMETERS(
        WD_PARAMETER("dir", WD_TAKES_TEXT, "DIR", "A folder on this machine", WD_COMPLETES_FILES)),
    .options = WD_PARAMETERS(WD_PARAMETER("store", WD_TAKES_TEXT, "URL",
                                          "Read this cluster's database, and ask no daemon")),
    .examples = WD_EXAMPLES("saved"),
    .run = run_backup,
};
