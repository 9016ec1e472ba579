/* Carrying values from one type to its successor without losing any. */
#ifndef SCHEMA_MIGRATION_H
#define SCHEMA_MIGRATION_H

#include "schema/value.h"

/* `history`, if it says anything, is used in place of that of `to`. */

/* Fails with WD_SCHEMA_CONFLICT, and the words to write instead, if data could be lost. */
bool wd_migration_check(const wd_type *from, const wd_type *to, const wd_history *history,
                        const char *owner, wd_error *error);

/* `value` starts as the new default, and takes over what it can from `old`. */
void wd_migration_convert(wd_heap *heap, const wd_type *from, const void *old, const wd_type *to,
                          void *value, const wd_history *history);

/* Whether `to` takes over nothing from this field of `from`. */
bool wd_migration_discards(const wd_type *from, const wd_field *field, const wd_type *to,
                           const wd_history *history);

#endif
