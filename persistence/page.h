/* A page of a backup: the format version of what it holds, then records. Each is a kind and then
 * its fields. The version and kinds take 4 bytes, numbers 8, and names and data follow their size.
 */
#ifndef PERSISTENCE_PAGE_H
#define PERSISTENCE_PAGE_H

#include "persistence/backend.h"
#include "row.h"

enum { WD_PAGE_BYTES = 4 << 20 };

void wd_page_begin(wd_buffer *page, uint32_t version);
void wd_page_put_secret(wd_buffer *page, const char *name, wd_bytes secret);

/* The store's rows follow, up to its end. One that was deleted meanwhile is not whole. */
void wd_page_begin_store(wd_buffer *page, const char *name, const wd_points *points);
bool wd_page_put_row(void *page, const wd_stored_row *row, wd_error *error); /* a wd_row_reader */
void wd_page_end_store(wd_buffer *page, bool is_whole);

/* Each ticket is new, even after a restart. `last` starts at zero. */
uint64_t wd_page_new_ticket(uint64_t *last);

/* These fail with WD_CONFLICT. */
bool wd_page_refuse_ended(wd_error *error);
bool wd_page_refuse_idle(wd_error *error);

/* What takes the records. A name holds no slash, and a row has passed its checksum. */
typedef struct wd_page_sink {
    bool (*secret)(void *context, const char *name, wd_bytes secret, wd_error *error);
    bool (*begin_store)(void *context, const char *name, wd_error *error);
    bool (*point)(void *context, const wd_point *point, wd_error *error);
    wd_row_reader *row;
    bool (*end_store)(void *context, bool is_whole, wd_error *error);
} wd_page_sink;

typedef struct wd_page_reader {
    const wd_page_sink *sink;
    void *context;
    uint32_t version; /* of the last page */
    bool is_in_store;
} wd_page_reader;

bool wd_page_read(wd_page_reader *reader, wd_bytes page, wd_error *error);

/* After the last page: fails if a store was cut short. */
bool wd_page_check_end(const wd_page_reader *reader, wd_error *error);

#endif
