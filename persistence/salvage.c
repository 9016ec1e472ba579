#include "persistence/salvage.h"

#include "backup_read.h"
#include "folder_access.h"
#include "page.h"

typedef struct salvage {
    wd_backup_writer *to;
    const char *name;
    const wd_points *points;
    wd_buffer page;
    uint64_t tick;
} salvage;

static bool send_page(wd_backup_writer *to, wd_buffer *page, wd_error *error) {
    bool sent = wd_backup_write(to, wd_buffer_bytes(page), error);
    page->size = 0;
    wd_page_begin(page, WD_FORMAT_VERSION);
    return sent;
}

bool wd_salvage_secrets(wd_backup_writer *to, const wd_folder *from, wd_error *error) {
    wd_buffer page = {0};
    wd_page_begin(&page, WD_FORMAT_VERSION);
    bool copied =
        wd_backup_put_secrets(wd_folder_path(from), &page, error) && send_page(to, &page, error);
    wd_buffer_free(&page);
    return copied;
}

static bool copy_row(void *context, const wd_stored_row *row, wd_error *error) {
    salvage *self = context;
    self->tick = row->tick;
    return wd_page_put_row(&self->page, row, error) && send_page(self->to, &self->page, error);
}

static bool pass_over_row(void *context, const wd_stored_row *row, wd_error *error) {
    (void)context, (void)row, (void)error;
    return true;
}

static bool read_commit(const wd_sqlite *file, uint64_t sequence, wd_row_reader *reader,
                        salvage *self, wd_error *error) {
    wd_sqlite_cursor run = wd_sqlite_run_of(sequence, sequence);
    return wd_sqlite_read(file, &run, SIZE_MAX, reader, self, error);
}

/* What follows an older point is no journal, but the next snapshot. */
static bool is_newest_point(const wd_sqlite *file, uint64_t sequence) {
    uint64_t newest = 0;
    return wd_sqlite_number(file, "SELECT max(sequence) FROM snapshots", &newest, &(wd_error){0}) &&
           newest == sequence;
}

static bool copy_file(const wd_sqlite *file, void *context, wd_error *error) {
    salvage *self = context;
    uint64_t sequence = 0;
    bool copied = true;
    wd_page_begin_store(&self->page, self->name, self->points);
    for (size_t i = 0; copied && i < self->points->count; i++) {
        sequence = self->points->items[i].sequence;
        copied = read_commit(file, sequence, copy_row, self, error);
    }
    bool has_journal = is_newest_point(file, sequence);
    while (copied && has_journal &&
           read_commit(file, ++sequence, pass_over_row, self, &(wd_error){0})) {
        copied = read_commit(file, sequence, copy_row, self, error);
    }
    wd_page_end_store(&self->page, true);
    return copied && send_page(self->to, &self->page, error);
}

bool wd_salvage_store(wd_backup_writer *to, wd_folder *from, const char *name,
                      const wd_points *points, uint64_t *tick, wd_error *error) {
    salvage self = {.to = to, .name = name, .points = points};
    wd_page_begin(&self.page, WD_FORMAT_VERSION);
    bool copied = wd_folder_visit(from, name, copy_file, &self, error);
    wd_buffer_free(&self.page);
    *tick = self.tick;
    return copied;
}
