#include "schema/route.h"

#define BIT(route) (1U << WD_ROUTE_##route)

static const struct {
    const char *name;
    unsigned row;
} routes[WD_ROUTE_COUNT] = {
    [WD_ROUTE_UNMANAGED] = {"unmanaged",
                            BIT(UNMANAGED) | BIT(STRUCT) | BIT(NEW) | BIT(UNCONSTRAINED)},
    [WD_ROUTE_STRUCT] = {"struct", BIT(STRUCT) | BIT(NEW) | BIT(UNCONSTRAINED)},
    [WD_ROUTE_CLASS_NEW] = {"class_new",
                            BIT(CLASS_NEW) | BIT(CLASS) | BIT(NEW) | BIT(UNCONSTRAINED)},
    [WD_ROUTE_CLASS] = {"class", BIT(CLASS) | BIT(UNCONSTRAINED)},
    [WD_ROUTE_NEW] = {"new", BIT(NEW) | BIT(UNCONSTRAINED)},
    [WD_ROUTE_UNCONSTRAINED] = {"unconstrained", BIT(UNCONSTRAINED)},
};

const char *wd_route_name(wd_route route) {
    return routes[route].name;
}

wd_route wd_route_strongest(const wd_type *type, bool has_default) {
    if (type->kind == WD_ANY || type->kind == WD_OBJECT) {
        return has_default ? WD_ROUTE_CLASS_NEW : WD_ROUTE_CLASS;
    }
    return type->has_blobs ? WD_ROUTE_STRUCT : WD_ROUTE_UNMANAGED;
}

unsigned wd_route_row(wd_route route) {
    return routes[route].row;
}

bool wd_route_choose(wd_route route, unsigned callbacks, bool hooks, wd_route *chosen) {
    unsigned usable = callbacks & (hooks ? 1U << route : routes[route].row);
    *chosen = usable ? (wd_route)__builtin_ctz(usable) : WD_ROUTE_STRONGEST;
    return usable || hooks;
}
