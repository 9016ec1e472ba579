/* Reading entities. A value itself comes from wd_view_get, once its entity has been checked. */
#ifndef ENGINE_READS_H
#define ENGINE_READS_H

#include "ops/values.h"
#include "query/ordering.h"

/* Fails with WD_NO_SUCH_ENTITY unless it exists and the viewer can see it. */
static inline bool wd_op_check_entity(const wd_ops *ops, wd_viewer *viewer, wd_entity entity,
                                      wd_error *error) {
    return (wd_entity_exists(ops->state->world, entity) &&
            (!viewer || wd_can_see(viewer, entity))) ||
           wd_entity_missing(entity, error);
}

typedef WD_VECTOR(wd_component) wd_component_list;

/* All of its components and tags, by id. The result lies in `list`. */
wd_terms wd_entity_list(const wd_world *world, wd_entity entity, wd_component_list *list);

bool wd_op_has(const wd_ops *ops, wd_viewer *viewer, wd_entity entity, wd_terms components);

/* Fails with WD_PRECONDITION_FAILED unless the entity has the parts of `values` that were given. */
bool wd_op_expect(const wd_ops *ops, wd_entity entity, const wd_values *values, wd_error *error);

/* The match that is closest to the centre of the query's `near`, other than its `of`; or zero. */
wd_entity wd_op_nearest(wd_ops *ops, const wd_prepared_query *prepared);

/* The rest fail only for a viewer, who may have spent their allowance of rows. */

/* `parent` is zero if there is none. The children are in the order attached. */
bool wd_op_family(wd_ops *ops, wd_viewer *viewer, wd_entity entity, wd_entity *parent,
                  wd_ids *children, wd_error *error);

bool wd_op_count(wd_ops *ops, wd_viewer *viewer, const wd_prepared_query *prepared, size_t *count,
                 wd_error *error);

/* Which of a query's matches to list. */
typedef struct wd_query_page {
    const wd_ordering *ordering; /* NULL for by id */
    wd_sort_key after;           /* by id, only its entity counts */
    size_t most;
} wd_query_page;

#define WD_EVERY_MATCH (&(const wd_query_page){.most = SIZE_MAX})

/* Replaces `found` with the page's entities, in order. */
bool wd_op_list(wd_ops *ops, wd_viewer *viewer, const wd_prepared_query *prepared,
                const wd_query_page *page, wd_ids *found, wd_error *error);

#endif
