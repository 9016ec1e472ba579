/* The method visit: running one visitor over some components, and over their values in a target. */
#include "base/text.h"
#include "game/declarations.h"
#include "game/invoke.h"
#include "game/visitors.h"
#include "methods/target.h"
#include "schema/route.h"

typedef struct tour {
    wd_runtime *runtime;
    wd_call *call;
    wd_game_visitor visitor;
    wd_target target;
    wd_buffer args, result;
    bool is_strict;
} tour;

static bool find_visitor(wd_runtime *runtime, wd_call *call, wd_game_visitor *visitor) {
    const wd_string_map *declared = &runtime->game->visitor_names;
    wd_bytes name;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the visitor", &name)) {
        return false;
    }
    const wd_game_visitor *own = wd_string_map_find(declared, name);
    if (own) {
        *visitor = *own;
    }
    if (own || wd_builtin_visitor(name, call, visitor)) {
        return true;
    }
    wd_hint hint = {.wrong = name};
    wd_string_map_hint(declared, &hint);
    wd_builtin_visitors_hint(&hint);
    return wd_fail_named(call->error, WD_NOT_FOUND, "visitor", name, "there is no visitor '%.*s'%s",
                         WD_SHOW(name), wd_hint_words(&hint));
}

static bool supports(const tour *self, wd_game_visit *visit) {
    const wd_game *game = self->runtime->game;
    const wd_game_visitor *visitor = &self->visitor;
    bool is_bound = !visitor->interface;
    for (size_t i = 0; !is_bound && i < game->bindings.count; i++) {
        const wd_type_binding *binding = &game->bindings.items[i];
        is_bound = strcmp(binding->type, visit->component->type->name) == 0 &&
                   strcmp(binding->interface, visitor->interface) == 0;
        visit->methods = binding->methods;
    }
    return is_bound && wd_route_choose(visit->component->route, visitor->callbacks, visitor->hooks,
                                       &visit->callback);
}

static size_t read_targets(const tour *self, const wd_game_visit *visit) {
    const void *values[256];
    size_t total = 0;
    for (size_t next = 0, count; next < self->target.entities.count; total += count) {
        for (count = 0; count < WD_COUNT(values) && next < self->target.entities.count; next++) {
            values[count] = wd_entity_get(self->call->world, self->target.entities.ids[next],
                                          visit->component->id);
            count += values[count] != NULL;
        }
        self->visitor.read(visit->handler, values, count);
    }
    return total;
}

static bool run(const tour *self, wd_game_visit *visit, size_t *count) {
    wd_call *call = self->call;
    const wd_game_visitor *visitor = &self->visitor;
    bool ok = visitor->visit(visitor->context, visit, call->error);
    if (ok && visit->handler && visitor->read) {
        *count = read_targets(self, visit);
    }
    for (size_t i = 0; ok && visit->handler && !visitor->read && i < self->target.entities.count;
         i++) {
        if (wd_entity_get(call->world, self->target.entities.ids[i], visit->component->id)) {
            ok =
                visitor->handle(visitor->context, visit, self->target.entities.ids[i], call->error);
            ++*count;
        }
    }
    if (visit->handler && visitor->release) {
        visitor->release(visitor->context, visit->handler);
    }
    if (!ok) {
        wd_call_report(self->runtime, call, "the visitor", visitor->name);
    }
    return ok;
}

static bool visit_one(tour *self, const msgpack_object *named) {
    wd_call *call = self->call;
    const wd_registration *registration =
        wd_decode_component(call->state->schema, named, call->error);
    if (!registration && (self->is_strict || call->error->code != WD_NO_SUCH_COMPONENT)) {
        return false;
    }
    wd_game_visit visit = {
        .component = registration, .args = wd_buffer_bytes(&self->args), .result = &self->result};
    bool visited = registration && supports(self, &visit);
    if (registration && !visited && self->is_strict) {
        return wd_fail(call->error, WD_REJECTED,
                       "the visitor %s does not support %s, whose route is %s", self->visitor.name,
                       registration->name, wd_route_name(registration->route));
    }
    size_t count = self->result.size = 0;
    if (visited && visit.callback && !run(self, &visit, &count)) {
        return false;
    }
    wd_buffer *out = call->out;
    wd_pack_map(out, 5);
    wd_pack_key(out, "component");
    registration ? wd_pack_text(out, registration->name) : wd_pack_object(out, named);
    wd_pack_bool(wd_pack_key(out, "visited"), visited);
    wd_pack_text(wd_pack_key(out, "route"),
                 registration ? wd_route_name(registration->route) : NULL);
    wd_pack_uint(wd_pack_key(out, "count"), count);
    wd_pack_packed(wd_pack_key(out, "result"), wd_buffer_bytes(&self->result));
    call->state->work_ns += count * WD_TOUCHED_ROW_NS;
    return true;
}

bool wd_method_visit(wd_runtime *runtime, wd_call *call) {
    const msgpack_object *target = wd_call_option(call, "target");
    msgpack_object_array components = {0};
    tour self = {.runtime = runtime, .call = call};
    bool ok = find_visitor(runtime, call, &self.visitor) &&
              wd_call_bool(call, wd_call_option(call, "strict"), "strict", &self.is_strict) &&
              wd_call_component_list(call, wd_call_arg(call, 1), "components", &components) &&
              wd_call_payload(call, wd_call_option(call, "args"), "args", &self.args) &&
              (!target || wd_target_read(call, target, &self.target));
    wd_pack_array(call->out, components.size);
    for (size_t i = 0; ok && i < components.size; i++) {
        ok = visit_one(&self, &components.ptr[i]);
    }
    wd_target_free(&self.target);
    wd_buffer_free(&self.args);
    wd_buffer_free(&self.result);
    return ok;
}
