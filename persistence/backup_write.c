/* Writing a backup's pages out as a data folder. */
#include "persistence/backup.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "files.h"
#include "folder_access.h"
#include "folder_files.h"
#include "page.h"
#include "sqlite_points.h"
#include "sqlite_stamp.h"

struct wd_backup_writer {
    wd_folder *folder;
    wd_page_reader pages;
    WD_VECTOR(char *) made; /* paths; the mark is the first */
    wd_sqlite file;         /* open within a store, whose path is the last */
    sqlite3_stmt *insert_part;
    size_t store_count;
    bool finished;
};

static bool check_empty(const char *path, wd_error *error) {
    DIR *folder = opendir(path);
    bool empty = true;
    for (const struct dirent *entry; folder && empty && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        /* The root of a new file system has lost+found. */
        empty =
            strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, "lost+found") == 0;
    }
    if (folder) {
        closedir(folder);
    }
    return empty ||
           wd_fail(error, WD_CONFLICT, "%s is not empty: name a new or an empty folder", path);
}

static bool write_small_file(wd_backup_writer *writer, const char *name, wd_bytes content,
                             wd_error *error) {
    wd_vector_push(&writer->made, wd_path_in(wd_folder_path(writer->folder), name, ""));
    return wd_folder_write_secret(writer->folder, name, content, error);
}

static bool write_secret(void *writer, const char *name, wd_bytes secret, wd_error *error) {
    char *file = wd_file_name(name, WD_SECRET_SUFFIX);
    bool written = write_small_file(writer, file, secret, error);
    free(file);
    return written;
}

static bool begin_store(void *context, const char *name, wd_error *error) {
    wd_backup_writer *writer = context;
    char *path = wd_path_in(wd_folder_path(writer->folder), name, WD_STORE_SUFFIX);
    wd_vector_push(&writer->made, path);
    writer->file.path = path;
    return wd_sqlite_create(&writer->file, path, writer->pages.version, error) &&
           wd_sqlite_prepare_insert(&writer->file, &writer->insert_part, error) &&
           wd_sqlite_run(&writer->file, "BEGIN", error);
}

static bool write_point(void *writer, const wd_point *point, wd_error *error) {
    return wd_sqlite_add_point(&((wd_backup_writer *)writer)->file, point, error);
}

static bool write_row(void *context, const wd_stored_row *row, wd_error *error) {
    wd_backup_writer *writer = context;
    return wd_sqlite_insert(&writer->file, writer->insert_part, row, error);
}

static void close_store(wd_backup_writer *writer) {
    sqlite3_finalize(writer->insert_part);
    sqlite3_close(writer->file.db);
    writer->insert_part = NULL;
    writer->file.db = NULL;
}

static bool cannot(const char *verb, const char *path, wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR, "cannot %s %s: %s", verb, path, strerror(errno));
}

static bool finish_store(wd_backup_writer *writer, wd_error *error) {
    if (!wd_sqlite_run(&writer->file, "COMMIT", error) ||
        !wd_sqlite_switch_to_log(&writer->file, error)) {
        return false;
    }
    wd_stamp_write(&writer->file, NULL, 0);
    close_store(writer);
    writer->store_count++;
    return wd_file_sync(writer->file.path) || cannot("write", writer->file.path, error);
}

static bool drop_store(wd_backup_writer *writer, wd_error *error) {
    close_store(writer);
    return unlink(writer->file.path) == 0 || cannot("delete", writer->file.path, error);
}

static bool end_store(void *writer, bool is_whole, wd_error *error) {
    return is_whole ? finish_store(writer, error) : drop_store(writer, error);
}

wd_backup_writer *wd_backup_writer_open(const char *path, wd_error *error) {
    static const wd_page_sink sink = {write_secret, begin_store, write_point, write_row, end_store};
    wd_folder *folder = wd_folder_open(path, (wd_folder_limits){0}, error);
    if (!folder) {
        return NULL;
    }
    wd_backup_writer *writer = WD_NEW(wd_backup_writer);
    writer->folder = folder;
    writer->pages = (wd_page_reader){.sink = &sink, .context = writer};
    if (!check_empty(path, error) ||
        !write_small_file(writer, WD_UNFINISHED_MARK, wd_bytes_of(""), error)) {
        wd_backup_writer_close(writer);
        return NULL;
    }
    return writer;
}

bool wd_backup_write(wd_backup_writer *writer, wd_bytes page, wd_error *error) {
    return wd_page_read(&writer->pages, page, error);
}

/* The files' names must be on disk before the mark goes. */
bool wd_backup_finish(wd_backup_writer *writer, size_t *store_count, wd_error *error) {
    const char *mark = writer->made.items[0];
    if (!wd_page_check_end(&writer->pages, error)) {
        return false;
    }
    *store_count = writer->store_count;
    writer->finished = wd_file_sync_parent(mark) && unlink(mark) == 0 && wd_file_sync_parent(mark);
    return writer->finished || cannot("write", wd_folder_path(writer->folder), error);
}

void wd_backup_writer_close(wd_backup_writer *writer) {
    close_store(writer);
    for (size_t i = writer->made.count; i-- > 0;) {
        if (!writer->finished) {
            (void)unlink(writer->made.items[i]);
        }
        free(writer->made.items[i]);
    }
    wd_vector_free(&writer->made);
    wd_folder_close(writer->folder);
    free(writer);
}
