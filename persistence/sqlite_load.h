/* Reading a store's file. */
#ifndef PERSISTENCE_SQLITE_LOAD_H
#define PERSISTENCE_SQLITE_LOAD_H

#include "sqlite_format.h"

typedef bool wd_sqlite_visitor(const wd_sqlite *file, void *context, wd_error *error);

typedef enum wd_sqlite_rigour {
    WD_SQLITE_WHOLE,    /* a file that was cut, or a damaged log, is refused */
    WD_SQLITE_AS_IT_IS, /* only a read of what is damaged fails */
} wd_sqlite_rigour;

/* For a file that is not there: fails if what lies beside it shows that it should be. */
bool wd_sqlite_check_absence(const char *path, wd_error *error);

/* Opens a file that this process does not have open, and changes no file by a byte. If there is no
 * such file it calls nothing, and does as wd_sqlite_check_absence. */
bool wd_sqlite_visit(const char *path, wd_sqlite_rigour rigour, wd_sqlite_visitor *visitor,
                     void *context, wd_error *error);

/* A place in a run of commits that must have no gaps. */
typedef struct wd_sqlite_cursor {
    uint64_t next_id;
    uint64_t last_sequence; /* of the run */
} wd_sqlite_cursor;

static inline wd_sqlite_cursor wd_sqlite_run_of(uint64_t first_sequence, uint64_t last_sequence) {
    return (wd_sqlite_cursor){first_sequence * WD_MOST_PARTS, last_sequence};
}

static inline bool wd_sqlite_at_end(const wd_sqlite_cursor *cursor) {
    return cursor->next_id / WD_MOST_PARTS > cursor->last_sequence;
}

/* Reads on to the end of the run, or until about `most_bytes` have been read. */
bool wd_sqlite_read(const wd_sqlite *file, wd_sqlite_cursor *cursor, size_t most_bytes,
                    wd_row_reader *reader, void *context, wd_error *error);

/* Gives the parts of a whole run to `reader`. */
bool wd_sqlite_read_parts(const wd_sqlite *file, wd_sqlite_cursor run, wd_store_reader *reader,
                          void *context, wd_error *error);

/* The run that is the present world: the newest snapshot, and every later commit. */
bool wd_sqlite_present(const wd_sqlite *file, wd_sqlite_cursor *run, wd_error *error);

#endif
