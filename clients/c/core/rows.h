/* The entities of a live copy. Changes are noted as they are made, and told to the callbacks once a
 * whole delta is in.
 *
 * A new first set is laid over the old rows rather than replacing them, so that a reconnection
 * shows as the few changes that it missed, and not as every entity leaving and entering. */
#ifndef CLIENT_ROWS_H
#define CLIENT_ROWS_H

#include "base/arena.h"
#include "base/map.h"
#include "base/string_map.h"
#include "data/data.h"

typedef struct wd_row {
    uint64_t entity;
    msgpack_object values; /* a map; its keys are interned, and each value is owned */
    bool entering;         /* in this delta, so its values are no changes */
    bool stale;            /* from before the first set that is arriving */
} wd_row;

/* All zero has no rows. */
typedef struct wd_rows {
    WD_VECTOR(wd_row) rows;
    wd_map positions;
    bool any_stale;
    WD_VECTOR(struct wd_row_change) notices;
    wd_string_map names;
    wd_arena name_texts;
} wd_rows;

/* A row lasts until one is next added or removed. */
wd_row *wd_rows_find(const wd_rows *rows, uint64_t entity);

/* The one copy of a component's name, which the functions below take. */
const char *wd_rows_intern(wd_rows *rows, wd_bytes name);

/* With no components yet. `entity` is not zero. */
wd_row *wd_rows_enter(wd_rows *rows, uint64_t entity);

/* False if it entered in this same delta, which no daemon sends. */
bool wd_rows_leave(wd_rows *rows, uint64_t entity, bool destroyed);

const msgpack_object *wd_row_value(const wd_row *row, const char *component);
void wd_rows_set(wd_rows *rows, wd_row *row, const char *component, const msgpack_object *value);
void wd_rows_unset(wd_rows *rows, wd_row *row, const char *component);

/* Rows that do not enter again between these two leave. */
void wd_rows_begin_first_set(wd_rows *rows);
void wd_rows_end_first_set(wd_rows *rows);

/* Runs the callbacks, which may clear `def` to stop the rest. */
void wd_rows_tell(wd_rows *rows, const wd_copy_def *def);

void wd_rows_free(wd_rows *rows);

#endif
