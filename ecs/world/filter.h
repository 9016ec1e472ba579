/* Testing rows against a filter. */
#ifndef WORLD_FILTER_PRIVATE_H
#define WORLD_FILTER_PRIVATE_H

#include "base/ids.h"
#include "table.h"
#include "world/filter.h"

static inline bool wd_filter_has_terms(const wd_filter *filter) {
    return filter->all.count + filter->any.count + filter->none.count > 0;
}

/* wd_value_number, with no call for the commonest kinds. */
static inline long double wd_field_number(wd_kind kind, const void *field) {
    switch (kind) {
    case WD_U8: return *(const uint8_t *)field;
    case WD_I32: return *(const int32_t *)field;
    case WD_F32: return *(const float *)field;
    default: return wd_value_number(kind, field);
    }
}

bool wd_place_has_terms(const wd_filter *filter, wd_place place);

/* Tests the terms and `where`, but not `near`. */
bool wd_place_passes(const wd_filter *filter, wd_place place);

/* Clears the rows of a block that fail `where` or `near`. `centre` is read only for the latter. */
void wd_block_passes(const wd_filter *filter, wd_place first, uint32_t rows, const double centre[3],
                     uint64_t *mask);

/* Keeps the packed places that match. With no `centre`, they are known to be near. */
void wd_filter_places(const wd_world *world, const wd_filter *filter, const double *centre,
                      wd_ids *places);

#endif
