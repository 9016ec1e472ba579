/* The routes of visitors: which a type allows, and which callbacks each tries. */
#ifndef SCHEMA_ROUTE_H
#define SCHEMA_ROUTE_H

#include "schema/type.h"

enum { WD_ROUTE_COUNT = WD_ROUTE_UNCONSTRAINED + 1 };

const char *wd_route_name(wd_route route);

wd_route wd_route_strongest(const wd_type *type, bool has_default);

/* The callbacks that a route tries, as a bit for each. The enumeration is in their order. */
unsigned wd_route_row(wd_route route);

/* Of the callbacks that a visitor has (a bit for each), the one to run, or WD_ROUTE_STRONGEST for
 * none. False if the visitor does not support the route. */
bool wd_route_choose(wd_route route, unsigned callbacks, bool hooks, wd_route *chosen);

#endif
