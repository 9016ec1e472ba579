/* How a commit is laid out as rows, in every kind of backend. docs/storage.md describes it. */
#ifndef PERSISTENCE_ROW_H
#define PERSISTENCE_ROW_H

#include "persistence/store.h"

enum { WD_MOST_PARTS = 1 << 20 };

/* Of files, a cluster's tables and a backup's pages. Every version from 1 on is read. */
enum { WD_FORMAT_VERSION = 2 };

/* A commit with no parts has one row, with no data. */
typedef struct wd_stored_row {
    uint64_t id; /* the commit's sequence * WD_MOST_PARTS + the part's index */
    uint64_t part_count;
    uint64_t tick;
    wd_bytes data;
} wd_stored_row;

size_t wd_row_count(const wd_store_commit *commit);
wd_stored_row wd_row_of(const wd_store_commit *commit, size_t index);
uint64_t wd_row_checksum(const wd_stored_row *row);

/* The id of the row that must follow it. */
uint64_t wd_row_next_id(const wd_stored_row *row);

/* `row` has passed its checksum, and its data lasts until the call returns. */
typedef bool wd_row_reader(void *context, const wd_stored_row *row, wd_error *error);

/* Fails with "PLACE is damaged: part I of commit N FAULT". */
bool wd_row_damaged(const char *place, uint64_t id, const char *fault, wd_error *error);

/* The context of wd_row_pass_on, which is a wd_row_reader that gives each part to `reader`. */
typedef struct wd_part_reader {
    const char *place;
    wd_store_reader *reader;
    void *context;
} wd_part_reader;

bool wd_row_pass_on(void *part_reader, const wd_stored_row *row, wd_error *error);

#endif
