/* Visitors: acting on a component that is known only by its id at run time.
 *
 * A registration's route is fixed when it is registered. A visit runs at most one callback: the
 * first in the route's row that the visitor has.
 *
 *     unmanaged       unmanaged, struct, new, unconstrained
 *     struct          struct, new, unconstrained
 *     class_new       class_new, class, new, unconstrained
 *     class           class, unconstrained
 *     new             new, unconstrained
 *     unconstrained   unconstrained */
#ifndef WORLDD_VISITOR_H
#define WORLDD_VISITOR_H

#include "world.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a callback is told; it lasts for the call. */
typedef struct wd_visit {
    wd_world *world;
    wd_component component;
    const wd_type *type;
    wd_route route;      /* the registration's */
    const void *methods; /* what its type is bound to for the visitor's interface, if it has one */
    void *context;       /* the visitor's */
} wd_visit;

typedef void wd_visit_fn(const wd_visit *visit);

typedef struct wd_visitor {
    const char *interface; /* if set, only types bound to it are visited */
    bool hooks; /* only the exact route's callback runs; a missing one still counts as visited */
    void *context;
    wd_visit_fn *on_unmanaged;
    wd_visit_fn *on_struct;
    wd_visit_fn *on_class_new;
    wd_visit_fn *on_class;
    wd_visit_fn *on_new;
    wd_visit_fn *on_unconstrained;
} wd_visitor;

/* An invalid id, a NULL visitor or an unsupported route gives false, or does nothing. */
bool wd_component_try_visit(wd_world *world, wd_component component, const wd_visitor *visitor);
void wd_component_visit(wd_world *world, wd_component component, const wd_visitor *visitor);

/* Binds a type, by name, to an interface, for every registration of it, made before or after.
 * `methods` is the caller's own table and must outlive the world. A second binding is WD_CONFLICT.
 */
bool wd_type_bind(wd_world *world, const char *type, const char *interface, const void *methods,
                  wd_error *error);

#ifdef __cplusplus
}
#endif
#endif
