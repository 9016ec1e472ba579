/* Reading the options of `query`, which choose a page of its matches. */
#ifndef ENGINE_METHODS_PAGING_H
#define ENGINE_METHODS_PAGING_H

#include "methods/call.h"

typedef struct wd_paging {
    bool has_order, has_select;
    wd_ordering ordering;
    wd_sort_key after;
    size_t limit;    /* a game that gives none gets every row */
    wd_terms select; /* in the scratch arena */
} wd_paging;

bool wd_paging_read(wd_call *call, const wd_prepared_query *prepared, wd_paging *page);

/* Replaces `found` with the page's entities, and one more if it is not the last. */
bool wd_paging_list(wd_ops *ops, wd_viewer *viewer, const wd_prepared_query *prepared,
                    wd_paging *page, wd_ids *found, wd_error *error);

/* The `after` for what follows this entity: its id and, in an order, its value. */
void wd_paging_pack_cursor(const wd_state *state, const wd_viewer *viewer, const wd_paging *page,
                           wd_entity entity, wd_buffer *out);

#endif
