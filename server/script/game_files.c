#include "script/game_files.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/reader.h"
#include "base/string_map.h"

typedef struct kept_file {
    char *path;
    wd_buffer content;
} kept_file;

struct wd_game_files {
    char *folder; /* its real path, so that a link to it may move on to the next release */
    atomic_size_t references;
    pthread_mutex_t lock;
    wd_string_map by_path;
};

wd_game_files *wd_game_files_create(const char *folder) {
    wd_game_files *files = WD_NEW(wd_game_files);
    char *real = realpath(folder, NULL);
    files->folder = real ? real : wd_strdup(folder);
    files->references = 1;
    pthread_mutex_init(&files->lock, NULL);
    return files;
}

wd_game_files *wd_game_files_retain(wd_game_files *files) {
    if (files) {
        files->references++;
    }
    return files;
}

static void free_file(kept_file *file) {
    if (file) {
        free(file->path);
        wd_buffer_free(&file->content);
        free(file);
    }
}

void wd_game_files_release(wd_game_files *files) {
    if (!files || --files->references) {
        return;
    }
    for (size_t i = 0; i < files->by_path.capacity; i++) {
        free_file(files->by_path.entries[i].value);
    }
    wd_string_map_free(&files->by_path);
    pthread_mutex_destroy(&files->lock);
    free(files->folder);
    free(files);
}

static bool lies_in(const char *directory, const char *path) {
    size_t length = strlen(directory);
    return strncmp(directory, path, length) == 0 && (path[length] == '/' || length == 1);
}

/* By its text alone, so that the answer says nothing of what exists out there. */
static bool climbs_out(const char *path) {
    int depth = 0;
    for (const char *part = path; *part && depth >= 0; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        bool only_dots = strspn(part, ".") == length;
        depth += only_dots && length == 2 ? -1 : !(only_dots && length == 1);
        part += length;
    }
    return depth < 0 || path[0] == '/';
}

/* The real path, to be freed. */
static char *resolve(const char *folder, const char *path, wd_error *error) {
    wd_buffer joined = {0};
    wd_buffer_printf(&joined, "%s/%s", folder, path);
    char *real = realpath((const char *)joined.data, NULL);
    int cause = errno;
    wd_buffer_free(&joined);
    struct stat status;
    if (climbs_out(path) || (real && !lies_in(folder, real))) {
        wd_fail(error, WD_FORBIDDEN, "'%s' is outside the game's folder", path);
    } else if (!real) {
        wd_fail(error, WD_NOT_FOUND, "cannot open '%s' in %s: %s", path, folder, strerror(cause));
    } else if (stat(real, &status) != 0 || !S_ISREG(status.st_mode)) {
        wd_fail(error, WD_NOT_FOUND, "'%s' in %s is not a file", path, folder);
    } else {
        return real;
    }
    free(real);
    return NULL;
}

static bool read_file(const char *folder, const char *path, const wd_limits *limits, wd_buffer *out,
                      wd_error *error) {
    enum { PIECE_BYTES = 4096 };
    char *real = resolve(folder, path, error);
    if (!real) {
        return false;
    }
    FILE *file = fopen(real, "rbe");
    while (file && !feof(file) && !ferror(file) && out->size <= limits->lua_heap_bytes) {
        out->size += fread(wd_buffer_reserve(out, PIECE_BYTES), 1, PIECE_BYTES, file);
    }
    bool ok = (file && !ferror(file)) ||
              wd_fail(error, WD_STORAGE_ERROR, "cannot read '%s': %s", path, strerror(errno));
    if (file) {
        fclose(file);
    }
    free(real);
    return ok && WD_WITHIN(limits, lua_heap_bytes, out->size, WD_TOO_LARGE, path, error);
}

static kept_file *keep(wd_game_files *files, const char *path, const wd_limits *limits,
                       wd_error *error) {
    kept_file *file = WD_NEW(kept_file);
    file->path = wd_strdup(path);
    if (!read_file(files->folder, path, limits, &file->content, error)) {
        free_file(file);
        return NULL;
    }
    wd_string_map_put(&files->by_path, wd_bytes_of(file->path), file);
    return file;
}

bool wd_game_files_read(wd_game_files *files, const char *path, const wd_limits *limits,
                        wd_bytes *content, wd_error *error) {
    pthread_mutex_lock(&files->lock);
    const kept_file *file = wd_string_map_find(&files->by_path, wd_bytes_of(path));
    file = file ? file : keep(files, path, limits, error);
    pthread_mutex_unlock(&files->lock);
    if (file) {
        *content = wd_buffer_bytes(&file->content);
    }
    return file != NULL;
}

void wd_game_files_list_digests(wd_game_files *files, wd_buffer *out) {
    pthread_mutex_lock(&files->lock);
    for (size_t i = 0; i < files->by_path.capacity; i++) {
        const kept_file *file = files->by_path.entries[i].value;
        const char *extension = file ? strrchr(file->path, '.') : NULL;
        if (extension && strcmp(extension, ".lua") == 0) {
            wd_write_sized(out, wd_bytes_of(file->path));
            wd_write_u64(out, XXH3_64bits(file->content.data, file->content.size));
        }
    }
    pthread_mutex_unlock(&files->lock);
}
