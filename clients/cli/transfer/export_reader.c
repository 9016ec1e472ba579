#include "transfer/export_reader.h"

#include <stdio.h>

#include "core/interrupt.h"
#include "output/report.h"
#include "remote/daemon.h"
#include "remote/reply.h"

struct wd_export_reader {
    wd_progress *progress;
    wd_client *client;
    wd_client *forker; /* NULL unless a point is read */
    char fork_name[32];

    wd_data *schema, *page;
    const wd_data *records;
    size_t position;
    bool asked; /* for the page after this one, which the daemon makes while this one is used */
    wd_reply reply;
};

bool wd_record_is(const wd_data *record, const char *kind) {
    return strcmp(wd_data_text(wd_data_get(record, "kind")), kind) == 0;
}

static bool fork_point(wd_export_reader *source, const wd_data *point, wd_error *error) {
    (void)snprintf(source->fork_name, sizeof source->fork_name, "worldctl-%.16s",
                   wd_client_key(source->client));
    WD_ASK(source->client, &source->reply,
           "fork(%s, {label: %p, tick: %p, temporary: true, while_used: true, game: false})",
           source->fork_name, (const void *)wd_data_get(point, "label"),
           (const void *)wd_data_get(point, "tick"));
    wd_data *result = wd_reply_wait(&source->reply, source->client, source->progress, error);
    if (!result) {
        return false;
    }
    wd_data_free(result);
    source->forker = source->client;
    source->client = NULL;
    return true;
}

wd_export_reader *wd_export_reader_open(const wd_command_line *line, const char *world,
                                        const wd_data *point, wd_progress *progress,
                                        wd_error *error) {
    wd_export_reader *source = WD_NEW(wd_export_reader);
    source->progress = progress;
    /* A new connection would start on another tick's copy. */
    wd_client_def def = {.world = world, .no_reconnect = true};
    source->client = wd_daemon_open(line, def, error);
    if (source->client && wd_data_count(point)) {
        if (!fork_point(source, point, error)) {
            wd_export_reader_close(source);
            return NULL;
        }
        def.world = source->fork_name;
        source->client = wd_daemon_open(line, def, error);
    }
    source->schema = source->client ? wd_client_call(source->client, error, "schema()") : NULL;
    if (!source->schema) {
        wd_export_reader_close(source);
        return NULL;
    }
    WD_ASK(source->client, &source->reply, "export()");
    source->asked = true;
    return source;
}

void wd_export_reader_close(wd_export_reader *source) {
    if (!source) {
        return;
    }
    /* Before its connection closes, which would begin a drop that nobody waits for. */
    if (source->forker) {
        wd_daemon_drop_world(source->forker, source->fork_name);
        wd_client_close(source->forker);
    }
    wd_client_close(source->client);
    wd_data_free(source->reply.result);
    wd_data_free(source->page);
    wd_data_free(source->schema);
    free(source);
}

const wd_data *wd_export_reader_schema(const wd_export_reader *source) {
    return source->schema;
}

static bool turn_page(wd_export_reader *source, wd_error *error) {
    wd_data_free(source->page);
    source->page = wd_reply_wait(&source->reply, source->client, source->progress, error);
    source->records = wd_data_get(source->page, "records");
    source->position = 0;
    if (wd_record_is(wd_data_at(source->records, 0), "world")) {
        source->progress->total += wd_data_uint(wd_data_get(source->records, "0.entities"));
    }
    const wd_data *next = wd_data_get(source->page, "next");
    source->asked = wd_data_kind_of(next) != WD_DATA_NIL;
    if (source->asked) {
        WD_ASK(source->client, &source->reply, "export({after: %p})", (const void *)next);
    }
    return source->page != NULL;
}

bool wd_export_reader_next(wd_export_reader *source, const wd_data **record, wd_error *error) {
    while (source->asked && source->position >= wd_data_count(source->records)) {
        if (!turn_page(source, error)) {
            return false;
        }
    }
    *record = wd_data_at(source->records, source->position++);
    source->progress->done = source->progress->count += wd_record_is(*record, "entity");
    wd_progress_draw(source->progress);
    return wd_interrupt_check(error);
}
