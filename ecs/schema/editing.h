/* What defining types and registering components share. */
#ifndef SCHEMA_EDITING_H
#define SCHEMA_EDITING_H

#include "schema/schema.h"

wd_history wd_history_copy(wd_arena *arena, const wd_history *history);

/* `to` or, while the schema keeps dropped fields, a copy with those of `from` that it drops. */
const wd_type *wd_schema_keep_dropped(wd_schema *schema, const wd_type *from, const wd_type *to,
                                      const wd_history *history);

/* Registers it again, with what its type's name now means. */
bool wd_schema_refresh(wd_schema *schema, const wd_registration *old, wd_error *error);

#endif
