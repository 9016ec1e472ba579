/* The whole of what a query can ask. The installed wd_query is a filter with only terms. */
#ifndef WORLD_FILTER_H
#define WORLD_FILTER_H

#include "base/ids.h"
#include "schema/type.h"
#include "worldd/query.h"

typedef struct wd_terms {
    const wd_component *ids;
    size_t count;
} wd_terms;

typedef enum wd_op { WD_EQUAL, WD_NOT_EQUAL, WD_LESS, WD_AT_MOST, WD_MORE, WD_AT_LEAST } wd_op;

/* A field of a data component. It is good until the schema changes. */
typedef struct wd_path {
    wd_component component;
    uint32_t offset;
    const wd_type *type;
} wd_path;

/* Kinds up to WD_ENTITY are compared with `number`, and the others with `value`, a value of the
 * path's type. Of those, only strings and bytes have an order. */
typedef struct wd_condition {
    wd_path path;
    wd_op op;
    long double number;
    const void *value;
} wd_condition;

/* The fields x, y and, if it has one, z of a component. */
typedef struct wd_axes {
    wd_component component;
    uint32_t count;
    uint32_t offsets[3];
    wd_kind kinds[3];
} wd_axes;

/* Which grid serves a `near`. */
typedef enum wd_grid_kind {
    WD_GRID_FITTED,     /* one of a few, whose cells fit the radii that were asked for first */
    WD_GRID_STANDARD,   /* of a fixed series of sizes, so that no caller can spoil another's */
    WD_GRID_OF_TERMS,   /* the same, holding only the entities that pass `all`, `any` and `none` */
    WD_GRID_OF_MATCHES, /* never asked for: a frequent WD_GRID_FITTED search for the nearest earns
                           it */
} wd_grid_kind;

typedef struct wd_near {
    wd_axes axes;
    double radius;
    double at[3];
    wd_entity of; /* if not zero, the centre is its position and `at` is not used */
    wd_grid_kind grid;
} wd_near;

typedef struct wd_filter {
    wd_terms all, any, none;
    const wd_condition *where;
    size_t where_count;
    const wd_near *near;
    const wd_entity *skip; /* never matched while iterating */
    size_t skip_count;
} wd_filter;

/* The filter must last until the iteration ends. The order depends only on the world's contents. */
wd_iter *wd_iter_begin_filter(wd_world *world, const wd_filter *filter);

/* It is given each match once, in no order to rely on, and must not change the world. */
typedef void wd_matches_fn(void *context, const wd_batch *rows);

/* Quicker than an iteration, for a caller that needs only the ids and skips none. Returns how many
 * rows it examined. */
size_t wd_filter_each(wd_world *world, const wd_filter *filter, wd_matches_fn *fn, void *context);

/* The same for those that match both. Only `source` chooses an index, and `filter` is tried on no
 * row that fails it. Returns how many rows `filter` was tried on. */
size_t wd_filter_each_within(wd_world *world, const wd_filter *source, const wd_filter *filter,
                             wd_matches_fn *fn, void *context);

/* Rows that the iteration has examined so far. */
size_t wd_iter_examined(const wd_iter *iter);

/* Rows that all the searches and ended iterations of this world have examined. */
uint64_t wd_world_examined(const wd_world *world);

/* These three take no `skip`. */
size_t wd_filter_count(wd_world *world, const wd_filter *filter);

/* Replaces `entities` with the matches, in the order of iteration. */
void wd_filter_list(wd_world *world, const wd_filter *filter, wd_ids *entities);

/* The match that is nearest to the centre of the filter's `near`, whose radius may be infinite, or
 * zero. It is never `near->of`, and of two as near it is the one with the lower id. */
wd_entity wd_filter_nearest(wd_world *world, const wd_filter *filter);

bool wd_filter_matches(const wd_world *world, const wd_filter *filter, wd_entity entity);

bool wd_axes_find(wd_world *world, wd_component component, wd_axes *axes, wd_error *error);

/* False if `of` is dead or has no position. */
bool wd_near_centre(const wd_world *world, const wd_near *near, double centre[3]);
double wd_near_distance_squared(const wd_axes *axes, const void *value, const double centre[3]);

#endif
