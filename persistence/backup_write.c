/* Writing a backup's pages out as a data folder. */
#include "persistence/backup.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "backup_format.h"
#include "base/reader.h"
#include "files.h"
#include "folder_state.h"
#include "sqlite_points.h"

struct wd_backup_writer {
    wd_folder *folder;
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
    return empty || wd_fail(error, WD_CONFLICT,
                            "%s is not empty: a backup needs a new or an empty folder", path);
}

static bool write_small_file(wd_backup_writer *writer, const char *name, wd_bytes content,
                             wd_error *error) {
    wd_vector_push(&writer->made, wd_folder_path_of(writer->folder, name, ""));
    return wd_folder_write_secret(writer->folder, name, content, error);
}

wd_backup_writer *wd_backup_writer_open(const char *path, wd_error *error) {
    wd_folder *folder = wd_folder_open(path, (wd_folder_limits){0}, error);
    if (!folder) {
        return NULL;
    }
    wd_backup_writer *writer = WD_NEW(wd_backup_writer);
    writer->folder = folder;
    if (!check_empty(path, error) ||
        !write_small_file(writer, WD_UNFINISHED_MARK, wd_bytes_of(""), error)) {
        wd_backup_writer_close(writer);
        return NULL;
    }
    return writer;
}

static bool garbled(wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR, "a page of the backup is garbled");
}

static char *text_of(wd_bytes bytes, const char *suffix) {
    wd_buffer text = {0};
    wd_buffer_append(&text, bytes.data, bytes.size);
    wd_buffer_printf(&text, "%s", suffix);
    return (char *)text.data;
}

/* NULL unless it stays within the folder. */
static char *read_file_name(wd_reader *in, const char *suffix) {
    wd_bytes name = wd_read_sized(in);
    bool plain =
        name.size && !memchr(name.data, '/', name.size) && !memchr(name.data, 0, name.size);
    return plain ? text_of(name, suffix) : NULL;
}

static bool write_secret(wd_backup_writer *writer, wd_reader *in, wd_error *error) {
    char *name = read_file_name(in, WD_SECRET_SUFFIX);
    bool written = name ? write_small_file(writer, name, wd_read_sized(in), error) : garbled(error);
    free(name);
    return written;
}

static bool begin_store(wd_backup_writer *writer, wd_reader *in, wd_error *error) {
    char *name = read_file_name(in, WD_STORE_SUFFIX);
    if (!name) {
        return garbled(error);
    }
    char *path = wd_folder_path_of(writer->folder, name, "");
    free(name);
    wd_vector_push(&writer->made, path);
    writer->file.path = path;
    return wd_sqlite_create(&writer->file, path, error) &&
           wd_sqlite_prepare_insert(&writer->file, &writer->insert_part, error) &&
           wd_sqlite_run(&writer->file, "BEGIN", error);
}

static bool write_point(wd_backup_writer *writer, wd_reader *in, wd_error *error) {
    wd_point point = {.sequence = wd_read_u64(in)};
    point.tick = wd_read_u64(in);
    point.unix_seconds = wd_read_u64(in);
    point.bytes = wd_read_u64(in);
    bool has_label = wd_read_u64(in);
    char *label = text_of(wd_read_sized(in), "");
    point.label = has_label ? label : NULL;
    bool written = wd_sqlite_add_point(&writer->file, &point, error);
    free(label);
    return written;
}

static bool write_row(wd_backup_writer *writer, wd_reader *in, wd_error *error) {
    wd_sqlite_row row = {.id = wd_read_u64(in)};
    row.part_count = wd_read_u64(in);
    row.tick = wd_read_u64(in);
    uint64_t checksum = wd_read_u64(in);
    row.data = wd_read_sized(in);
    return checksum == wd_sqlite_checksum(&row)
               ? wd_sqlite_insert(&writer->file, writer->insert_part, &row, error)
               : garbled(error);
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
    if (!wd_sqlite_run(&writer->file, "COMMIT", error)) {
        return false;
    }
    close_store(writer);
    writer->store_count++;
    return wd_file_sync(writer->file.path) || cannot("write", writer->file.path, error);
}

static bool drop_store(wd_backup_writer *writer, wd_error *error) {
    close_store(writer);
    return unlink(writer->file.path) == 0 || cannot("delete", writer->file.path, error);
}

static bool write_record(wd_backup_writer *writer, wd_reader *in, wd_error *error) {
    uint32_t kind = wd_read_u32(in);
    if (!writer->file.db) {
        return kind == WD_BACKUP_STORE    ? begin_store(writer, in, error)
               : kind == WD_BACKUP_SECRET ? write_secret(writer, in, error)
                                          : garbled(error);
    }
    switch (kind) {
    case WD_BACKUP_POINT: return write_point(writer, in, error);
    case WD_BACKUP_ROW: return write_row(writer, in, error);
    case WD_BACKUP_WHOLE: return finish_store(writer, error);
    case WD_BACKUP_DROPPED: return drop_store(writer, error);
    default: return garbled(error);
    }
}

bool wd_backup_write(wd_backup_writer *writer, wd_bytes page, wd_error *error) {
    wd_reader in = wd_reader_of(page);
    uint32_t version = wd_read_u32(&in);
    if (!in.failed && version != WD_SQLITE_FORMAT_VERSION) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "the daemon's files have format version %u, and this program writes "
                       "version %d: use the worldctl that came with the daemon",
                       version, WD_SQLITE_FORMAT_VERSION);
    }
    while (in.left && !in.failed) {
        if (!write_record(writer, &in, error)) {
            return false;
        }
    }
    return !in.failed || garbled(error);
}

/* The files' names must be on disk before the mark goes. */
bool wd_backup_finish(wd_backup_writer *writer, size_t *store_count, wd_error *error) {
    const char *mark = writer->made.items[0];
    if (writer->file.db) {
        return garbled(error);
    }
    *store_count = writer->store_count;
    writer->finished = wd_file_sync_parent(mark) && unlink(mark) == 0 && wd_file_sync_parent(mark);
    return writer->finished || cannot("write", writer->folder->path, error);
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
