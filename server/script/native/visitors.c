#include "native/module_state.h"
#include "schema/route.h"

typedef struct native_visitor {
    wd_module *module;
    void *context;
    const char *args_type; /* or NULL */
    bool has_interface;
    wd_module_visit_fn *callbacks[WD_ROUTE_COUNT];
} native_visitor;

/* The engine's `handler`. */
typedef struct native_visit {
    wd_module_visit told;
    wd_native_value args;
} native_visit;

static void release(void *context, void *handler) {
    (void)context;
    native_visit *visit = handler;
    wd_native_value_free(&visit->args);
    free(visit);
}

static bool is_bound_in_c(const wd_modules *modules, const void *methods) {
    bool found = false;
    for (size_t i = 0; i < modules->bound.count; i++) {
        found |= modules->bound.items[i] == methods;
    }
    return found;
}

static bool begin_visit(void *context, wd_game_visit *asked, wd_error *error) {
    const native_visitor *visitor = context;
    const wd_registration *component = asked->component;
    if (visitor->has_interface && !is_bound_in_c(visitor->module->siblings, asked->methods)) {
        return wd_fail(error, WD_SCRIPT_ERROR,
                       "%s: a native visitor cannot call the methods that Lua bound to %s",
                       visitor->module->file, component->type->name);
    }
    native_visit *visit = WD_NEW(native_visit);
    visit->told = (wd_module_visit){.component = component->id,
                                    .type = component->type,
                                    .route = component->route,
                                    .methods = asked->methods};
    bool ok = wd_native_unpack(visitor->module, visitor->args_type, asked->args, "args", false,
                               &visit->args, error);
    visit->told.args = visit->args.data;
    if (ok) {
        wd_native_call call;
        wd_native_begin(&call, visitor->module, visitor->context, asked->result);
        ok = visitor->callbacks[asked->callback](&call.told, &visit->told, &call.error);
        ok = wd_native_end(&call, ok, error);
    }
    if (ok && visit->told.handler) {
        asked->handler = visit;
    } else {
        release(context, visit);
    }
    return ok;
}

static bool handle(void *context, const wd_game_visit *asked, wd_entity entity, wd_error *error) {
    const native_visitor *visitor = context;
    const wd_module_visit *visit = &((const native_visit *)asked->handler)->told;
    wd_native_call call;
    wd_native_begin(&call, visitor->module, visitor->context, NULL);
    call.told.culprit = entity;
    void *value = wd_entity_ref(call.told.world, entity, visit->component);
    bool ok = value ? visit->handler(&call.told, visit, entity, value, &call.error)
                    : wd_fail(&call.error, WD_BAD_REQUEST, "%s cannot be written",
                              asked->component->name);
    return wd_native_end(&call, ok, error);
}

bool wd_module_visitor(wd_module *module, const wd_module_visitor_def *def, wd_error *error) {
    native_visitor kept = {
        .module = module,
        .context = def->context,
        .args_type = def->args_type ? wd_arena_strdup(&module->arena, def->args_type) : NULL,
        .has_interface = def->interface != NULL,
        .callbacks = {[WD_ROUTE_UNMANAGED] = def->on_unmanaged,
                      [WD_ROUTE_STRUCT] = def->on_struct,
                      [WD_ROUTE_CLASS_NEW] = def->on_class_new,
                      [WD_ROUTE_CLASS] = def->on_class,
                      [WD_ROUTE_NEW] = def->on_new,
                      [WD_ROUTE_UNCONSTRAINED] = def->on_unconstrained},
    };
    wd_game_visitor visitor = {
        .source = module->file,
        .name = def->name,
        .interface = def->interface,
        .hooks = def->hooks,
        .context = wd_arena_copy(&module->arena, &kept, sizeof kept),
        .visit = begin_visit,
        .handle = handle,
        .release = release,
    };
    for (size_t route = 0; route < WD_COUNT(kept.callbacks); route++) {
        visitor.callbacks |= (unsigned)(kept.callbacks[route] != NULL) << route;
    }
    return wd_module_check_declaring(module, error) &&
           wd_native_check_type(def->args_type, "args_type", error) &&
           wd_game_add_visitor(module->game, &visitor, error);
}

bool wd_module_bind(wd_module *module, const char *type, const char *interface, const void *methods,
                    wd_error *error) {
    if (!type || !interface) {
        return wd_fail(error, WD_BAD_REQUEST, "a binding needs a type and an interface");
    }
    wd_vector_push(&module->siblings->bound, methods);
    return wd_module_check_declaring(module, error) &&
           wd_game_bind(module->game, module->file, type, interface, methods, error);
}
