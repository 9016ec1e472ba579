#include "worldd/visitor.h"

#include "schema/route.h"
#include "world.h"

static const wd_binding *find_binding(const wd_world *world, const char *type,
                                      const char *interface) {
    for (size_t i = 0; i < world->bindings.count; i++) {
        const wd_binding *binding = &world->bindings.items[i];
        if (strcmp(binding->type, type) == 0 && strcmp(binding->interface, interface) == 0) {
            return binding;
        }
    }
    return NULL;
}

bool wd_type_bind(wd_world *world, const char *type, const char *interface, const void *methods,
                  wd_error *error) {
    if (!type || !interface) {
        return wd_fail(error, WD_BAD_REQUEST, "a binding needs a type and an interface");
    }
    if (find_binding(world, type, interface)) {
        return wd_fail(error, WD_CONFLICT, "%s is bound to %s already", type, interface);
    }
    wd_vector_push(&world->bindings, (wd_binding){wd_strdup(type), wd_strdup(interface), methods});
    return true;
}

void wd_bindings_free(wd_bindings *bindings) {
    for (size_t i = 0; i < bindings->count; i++) {
        free(bindings->items[i].type);
        free(bindings->items[i].interface);
    }
    wd_vector_free(bindings);
}

bool wd_component_try_visit(wd_world *world, wd_component component, const wd_visitor *visitor) {
    const wd_registration *registration = wd_schema_component(&world->schema, component);
    if (!registration || !visitor) {
        return false;
    }
    const wd_binding *binding =
        visitor->interface ? find_binding(world, registration->type->name, visitor->interface)
                           : NULL;
    wd_visit_fn *const callbacks[WD_ROUTE_COUNT] = {
        [WD_ROUTE_UNMANAGED] = visitor->on_unmanaged,
        [WD_ROUTE_STRUCT] = visitor->on_struct,
        [WD_ROUTE_CLASS_NEW] = visitor->on_class_new,
        [WD_ROUTE_CLASS] = visitor->on_class,
        [WD_ROUTE_NEW] = visitor->on_new,
        [WD_ROUTE_UNCONSTRAINED] = visitor->on_unconstrained,
    };
    unsigned present = 0;
    for (unsigned route = 0; route < WD_ROUTE_COUNT; route++) {
        present |= (unsigned)(callbacks[route] != NULL) << route;
    }
    wd_route chosen;
    if ((visitor->interface && !binding) ||
        !wd_route_choose(registration->route, present, visitor->hooks, &chosen)) {
        return false;
    }
    if (callbacks[chosen]) {
        callbacks[chosen](&(wd_visit){world, component, registration->type, registration->route,
                                      binding ? binding->methods : NULL, visitor->context});
    }
    return true;
}

void wd_component_visit(wd_world *world, wd_component component, const wd_visitor *visitor) {
    wd_component_try_visit(world, component, visitor);
}
