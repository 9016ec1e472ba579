#include "persistence/check.h"

#include <inttypes.h>
#include <stdio.h>

#include "folder_access.h"

static bool check_integrity(const wd_sqlite *file, void *unused, wd_error *error) {
    (void)unused;
    return wd_sqlite_check_structure(file, error);
}

bool wd_folder_check_file(wd_folder *folder, const char *name, wd_error *error) {
    return wd_folder_visit(folder, name, check_integrity, NULL, error);
}

typedef struct point_check {
    const wd_point *point;
    wd_store_reader *reader;
    void *context;
    uint64_t tick, bytes;
} point_check;

static bool measure_row(void *context, const wd_stored_row *row, wd_error *error) {
    point_check *check = context;
    check->tick = row->tick;
    check->bytes += row->data.size;
    return !row->part_count || check->reader(check->context, row->data, error);
}

static bool check_point(const wd_sqlite *file, void *context, wd_error *error) {
    point_check *check = context;
    const wd_point *point = check->point;
    wd_sqlite_cursor run = wd_sqlite_run_of(point->sequence, point->sequence);
    if (!wd_sqlite_read(file, &run, SIZE_MAX, measure_row, check, error)) {
        return false;
    }
    char how[96];
    (void)snprintf(how, sizeof how, "commit %" PRIu64 " is listed with a wrong tick or size",
                   point->sequence);
    return (check->tick == point->tick && check->bytes == point->bytes) ||
           wd_sqlite_damaged(file->path, how, error);
}

bool wd_folder_check_point(wd_folder *folder, const char *name, const wd_point *point,
                           wd_store_reader *reader, void *context, wd_error *error) {
    point_check check = {.point = point, .reader = reader, .context = context};
    return wd_folder_visit(folder, name, check_point, &check, error);
}
