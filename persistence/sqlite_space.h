/* The disk space of a store's file.
 *
 * Deleting takes room too, since it goes through the log. So the log can always be emptied: the
 * file grows before a commit, not at the checkpoint. Large deletions go in steps that fit the room
 * that is left. And the folder keeps a reserve, for when there is none at all. */
#ifndef PERSISTENCE_SQLITE_SPACE_H
#define PERSISTENCE_SQLITE_SPACE_H

#include "sqlite_format.h"

/* Whether the file could not grow by twice its size. */
bool wd_space_is_short(const char *path);

/* Whether the failure that has just happened was for lack of space. */
bool wd_space_ran_out(const wd_sqlite *file);

/* Within a transaction: makes the file long enough for it. */
bool wd_space_claim(const wd_sqlite *file, wd_error *error);

/* Moves the log into the file, and cuts both to size. Another program's read may prevent that,
 * which is no failure: `is_done` is then false. */
bool wd_space_empty_log(const wd_sqlite *file, bool *is_done, wd_error *error);

/* Deletes the commits that belong to no kept point and are not in the journal. */
bool wd_space_delete_unkept(const wd_sqlite *file, wd_error *error);

/* Whether so much of the file is unused that it should shrink. */
bool wd_space_is_wasted(const wd_sqlite *file);

/* Gives unused pages back to the disk, for about `most_seconds`. */
bool wd_space_give_back(const wd_sqlite *file, uint64_t most_seconds, wd_error *error);

/* Version 1 made files that cannot shrink. This rewrites one, in a transaction, if it uses at most
 * `most_bytes` and the disk has room. */
bool wd_space_make_shrinkable(const wd_sqlite *file, uint64_t most_bytes, wd_error *error);

/* The reserve in the folder of `path`. It is made once that file is large enough to be worth it. */
void wd_space_keep_reserve(const char *path);
void wd_space_spend_reserve(const char *path);

#endif
