/* Finding and reading files in a game's public folder, and nowhere else.
 *
 * A file is opened again for each piece, so that slow readers hold no descriptors. */
#ifndef WEB_PUBLIC_FILE_H
#define WEB_PUBLIC_FILE_H

#include "base/buffer.h"

typedef struct wd_public_file {
    char *path; /* absolute, and free of symbolic links; release it with free() */
    uint64_t size_bytes;
    uint64_t version; /* changes when the file does */
} wd_public_file;

typedef enum wd_public_found {
    WD_PUBLIC_NOTHING,
    WD_PUBLIC_FOLDER,
    WD_PUBLIC_FILE
} wd_public_found;

/* Decodes a URL's path. False if it is malformed, or has a part that is empty or starts with a dot.
 */
bool wd_public_decode(const char *url_path, wd_buffer *path);

/* `path` is decoded. `file` is filled in only for WD_PUBLIC_FILE. */
wd_public_found wd_public_find(const char *folder, const char *path, wd_public_file *file);

/* Appends exactly that part, unless the file has changed. */
bool wd_public_read(const wd_public_file *file, uint64_t offset, size_t size_bytes, wd_buffer *out);

#endif
