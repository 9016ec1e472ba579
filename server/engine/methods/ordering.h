/* A page of a query's matches, in the order of a field. */
#ifndef ENGINE_ORDERING_H
#define ENGINE_ORDERING_H

#include "methods/access.h"

typedef struct wd_ordering {
    wd_path path;
    const wd_near *near; /* for "@distance", in place of a field */
    double centre[3];
    bool descends;
} wd_ordering;

bool wd_ordering_read(wd_call *call, const msgpack_object *object, const wd_selection *selection,
                      wd_ordering *ordering);

/* The first `most` matches after the cursor, which may be NULL. */
bool wd_ordering_select(wd_call *call, const wd_ordering *ordering, const wd_selection *selection,
                        const msgpack_object *cursor, size_t most, wd_ids *found);

/* The cursor for what follows this entity: its id and its value. */
void wd_ordering_pack_cursor(wd_call *call, const wd_ordering *ordering, wd_entity entity);

/* How much of that cursor is text, which may be long. */
size_t wd_ordering_text_bytes(const wd_call *call, const wd_ordering *ordering, wd_entity entity);

#endif
