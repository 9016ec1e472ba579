#include "public_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* Hidden files such as .env and .git stay private, and `..` goes nowhere. */
static bool is_plain(const char *path) {
    return path[0] == '/' && !strstr(path, "/.") && !strstr(path, "//");
}

bool wd_public_decode(const char *url_path, wd_buffer *path) {
    for (const char *at = url_path; *at; at++) {
        char letter = *at;
        if (letter == '%') {
            if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2])) {
                return false;
            }
            letter = (char)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        /* A browser reads a backslash as a slash, so /\host in a redirect would leave the site. */
        if (iscntrl((unsigned char)letter) || letter == '\\') {
            return false;
        }
        wd_buffer_append(path, &letter, 1);
    }
    *wd_buffer_reserve(path, 1) = '\0';
    return is_plain((char *)path->data);
}

static uint64_t version_of(const struct stat *status) {
    const uint64_t facts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                              (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
    return XXH3_64bits(facts, sizeof facts);
}

/* Follows symbolic links, and gives NULL unless that ends inside the folder. */
static char *resolve_within(const char *folder, const char *path) {
    char *root = realpath(folder, NULL);
    if (!root) {
        return NULL;
    }
    wd_buffer joined = {0};
    wd_buffer_printf(&joined, "%s%s", root, path);
    char *real = realpath((char *)joined.data, NULL);
    if (real && (strncmp(real, root, strlen(root)) != 0 || !is_plain(real + strlen(root)))) {
        free(real);
        real = NULL;
    }
    wd_buffer_free(&joined);
    free(root);
    return real;
}

wd_public_found wd_public_find(const char *folder, const char *path, wd_public_file *file) {
    char *real = resolve_within(folder, path);
    struct stat status;
    bool exists = real && lstat(real, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && access(real, R_OK) == 0) {
        *file = (wd_public_file){real, (uint64_t)status.st_size, version_of(&status)};
        return WD_PUBLIC_FILE;
    }
    free(real);
    return exists && S_ISDIR(status.st_mode) ? WD_PUBLIC_FOLDER : WD_PUBLIC_NOTHING;
}

bool wd_public_read(const wd_public_file *file, uint64_t offset, size_t size_bytes,
                    wd_buffer *out) {
    int descriptor = open(file->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    struct stat status;
    bool whole = fstat(descriptor, &status) == 0 && version_of(&status) == file->version &&
                 pread(descriptor, wd_buffer_reserve(out, size_bytes), size_bytes, (off_t)offset) ==
                     (ssize_t)size_bytes;
    close(descriptor);
    out->size += whole ? size_bytes : 0;
    return whole;
}
