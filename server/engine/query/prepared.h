/* A prepared query: a filter over component ids, and what it needs a player to be able to read.
 *
 * It is good until the schema's version changes. Between uses, the operands of its conditions and
 * the centre and radius of its `near` may be changed. */
#ifndef ENGINE_PREPARED_H
#define ENGINE_PREPARED_H

#include <float.h>

#include "state/state.h"
#include "world/filter.h"

typedef struct wd_prepared_query {
    wd_filter filter;
    wd_near near;
    bool is_restricted;         /* it names a component that not every player may read */
    bool has_restricted_choice; /* in `any` or `none` */
    wd_read_rule needs;         /* the strictest rule of the components that every match has */
    uint64_t schema_version;
    wd_arena arena; /* unless it lies in the engine's scratch */
} wd_prepared_query;

/* The component's `read`, as the game's settings modify it. */
static inline wd_read_rule wd_read_rule_of(const wd_state *state,
                                           const wd_registration *component) {
    return component->id == WD_OWNER && state->public_owners ? WD_READ_ALL : component->policy.read;
}

/* An operand or a centre, rounded as a field of this kind would be, so that it can equal one. */
static inline long double wd_number_in_precision(wd_kind kind, long double number) {
    if (kind == WD_F32 && number >= -FLT_MAX && number <= FLT_MAX) {
        return (float)number;
    }
    return kind == WD_F64 ? (double)number : number;
}

/* Call it once the filter is filled in. The query must not move afterwards. */
void wd_prepared_query_finish(const wd_state *state, wd_prepared_query *prepared);

/* Releases the operands of one that lies in someone else's memory. */
void wd_prepared_query_release(wd_prepared_query *prepared);

/* For one that has its own. It must be freed before the state is. */
void wd_prepared_query_free(wd_prepared_query *prepared);

#endif
