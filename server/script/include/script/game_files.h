/* One version of a game: its files, each as it was when it was first read.
 *
 * Worlds that share a version run the same code, whatever happens to the folder meanwhile. Any
 * thread may use it. */
#ifndef SCRIPT_GAME_FILES_H
#define SCRIPT_GAME_FILES_H

#include "base/buffer.h"
#include "protocol/limits.h"

typedef struct wd_game_files wd_game_files;

/* It has one reference. Both calls after it take NULL too. */
wd_game_files *wd_game_files_create(const char *folder);
wd_game_files *wd_game_files_retain(wd_game_files *files);
void wd_game_files_release(wd_game_files *files);

/* `content` lasts as long as `files`. Fails with WD_NOT_FOUND if there is no such regular file, and
 * with WD_FORBIDDEN if the path or a link leads outside the folder. */
bool wd_game_files_read(wd_game_files *files, const char *path, const wd_limits *limits,
                        wd_bytes *content, wd_error *error);

/* Appends the sized path and the u64 digest of each Lua file that has been read. */
void wd_game_files_list_digests(wd_game_files *files, wd_buffer *out);

#endif
